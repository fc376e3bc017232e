"""Least squares where far or heavy rows drown the others in float64.

A row of 1e20 makes all the columns parallel to within their rounding, although the other rows tell
them apart. So the normal equations are summed exactly and solved in as many digits as the range of
the data asks for, and dependence is judged row by row.
"""

from decimal import Context, Decimal, localcontext
from functools import lru_cache

import numpy as np

from mlcanon.reference._core import memory
from mlcanon.reference._core.types import Floats
from mlcanon.reference._numerics import rounding
from mlcanon.reference._numerics.bulk import FAR, Bulk
from mlcanon.reference._numerics.rounding import EPS
from mlcanon.reference._numerics.scales import in_range, lengths_of
from mlcanon.reference._shared.linear.design import Plane, as_given
from mlcanon.reference.linear import _exact
from mlcanon.reference.linear._exact import Decimals, decimals, in_pairs

# Decimal digits of a squared length that an offset and a nearly dependent column may cancel.
_CANCELLED = 80
# The most min(n, d)²·d, which the count of decimal operations follows: 500 columns of a tall X.
_MOST_WORK = 500**3


def _arithmetic(bulk: Bulk, weights: Floats) -> tuple[Context, Decimal]:
    """A context for sums of these squares, and the share of one that is as good as 0."""
    live = bulk.size > 0
    spread = (np.log10(bulk.reach[live]) - np.log10(bulk.size[live])).max(initial=0.0)
    digits = _CANCELLED + int(2 * spread + np.ptp(np.log10(weights)))
    return Context(prec=3 * digits // 2), Decimal(f"1e-{digits}")


def _noise(X: Floats, eps: Floats, bulk: Bulk) -> Floats:
    """How much of each entry may be rounding. A fill value is exact: it is far, and it recurs."""
    sizes, gaps = np.abs(X), np.abs(X - bulk.centre)
    noise = 64 * EPS * gaps + 2 * EPS * sizes + 2 * rounding.errors(X, eps)
    coarse = (gaps / FAR > bulk.size) & (noise > bulk.size / FAR)
    _, places, counts = np.unique(sizes[coarse], return_inverse=True, return_counts=True)
    noise[coarse] *= counts[places] == 1
    return noise


def _is_rounding(
    table: Floats, weights: Floats, noise: Floats, used: list[int], mix: Decimals, left: Decimal
) -> bool:
    """Whether much of `left`, the square of this mix of columns, is in rows with as much noise."""
    features = [j - 1 for j in used if j]
    X, noise = table[:, 1:][:, features], noise[:, features]
    theta = np.zeros((2, len(features) + 1))
    theta[:, -len(used) :] = in_pairs(mix / left.sqrt())
    with np.errstate(over="ignore", invalid="ignore"):
        unresolved = np.abs(X) @ (8 * len(mix) * EPS**2 * np.abs(theta[0, 1:]))
        residuals = np.maximum(np.abs(as_given(X).values(theta)) - unresolved, 0.0)
        explained = np.isfinite(residuals) & (residuals <= noise @ np.abs(theta[0, 1:]))
        return bool(np.square((np.sqrt(weights) * residuals)[explained]).sum() >= 1 / 16)


def _eliminate(
    table: Floats, weights: Floats, noise: Floats, first: int, nothing: Decimal
) -> tuple[list[int], Decimals, Decimals]:
    """The independent columns of [1, X] from the `first` on, and each column's regression on them.

    The table is [1, X, y]. A dependent column is regressed only on those before it. Last come the
    squares that those regressions leave, where that is more than nothing.
    """
    n, width = table.shape
    block = min(n, width)
    blurs = decimals(np.append(0.0, lengths_of(np.sqrt(weights)[:, None] * noise)))
    kept: list[int] = []
    combinations, gram = np.zeros((2, block, width), dtype=object)
    lengths, leftovers = np.zeros((2, width), dtype=object)

    @lru_cache(1)
    def products(start: int) -> Decimals:
        return _exact.products(table[:, start : start + block], weights, table)

    for k in range(first, width - 1):
        if len(kept) == n:
            break
        # Most columns of a wide table are dependent, and need no products with all the others.
        at, own = (k - first) % block, table[:, [k]]
        square = products(first)[at, k] if k - at == first else _exact.products(own, weights, own)
        square, known, used = np.asarray(square).item(), combinations[: len(kept)], [*kept, k]
        mix, lengths[k] = np.append(-known[:, k], decimals(np.ones(1))), square.sqrt()
        left = square - gram[: len(kept), k] @ known[:, k]
        if left <= nothing * (np.abs(mix) @ lengths[used]) ** 2:
            continue
        is_faint = left <= 2 * (np.abs(mix) @ blurs[used]) ** 2
        if is_faint and _is_rounding(table, weights, noise, used, mix, left):
            leftovers[k] = left
            continue
        row = gram[len(kept)] = products(k - at)[at]
        new = (row[k + 1 :] - row[kept] @ known[:, k + 1 :]) / left
        known[:, k + 1 :] -= np.outer(known[:, k], new)
        combinations[len(kept), k + 1 :] = new
        kept.append(k)
    return kept, combinations[: len(kept)], leftovers


def _deviations(X: Floats, weights: Floats, bulk: Bulk, centred: bool) -> Floats:
    """The columns' lengths, about their means or about 0, with far values and weights clipped."""
    units = np.where(bulk.size > 0, bulk.size, 1.0)
    with np.errstate(over="ignore"):
        gaps = np.clip((X - bulk.centre) / units, -FAR, FAR)
    shares = np.maximum(weights / weights.max(), FAR**-2)
    gaps -= np.average(gaps, axis=0, weights=shares) if centred else -bulk.centre / units
    return lengths_of(np.sqrt(shares / shares.sum())[:, None] * gaps) * units


def fit(X: Floats, y: Floats, weights: Floats, eps: Floats, intercept: bool) -> tuple[Plane, int]:
    """The shortest minimiser in standardised features, and their rank, for positive weights."""
    n, d = X.shape
    if min(n, d) ** 2 * d > _MOST_WORK:
        raise ValueError(
            f"far or heavy rows drown the others in float64, and {n:,} rows of {d:,} columns are "
            f"too many to solve exactly. X reaches {np.abs(X).max():g} and y {np.abs(y).max():g}: "
            "drop or replace any fill values, and narrow the range of any weights"
        )
    table = np.column_stack([np.ones(n), X, y])
    bulk, (context, nothing) = Bulk.of(X), _arithmetic(Bulk.of(table), weights)
    size = min(n, d) * d * (80 + context.prec // 3)
    memory.require("linear.fit", f"{d:,} columns with far values", size, "drop the far rows")
    with localcontext(context):
        noise = _noise(X, eps, bulk)
        kept, combinations, leftovers = _eliminate(
            table, weights, noise, int(not intercept), nothing
        )
        theta = np.zeros(d + 1, dtype=object)
        theta[kept] = combinations[:, -1]
        deviations = np.append(0.0, _deviations(X, weights, bulk, intercept))
        free, features = np.setdiff1d(np.flatnonzero(deviations), kept), kept[intercept:]
        slack = decimals(deviations) ** -2
        harmless = Decimal(Bulk.of(y[:, None]).size[0] / FAR) ** 2 * Decimal(weights.sum())
        while len(free):
            matrix, mixes = np.diag(slack[features]), combinations[intercept:, free]
            shared = mixes * slack[free]
            for row, part in zip(matrix, shared, strict=True):  # one product could not be stopped
                row += mixes @ part
            shares = _exact.solve(matrix, theta[features]) @ shared
            # A column takes no share if what it has of its own would then spoil the fit.
            spoils = shares**2 * leftovers[free] > harmless
            if not spoils.any():
                theta[free] = shares
                theta[kept] -= combinations[:, free] @ shares
                break
            free = free[~spoils]
        theta[0] += theta[1:] @ decimals(bulk.centre)
        terms = in_range("a coefficient", in_pairs(theta))
    return Plane(bulk.centre, terms), len(kept) - intercept
