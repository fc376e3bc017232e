"""Ridge regression, and its predictions with each row left out."""

from dataclasses import dataclass, field

import numpy as np
import scipy

from mlcanon.reference._core import memory, sparse, threads, validate
from mlcanon.reference._core.frozen import Frozen
from mlcanon.reference._core.sparse import Compressed
from mlcanon.reference._core.types import Floats, Matrix, Real, Sparse, Vector, Whole
from mlcanon.reference._numerics.scales import in_range
from mlcanon.reference._numerics.triangles import upper
from mlcanon.reference._shared.linear.design import Plane
from mlcanon.reference._shared.linear.solve import System, refine
from mlcanon.reference._shared.linear.sparse import triangle, weighted
from mlcanon.reference._shared.penalised.fit import Data, Stop, minimise
from mlcanon.reference.linear._drowned import unresolved, weighted_rows
from mlcanon.reference.linear._pivoted import HIGH, Pivoted

# Rows of a sparse X that are dense at a time.
_ROWS = 256


def _sparse_fit(X: Compressed, y: Floats, l2: float, weights: Floats, ones: int) -> Plane:
    data = Data.of(X, X, weights, ones)
    return minimise("linear.fit_ridge", data, data.squared_error(y), Stop(), 0.0, l2).planes[0]


def _sparse_pulls(
    X: Compressed, y: Floats, l2: float, weights: Floats, ones: int, fitted: Floats
) -> Floats:
    """`Pivoted.pulls`, from a triangle whose side is the shorter one of X."""
    kept = weights > 0
    X, y, weights, fitted = X[kept], y[kept], weights[kept], fitted[kept]
    (n, d), side = X.shape, min(X.shape)
    memory.require("leave_one_out", f"{n:,} × {d:,} values", 12 * side**2, "cross-validate instead")
    data = Data.of(X, X, weights, ones)
    objective = data.objective(data.squared_error(y), 0.0, l2)
    if d > n:  # a rotation leaves n features, and the same fit
        rotated = triangle(weighted(objective.matrix[:, 1:].T, 1 / objective.design.scale)).T
        return Pivoted(np.ascontiguousarray(rotated), y, l2, weights, ones).pulls()
    B = scipy.sparse.csr_array(weighted(objective.matrix[:, 1 - ones :], np.sqrt(data.weights)))
    R = upper(np.vstack([triangle(B), np.diag(np.sqrt(objective.l2[1 - ones :]))]))
    blocks = (B[rows].toarray().T for rows in threads.chunks(0, n, _ROWS))
    whitened = (scipy.linalg.lapack.dtrtrs(R, block, trans=1)[0] for block in blocks)
    h = np.concatenate([np.square(block).sum(axis=0) for block in whitened])
    pulls: Floats = (y - fitted) * h / (1 - h)
    for i in np.flatnonzero(h > HIGH):
        others = _sparse_fit(X, y, l2, weights * (np.arange(n) != i), ones)
        pulls[i] = fitted[i] - others.at(X[[i]])[0]
    return pulls


def _by_cholesky(
    X: Matrix | Sparse, y: Floats, l2: float, sample_weight: Vector | None, ones: int
) -> Plane | None:
    rows, targets, weights, _, factor = weighted_rows(X, y, sample_weight)
    if system := System.by_cholesky(rows, targets, weights, None, bool(ones), l2 * factor):
        theta = refine(system)
        if not unresolved(system, theta):
            return system.plane(theta)
    return None


@dataclass(frozen=True, eq=False)
class RidgeModel(Frozen):
    """The function `intercept` + x·`coef`."""

    coef: Floats
    intercept: float
    _plane: Plane = field(repr=False)
    _left_out: Floats | None = field(repr=False)

    def predictions(self, query: Matrix | Sparse) -> Floats:
        """The value at each row. It does not lose the digits that a large intercept cancels."""
        return self._plane.at(query)

    @property
    def leave_one_out(self) -> Floats:
        """Each training row's prediction by the fit in which that row weighs 0.

        Raises ValueError unless the fit was asked for it.
        """
        if self._left_out is None:
            raise ValueError("this fit has no leave_one_out: pass leave_one_out=True to fit_ridge")
        return self._left_out


def fit_ridge(
    X: Matrix | Sparse,
    y: Vector,
    l2: Real,
    sample_weight: Vector | None = None,
    fit_intercept: Whole = True,
    *,
    leave_one_out: bool = False,
) -> RidgeModel:
    """Minimise ½·Σ weightᵢ·(intercept + xᵢ·coef − yᵢ)² + ½·l2·‖coef‖², for l2 > 0.

    The intercept is not penalised, and is 0 without `fit_intercept`. The method is that of `fit`
    where Cholesky's factor serves, which needs no copy of X. Otherwise it is a pivoted QR with
    iterative refinement, which needs a few. Time is O(nd·min(n, d)). A sparse X stays sparse, and
    is solved as in `fit_elastic_net`. The predictions of `leave_one_out` take one QR, and
    min(n, d)² of memory even for a sparse X.

    Raises ValueError for invalid input, for a coefficient beyond float64, where the columns are
    dependent and √l2 is too near their rounding to settle the coefficients, and where leaving out
    the only row with weight would leave the intercept open.
    """
    rows = sparse.matrix("X", X)
    targets, strength = validate.vector("y", y, rows.shape[0]), validate.positive("l2", l2)
    weights = validate.sample_weight(sample_weight, len(targets))
    ones = validate.whole("fit_intercept", fit_intercept, at_most=1)
    if leave_one_out and np.count_nonzero(weights) == ones:
        raise ValueError("leave_one_out needs two rows with weight, or no intercept")
    inputs, dense, left_out = (
        (rows, targets, strength, weights, ones),
        not validate.is_sparse(X),
        None,
    )
    plane = (
        _by_cholesky(rows, targets, strength, sample_weight, ones)
        if dense
        else _sparse_fit(*inputs)
    )
    with np.errstate(all="ignore"):
        plane = plane or Pivoted(*inputs).plane()
        if leave_one_out:
            left_out = plane.at(rows)
            pulls = Pivoted(*inputs).pulls() if dense else _sparse_pulls(*inputs, left_out)
            left_out[weights > 0] -= pulls
            in_range("leave_one_out", left_out)
    return RidgeModel(plane.coef, plane.intercept, plane, left_out)
