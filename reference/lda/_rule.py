"""The decision rule of Gaussian classes with one covariance.

δₖ itself grows with the square of an offset, and its differences would cancel. So a row is scored
against its own best class j: δₖ − δⱼ = (aₖ − aⱼ)·(x − μⱼ − ½(μₖ − μⱼ)) + ln(πₖ/πⱼ), where
aₖ = Σ⁻¹(μₖ − μ₀) for any one class 0.
"""

import math
from dataclasses import dataclass

import numpy as np

from mlcanon.reference._core import threads
from mlcanon.reference._core.frozen import Frozen
from mlcanon.reference._core.jit import kernel, reordering_kernel
from mlcanon.reference._core.types import Floats, Ints
from mlcanon.reference._shared.lda.covariance import Covariance


@dataclass(frozen=True, eq=False)
class Rule(Frozen):
    """The means in two parts, the slopes aₖ, and ``head_starts[j, k]``, δₖ − δⱼ at x = μⱼ.

    `first` is the first class that has a prior above 0.
    """

    means: Floats
    remainders: Floats
    slopes: Floats
    head_starts: Floats
    first: int

    def labels(self, name: str, rows: Floats) -> Ints:
        """The first class with the largest δ, for validated rows."""
        return self._decide(name, rows, np.empty((0, len(self.means))), False)

    def scores(self, name: str, rows: Floats, *, shares: bool) -> Floats:
        """Each δ less the row's largest, or with `shares` their softmax, for validated rows."""
        result = np.empty((len(rows), len(self.means)))
        self._decide(name, rows, result, shares)
        return result

    def _decide(self, name: str, rows: Floats, scores: Floats, shares: bool) -> Ints:
        labels = np.empty(len(rows), dtype=np.int64)
        rule = self.means, self.remainders, self.slopes, self.head_starts, self.first

        def block(start: int, stop: int) -> None:
            part = slice(start, stop)
            _decide(rule, rows[part], np.empty(rows.shape[1]), labels[part], scores[part], shares)

        threads.over_blocks(block, len(rows), 2 * self.slopes.size)
        if labels.min() < 0:
            raise ValueError(f"{name}[{labels.argmin()}] is too far from the means for float64")
        return labels


@reordering_kernel
def _lead(slopes: Floats, k: int, j: int, offset: Floats) -> float:
    total = 0.0
    for c in range(len(offset)):
        total += (slopes[k, c] - slopes[j, c]) * offset[c]
    return total


@kernel
def _decide(
    rule: tuple[Floats, Floats, Floats, Floats, int],
    rows: Floats,
    offset: Floats,
    labels: Ints,
    scores: Floats,
    shares: bool,
) -> None:
    """Fill the labels, with −1 where a score is undefined, and the scores unless empty."""
    means, remainders, slopes, head_starts, first = rule
    classes = len(means)
    for i in range(len(rows)):
        best, defined = first, True
        for k in range(first, classes):
            lead = 1.0 if k == first else _lead(slopes, k, best, offset) + head_starts[best, k]
            defined &= not math.isnan(lead)
            if lead > 0:
                best = k
                for c in range(len(offset)):
                    offset[c] = (rows[i, c] - means[k, c]) - remainders[k, c]
        if len(scores) > 0:
            total = 0.0
            for k in range(classes):
                lead = _lead(slopes, k, best, offset) + head_starts[best, k]
                defined &= not math.isnan(lead)
                lead = min(lead, 0.0)  # only rounding can put another class ahead of the best
                scores[i, k] = math.exp(lead) if shares else lead
                total += scores[i, k]
            for k in range(classes if shares else 0):
                scores[i, k] /= total
        labels[i] = best if defined else -1


@kernel
def _half_distances(means: Floats, remainders: Floats, slopes: Floats, out: Floats) -> None:
    """Half the squared Mahalanobis distance between each two means."""
    for j in range(len(means)):
        for k in range(j):
            total = 0.0
            for c in range(means.shape[1]):
                gap = (means[k, c] - means[j, c]) + (remainders[k, c] - remainders[j, c])
                total += (slopes[k, c] - slopes[j, c]) * gap
            out[j, k] = out[k, j] = 0.5 * total


def log_priors(priors: Floats) -> Floats:
    """ln π, which is −∞ for a class that cannot occur."""
    with np.errstate(divide="ignore"):
        logs: Floats = np.log(priors)
    return logs


def build_rule(means: Floats, remainders: Floats, covariance: Covariance, priors: Floats) -> Rule:
    """The rule for the class means ``means + remainders``."""
    with np.errstate(over="ignore", invalid="ignore"):
        # Measuring from the mean nearest the origin loses no digit that the inputs have.
        base = np.abs(means * covariance.scales).max(axis=1).argmin()
        slopes = covariance.solve((means - means[base]) + (remainders - remainders[base]))
        halves = np.zeros((len(means), len(means)))
        _half_distances(means, remainders, slopes, halves)
        logs = log_priors(priors)
        # The rows of impossible classes are undefined, and never read.
        head_starts = (logs - logs[:, None]) - halves
    return Rule(means, remainders, slopes, head_starts, int(np.flatnonzero(priors)[0]))
