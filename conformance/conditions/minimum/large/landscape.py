"""An objective and its derivatives on whole arrays, with the statement's own loss.

The parameters φ are laid out as θ is, but their intercepts are the scores at the rows' centre,
where no offset cancels.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from sympy import Expr

from mlcanon.conformance.conditions.minimum.design import MOST_PARAMETERS, Design
from mlcanon.conformance.conditions.minimum.iterative import LEAST_SLOPE
from mlcanon.spec.catalogue.penalised import Loss, squared_error
from mlcanon.spec.evaluation.arithmetic import Undecided
from mlcanon.spec.evaluation.array_oracle import estimate
from mlcanon.spec.language.nodes import Each
from mlcanon.spec.language.symbols import K, i, k, n, u
from mlcanon.spec.language.values import Array

# The square of its exponential does not overflow.
_FAR = 300.0


def tamed(scores: Array) -> Array:
    """Rows of scores with the same probabilities, as far as float64 can tell."""
    if scores.shape[1] > 1 and not np.abs(scores).max() < _FAR:
        scores = scores - scores.max(axis=1, keepdims=True)
    return np.asarray(scores.clip(-_FAR, _FAR))


class Landscape:
    def __init__(self, design: Design, loss: Loss) -> None:
        self.design, self.loss, weights = design, loss, design.weights
        is_level_free = design.ones * (not design.has_corner[0])
        # A penalty on the intercept holds the score at x = 0, as a row of that weight would.
        mean = np.clip(weights @ design.X / weights.sum(), *design.extremes)
        centre = is_level_free * mean * (weights.sum() / (weights.sum() + design.penalties[0]))
        self.centre = np.append(0.0, centre)
        self.radii = np.append(design.ones, np.abs(design.extremes - centre).max(axis=0))
        spread = design.ones * np.ptp(design.y) or np.abs(design.y).max()
        self.unit = float(spread or 1) if loss == squared_error else 1.0
        """What counts as a large change of a score."""

    def grid(self, values: Array) -> Array:
        """With a row for each feature, and a column for each score."""
        count = self.design.count
        return np.vstack([values[:count], values[count:].reshape(count, -1).T])

    def flat(self, grid: Array) -> Array:
        return np.asarray(grid[self.design.features, self.design.owners])

    def shifted(self, values: Array, side: int) -> Array:
        """From θ to φ at 1, and back at −1."""
        grid = self.grid(values)
        grid[0] += side * self.centre @ grid
        return self.flat(grid)

    def centred(self, forms: Array) -> Array:
        """Forms of θ, as forms of φ."""
        design = self.design
        return np.asarray(forms - forms[..., design.owners] * self.centre[design.features])

    def block(self, rows: slice) -> Array:
        """Without the intercept's column."""
        return np.asarray(self.design.X[rows] - self.centre[1:])

    def scores(self, phi: Array) -> Array:
        grid = self.grid(phi)
        parts = [self.block(rows) @ grid[1:] for rows in self.design.blocks()]
        return np.asarray(np.vstack(parts) + self.design.ones * grid[0])

    def of_rows(self, expression: Expr, scores: Array, *, by_class: bool = True) -> Array:
        """Part of the loss, for each row."""
        design = self.design
        z = scores if self.loss.is_quadratic else self._tamed(scores)
        values = {**design.data, "n": len(z), "K": design.count}
        each = Each(expression, i < n, *[k < K] * (by_class and bool(design.per_row)))
        found = estimate(each, {**values, "z": z.reshape(-1, *design.per_row)})
        return found.reshape(len(z), -1)

    def _tamed(self, scores: Array) -> Array:
        return tamed(scores) if self.loss.is_relative else scores.clip(-_FAR, _FAR)

    def bends(self, scores: Array) -> Array:
        """Each slope's derivative by its own score."""
        return np.abs(self.of_rows(self.loss.bend.xreplace({u: k}), scores))

    def at(self, phi: Array) -> "Spot":
        return Spot(self, phi)

    def hessian(self, spot: "Spot", bends: Array | None = None) -> Array:
        design, size, width = self.design, len(spot.phi), len(self.centre)
        if size > MOST_PARAMETERS:
            raise Undecided("the Hessian is too large")
        if self.loss.shares is not None:
            bends = self.of_rows(self.loss.shares, spot.scores)
        bends = spot.bends if bends is None else bends
        own, hessian = np.zeros((size, width)), np.zeros((size, size))
        for rows in design.blocks(size):
            roots = np.sqrt(design.weights[rows])[:, None]
            A = np.hstack([design.ones * roots, self.block(rows) * roots])
            bent = (bends[rows, :, None] * A[:, None]).reshape(len(A), -1)
            own += bent.T @ A
            if self.loss.is_relative:
                hessian -= bent.T @ bent
        for start in range(0, size, width):
            hessian[start : start + width, start : start + width] += own[start : start + width]
        order, count = design.owners * width + design.features, design.count
        levels = self.centred(np.eye(count, size))
        ridge = np.diag(design.penalties * (design.features > 0))
        return np.asarray(
            hessian[np.ix_(order, order)] + ridge + design.penalties[0] * levels.T @ levels
        )


@dataclass(frozen=True, eq=False)
class Spot:
    """One value of the parameters. `scale`, `stiffness` and `rounding` are as in `iterative`."""

    landscape: Landscape
    phi: Array

    @cached_property
    def theta(self) -> Array:
        return self.landscape.shifted(self.phi, -1)

    @cached_property
    def scores(self) -> Array:
        return self.landscape.scores(self.phi)

    @cached_property
    def slopes(self) -> Array:
        return self.landscape.of_rows(self.landscape.loss.slope, self.scores)

    @cached_property
    def bends(self) -> Array:
        return self.landscape.bends(self.scores)

    @cached_property
    def objective(self) -> float:
        land, design, z = self.landscape, self.landscape.design, self.scores
        losses = land.of_rows(land.loss.value, z, by_class=False)[:, 0]
        if not land.loss.is_quadratic and np.abs(z).max() >= _FAR:  # there it goes on straight
            losses = losses + (self.slopes * (z - land._tamed(z))).sum(axis=1)
        penalty = design.high @ np.abs(self.theta) + design.penalties @ self.theta**2 / 2
        return float(design.weights @ losses + penalty)

    @cached_property
    def gradient(self) -> Array:
        """Of all but the corners' terms."""
        land, design = self.landscape, self.landscape.design
        pulls = design.weights[:, None] * self.slopes
        by_coef = sum(land.block(rows).T @ pulls[rows] for rows in design.blocks())
        by_intercept = design.ones * np.array([one.sum() for one in pulls.T])
        ridge = land.centred(design.penalties * self.theta)
        return np.asarray(land.flat(np.vstack([by_intercept, by_coef])) + design.movable * ridge)

    @cached_property
    def _large(self) -> Array:
        """A large slope."""
        land = self.landscape
        return np.ones(1) if land.design.y.dtype.kind == "i" else land.unit * self.bends

    @cached_property
    def _sizes(self) -> tuple[Array, Array]:
        """For each parameter, the sum of the slopes' sizes and the usual size of its feature.

        A few rows lie within twice their root mean square. Many reach much farther than that.
        """
        land, design = self.landscape, self.landscape.design
        pulls = design.weights[:, None] * np.maximum(np.abs(self.slopes), LEAST_SLOPE * self._large)
        mass, units = np.ones(len(pulls)) @ pulls, 1 / np.where(land.radii > 0, land.radii, 1)[1:]
        squares = np.zeros((len(units), design.count))
        for rows in design.blocks():
            block = land.block(rows)
            block *= units
            squares += np.square(block, out=block).T @ pulls[rows]
        shares = np.vstack([np.ones(design.count), np.fmin(1, 2 * np.sqrt(squares / mass))])
        return mass[design.owners], land.flat(land.radii[:, None] * shares)

    @cached_property
    def scale(self) -> Array:
        design, (mass, radii) = self.landscape.design, self._sizes
        ridge = np.sqrt(mass * self.landscape.unit * design.penalties)
        scale = np.hypot.reduce([mass * radii, ridge, design.high])
        return np.where(design.has_corner & (scale == 0), mass, scale)

    @cached_property
    def stiffness(self) -> Array:
        return np.asarray(self.scale / self._sizes[0] * self.scale / self.landscape.unit)

    @cached_property
    def rounding(self) -> Array:
        land, design = self.landscape, self.landscape.design
        sizes, total = np.abs(land.grid(self.theta)), np.zeros((len(land.centre), design.count))
        large, coupled = np.broadcast_to(self._large, self.slopes.shape), land.loss.is_relative
        for rows in design.blocks():
            raw, weights = np.abs(design.X[rows]), design.weights[rows, None]
            terms = raw @ (2 * sizes.max(axis=1, keepdims=True) if coupled else sizes)[1:]
            terms += (1 + coupled) * sizes[0].max()
            moved = weights * (large[rows] + self.bends[rows] * terms)
            pulls = weights * np.abs(self.slopes[rows])
            total[0] += design.ones * (np.ones(len(raw)) @ (moved + pulls))
            total[1:] += np.abs(land.block(rows)).T @ moved + raw.T @ pulls
        levels = design.penalties[0] * np.abs(land.centre) @ sizes + design.penalties[0] * sizes[0]
        total += np.outer(np.append(1.0, np.abs(land.centre[1:])), levels)
        return np.asarray(land.flat(total) + design.penalties * np.abs(self.theta) + design.high)

    @cached_property
    def residual(self) -> Array:
        """The subgradient nearest to 0, where a parameter that hardly moves a score counts as 0."""
        design = self.landscape.design
        nearest = np.clip(self.stiffness * self.phi - self.gradient, design.low, design.high)
        residual = self.gradient + np.where(design.has_corner, nearest, 0)
        return np.where(design.movable, residual, self.phi)
