"""Values to and from JSON data. This runs in Python targets too: standard library, Python 3.7."""

from __future__ import annotations

import json
import math
import numbers
import re
import sys
from collections.abc import Mapping, Sequence
from typing import Any

from ._arrays import STUB, count_of, packed
from .limits import MAX_DEPTH, MAX_TEXT_CHARACTERS

# As JavaScript, Python, R, Go, .NET and the C libraries print them, old Windows ones included.
_INFINITY = r"infinity|inf|∞|1\.#inf0*"
_NAN = r"nan(?:\(\w{0,20}\))?|na|1\.#(?:ind|[qs]nan)0*"
NOT_FINITE = rf"[-+]?(?:{_INFINITY}|{_NAN})"
_SPELLING = re.compile(rf"([-+]?)(?:({_INFINITY})|{_NAN})", re.IGNORECASE)

TOO_DEEP = f"it is nested more than {MAX_DEPTH} deep"
TOO_LARGE = "it holds an integer beyond the range of float64"


class BadValue(ValueError):
    """A value cannot travel. The message is a clause about "it"."""


def to_json(
    value: object, limit: int = sys.maxsize, arrays: list[memoryview] | None = None
) -> object:
    """Turn arrays, scalars, lists and dicts into strict JSON data.

    Non-finite numbers become "NaN", "Infinity" and "-Infinity". Anything that is neither real
    numbers nor text raises ValueError, as does a value with more than `limit` parts. Given
    `arrays`, it puts long ones there, and leaves stubs.
    """
    room = limit

    def require(count: int) -> None:
        if count > room:
            raise BadValue(f"it holds more than {limit:,} values")

    def convert(item: object, depth: int) -> object:
        nonlocal room
        require(1)
        room -= 1
        if depth > MAX_DEPTH:
            raise BadValue(TOO_DEEP)
        if isinstance(item, float):
            return float(item) if math.isfinite(item) else json.dumps(item)
        if item is None or isinstance(item, (bool, str)):
            return item
        if isinstance(item, int):
            if abs(item) > sys.float_info.max:
                raise BadValue(TOO_LARGE)
            return int(item)
        long = None if arrays is None or depth > MAX_DEPTH - 2 else packed(item, require)
        if arrays is not None and long:
            room -= count_of(long[0])
            arrays.append(long[1])
            return {STUB: long[0]}
        if isinstance(item, (list, tuple)):
            if depth < MAX_DEPTH and _is_finite_row(item):
                require(len(item))
                room -= len(item)
                return list(item)
            return [convert(part, depth + 1) for part in item]
        if isinstance(item, Mapping):
            return {_key(key): convert(part, depth + 1) for key, part in item.items()}
        shape = getattr(item, "shape", None)
        if isinstance(shape, tuple) and all(isinstance(size, int) for size in shape):
            require(count_of(shape))
        return convert(_plain(item), depth + 1)

    return convert(value, 0)


def _is_finite_row(items: Sequence[Any]) -> bool:
    """Most of what travels is such rows, which need no look at each number."""
    return set(map(type, items)) == {float} and math.isfinite(sum(items))


def _key(key: object) -> str:
    if key == STUB:
        raise BadValue(f"it holds a dict with the key {STUB}, which is no output's name")
    if not isinstance(key, str):
        raise BadValue(f"it holds a dict with a key of type {type(key).__name__}, not a name")
    return key


def _plain(item: object) -> object:
    """Take some library's array or number one step nearer to built-in types."""
    refusal = f"it holds a value of type {type(item).__name__}, which is no real number or array"
    # numpy's complex scalars would drop their imaginary part in float().
    if isinstance(item, numbers.Complex) and not isinstance(item, numbers.Real):
        raise BadValue(refusal)
    try:
        if hasattr(item, "toarray"):  # a model of sparse data may have sparse coefficients
            return item.toarray()
        if hasattr(item, "tolist"):
            listed = item.tolist()
            # A long double lists as itself.
            if type(listed) is not type(item):
                return listed
        elif hasattr(item, "__array__"):
            return item.__array__()
        if hasattr(item, "__float__"):
            return item.__float__()
    except MemoryError:
        raise
    except Exception as error:
        raise BadValue(f"{refusal} ({type(error).__name__}: {error})") from None
    raise BadValue(refusal)


def from_json(data: object, depth: int = 0) -> object:
    """Turn each spelling of a non-finite number into a float, and a typed array into a list.

    Other text stays text.
    """
    if depth > MAX_DEPTH:
        raise BadValue(TOO_DEEP)
    # JavaScript writes a typed array as {"0": ..., "1": ...}.
    if isinstance(data, dict) and data and all(str(i) in data for i in range(len(data))):
        data = [data[str(i)] for i in range(len(data))]
    if isinstance(data, list):
        if depth < MAX_DEPTH and _is_finite_row(data):
            return list(data)
        return [from_json(part, depth + 1) for part in data]
    if isinstance(data, dict):
        return {clip(key): from_json(part, depth + 1) for key, part in data.items()}
    if isinstance(data, str):
        # R's format pads its numbers to one width.
        spelling = _SPELLING.fullmatch(data.strip(" "))
        if spelling is None:
            return clip(data)
        return float(spelling.group(1) + "inf") if spelling.group(2) else math.nan
    return data


def clip(text: str, limit: int = MAX_TEXT_CHARACTERS) -> str:
    """Fit a target's text for a message. Both ends stay: the cause may be at either."""
    if len(text) > limit:
        half = (limit - 5) // 2
        text = f"{text[:half]} ... {text[-half:]}"
    # JSON can carry half of a surrogate pair, which no report could write as UTF-8.
    return text.encode("utf-8", "replace").decode("utf-8")
