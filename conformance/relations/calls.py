"""A call as Python source, and the bench on which the target runs it."""

import re
import textwrap
from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from mlcanon.conformance.judging.ask import PATIENCE
from mlcanon.conformance.relations.data import Array, Data
from mlcanon.conformance.transport.protocol import Reply
from mlcanon.spec.language.values import Values

# A call that spoils memory may survive, and bring a later one down. The latest calls are then
# suspects, and each is repeated until one crashes a fresh process.
_SUSPECTS, _REPEATS = 8, 30
_REPEATED = "The call spoils memory, so it may survive once, and crash a later one."
_NOT_ALONE = "It does not crash a fresh process, so one of the latest calls may have spoilt memory:"


@dataclass(frozen=True)
class Call:
    code: str
    asked: Mapping[str, str]
    """An expression for each output, by name."""

    def reads(self, data: Data) -> dict[str, Array]:
        words = set(
            re.findall(r"(?<![\w.'])\w+\b(?!=)", " ".join([self.code, *self.asked.values()]))
        )
        return {name: array for name, array in data.items() if name in words}

    def repeated(self) -> "Call":
        body = textwrap.indent(self.code, " " * 8)
        loop = f"for _ in range({_REPEATS}):\n    try:\n{body}\n    except Exception:\n        pass"
        return Call(loop, {})


@dataclass(frozen=True)
class Side:
    """What a call gave. An output that raised has no value."""

    values: Mapping[str, Array] = field(default_factory=dict)
    refusal: str = ""
    """The first exception."""
    stopped_short: bool = False
    """It warned that it had not converged."""
    has_run: bool = False
    """Its code did not raise, whatever its outputs did."""
    warned: bool = False


class Lost(Exception):
    """The target crashed or hung."""

    def __init__(self, reply: Reply, call: Call, data: Data) -> None:
        super().__init__(reply.message)
        self.kind, self.call, self.data = reply.kind, call, data
        self.check = "hang" if reply.kind == "hung" else "crash"


Replies = dict[object, Reply | Lost]


def _side(call: Call, reply: Reply) -> Side:
    if not isinstance(reply.answer, dict):
        return Side(refusal=re.sub(r" \([^()]*:\d+\)$", "", reply.message))
    given = dict(zip(call.asked, reply.answer["values"], strict=True))
    values = {k: np.array(v, dtype=float) for k, v in given.items() if not isinstance(v, str)}
    refusal = next((one for one in given.values() if isinstance(one, str)), "")
    return Side(
        values, refusal, reply.answer["stopped_short"], has_run=True, warned=reply.answer["warned"]
    )


class Bench:
    """Serves one relation. The relations of a subject share `replies`, and so their plain fits."""

    def __init__(self, send: Callable[[Values], Reply], replies: Replies) -> None:
        self._send, self._replies = send, replies
        self._lost: dict[object, str] = {}
        self._latest: deque[tuple[Call, Data]] = deque(maxlen=_SUSPECTS)
        self.stray: Lost | None = None
        """The first crash of a call that a fresh process then answered."""

    @property
    def has_lost(self) -> bool:
        return bool(self._lost or self.stray)

    @property
    def has_given_up(self) -> bool:
        kinds = list(self._lost.values())
        return any(kinds.count(kind) >= most for kind, most in PATIENCE.items())

    def _ask(self, call: Call, data: Data, seed: int = 0) -> Reply:
        asked = "\n".join(call.asked.values())
        return self._send({"code": call.code, "asked": asked, "seed": seed, **call.reads(data)})

    def _blamed(self, reply: Reply, call: Call, data: Data) -> Lost:
        for suspect, its_data in reversed(self._latest):
            # The first crash may be an earlier suspect's doing. The second is in a fresh process.
            tries = (self._ask(suspect.repeated(), its_data) for _ in range(2))
            if next(tries).kind == "crashed" and (again := next(tries)).kind == "crashed":
                said = replace(again, message=f"{again.message}\n{_REPEATED}")
                return Lost(said, suspect.repeated(), its_data)
        latest = dict.fromkeys(one.code.rpartition("\n")[2] for one, _ in self._latest)
        said = replace(reply, message="\n".join([reply.message, _NOT_ALONE, *latest]))
        return Lost(said, call, data)

    def _answer(self, call: Call, data: Data, seed: int) -> Reply | Lost:
        self._latest.append((call, data))
        reply = first = self._ask(call, data, seed)
        if first.kind == "crashed" and (reply := self._ask(call, data, seed)).kind != "crashed":
            self.stray = self.stray or self._blamed(first, call, data)
        return Lost(reply, call, data) if reply.kind in PATIENCE else reply

    def __call__(self, call: Call, data: Data, seed: int = 0) -> Side:
        """Raises Lost. Only the controls use other seeds than 0, and never twice."""
        arrays = ((name, one.shape, one.tobytes()) for name, one in call.reads(data).items())
        key = call.code, *call.asked.values(), seed, *arrays
        reply = self._replies.get(key) or self._answer(call, data, seed)
        if seed == 0:
            self._replies[key] = reply
        if isinstance(reply, Lost):
            self._lost[key] = reply.kind
            raise reply.with_traceback(None)
        return _side(call, reply)
