"""The weights, means and scatter of groups of rows, and how far sound code may be from them.

A sum of n terms may be off by the reach times the sum of their sizes, grown as n grows. Code that
updates a mean as it goes, or merges those of blocks, gets each deviation as wrong as the mean. So
a product of two deviations may be off by what that error in both makes of it.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mlcanon.conformance.conditions.evidence import Evidence
from mlcanon.conformance.conditions.summaries import Summary
from mlcanon.spec.evaluation.array_oracle import growth
from mlcanon.spec.language.draw import Numbers
from mlcanon.spec.language.values import Array

# Sums of so many rows err by less than the reach, and stay in the cache.
_BLOCK = 1_024


def squared_distances(centres: Array, weights: Array, rows: Array) -> Array:
    """For each centre, Σ w·(x − centre)² of each row, with the centre's own weights."""
    columns = np.array(rows.T, np.float64, order="C")
    gaps, squares = np.empty_like(columns), np.empty((len(centres), len(rows)))
    for centre, factors, own in zip(centres, weights, squares, strict=True):
        np.square(np.subtract(columns, centre[:, None], out=gaps), out=gaps)
        np.matmul(factors, gaps, out=own)
    return squares


@dataclass(frozen=True)
class Groups:
    """The rows of the evidence's X, by labels below `count`. The sums are kept for the case."""

    evidence: Evidence
    labels: Numbers
    count: int
    weights: Array

    def _blocks(self) -> Iterator[tuple[int, Array, Array]]:
        """Each has a label, and some of its rows with their weights, none of them 0."""
        order = np.argsort(self.labels.astype(np.min_scalar_type(self.count)), kind="stable")
        order = order[self.weights[order] > 0]
        ends = np.bincount(self.labels[order], minlength=self.count).cumsum()
        for label, members in enumerate(np.split(order, ends[:-1])):
            for start in range(0, len(members), _BLOCK):
                rows = members[start : start + _BLOCK]
                yield label, self.evidence.inputs["X"].take(rows, axis=0), self.weights[rows]

    @cached_property
    def _found(self) -> dict[str, Array]:
        return self.evidence.for_case(dict, Groups, self.labels, self.count, self.weights)

    def _kept(self, name: str, work: Callable[[], Array]) -> Array:
        if name not in self._found:
            self._found[name] = work()
        return self._found[name]

    def _sums(self, name: str, terms: Callable[[int, Array, Array], list[Array | float]]) -> Array:
        """For each of the terms, a row for each group."""

        def work() -> Array:
            shape = self.count, self.evidence.inputs["d"]
            sums = np.zeros((len(terms(0, np.zeros((0, shape[1])), np.zeros(0))), *shape))
            for label, rows, weights in self._blocks():
                for total, term in zip(sums, terms(label, rows, weights), strict=True):
                    total[label] += term
            return sums

        return self._kept(name, work)

    def _firsts(self) -> tuple[Array, Array, Array, Array]:
        """The groups' weights, their sums and those of the sizes, and their reaches."""
        counts, totals, sums, sizes = self._sums(
            "firsts", lambda _, rows, w: [len(w), w.sum(), w @ rows, w @ np.abs(rows)]
        )
        return totals, sums, sizes, self.evidence.precision.reach * growth(counts)

    def totals(self) -> tuple[Array, Array]:
        totals, _, _, reach = self._firsts()
        return totals[:, 0], (reach * totals)[:, 0]

    def sums(self) -> Summary:
        _, sums, sizes, reach = self._firsts()
        return sums, reach * sizes

    def absences(self) -> Summary:
        """The sums of 1 − x, of which those that should be 0 are."""
        (sums,) = self._sums("absences", lambda _, rows, w: [w @ (1 - rows)])
        return sums, self._firsts()[3] * sums

    def means(self) -> tuple[Array, Array]:
        totals, sums, sizes, reach = self._firsts()
        return sums / totals, reach * sizes / totals

    def squares(self) -> tuple[Array, Array]:
        """The sums of each column's squared deviations."""
        (means, errors), totals = self.means(), self._firsts()[0]
        (sums,) = self._sums("squares", lambda k, rows, w: [w @ np.square(rows - means[k])])
        slips = errors * np.sqrt(totals)
        return sums, slips * (2 * np.sqrt(sums) + slips)

    def scatter(self) -> tuple[Array, Array]:
        """Of all the rows, each about its own group's mean."""
        means, errors = self.means()

        def work() -> Array:
            total = np.zeros((means.shape[1],) * 2)
            for label, rows, weights in self._blocks():
                deviations = (rows - means[label]) * np.sqrt(weights)[:, None]
                total += deviations.T @ deviations
            return total

        scatter = self._kept("scatter", work)
        slips, roots = np.sqrt(self.totals()[0] @ errors**2), np.sqrt(scatter.diagonal())
        return scatter, np.outer(slips, roots + slips) + np.outer(roots, slips)
