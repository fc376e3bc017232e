"""A call as Python source, and the bench on which the target runs it."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from mlcanon.conformance.judging.ask import PATIENCE
from mlcanon.conformance.relations.data import Array, Data
from mlcanon.conformance.transport.protocol import Reply
from mlcanon.spec.language.values import Values

_NOT_ALONE = "The call does not crash a fresh process, so an earlier one may have spoilt memory."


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


class Lost(Exception):
    """The target crashed or hung."""

    def __init__(self, reply: Reply, call: Call) -> None:
        super().__init__(reply.message)
        self.check, self.call = "hang" if reply.kind == "hung" else "crash", call


def _side(call: Call, reply: Reply) -> Side:
    if not isinstance(reply.answer, dict):
        return Side(refusal=re.sub(r" \([^()]*:\d+\)$", "", reply.message))
    given = dict(zip(call.asked, reply.answer["values"], strict=True))
    values = {k: np.array(v, dtype=float) for k, v in given.items() if not isinstance(v, str)}
    refusal = next((one for one in given.values() if isinstance(one, str)), "")
    return Side(values, refusal, reply.answer["stopped_short"], has_run=True)


class Bench:
    """Serves one relation. The relations of a subject share `replies`, and so their plain fits."""

    def __init__(self, send: Callable[[Values], Reply], replies: dict[object, Reply]) -> None:
        self._send, self._replies = send, replies
        self._lost: dict[object, str] = {}

    @property
    def has_given_up(self) -> bool:
        kinds = list(self._lost.values())
        return any(kinds.count(kind) >= most for kind, most in PATIENCE.items())

    def __call__(self, call: Call, data: Data, seed: int = 0) -> Side:
        """Raises Lost. Only the controls use other seeds than 0, and never twice."""
        read, asked = call.reads(data), "\n".join(call.asked.values())
        key = call.code, asked, seed, *((k, v.shape, v.tobytes()) for k, v in read.items())
        reply = self._replies.get(key)
        if reply is None:
            request = {"code": call.code, "asked": asked, "seed": seed, **read}
            reply = self._send(request)
            if reply.kind == "crashed" and self._send(request).kind != "crashed":
                reply = replace(reply, message=f"{reply.message}\n{_NOT_ALONE}")
        if seed == 0:
            self._replies[key] = reply
        if reply.kind in PATIENCE:
            self._lost[key] = reply.kind
            raise Lost(reply, call)
        return _side(call, reply)
