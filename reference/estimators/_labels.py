"""Any labels as the reference's 0 … K−1, and the weights of their rows."""

import numbers
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from mlcanon.reference._core import validate
from mlcanon.reference._core.types import Floats, Ints, SupportsArray
from mlcanon.reference.estimators import _parameters

Target: TypeAlias = Sequence[Hashable] | SupportsArray
Labels: TypeAlias = np.ndarray[tuple[int, ...], np.dtype[np.generic]]
ClassWeight: TypeAlias = (
    Mapping[int, float] | Mapping[str, float] | Mapping[bool, float] | Literal["balanced"] | None
)


@dataclass(frozen=True, eq=False)
class Encoding:
    """`classes` are the sorted labels, of which `weighted` indexes those that have weight.

    The reference sees only the latter: `codes` index `weighted`. The rows of the other classes
    have code 0 and no weight, so that X need not be copied without them.
    """

    classes: Labels
    weighted: Ints
    codes: Ints
    weights: Floats | None
    factors: Floats
    """What `class_weight` gives each of `classes`. `weights` holds them already."""


def _of_objects(y: Labels) -> tuple[Labels, Ints]:
    items = y.tolist()
    try:
        found = sorted(set(items))
    except TypeError:
        kinds = ", ".join(sorted({type(item).__name__ for item in items}))
        raise ValueError(
            f"Unknown label type: the labels in y cannot be sorted, as they are {kinds}. "
            "Drop the missing ones, or give all one type"
        ) from None
    places = {label: place for place, label in enumerate(found)}
    codes = np.fromiter(map(places.__getitem__, items), np.int64, len(items))
    # scikit-learn's metrics refuse numbers that are held as objects.
    plain = all(isinstance(label, numbers.Real | np.bool_) for label in found)
    return np.array(found) if plain else np.fromiter(found, object, len(found)), codes


def _numbered(y: Labels) -> tuple[Labels, Ints]:
    """What numpy.unique gives, without a sort of y, which takes longer than some fits."""
    if y.dtype.kind == "O":
        return _of_objects(y)
    if y.dtype.kind in "bi" or (y.dtype.kind == "u" and y.dtype.itemsize < 8):
        values = y.astype(np.int64, copy=False)
        low = int(values.min())
        if int(values.max()) - low < len(values):
            values = values - low if low else values
            seen = np.bincount(values) > 0
            codes = values if seen.all() else (np.cumsum(seen) - 1)[values]
            return (np.flatnonzero(seen) + low).astype(y.dtype), codes
    classes = np.unique(y)
    return classes, np.searchsorted(classes, y).astype(np.int64, copy=False)


def _factors(class_weight: object, classes: Labels, totals: Floats) -> Floats:
    if isinstance(class_weight, Mapping):
        labels = classes.tolist()
        # A fold may lack a class that has a weight, so only a key that leaves one out is a slip.
        unknown = [key for key in class_weight if key not in labels]
        if unknown and any(label not in class_weight for label in labels):
            raise ValueError(f"class_weight names {unknown}, but the classes are {labels}")
        given = validate.vector("class_weight", [class_weight.get(label, 1) for label in labels])
        return validate.non_negative("class_weight", given)
    if not isinstance(class_weight, str) or class_weight != "balanced":
        raise ValueError(f"class_weight must be a dict, 'balanced' or None, not {class_weight!r}")
    share = totals.sum() / np.count_nonzero(totals)
    factors: Floats = np.divide(share, totals, out=np.zeros(len(totals)), where=totals > 0)
    return factors


def encode(y: Labels, sample_weight: object, class_weight: ClassWeight) -> Encoding:
    classes, codes = _numbered(y)
    if classes.dtype.kind == "f" and (classes.astype(np.float64) % 1).any():
        raise ValueError(
            "Unknown label type: y is continuous. Use a regressor, or name the classes"
        )
    if classes.dtype.kind in "mM" and np.isnat(classes).any():
        raise ValueError("y has missing values (NaT): drop their rows")
    weights = _parameters.weights(sample_weight, len(y))
    factors: Floats = np.ones(len(classes))
    if class_weight is not None:
        totals = np.bincount(codes, weights).astype(np.float64)
        factors = _factors(class_weight, classes, totals)
        weights = factors[codes] if weights is None else factors[codes] * weights
        if not weights.any():
            raise ValueError("class_weight must not leave every row a weight of zero")
    kept = np.ones(len(classes), bool) if weights is None else np.bincount(codes, weights) > 0
    if not kept.all():
        codes = np.where(kept, np.cumsum(kept) - 1, 0)[codes]
    return Encoding(classes, np.flatnonzero(kept), codes, weights, factors)
