"""How far off a failing answer is, as one number that a baseline can keep."""

import math
from collections.abc import Mapping

import numpy as np

from mlcanon.conformance.conditions.evidence import Outcome
from mlcanon.spec.evaluation.arithmetic import Undecided


def _flat(value: object) -> np.ndarray:
    if isinstance(value, list | tuple) and value:
        return np.concatenate([_flat(part) for part in value])
    return np.ravel(np.asarray(value))


def _from_values(got: object, expected: object) -> float | None:
    if isinstance(expected, Mapping) and expected.keys() == {"at least", "at most"}:
        expected = np.clip(np.asarray(got), expected["at least"], expected["at most"])
    given, right = _flat(got), _flat(expected)
    if given.shape != right.shape or {given.dtype.kind, right.dtype.kind} - set("iuf"):
        return None
    differs = given != right
    if given.dtype.kind != "f":
        return float(differs.mean())
    size = np.abs(right[np.isfinite(right)]).max(initial=0)
    return float(np.abs(given - right)[differs].max(initial=0) / size) if size else None


def _from_ratios(strict: Outcome, loose: Outcome, bound: float) -> float | None:
    """At the relative `bound`, the allowance is that share of the size, and rounding besides."""
    if not strict.ratio or not loose.ratio:
        return None
    ratio = loose.ratio()
    has_no_size = not _flat(strict.expected).any() and ratio >= strict.ratio()
    return None if has_no_size else ratio * bound


def relative_error(strict: Outcome, loose: Outcome, bound: float) -> float | None:
    """The error over the output's size, or the share of labels that are wrong.

    `strict` is the broken outcome, and `loose` that of the same condition at the tolerance `bound`.
    A condition's own ratio knows what is free, such as a direction's length. None where there is
    nothing to measure, as for a wrong split, or nothing to measure by, as at an exact zero.
    """
    try:
        with np.errstate(all="ignore"):
            if strict.ratio:
                found = _from_ratios(strict, loose, bound)
            else:
                found = _from_values(strict.got, strict.expected)
    except Undecided:
        return None
    return math.inf if found is not None and math.isnan(found) else found or None
