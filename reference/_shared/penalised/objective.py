"""The problem in standard units: its scores and its gradient.

θ has a row for each of the K scores, and the intercept first. The scores and the gradient are
summed in pairs, so the rounding of a step sets only the speed, and never the answer.
"""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TypeAlias

import numpy as np

from mlcanon.reference._core import threads
from mlcanon.reference._core.sparse import Rows
from mlcanon.reference._core.types import Bools, Floats, Ints
from mlcanon.reference._numerics.rounding import EPS
from mlcanon.reference._shared.linear.compensated import add, paired
from mlcanon.reference._shared.linear.design import Design
from mlcanon.reference._shared.penalised import sweep
from mlcanon.reference._shared.penalised.columns import SparseDesign
from mlcanon.reference._shared.penalised.losses import Loss

# From so many entries on, a copy of X, or a compensated pass over it, is worth saving.
_LARGE = 1 << 17


@dataclass(frozen=True, eq=False)
class Point:
    pairs: Floats
    """θ, as K pairs of rows."""
    scores: Floats
    """A pair of K×n arrays."""
    derivatives: Floats
    gradient: Floats
    """Of all but the l1 penalty."""

    @property
    def theta(self) -> Floats:
        return self.pairs[:, 0]

    @property
    def slopes(self) -> Floats:
        return np.asarray(self.derivatives[0])

    @property
    def curvatures(self) -> Floats:
        return np.asarray(self.derivatives[1])

    def on(self, columns: Ints) -> "Point":
        pairs = self.pairs.take(columns, axis=2)
        return Point(pairs, self.scores, self.derivatives, self.gradient.take(columns, axis=1))


def _columns(X: Floats, features: Ints) -> Floats:
    part = np.empty((len(X), len(features)))

    def block(start: int, stop: int) -> None:
        X[start:stop].take(features, axis=1, out=part[start:stop], mode="clip")

    threads.over_blocks(block, len(X), 16 * len(features))
    return part


@dataclass(frozen=True, eq=False)
class Objective:
    """Σ weightᵢ·loss((Aθ)ᵢ) + Σ l1ⱼ·|θⱼ| + ½Σ l2ⱼ·θⱼ²."""

    design: Design | SparseDesign
    loss: Loss
    weights: Floats
    l1: Floats
    l2: Floats
    intercept: bool
    positive: bool
    raw: bool = False

    @cached_property
    def matrix(self) -> Rows:
        """A in plain floats, for finding steps."""
        return self.design.rounded()

    @cached_property
    def transposed(self) -> Rows:
        return self.matrix.T

    @cached_property
    def kinked(self) -> Bools:
        """The parameters for which 0 is a corner or a bound."""
        return (self.l1 > 0) | (self.positive & (np.arange(len(self.l1)) > 0))

    @property
    def is_large(self) -> bool:
        """A stored entry costs several times as much as one in the lanes of a dense row."""
        return bool(self.design.X.size * (1 if isinstance(self.design, Design) else 8) >= _LARGE)

    @property
    def streams(self) -> bool:
        """Whether products should read X where it lies, rather than the `matrix`."""
        X = self.design.X
        return isinstance(X, np.ndarray) and self.is_large and X.shape[1] < 2 * len(X)

    def on(self, columns: Ints) -> "Objective":
        """With only these columns, of which the first is the intercept's."""
        if len(columns) == len(self.l1):
            return self
        X, features, whole = self.design.X, columns[1:] - 1, self.design
        X = _columns(X, features) if isinstance(X, np.ndarray) else X[:, features]
        eps = whole.eps[features] if whole.eps is not None and len(features) else None
        design = type(whole)(X, whole.centre[features], whole.scale[features], eps)
        return replace(self, design=design, l1=self.l1[columns], l2=self.l2[columns])

    def thinned(self, stride: int) -> "Objective":
        """With every so-manyth row of a dense X in the place of them all."""
        rows = slice(None, None, stride)
        design = replace(self.design, X=np.ascontiguousarray(self.design.X[rows]))
        return replace(
            self, design=design, loss=self.loss.on(rows), weights=self.weights[rows] * stride
        )

    def scores(self, pairs: Floats) -> Floats:
        if len(pairs) == 1:  # which needs no copy
            return self.design.times(pairs[0])[:, None]
        return np.stack([self.design.times(one) for one in pairs], axis=1)

    def _correlate(self, slopes: Floats, in_use: Bools, held: "Part | None") -> Floats:
        """A column needs no pairs if it is out of use, and clearly on one side of its penalty."""
        design = self.design
        if not self.is_large or in_use.mean() > 1 / 4:
            return np.array([design.correlate(r) for r in slopes])
        roughly = partial(sweep.correlate, design) if isinstance(design, Design) else design.roughly
        sums = np.array([roughly(r) for r in slopes])
        errors = len(self.weights) * EPS * np.abs(slopes).sum(axis=1, keepdims=True)
        needed = in_use | (np.abs(np.abs(sums) - self.l1) <= errors).any(axis=0)
        if not (held and needed[held[0]].sum() == needed.sum()):
            held = np.flatnonzero(needed), self.on(np.flatnonzero(needed))
        sums[:, held[0]] = [held[1].design.correlate(r) for r in slopes]
        return sums

    def at(self, pairs: Floats, scores: Floats, held: "Part | None" = None) -> Point:
        found, theta = self.loss.derivatives(self.weights, *scores), pairs[:, 0]
        sums = self._correlate(found[0], ~self.kinked | theta.any(axis=0), held)
        return Point(pairs, scores, found, sums + self.l2 * theta)

    def pulls(self, point: Point) -> Floats:
        """How hard the losses pull at each parameter that rests in its corner."""
        pulls = -point.gradient if self.positive else np.abs(point.gradient)
        return np.asarray(pulls * (self.kinked & (point.theta == 0)))

    def waiting(self, pulls: Floats) -> int:
        """How many of them the penalty cannot hold."""
        # The twin of an active column pulls just as hard, but for rounding.
        return int(np.count_nonzero(pulls > self.l1 * (1 + 4096 * EPS)))

    def moved(self, point: Point, step: Floats) -> Floats:
        """The pairs after a step. A corner is met exactly."""
        pairs = np.array([*map(add, point.pairs, map(paired, step))])
        return np.where(((point.theta + step == 0) & self.kinked)[:, None], 0.0, pairs)


Part: TypeAlias = tuple[Ints, Objective]
"""Some columns, and the objective `on` them."""
