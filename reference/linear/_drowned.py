"""Least squares in float64, unless far or heavy rows may have drowned the others there."""

import numpy as np

from mlcanon.reference._core import validate
from mlcanon.reference._core.types import Bools, Floats, Matrix, Sparse, Vector
from mlcanon.reference._numerics import rounding
from mlcanon.reference._numerics.bulk import FAR, Bulk
from mlcanon.reference._numerics.rounding import EPS
from mlcanon.reference._numerics.scales import lengths_of
from mlcanon.reference._shared.linear.design import Plane
from mlcanon.reference._shared.linear.solve import System, refine
from mlcanon.reference._shared.penalised.fit import Data
from mlcanon.reference.linear import _far

# From so wide a leap on, far values spoil a dependence: in float64, and in a narrower type.
_DROWNING, _DROWNING_NARROW = 1e7, 1e5


def weighted_rows(
    X: Matrix | Sparse, y: Vector, sample_weight: Vector | None
) -> tuple[Floats, Floats, Floats, Floats, float]:
    """The rows with weight, their targets and weights, and the `eps` and `factor` of `Data`."""
    rows = validate.matrix("X", X, scan=False)
    n, d = rows.shape
    targets = validate.array("y", y, (n,), scan=sample_weight is not None)
    if sample_weight is None:  # with few columns, a vector of ones would double the fit's time
        return rows, targets, np.broadcast_to(1.0, n), rounding.epsilons(X, d), 1.0
    data = Data.of(X, rows, validate.sample_weight(sample_weight, n), fit_intercept=True)
    return data.X, targets[data.kept], data.weights, data.eps, data.factor


def _involved(system: System, basis: Floats) -> Bools:
    """The features that take part in a dependence, or nearly in one."""
    free = int(system.centred)
    lengths = lengths_of(system.triangle[free:, 1:-1])
    involved = np.square(basis[free:] * lengths[:, None]).sum(axis=1) < 1 - 1e-12
    return np.asarray(involved | (system.factor.gains[free:] * lengths > FAR))


def _lost_a_direction(system: System) -> bool:
    """Whether the rows may have a higher rank than the factor, or another null space."""
    design, weights, factor = system.design, system.weights, system.factor
    if factor.basis is None or factor.rank == len(weights):
        return False
    columns = design.X[:, _involved(system, factor.basis)]
    bulk = Bulk.of(columns)
    if (bulk.reach / FAR <= bulk.size).all() and weights.min() * FAR**2 > weights.max():
        return False
    # Fill values in separate groups of columns can drown something under any weights.
    if np.count_nonzero(bulk.leap > (_DROWNING if design.eps is None else _DROWNING_NARROW)) > 1:
        return True
    even = np.square(bulk.shrinkage(columns))
    evenly = System.of(design.X, np.zeros_like(even), even, design.eps, centred=system.centred)
    other, levels = evenly.factor, np.unique(weights)
    if other.rank <= factor.rank:
        return False
    if bulk.beyond(FAR) or (levels[1:] / FAR**2 > levels[:-1]).any():
        return True
    # The rank of nearly dependent columns, such as powers, moves a little with any weights.
    lengths = lengths_of(evenly.triangle[:, evenly.used])
    return bool((other.gains * lengths).max() < FAR**2)


def unresolved(system: System, theta: Floats) -> bool:
    """Whether the rounding of far rows' residuals, even in pairs, may show in the coefficients."""
    design, factor, used, targets = system.design, system.factor, system.used, system.targets
    gains, lengths = factor.gains, lengths_of(system.triangle[:, used])
    values, projected = theta[0, used], system.triangle[:, -1]
    residual = np.linalg.norm(projected[factor.rank :])
    origin = np.append(1.0, -design.offsets)[used]
    with np.errstate(over="ignore", invalid="ignore"):
        sizes = np.linalg.norm(projected) + (np.abs(values) + residual * gains) @ lengths
        errors = 4 * EPS**2 * sizes * gains
        errors = np.append(errors, np.abs(origin) @ errors)
        values = np.append(values, targets.level * targets.unit + origin @ values)
        doubtful = ~(errors <= EPS * np.abs(values))
    if not doubtful.any():
        return False
    # A coefficient may well be 0. Its error then matters only beside the ordinary targets.
    response = Bulk.of(targets.y[:, None])
    is_slight = errors[doubtful].max() <= EPS * response.size[0] * targets.unit
    if is_slight and response.beyond(1):
        return False
    # Of only two targets one may be a fill value, but then X must hold one too.
    leap = _DROWNING if is_slight else FAR
    heavy = system.weights.max() > _DROWNING**2 * system.weights.min()
    return bool(heavy or response.beyond(FAR) or Bulk.of(design.X).beyond(leap))


def least_squares(
    X: Floats, y: Floats, weights: Floats, eps: Floats, *, intercept: bool, raw: bool = False
) -> tuple[Plane, int]:
    """The shortest minimiser in standardised or `raw` features, and their rank. Weights are > 0."""
    system = System.of(X, y, weights, eps, intercept, raw)
    theta = refine(system)
    if _lost_a_direction(system) or unresolved(system, theta):
        return _far.fit(X, y, weights, eps, intercept)
    return system.plane(theta), system.factor.rank - intercept
