"""How far apart the outputs of two calls are."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from mlcanon.conformance.relations.calls import Bench, Side
from mlcanon.conformance.relations.data import Array
from mlcanon.conformance.relations.pairs.pair import Pair
from mlcanon.conformance.relations.trials import Trial

# The data are near 1, so an output far below this is 0 with some rounding.
_LEAST_SIZE = 1e-3
NOT_FINITE = 1e12
"""The difference where only one of two values is finite."""

Differences = Mapping[str, Array]


def _invariant(value: Array, up_to: str | None) -> Array:
    """What two right answers have in common."""
    if up_to == "names" and value.ndim == 1:
        return np.array(value[:, None] == value, dtype=float)
    return value @ value.T if up_to == "axes" and value.ndim == 2 else value


def _size(value: Array) -> float:
    return float(np.abs(value[np.isfinite(value)]).max(initial=0))


def _minus(got: Array, expected: Array) -> Array:
    """A value that one of them lacks counts as 0 there."""
    length = max(got.size, expected.size)
    a, b = (np.pad(one.ravel(), (0, length - one.size)) for one in (got, expected))
    are_alike = (a == b) | (np.isnan(a) & np.isnan(b))
    odd = NOT_FINITE * np.where(np.isfinite(a), -1, 1)
    return np.where(are_alike, 0, np.where(np.isfinite(a) & np.isfinite(b), a - b, odd))


def largest(differences: Differences) -> float:
    return max((float(np.abs(one).max(initial=0)) for one in differences.values()), default=0)


@dataclass(frozen=True)
class Comparison:
    """A pair's two sides on a trial's own data. Their sizes are the unit for every control too."""

    trial: Trial
    pair: Pair
    expected: Side
    got: Side

    @property
    def names(self) -> list[str]:
        return [name for name in self.got.values if name in self.expected.values]

    def up_to(self, name: str) -> str | None:
        own = (one.up_to for one in self.trial.outputs if one.name == name)
        return None if self.pair.is_one_model else next(own, None)

    def between(self, got: Side, expected: Side) -> Differences:
        """Of the outputs that all four sides have, in units of each one's size."""
        differences = {}
        with np.errstate(all="ignore"):
            for name in self.names:
                if name in got.values and name in expected.values:
                    sides = (got, expected, self.got, self.expected)
                    a, b, *own = (_invariant(one.values[name], self.up_to(name)) for one in sides)
                    differences[name] = _minus(a, b) / max(min(map(_size, own)), _LEAST_SIZE)
        return differences

    @property
    def differences(self) -> Differences:
        return self.between(self.got, self.expected)

    @property
    def gap(self) -> float:
        return largest(self.differences)

    @property
    def agrees(self) -> bool:
        return bool(self.names) and self.gap <= self.pair.tolerance

    @property
    def stopped_short(self) -> bool:
        return self.expected.stopped_short or self.got.stopped_short


def compared(bench: Bench, trial: Trial, pair: Pair) -> Comparison:
    expected = bench(pair.expected, trial.case.data)
    return Comparison(
        trial, pair, expected, bench(pair.got, trial.case.data) if expected.values else Side()
    )
