"""A loss, as the solver sees it."""

from dataclasses import dataclass, field, replace
from typing import ClassVar, Self

import numpy as np

from mlcanon.reference._core import threads
from mlcanon.reference._core.frozen import readonly
from mlcanon.reference._core.types import Floats
from mlcanon.reference._shared.penalised import derivatives

# Operations for the derivatives in one score.
_WORK = 32


@dataclass(frozen=True, eq=False)
class Loss:
    kind: ClassVar[int]
    piecewise_quadratic: ClassVar[bool] = False
    """Then a slope is exact to its last bit, and otherwise only to that of the score."""
    y: Floats
    offsets: Floats = field(default_factory=lambda: np.empty(0))
    """They are added to the scores, if there are any."""
    power: float = 1.0

    def on(self, rows: slice) -> Self:
        y, offsets = (np.ascontiguousarray(one[rows]) for one in (self.y, self.offsets))
        return replace(self, y=y, offsets=offsets)

    def derivatives(self, weights: Floats, high: Floats, low: Floats) -> Floats:
        """What `derivatives.derive` puts out."""
        classes, n = high.shape
        out = np.empty((2 + (classes > 1), classes, n))

        def block(start: int, stop: int) -> None:
            rows, whole = slice(start, stop), stop - start == n
            rest = low[:, rows] + self.offsets[rows] if len(self.offsets) else low[:, rows]
            part = out if whole else np.empty_like(out[..., rows])
            given = readonly(self.y[rows]), readonly(weights[rows])
            scores = np.ascontiguousarray(high[:, rows]), np.ascontiguousarray(rest)
            derivatives.derive((self.kind, self.power), *given, *scores, part)
            if not whole:
                out[..., rows] = part

        threads.over_blocks(block, n, _WORK * classes)
        return out

    def start(self, weights: Floats) -> Floats:
        """The K scores of a good constant model."""
        return np.array([(weights * self.y).sum() / weights.sum()])

    def sides(self) -> Floats | None:
        """The sign of the score toward which each row's loss falls for ever, or 0."""
        return None

    def units(self) -> tuple[float, float]:
        """A level and a unit: a score z stands for level + z/unit."""
        return 0.0, 1.0


@dataclass(frozen=True, eq=False)
class SquaredError(Loss):
    """½(z − y)². The offsets make up for the rounding of y = (target − level)·unit."""

    kind, piecewise_quadratic = derivatives.SQUARED_ERROR, True
    level: float = 0.0
    unit: float = 1.0

    def units(self) -> tuple[float, float]:
        return self.level, self.unit


class SquaredHinge(Loss):
    """½·max(0, 1 − y·z)², for y = ±1."""

    kind, piecewise_quadratic = derivatives.SQUARED_HINGE, True


class LogLoss(Loss):
    """ln(1 + exp(−y·z)), for y = ±1."""

    kind = derivatives.LOG_LOSS

    def start(self, weights: Floats) -> Floats:
        return np.diff(np.log(np.bincount(self.y > 0, weights)))

    def sides(self) -> Floats:
        return self.y


class CrossEntropy(Loss):
    """−ln softmax(z)[y]."""

    kind = derivatives.CROSS_ENTROPY

    def start(self, weights: Floats) -> Floats:
        logs = np.log(np.bincount(self.y.astype(np.int64), weights))
        return np.asarray(logs - logs.mean())


class Tweedie(Loss):
    """Half the unit deviance of y about the mean exp(z), for 1 ≤ power ≤ 2."""

    kind = derivatives.TWEEDIE

    def start(self, weights: Floats) -> Floats:
        """ln Σ weight·y·exp((1 − power)·offset) − ln Σ weight·exp((2 − power)·offset)."""
        if not len(self.offsets):
            top = self.y.max()
            share = (weights * (self.y / top)).sum() / weights.sum()
            return np.array([np.log(top) + np.log(share)])
        logs = np.log(weights) + (1 - self.power) * self.offsets
        above, below = logs + np.log(self.y), logs + self.offsets
        sums = [one.max() + np.log(np.exp(one - one.max()).sum()) for one in (above, below)]
        return np.array([sums[0] - sums[1]])

    def sides(self) -> Floats:
        return np.where(self.y > 0, 0.0, -1.0)
