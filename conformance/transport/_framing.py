"""Pick protocol messages out of whatever else a target prints."""

import json
import re
from itertools import islice
from typing import TypeAlias

from mlcanon.conformance.transport._values import NOT_FINITE, TOO_DEEP, TOO_LARGE, BadValue
from mlcanon.conformance.transport.limits import MAX_VALUES

Message: TypeAlias = dict[str, object]

_OBJECT = re.compile(r'\{\s*"')
# C's printf and R's sprintf write these without quotes.
_BARE_WORD = rf"(?<![\w.])(?:{NOT_FINITE})(?!\w)"
_A_BARE_WORD = re.compile(_BARE_WORD, re.IGNORECASE)
_STRING_OR_BARE_WORD = re.compile(rf'"(?:[^"\\]++|\\.)*+"?|({_BARE_WORD})', re.IGNORECASE)
# Each value of a message may have a key.
_MAX_TOKENS = 2 * MAX_VALUES
# Each false start may cost a pass over the line.
_MAX_FALSE_STARTS = 32
_FLOAT64_DIGITS = 309
_NEAR_CHARACTERS = 30


class Unreadable(Exception):
    """A line is meant as a message, but is not valid."""


def objects(line: bytes, keys: tuple[str, ...], proof: tuple[str, ...]) -> list[Message]:
    """The JSON objects in a line that have one of `keys`.

    Broken JSON is ignored like any other text, unless the line mentions one of `keys` and one of
    `proof` and has no such object: then it is surely an attempt at a message.
    """
    if not _mentions(line, keys):
        return []
    found, problem = _scan(line)
    found = [message for message in found if not message.keys().isdisjoint(keys)]
    if problem and not found and _mentions(line, proof):
        raise Unreadable(problem)
    return found


def _mentions(text: bytes, keys: tuple[str, ...]) -> bool:
    return any(f'"{key}"'.encode() in text for key in keys)


def _scan(data: bytes) -> tuple[list[Message], str | None]:
    """The outermost objects in a line, and the first reason why something was not one."""
    # Counted before parsing, since a line of brackets takes a hundred times its size as objects.
    if sum(map(data.count, (b",", b"[", b"{"))) > MAX_VALUES:
        return [], f"it holds more than {MAX_VALUES:,} values"
    written = line = data.decode(errors="replace")
    found: list[Message] = []
    problem = quoted_from = None
    position = false_starts = 0
    while false_starts < _MAX_FALSE_STARTS and (match := _OBJECT.search(line, position)):
        start = match.start()
        try:
            message, position = _DECODER.raw_decode(line, start)
            found.append(message)
        except json.JSONDecodeError as error:
            false_starts += 1
            # The decoder stops inside -1.#INF and NaN(1), and in front of the others.
            near = _A_BARE_WORD.search(line, max(start, error.pos - 3), error.pos + 20)
            if near and quoted_from is None:
                position = quoted_from = start
                line = line[:start] + _STRING_OR_BARE_WORD.sub(_quote, line[start:], _MAX_TOKENS)
            else:
                position = start + 1
                problem = problem or _fault(written, error, quoted_from)
        except RecursionError:
            return found, TOO_DEEP
        except BadValue as error:
            return found, str(error)
    return found, problem


def _quote(match: re.Match[str]) -> str:
    return f'"{match[1]}"' if match[1] else match[0]


def _fault(written: str, error: json.JSONDecodeError, quoted_from: int | None) -> str:
    """The decoder's complaint, at its place in the line as the target wrote it."""
    place = error.pos
    if quoted_from is not None:
        for match in islice(_STRING_OR_BARE_WORD.finditer(written, quoted_from), _MAX_TOKENS):
            if match[1] and match.start() < place:
                place -= 2
    near = written[max(0, place - _NEAR_CHARACTERS) : place + _NEAR_CHARACTERS]
    if not written[place:].strip():
        return f"the line ends inside the message, after {near!r}: a message is one whole line"
    return f"it is not JSON at column {place + 1}, near {near!r}: {error.msg.removesuffix(' at')}"


def near_miss(line: str) -> str:
    """Advice on a line that was passed over, if it looks like a try at a message."""
    if re.search(r'\{\x00\s*"\x00', line):
        return "That is UTF-16: write UTF-8."
    if re.search(r'\\"(?:request|protocol)\\"', line):
        return "That is a string that holds JSON: encode once, and in R use cat, not print."
    if re.search(r"[{,]\s*'?(?:request|protocol)'?\s*[:=]", line):
        return "That is not JSON, whose keys have double quotes: use a JSON encoder."
    if line.strip() == "}":
        return "A message is one line: turn pretty-printing off."
    return ""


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
