"""Reads an answer into float arrays of the shapes that the entry gives."""

import math
import re
import reprlib
from collections.abc import Mapping

import numpy as np

from mlcanon.conformance.base.errors import UsageError
from mlcanon.spec.catalogue.judged import Judged
from mlcanon.spec.language.symbols import EXTENTS
from mlcanon.spec.language.values import Array, Values
from mlcanon.spec.language.variables import Variable, applicable, suggestion

# R writes a factor's labels as text, and whatever sprintf has formatted.
_NUMBER = re.compile(r" *[-+]?[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]+)? *")
_EXCERPT_CHARACTERS = 2_000


class Malformed(Exception):
    """The answer is not numbers of the right shape."""


def excerpt(raw: object) -> object:
    """What is worth keeping of a malformed answer: all of a small one, and else text."""
    text = repr(raw)
    is_small = len(text) <= _EXCERPT_CHARACTERS and "array([" not in text  # numpy abridges
    return raw if is_small else text[:_EXCERPT_CHARACTERS] + " ..."


def _numbers(name: str, raw: object) -> object:
    if isinstance(raw, np.ndarray) and raw.dtype.kind in "biuf":
        return raw
    if isinstance(raw, list):
        return [_numbers(name, item) for item in raw]
    if raw is None:  # JavaScript writes NaN so
        return np.nan
    if isinstance(raw, int | float):
        return raw
    if raw == {}:  # an empty typed array, or R's NULL
        return []
    if isinstance(raw, str) and _NUMBER.fullmatch(raw):
        return float(raw)
    kind = "text" if isinstance(raw, str) else "an object"
    raise Malformed(f"{name} should hold numbers, but holds {kind}: {reprlib.repr(raw)}")


def _describe(shape: tuple[int, ...]) -> str:
    return f"an array of shape {shape}" if shape else "a single number"


def _shape(output: Variable, value: Array, sizes: dict[str, int]) -> tuple[int, ...]:
    """The right shape. The first output to have a size such as the number of nodes chooses it."""
    for position, axis in enumerate(output.shape):
        if axis.is_Symbol and axis.name not in sizes:
            if value.ndim == len(output.shape):
                sizes[axis.name] = value.shape[position]
            else:
                others = math.prod(output.lengths({**sizes, axis.name: 1}))
                sizes[axis.name] = math.ceil(value.size / max(others, 1))
    return output.lengths(sizes)


def _fits(given: tuple[int, ...], shape: tuple[int, ...]) -> bool:
    """R adds and drops axes of length 1 by itself, which moves no number. [] has no columns."""
    if given == shape or math.prod(given) == math.prod(shape) == 0:
        return True
    return len(given) != len(shape) and [n for n in given if n != 1] == [n for n in shape if n != 1]


def _hint(given: tuple[int, ...], shape: tuple[int, ...]) -> str:
    if given == shape[::-1]:
        return ". It looks transposed: the outer list holds the rows"
    if len(shape) > 1 and given == (math.prod(shape),):
        return ". It looks flattened: nest it, with a list for each row"
    if given == (0,):
        return ". It is empty, as R's NULL is"
    return ""


def _array(output: Variable, raw: object, sizes: dict[str, int]) -> Array:
    try:
        value = np.array(_numbers(output.name, raw), dtype=np.float64)
    except (ValueError, OverflowError):
        raise Malformed(f"{output.name} is not a rectangular array of numbers") from None
    shape = _shape(output, value, sizes)
    if not _fits(value.shape, shape):
        counted = [EXTENTS[axis.name].noun for axis in output.shape if str(axis) in EXTENTS]
        axes = f" ({' × '.join(counted)})" if counted and len(counted) == len(shape) else ""
        wanted, found = _describe(shape) + axes, _describe(value.shape) + _hint(value.shape, shape)
        raise Malformed(f"{output.name} should be {wanted}, not {found}")
    return value.reshape(shape)


def _joined(output: Variable, raw: object, sizes: dict[str, int]) -> Array:
    """A list of arrays, one after another in a vector."""
    members = output.members(sizes)
    parts = list(raw) if isinstance(raw, list | np.ndarray) else [raw]
    if len(parts) != len(members):
        raise Malformed(f"{output.name} should be a list of {len(members)} arrays")
    arrays = [_array(member, part, sizes) for member, part in zip(members, parts, strict=True)]
    return np.concatenate(arrays, axis=None)


def read(entry: Judged, values: Values, raw: object) -> dict[str, Array]:
    """The outputs that apply to this case. Raises Malformed, or UsageError for an unknown name."""
    names = [output.name for output in entry.outputs]
    if entry.kind == "formula":
        raw = {"value": raw}
    elif isinstance(raw, list) and not raw:  # R writes list() so
        raw = {}
    if not isinstance(raw, Mapping):
        raise Malformed(f"the answer should map names to outputs, from {', '.join(names)}")
    for name in raw:
        if name not in names:
            raise UsageError(
                f"{entry.id} has no output {name!r}.{suggestion(str(name), names)} "
                f"Return any of {', '.join(names)}."
            )
    sizes = dict(values)
    outputs = [one for one in applicable(entry.outputs, values) if one.name in raw]
    return {
        one.name: (_joined if one.member else _array)(one, raw[one.name], sizes) for one in outputs
    }
