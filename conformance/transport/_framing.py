"""Pick protocol messages out of whatever else a target prints."""

import json
import re
from typing import TypeAlias

from mlcanon.conformance.transport._values import TOO_DEEP, TOO_LARGE, BadValue

Message: TypeAlias = dict[str, object]

_OBJECT = re.compile(r'\{\s*"')
# C's printf and R's sprintf write these without quotes.
_BARE_WORD = r"[-+]?(?:infinity|inf|nan|na)\b"
_STARTS_BARE_WORD = re.compile(_BARE_WORD, re.IGNORECASE)
_STRING_OR_BARE_WORD = re.compile(rf'"(?:[^"\\]++|\\.)*+"?|({_BARE_WORD})', re.IGNORECASE)
# Each false start may cost a pass over the line.
_MAX_FALSE_STARTS = 32
_FLOAT64_DIGITS = 309


class Unreadable(Exception):
    """A line is meant as a message, but is not valid."""


def objects(line: bytes, keys: tuple[str, ...], proof: tuple[str, ...]) -> list[Message]:
    """The JSON objects in a line that have one of `keys`.

    Broken JSON is ignored like any other text, unless the line mentions one of `keys` and one of
    `proof` and has no such object: then it is surely an attempt at a message.
    """
    if not _mentions(line, keys):
        return []
    found, problem = _scan(line.decode(errors="replace"))
    found = [message for message in found if not message.keys().isdisjoint(keys)]
    if problem and not found and _mentions(line, proof):
        raise Unreadable(problem)
    return found


def _mentions(text: bytes, keys: tuple[str, ...]) -> bool:
    return any(f'"{key}"'.encode() in text for key in keys)


def _scan(line: str) -> tuple[list[Message], str | None]:
    """The outermost objects in a line, and the first reason why something was not one."""
    found: list[Message] = []
    problems: list[str] = []
    position = false_starts = 0
    while false_starts < _MAX_FALSE_STARTS and (match := _OBJECT.search(line, position)):
        start = match.start()
        try:
            message, position = _DECODER.raw_decode(line, start)
            found.append(message)
        except json.JSONDecodeError as error:
            false_starts += 1
            position = start + 1
            if _STARTS_BARE_WORD.match(line, error.pos):
                line = line[: error.pos] + _STRING_OR_BARE_WORD.sub(_quote, line[error.pos :])
                position = start
            else:
                near = line[max(start, error.pos - 30) : error.pos + 30]
                problems.append(f"it is not one line of JSON ({error.msg}, near {near!r})")
        except RecursionError:
            return found, TOO_DEEP
        except BadValue as error:
            return found, str(error)
    return found, problems[0] if problems else None


def _quote(match: re.Match[str]) -> str:
    return f'"{match[1]}"' if match[1] else match[0]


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


# Not strict, so that a raw tab in a hand-written error message does no harm.
_DECODER = json.JSONDecoder(parse_int=_integer, strict=False)
