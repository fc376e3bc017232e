"""Naive Bayes with a normal density for each class and feature."""

from __future__ import annotations

import math
from dataclasses import dataclass, field

import numpy as np

from mlcanon.reference._core import threads, validate
from mlcanon.reference._core.jit import kernel
from mlcanon.reference._core.types import Floats, Ints, Matrix, Real, Vector
from mlcanon.reference._numerics.lanes import LANES, load, spread, store
from mlcanon.reference._numerics.rows import in_turn, padded_zeros, streamed
from mlcanon.reference._numerics.scales import in_range
from mlcanon.reference._numerics.sums import kahan, sum_of_squares
from mlcanon.reference.bayes._model import Classes, Model, classes_of, summed, weight_of

# One row in so many gives the first estimate of the means. A prime avoids cycles in the labels.
SAMPLE_STRIDE = 61


@kernel
def _score(
    model: tuple[Floats, Floats, Floats, Floats], rows: Floats, z: Floats, out: Floats
) -> None:
    means, remainders, scales, peaks = model
    for i in range(len(rows)):
        for k in range(len(means)):
            for j in range(len(z)):
                z[j] = ((rows[i, j] - means[k, j]) - remainders[k, j]) * scales[k, j]
            out[i, k] = peaks[k] - 0.5 * sum_of_squares(z)


@dataclass(frozen=True, eq=False)
class GaussianModel(Model[Matrix]):
    """`means` and `variances` are K×d."""

    means: Floats
    variances: Floats
    # What rounding took from the means, which under an offset is large beside the deviations.
    _remainders: Floats = field(repr=False)
    # The reciprocal deviations, and each class's score at its own mean.
    _scales: Floats = field(repr=False)
    _peaks: Floats = field(repr=False)

    def widened(self, added_variance: Real) -> GaussianModel:
        """This model with every variance raised by so much, at no cost of a new fit."""
        added = validate.real("added_variance", added_variance, at_least=0)
        with np.errstate(over="ignore"):
            variances = in_range("a variance plus added_variance", self.variances + added)
        return _model(self.priors, self.means, variances, self._remainders)

    def _scores(self, query: Matrix) -> Floats:
        classes, d = self.means.shape
        rows = validate.matrix("query", query, columns=d)
        model = self.means, self._remainders, self._scales, self._peaks
        scores = np.empty((len(rows), classes))
        threads.over_blocks(
            lambda a, b: _score(model, rows[a:b], np.empty(d), scores[a:b]), len(rows), classes * d
        )
        return scores


def _model(priors: Floats, means: Floats, variances: Floats, remainders: Floats) -> GaussianModel:
    # A column's unit is the same in every class, and is taken out before the logarithm rounds it.
    mantissas, exponents = np.frexp(variances)
    logs = np.log(mantissas).sum(axis=1) + (exponents - exponents[0]).sum(axis=1) * math.log(2)
    peaks = np.log(priors) - 0.5 * logs
    return GaussianModel(priors, means, variances, remainders, variances**-0.5, peaks)


@kernel
def _accumulate(
    X: Floats, labelled: tuple[Ints, Floats, Floats], step: int, centres: Floats, sums: Floats
) -> None:
    """Add each row's share of its class times its deviations and their squares, and the share.

    The shares and the squares are compensated: they never cancel, and equal terms round alike.
    `sums` has the deviations, the squares, what those have lost, and the shares beside theirs.
    """
    (y, weights, totals), d = labelled, X.shape[1]
    first, second, lost, seen = sums[0], sums[1], sums[2], sums[3]
    count = -(-len(X) // step)
    for t in range(count):
        i = step * in_turn(t, count)
        k = y[i]
        share = weight_of(weights, i) / totals[k]
        seen[k, 0], seen[k, 1] = kahan(seen[k, 0], seen[k, 1], share)
        for j in range(0, d, LANES):
            deviation = streamed(X, i, j) - load(centres, k, j)
            term = spread(share) * deviation
            store(first, k, j, load(first, k, j) + term)
            total, error = kahan(load(second, k, j), load(lost, k, j), term * deviation)
            store(second, k, j, total)
            store(lost, k, j, error)


def _moments(X: Floats, classes: Classes, centres: Floats, step: int) -> tuple[Floats, Floats]:
    """The mean deviation from the centres, and the mean squared one, over every step-th row."""
    padded = padded_zeros(*centres.shape)
    padded[:, : X.shape[1]] = centres

    def add(rows: slice, sums: Floats) -> None:
        labelled = classes.y[rows], classes.weights[rows], classes.totals
        _accumulate(X[rows], labelled, step, padded, sums)

    sums = summed(add, len(X), X.size // step, 4, len(centres), X.shape[1] + 1)
    seen = sums[3, :, :1]
    first, second = sums[:2, :, :-1] / np.where(seen > 0, seen, 1)
    return first, second


def _estimates(X: Floats, classes: Classes) -> tuple[Floats, Floats, Floats]:
    """Centres, the means' distances from them, and the variances.

    Squares about a centre within one standard deviation of the mean lose at most one bit. A sample
    nearly always finds such a centre, so that X is read once. Otherwise each pass gains the digits
    of a float, and by the last a constant column has its own value for a centre.
    """
    centres = np.zeros((len(classes.totals), X.shape[1]))
    shifts, _ = _moments(X, classes, centres, SAMPLE_STRIDE)
    for _ in range(3):
        centres = centres + shifts
        shifts, squares = _moments(X, classes, centres, 1)
        variances = squares - shifts * shifts
        if ((np.abs(shifts) <= np.sqrt(variances)) & np.isfinite(variances)).all():
            break
    return centres, shifts, variances


def _refuse_flat(X: Floats, classes: Classes, variances: Floats) -> None:
    flat = np.argwhere(variances < np.finfo(np.float64).tiny)
    if len(flat):
        k, j = flat[0]
        column = X[(classes.y == k) & (classes.each_weight() > 0), j]
        if column.min() < column.max():
            raise ValueError(f"the variance of column {j} of X in class {k} underflows: rescale it")
        raise ValueError(
            f"column {j} of X is constant within class {k}, so its variance is 0 and it has no "
            "density: drop the column, or pass added_variance"
        )


def fit_gaussian(
    X: Matrix, y: Vector, sample_weight: Vector | None = None, *, added_variance: Real = 0.0
) -> GaussianModel:
    """Fit each class's mean and variance of each feature by maximum likelihood, with divisor nₖ.

    y holds the labels 0 … K−1, and a weight counts like that many copies of its row. Every variance
    is raised by `added_variance`, and by nothing else. Time is O(nd), and a float64 X in C order is
    not copied.

    Raises ValueError for invalid input, a class without weight, or a variance of 0, naming its
    class and column.
    """
    rows = validate.matrix("X", X, scan=False)
    classes = classes_of(y, sample_weight, len(rows))
    added = validate.real("added_variance", added_variance, at_least=0)
    with np.errstate(over="ignore", invalid="ignore", under="ignore"):
        centres, shifts, variances = _estimates(rows, classes)
        variances += added
    if not np.isfinite(variances).all():
        validate.finite("X", rows)
        k, j = np.argwhere(~np.isfinite(variances))[0]
        raise ValueError(f"the variance of column {j} of X in class {k} overflows: rescale it")
    _refuse_flat(rows, classes, variances)
    means = centres + shifts
    return _model(classes.priors, means, variances, shifts - (means - centres))
