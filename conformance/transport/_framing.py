"""Pick protocol messages out of whatever else a target prints."""

import json
import re
from typing import TypeAlias

from mlcanon.conformance.transport._values import (
    NOT_FINITE,
    TOO_DEEP,
    TOO_LARGE,
    BadValue,
    from_json,
)
from mlcanon.conformance.transport.limits import MAX_VALUES

Message: TypeAlias = dict[str, object]

_OBJECT = re.compile(r'\{\s*"')
# C's printf and R's sprintf write these without quotes.
_BARE_WORD = re.compile(rf"(?<=[:,\[])\s*+({NOT_FINITE})(?!\w)", re.IGNORECASE)
# Each false start may cost a pass over the line.
_MAX_FALSE_STARTS = 32
_FLOAT64_DIGITS = 309
_NEAR_CHARACTERS = 30


class Unreadable(Exception):
    """A line is meant as a message, but is not valid."""


def objects(
    line: bytes, keys: tuple[str, ...], proof: tuple[str, ...], limit: int = MAX_VALUES
) -> list[Message]:
    """The JSON objects in a line that have one of `keys`.

    Broken JSON is ignored like any other text, unless the line mentions one of `keys` and one of
    `proof` and has no such object: then it is surely an attempt at a message.
    """
    if not _mentions(line, keys):
        return []
    try:
        return _messages(line, keys, limit)
    except BadValue as error:
        if _mentions(line, proof):
            raise Unreadable(str(error)) from None
        return []


def _mentions(text: bytes, keys: tuple[str, ...]) -> bool:
    return any(f'"{key}"'.encode() in text for key in keys)


def _messages(data: bytes, keys: tuple[str, ...], limit: int) -> list[Message]:
    # Counted before parsing, since a line of brackets takes a hundred times its size as objects.
    if sum(map(data.count, (b",", b"[", b"{"))) > limit:
        raise BadValue(f"it holds more than {limit:,} values")
    line = data.decode(errors="replace")
    found, error = _scan(line, keys)
    if error:
        found, error = _scan(_BARE_WORD.sub(_spelled, line, limit), keys)
    if error and not found:
        # With numbers of the words' own lengths, the column is that of the line as it was written.
        blanked = _BARE_WORD.sub(lambda word: "0".ljust(len(word[0])), line, limit)
        raise BadValue(_fault(line, _scan(blanked, keys)[1] or error))
    return found


def _spelled(word: re.Match[str]) -> str:
    """NaN, Infinity or -Infinity, which json reads, and which do no harm inside a string."""
    return word[0].replace(word[1], json.dumps(from_json(word[1])))


def _scan(line: str, keys: tuple[str, ...]) -> tuple[list[Message], json.JSONDecodeError | None]:
    """The outermost objects that have one of `keys`, and the first fault in another."""
    found: list[Message] = []
    first = None
    position = false_starts = 0
    while false_starts < _MAX_FALSE_STARTS and (match := _OBJECT.search(line, position)):
        try:
            message, position = _DECODER.raw_decode(line, match.start())
            if not message.keys().isdisjoint(keys):
                found.append(message)
        except json.JSONDecodeError as error:
            first, position, false_starts = first or error, match.end(), false_starts + 1
        except RecursionError:
            raise BadValue(TOO_DEEP) from None
    return found, first


def _fault(line: str, error: json.JSONDecodeError) -> str:
    place = error.pos
    near = line[max(0, place - _NEAR_CHARACTERS) : place + _NEAR_CHARACTERS]
    if not line[place:].strip():
        return f"the line ends inside the message, after {near!r}: a message is one whole line"
    return f"it is not JSON at column {place + 1}, near {near!r}: {error.msg.removesuffix(' at')}"


def _integer(digits: str) -> int | float:
    """Many languages print a large float as an integer, so beyond int64 it is read as a float."""
    if len(digits.lstrip("-")) > _FLOAT64_DIGITS:
        raise BadValue(TOO_LARGE)
    number = int(digits)
    if -(2**63) <= number < 2**63:
        return number
    try:
        return float(number)
    except OverflowError:
        raise BadValue(TOO_LARGE) from None


_DECODER = json.JSONDecoder(parse_int=_integer)
