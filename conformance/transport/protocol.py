"""The messages of the line protocol: written strictly, and read leniently."""

import json
import reprlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, TypeAlias, cast

import msgspec
import numpy as np
from numpy.typing import NDArray

from mlcanon.conformance.adapter import _check_options, _check_unique
from mlcanon.conformance.base.errors import UsageError
from mlcanon.conformance.transport._arrays import LONG, STUB, packed
from mlcanon.conformance.transport._framing import Message, Unreadable, objects
from mlcanon.conformance.transport._values import BadValue, clip, from_json, to_json
from mlcanon.conformance.transport.limits import MAX_VALUES, PROTOCOL

__all__ = ["Handshake", "Offer", "Reply", "from_json", "to_json"]

_Dtype: TypeAlias = Literal["float64", "float32"]
# The last three cost a restart. After a garbled reply, the target may be out of step.
_Kind: TypeAlias = Literal[
    "answer", "declined", "raised", "malformed", "garbled", "crashed", "hung"
]

_REFUSALS: dict[str, _Kind] = {
    "unsupported": "declined",
    "error": "raised",
    "malformed": "malformed",
}

# A target's value may be of any size and depth.
_brief = reprlib.Repr()
_brief.maxstring = 200
_brief.maxlevel = 3


@dataclass(frozen=True)
class Offer:
    """One implementation that a target has.

    `inputs` are those that it takes, and `any_inputs` says that it takes all. `required` are a
    Python function's parameters without a default. `large` says that it can take large cases,
    and `forms` names what it takes beside dense floats in rows. `names` are the library's own.
    """

    id: str
    label: str = "default"
    inputs: tuple[str, ...] = ()
    required: tuple[str, ...] = ()
    any_inputs: bool = False
    conventions: tuple[str, ...] = ()
    dtype: _Dtype = "float64"
    tolerance: float | None = None
    large: bool = False
    forms: tuple[str, ...] = ()
    names: tuple[str, ...] = ()


@dataclass(frozen=True)
class Handshake:
    """The library under test, and what it implements."""

    name: str | None
    version: str | None
    offers: tuple[Offer, ...]


@dataclass(frozen=True)
class Reply:
    """What came of one request.

    `answer` is JSON data in which non-finite numbers are floats, and long lists may be arrays.
    """

    kind: _Kind
    answer: object = None
    message: str = ""
    warning: str | None = field(default=None, compare=False)
    """The library's first, or "" for none. None if the target does not say."""
    calls: Any = field(default=None, compare=False)
    """What a Python worker was asked to transcribe."""

    @property
    def raised(self) -> tuple[str, str]:
        """The type and the place in an error's "Type: text (place)". Either may be all of it."""
        text = self.message if self.kind == "raised" else ""
        return text.partition(":")[0], text.rpartition("(")[2]


def write_request(
    number: int,
    offer: Offer,
    inputs: Mapping[str, object],
    arrays: list[memoryview] | None = None,
    **more: object,
) -> bytes:
    """Given `arrays`, it puts long ones there, and leaves stubs. `more` are further fields."""
    typed = {name: _typed(value, offer.dtype, arrays) for name, value in inputs.items()}
    request = {
        "request": number,
        "id": offer.id,
        "label": offer.label,
        "inputs": {name: data for name, (data, _) in typed.items()},
        "types": {name: kind for name, (_, kind) in typed.items() if kind},
        **more,
    }
    if offer.large:  # far faster. Other programs keep the spacing that they have met
        return msgspec.json.encode(request) + b"\n"
    return json.dumps(request, allow_nan=False).encode() + b"\n"


def _typed(
    value: object, dtype: _Dtype, arrays: list[memoryview] | None
) -> tuple[object, str | None]:
    """An input as JSON data, and the name of its type if it is numeric."""
    if isinstance(value, str | bool) or value is None:
        return str(value) if isinstance(value, str) else value, None
    if isinstance(value, list) and value and all(isinstance(part, np.ndarray) for part in value):
        common = "int64" if all(part.dtype.kind in "biu" for part in value) else dtype
        return [_data(part, common, arrays) for part in value], f"{common}[]"
    array = np.asarray(value)
    kind = "int64" if array.dtype.kind in "biu" else dtype if array.ndim else "float64"
    return _data(array, kind, arrays), kind


def _data(array: NDArray[Any], kind: str, arrays: list[memoryview] | None) -> object:
    with np.errstate(over="ignore"):
        array = array.astype(kind, "C", casting="same_kind", copy=False)
    if arrays is not None and array.size > LONG:
        arrays.append(array.data.cast("B"))
        return {STUB: array.shape}
    return array.tolist() if np.isfinite(array).all() else to_json(array)


def with_arrays(data: object, receive: Callable[[object], object]) -> object:
    """The worker's answer, with what `receive` makes of each stub's shape."""
    if isinstance(data, dict):
        if STUB in data:
            return receive(data[STUB])
        return {key: with_arrays(part, receive) for key, part in data.items()}
    return [with_arrays(part, receive) for part in data] if isinstance(data, list) else data


def read_handshake(line: bytes) -> Handshake | None:
    """The handshake in this line, if any. A bad one raises UsageError."""
    try:
        for message in objects(line, ("protocol", "implements"), ("implements",)):
            if "implements" in message or _is_number(_scalar(message["protocol"])):
                return _handshake(message)
    except UsageError:
        raise
    except (Unreadable, ValueError) as error:
        raise UsageError(
            f"the target's handshake is not valid: {clip(str(error))}. It should look like "
            f'{{"protocol": {PROTOCOL}, "implements": [{{"id": "tree.gini"}}]}}'
        ) from None
    return None


def _handshake(message: Message) -> Handshake:
    protocol = _scalar(message.get("protocol"))
    if protocol is None:
        raise ValueError('it lacks "protocol"')
    if not _is_number(protocol) or protocol != PROTOCOL:
        raise ValueError(
            f"it speaks protocol {_brief.repr(protocol)}, and mlcanon speaks protocol {PROTOCOL}"
        )
    if message.get("error"):
        raise UsageError(_text(message["error"]))
    offers: dict[tuple[str, str], Offer] = {}
    large = _flag(message, "large", False, "")
    for entry in _list(message.get("implements")):
        offer = _offer(entry, large)
        _check_unique(offer.id, offer.label, offers)
        offers[offer.id, offer.label] = offer
    if not offers:
        raise ValueError('it lists nothing under "implements"')
    name, version = (_text(message.get(key)) or None for key in ("name", "version"))
    return Handshake(name, version, tuple(offers.values()))


def _flag(fields: Message, key: str, default: bool, owner: str) -> bool:
    value = _scalar(fields.get(key))
    if not isinstance(value, bool | None):
        raise ValueError(f'"{key}"{owner} must be true or false, not {_brief.repr(value)}')
    return default if value is None else value


def _offer(entry: object, large: bool) -> Offer:
    if not isinstance(entry, dict) or "id" not in entry:
        raise ValueError(f'"implements" holds {_brief.repr(entry)}, not an object with an "id"')

    def given(key: str, default: object = None) -> object:
        value = _scalar(entry.get(key))
        return default if value is None else value

    def names(key: str) -> tuple[str, ...]:
        items = _list(entry.get(key))
        if not all(isinstance(item, str) for item in items):
            raise ValueError(f'"{key}" of {id} must be a list of names, not {_brief.repr(items)}')
        return tuple(map(_text, items))

    id, label = given("id"), given("label", "default")
    dtype, tolerance = given("dtype", "float64"), given("tolerance")
    _check_options(id, label, (), dtype, tolerance, names("forms"), names("names"))
    return Offer(
        id=_text(id),
        label=_text(label),
        inputs=names("inputs"),
        required=names("required"),
        any_inputs=_flag(entry, "any_inputs", False, f" of {id}"),
        conventions=names("conventions"),
        dtype=cast(_Dtype, dtype),
        tolerance=cast(float | None, tolerance),
        large=_flag(entry, "large", large, f" of {id}"),
        forms=names("forms"),
        names=names("names"),
    )


def read_reply(line: bytes, number: int, limit: int = MAX_VALUES) -> Reply | None:
    """The reply in this line, if any.

    Raises Unreadable where the target may be out of step, so that later replies are in doubt too.
    """
    for message in objects(line, ("request", "answer"), ("answer", *_REFUSALS), limit):
        given = _scalar(message.get("request"))
        if message.keys().isdisjoint(("answer", *_REFUSALS)):
            # An echo of the request, or a log record, is no reply.
            if "inputs" in message or not _is_number(given):
                continue
            raise Unreadable(
                'it has none of "answer", "unsupported" and "error", but only '
                f"{_brief.repr(list(message))}. JavaScript leaves out a field that is undefined"
            )
        if given is None:
            raise Unreadable('it lacks the "request" number')
        if not _is_number(given):
            raise Unreadable(f'its "request" is {_brief.repr(given)}, which is not a number')
        if given != number:
            raise Unreadable(
                f"it has the number {given}, and the request has {number}. "
                "Send one reply to each request, and copy its number"
            )
        said = _scalar(message.get("warning"))
        warning = None if said is None else _text(said or "")
        return replace(_reply(message), warning=warning, calls=message.get("calls"))
    return None


def _reply(message: Message) -> Reply:
    # A target that writes a whole struct leaves its unused fields null or empty.
    refusals = [key for key in _REFUSALS if _scalar(message.get(key))]
    if refusals and _scalar(message.get("answer")) is not None:
        return Reply("malformed", message=f'the reply has both "answer" and "{refusals[0]}"')
    if not refusals and "answer" in message:
        try:
            return Reply("answer", _answer(message["answer"]))
        except BadValue as error:
            return Reply("malformed", message=f"the answer cannot be read: {error}")
    present = [key for key in _REFUSALS if key in message]
    key = (refusals or [key for key in present if message[key] is not None] or present)[0]
    if key == "error" and message[key] == {}:
        return Reply("raised", message="{}, as JavaScript writes any Error: send its message")
    return Reply(_REFUSALS[key], message=_text(message[key]))


def _answer(data: object, depth: int = 0) -> object:
    """A long output becomes an array at once, with no look at each number."""
    if long := packed(data, lambda count: None):
        return np.frombuffer(long[1]).reshape(long[0])
    if isinstance(data, dict) and not depth and "0" not in data:
        return {clip(name): _answer(output, 1) for name, output in data.items()}
    return from_json(data, depth)


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _scalar(value: object) -> object:
    """R writes a scalar as a list of one, and NULL as an empty object."""
    if isinstance(value, list) and len(value) == 1:
        return value[0]
    return None if value in ([], {}) else value


def _list(value: object) -> list[object]:
    """R, told otherwise, writes a list of one as a scalar."""
    if isinstance(value, list):
        return value
    return [] if value in (None, {}) else [value]


def _text(value: object) -> str:
    value = _scalar(value)
    if value is None:
        return ""
    return clip(value if isinstance(value, str) else _brief.repr(value))
