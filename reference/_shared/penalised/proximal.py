"""Newton's step under an l1 penalty or a bound: the minimiser of a parabola with corners at 0.

Coordinate descent, and where the Hessian can be held an active-set method, decide which parameters
are not 0, and their signs. On that face the penalty is linear, so one solve finds its lowest point.
A parameter that would cross 0 stops there and leaves the face, and the solve is repeated. Without
corners, only that one solve remains.
"""

import numpy as np

from mlcanon.reference._core import sparse
from mlcanon.reference._core.frozen import readonly
from mlcanon.reference._core.jit import reordering_kernel
from mlcanon.reference._core.types import Bools, Floats, Ints
from mlcanon.reference._shared.penalised import pivots
from mlcanon.reference._shared.penalised.hessian import Hessian
from mlcanon.reference._shared.penalised.inverses import Inverse
from mlcanon.reference._shared.penalised.objective import Point

# The lengths that are tried beyond the first corner.
_TRIALS = 8
# A part of a null vector, or of its cost, below this share of the whole is rounding.
_NOTHING = 1e-10


@reordering_kernel
def _sweep(
    stored: tuple[Ints, Ints, Floats],
    curvatures: Floats,
    terms: Floats,
    low: float,
    step: Floats,
    pulls: Floats,
) -> float:
    """Move each parameter in turn to its best value, and return about what that has gained.

    The columns are compressed, or whole if no rows are listed. `pulls` is curvatures·A·step.
    """
    (starts, rows, values), gain = stored, 0.0
    for j in range(len(step)):
        column, places = values[starts[j] : starts[j + 1]], rows[starts[j] : starts[j + 1]]
        slope, bend = terms[j, 1] + terms[j, 4] * step[j], terms[j, 4]
        for at in range(len(column)):
            i = places[at] if len(rows) else at
            slope += column[at] * pulls[i]
            bend += column[at] * column[at] * curvatures[i]
        best = pivots.best_step(terms, j, step[j], slope, bend, low)
        if best != step[j]:
            change, step[j] = best - step[j], best
            gain += bend * change * change
            for at in range(len(column)):
                i = places[at] if len(rows) else at
                pulls[i] += change * curvatures[i] * column[at]
    return gain


class Parabola:
    """gradient·step + ½·stepᵀH·step + Σ l1·|θ + step|. Only the parameters in use may move."""

    def __init__(self, hessian: Hessian, point: Point, used: Bools) -> None:
        objective, self._hessian = hessian.objective, hessian
        self._theta, self._gradient = point.theta, point.gradient
        self._l1, self._kinked = objective.l1, objective.kinked
        self._low = 0.0 if objective.positive else -np.inf
        self.step, self._used, self.solves = np.zeros(used.shape), used, 0

    def _slopes(self) -> Floats:
        """Of the smooth part."""
        return (
            self._gradient + self._hessian.times(self.step) if self.step.any() else self._gradient
        )

    def _terms(self, k: int) -> Floats:
        """Those of `pivots`, and l2."""
        used, l2 = self._used[k], self._hessian.objective.l2
        l1, kinked = np.where(used, self._l1, np.inf), self._kinked | ~used
        return np.array([self._theta[k], self._slopes()[k], l1, kinked, l2]).T.copy()

    def _descend(self) -> bool:
        """By the columns themselves. Gives whether it has settled, on a face that suits it."""
        A, size = self._hessian.objective.matrix, len(self._l1)
        if isinstance(A, np.ndarray):
            starts, rows = len(A) * np.arange(size + 1, dtype=np.int64), np.empty(0, np.int64)
            stored = readonly(starts), readonly(rows), readonly(A.ravel(order="F"))
        else:
            stored = sparse.parts(A)
        settled = len(self.step) == 1
        for k, curvatures in enumerate(self._hessian.curvatures):
            terms, step, pulls, total = self._terms(k), np.zeros(size), 0 * curvatures, 0.0
            for _ in range(min(3 + size // 8, 64)):  # about as long as a factorisation takes
                gain = _sweep(stored, readonly(curvatures), terms, self._low, step, pulls)
                if gain <= 1e-4 * (total := total + gain):
                    break
            else:
                settled = False
            self.step[k] = step
        return settled and 2 * self.face().sum() < A.shape[0]

    def choose_face(self, side: int) -> bool:
        """Whether that has come near the lowest point too. A Hessian of this side may be held."""
        used, X = self._used, self._hessian.objective.design.X
        size, many = int(used.sum()), len(used) > 1
        if size * (size + many * X.shape[0]) > max(4 * X.size, side**2):
            return self._descend()
        terms = np.vstack([self._terms(k)[free] for k, free in enumerate(used)])
        self.step[used], is_lowest = pivots.minimiser(self._hessian.whole(used), terms, self._low)
        if many:  # rounding alone decides the intercepts' common shift
            self.step[:, 0] -= self.step[:, 0].mean()
        return is_lowest

    def _thin(self, inverse: Inverse) -> None:
        """Move where no score changes, to the least penalty or to a corner, until none can."""
        (null, lengths), free = inverse.null_space(), self.face()[0]
        start, kinked = (self._theta + self.step)[0, free] * lengths, self._kinked[free]
        place, costs = start.copy(), self._l1[free] * np.sign(start) / lengths
        for at, vector in enumerate(null):
            vector *= np.abs(vector) > _NOTHING * np.abs(vector).max()
            reaches = np.where(kinked & (vector != 0), -place / vector, np.inf)
            if abs(cost := costs @ vector) > _NOTHING * (np.abs(costs) @ np.abs(vector)):
                reaches[np.sign(start) * vector * cost <= 0] = np.inf
            if np.isfinite(reaches[j := np.abs(reaches).argmin()]):
                place += reaches[j] * vector
                place[j] = 0.0
                place[kinked & (place * start < 0)] = 0.0
                null[at + 1 :] -= np.outer(null[at + 1 :, j], vector / vector[j])
                null[at + 1 :, j] = 0.0
        moved = self.step[0, free] + (place - start) / lengths
        self.step[0, free] = np.where(kinked & (place == 0), -self._theta[0, free], moved)

    def face(self) -> Bools:
        return np.asarray(self._used & (~self._kinked | (self._theta + self.step != 0)))

    def _cross(self, slopes: Floats, move: Floats, reaches: Floats) -> None:
        """Go to the first corner, or further if it pays to leave each parameter at its own."""
        place, first = self._theta + self.step, reaches.min()

        def rise(length: float) -> float:
            change = np.where(reaches <= length, -place, length * move)
            return float(np.vdot(change, slopes + self._hessian.times(change) / 2))

        lengths, least = first ** (np.arange(_TRIALS) / _TRIALS), rise(first)
        length = next((length for length in lengths if rise(length) < least), first)
        self.step = np.where(reaches <= length, -self._theta, self.step + length * move)

    def minimise(self, accuracy: float) -> float:
        """Over the face. Returns the share of the last solve's residual that is left."""
        hessian, l2 = self._hessian, self._hessian.objective.l2
        if not self._kinked.any():
            self.step, left = hessian.solve(-self._gradient, self._used, accuracy)
            return left
        while True:  # each round takes a parameter off the face
            if not l2.any() and (inverse := hessian.inverses(self.face())[0]).root is not None:
                self._thin(inverse)
            face, place = self.face(), self._theta + self.step
            slopes = self._slopes() + self._l1 * np.sign(place)
            move, left = hessian.solve(-slopes, face, accuracy)
            self.solves += 1
            # Only the penalties decide a common shift, so the losses' rounding is kept out of it.
            if len(face) > 1:
                shifted = face.all(axis=0) & self._kinked
                pulls = self._l1 * np.sign(place).mean(axis=0) / l2 + place.mean(axis=0)
                move[:, shifted] -= pulls[shifted]
            crosses = self._kinked & face & (np.sign(place) * (place + move) <= 0)
            if not crosses.any():
                self.step += move
                return left
            self._cross(slopes, move, np.where(crosses, -place / move, np.inf))
            if not left <= accuracy:
                return left
