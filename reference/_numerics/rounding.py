"""The rounding of float64, and what storing X in a narrower type may have done to it."""

from dataclasses import dataclass

import numpy as np

from mlcanon.reference._core import threads
from mlcanon.reference._core.types import Floats

EPS = 2.0**-52
_NARROW = {"float16": 2.0**-10, "float32": 2.0**-23}
# Numbers that are read at a time.
_CHUNK_SIZE = 1 << 15


def _epsilon(dtype: object) -> float:
    dtype = getattr(dtype, "numpy_dtype", dtype)
    name = str(getattr(dtype, "name", dtype)).lower()
    return next((eps for narrow, eps in _NARROW.items() if narrow in name), 0.0)


@dataclass(frozen=True, eq=False)
class Widened:
    """Rows that are already converted to float64, with the X whose types they came in."""

    rows: Floats
    given: object

    def __array__(self, dtype: object = None, copy: object = None) -> Floats:
        return self.rows


def epsilons(X: object, d: int) -> Floats:
    """The machine epsilon of each column of a valid X as it was given, or 0 if it is not narrow."""
    if isinstance(X, Widened):
        X = X.given
    if hasattr(X, "dtypes"):  # a DataFrame has one for each column
        return np.array([_epsilon(dtype) for dtype in X.dtypes])
    return np.full(d, _epsilon(X.dtype if hasattr(X, "dtype") else np.asarray(X).dtype))


def steps(sizes: Floats, eps: Floats) -> Floats:
    """About the distance between neighbouring numbers of these sizes, in each column's type."""
    least_normal = np.where(eps == _NARROW["float16"], 2.0**-14, 2.0**-126)
    return np.asarray(0.75 * eps * np.maximum(sizes, least_normal))


def errors(X: Floats, eps: Floats) -> Floats:
    """How far each entry may be off: one step of its type, as after a short calculation.

    A whole number counts as exact, up to where the type starts to skip some.
    """
    sizes = np.abs(X)
    return np.where((sizes == np.floor(sizes)) & (sizes * eps <= 2), 0.0, steps(sizes, eps))


def mean_errors(X: Floats, eps: Floats, weights: Floats) -> Floats:
    """The weighted root mean square of each column of `errors`."""
    squares, step = np.zeros(len(eps)), 1 + _CHUNK_SIZE // len(eps)
    for rows in threads.chunks(0, len(X) if eps.any() else 0, step):
        squares += np.einsum("i,ij->j", weights[rows], np.square(errors(X[rows], eps)))
    return np.sqrt(squares / (weights.sum() or 1.0))
