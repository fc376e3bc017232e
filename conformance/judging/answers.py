"""Reads an answer into float arrays of the shapes that the entry gives."""

import reprlib
from collections.abc import Mapping

import numpy as np

from mlcanon.conformance.errors import UsageError
from mlcanon.spec.core.entries import Judged
from mlcanon.spec.core.oracle import Array, Values
from mlcanon.spec.core.symbols import EXTENTS
from mlcanon.spec.core.variables import Variable, applicable, suggestion


class Malformed(Exception):
    """The answer is not numbers of the right shape."""


def _numbers(name: str, raw: object) -> object:
    if isinstance(raw, list):
        return [_numbers(name, item) for item in raw]
    if raw is None:  # JavaScript writes NaN so
        return np.nan
    if isinstance(raw, int | float):
        return raw
    kind = "text" if isinstance(raw, str) else "an object"
    raise Malformed(f"{name} should hold numbers, but holds {kind}: {reprlib.repr(raw)}")


def _describe(shape: tuple[int, ...]) -> str:
    return f"an array of shape {shape}" if shape else "a single number"


def _array(output: Variable, raw: object, sizes: dict[str, int]) -> Array:
    try:
        value = np.array(_numbers(output.name, raw), dtype=np.float64)
    except (ValueError, OverflowError):
        raise Malformed(f"{output.name} is not a rectangular array of numbers") from None
    for axis, length in zip(output.shape, (*value.shape, 1), strict=False):
        if axis.is_Symbol:  # a size that the answer chooses, such as a number of nodes
            sizes.setdefault(axis.name, length)
    shape = output.lengths(sizes)
    # Some languages cannot tell a number from an array of one number, and [] has no columns.
    if value.shape != shape and not value.size == np.prod(shape) <= 1:
        counted = [EXTENTS[axis.name].noun for axis in output.shape if str(axis) in EXTENTS]
        axes = f" ({' × '.join(counted)})" if counted and len(counted) == len(shape) else ""
        wanted = _describe(shape) + axes
        raise Malformed(f"{output.name} should be {wanted}, not {_describe(value.shape)}")
    return value.reshape(shape)


def _joined(output: Variable, raw: object, sizes: dict[str, int]) -> Array:
    """A list of arrays, one after another in a vector."""
    members = output.members(sizes)
    if not isinstance(raw, list) or len(raw) != len(members):
        raise Malformed(f"{output.name} should be a list of {len(members)} arrays")
    arrays = [_array(member, part, sizes) for member, part in zip(members, raw, strict=True)]
    return np.concatenate(arrays, axis=None)


def read(entry: Judged, values: Values, raw: object) -> dict[str, Array]:
    """The outputs that apply to this case. Raises Malformed, or UsageError for an unknown name."""
    names = [output.name for output in entry.outputs]
    if entry.kind == "formula":
        raw = {"value": raw}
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
