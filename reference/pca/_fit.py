"""Fitting principal components."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal, TypeAlias, get_args

import numpy as np

from mlcanon.reference._core import memory, validate
from mlcanon.reference._core.frozen import Frozen
from mlcanon.reference._core.types import Floats, Matrix, Whole
from mlcanon.reference._numerics.bulk import DROWNED, Bulk
from mlcanon.reference._numerics.scales import scale_of
from mlcanon.reference._shared.lda.means import Classes
from mlcanon.reference._shared.pca.centred import projected, sample
from mlcanon.reference._shared.pca.decompose import Spectrum, by_eigenvalues, by_singular_values

Method: TypeAlias = Literal["auto", "eigen", "svd"]

# With fewer operations than this the SVD takes a few milliseconds, and nothing is worth saving.
LEAST_EIGEN_WORK = 1 << 22
# Eigenvalues err by eps times the largest, and an SVD's by 2·eps times the geometric mean of the
# largest and their own. Within this ratio of the largest, the two differ by less than a digit.
_MAX_VARIANCE_RATIO = 128


@dataclass(frozen=True, eq=False)
class Model(Frozen):
    """The `mean`, and orthonormal `components` as rows, in order of falling `variances`.

    A variance is the square of its singular value over n − 1. Each component's entry of largest
    magnitude is positive. `total_variance` is the sum of all d variances, and `method` is the one
    that gave the result.
    """

    mean: Floats
    components: Floats
    variances: Floats
    singular_values: Floats
    total_variance: float
    method: Literal["eigen", "svd"]
    _remainder: Floats = field(repr=False)

    def projections(self, query: Matrix) -> Floats:
        """(query − mean)·componentsᵀ, without the error that rounding the mean would bring."""
        rows = validate.matrix("query", query, columns=len(self.mean), scan=False)
        return projected("query", rows, self.mean, self._remainder, self.components)


def _decompose(
    data: Classes, k: int, scale: float, method: Method
) -> tuple[Spectrum, Literal["eigen", "svd"]]:
    large = data.X.size * min(data.X.shape) >= LEAST_EIGEN_WORK
    if method == "eigen" or (method == "auto" and large):
        spectrum = by_eigenvalues(data, k, scale)
        values = spectrum.values
        least = values[: len(data.X) - 1][-1]
        if method == "eigen" or values[0] ** 2 <= _MAX_VARIANCE_RATIO * least**2:
            return spectrum, "eigen"
    return by_singular_values(data, k, scale), "svd"


def _refuse_drowned(data: Classes, values: Floats, vectors: Floats) -> None:
    """Raise if a far row's rounding shows both in a component and in the other rows' spread."""
    root, sizes = len(data.X) ** 0.5, np.abs(vectors)
    with np.errstate(over="ignore", invalid="ignore"):
        limits = sizes @ (DROWNED * np.minimum(root * data.ranges, values[0]))
        doubtful = values < limits
        if doubtful.any():
            bulk = Bulk.of(data.X)
            if (root * (sizes @ bulk.size) < limits)[doubtful].any():
                raise bulk.refusal(data.X)


def fit(X: Matrix, dimensions: Whole, *, method: Method = "auto") -> Model:
    """The eigenvectors of the covariance with the largest eigenvalues, from 1 to d of them.

    "svd" decomposes the centred X. It finds small variances as accurately as rounding each column
    allows, whatever the columns' offsets and units. "eigen" decomposes the covariance, or the Gram
    matrix of wide data: it is several times faster, but every variance errs by about 10⁻¹⁶ of the
    largest. "auto" keeps its result for a large X if the variances wanted lie within a factor of
    128, and otherwise uses "svd". Time is O(nd·min(n, d)), and a tall X is not copied. Components
    beyond the first n − 1 have variance 0, and complete an orthonormal set.

    Raises ValueError for a bad argument, unless X has at least two rows, and where a far row,
    such as one of fill values, hides a wanted component from float64.
    """
    method = validate.word("method", method, get_args(Method))
    data = sample(X)
    n, d = data.X.shape
    k = validate.whole("dimensions", dimensions, at_least=1, at_most=d)
    memory.require("pca.fit", f"{k:,} components of {d:,} columns", 3 * k * d, "ask for fewer")
    scale = scale_of(data.ranges)
    (values, vectors, total), used = _decompose(data, k, scale, method)
    rank = min(n - 1, np.count_nonzero(data.ranges))
    values[rank:] = 0.0
    signs = np.sign(vectors[np.arange(k), np.abs(vectors).argmax(axis=1)])
    with np.errstate(over="ignore", under="ignore"):
        singular_values = values / scale
        variances = singular_values * (singular_values / (n - 1))
    if rank:
        _refuse_drowned(data, singular_values[:rank], vectors[:rank])
    components = np.ascontiguousarray(vectors * signs[:, None] + 0.0)
    total_variance = total / (n - 1) / scale / scale
    return Model(
        data.means[0],
        components,
        variances,
        singular_values,
        total_variance,
        used,
        data.remainders[0],
    )
