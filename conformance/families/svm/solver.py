"""A plain active-set solver of the SVM dual, in several hundred bits.

It serves outputs that conditions alone cannot judge, such as labels. A ridge of 2⁻¹²⁸ makes the
dual strictly concave, so no system is singular, and moves no margin by more than that.
"""

import math
from dataclasses import dataclass

import numpy as np
from flint import arb, arb_mat

from mlcanon.conformance.families.svm.margins import caps_of, expansion, margins_of, pairs_of
from mlcanon.spec.evaluation.arithmetic import ONE, ZERO, Exact, Undecided, working_at
from mlcanon.spec.evaluation.codegen import compiled
from mlcanon.spec.language.values import Array, Values

_RIDGE, _VIOLATION, _AT_BOUND = 2.0**-128, 2.0**-192, 2.0**-80
_UNBOUNDED = 2**200  # stands for the hard margin's infinite C, in units of the largest kernel value
# A solution takes some seconds at either limit.
_MOST_ROWS, _MOST_PAIRS = 160, 2**18


def is_solvable(values: Values) -> bool:
    """Beyond this, an answer is judged through its α or not at all."""
    return bool(values["n"] <= _MOST_ROWS and pairs_of(values) <= _MOST_PAIRS)


@dataclass(frozen=True)
class Optimum:
    """The decision on the queries is `scores` + t, for any t from `low` to `high`.

    Scores are centred on the training rows, so that a large offset costs them no digits. The
    intercept is t − `shift`.
    """

    alpha: Array
    w: Array
    scores: Array
    shift: float
    low: float
    high: float
    separates: bool

    @property
    def b(self) -> Array:
        """The least and the greatest intercept."""
        return np.array([self.low - self.shift, self.high - self.shift])


class Dual:
    """Maximise Σ wantedᵢαᵢyᵢ − ½ΣΣαᵢαⱼyᵢyⱼKᵢⱼ over 0 ≤ α ≤ caps with Σαy = 0.

    Here a row stands for one margin, and y is that margin's sign.
    """

    def __init__(self, values: Values) -> None:
        gram, cross, margins = expansion(values).gram, expansion(values).cross, margins_of(values)
        caps = caps_of(values)[margins.rows]
        listed = {name: np.asarray(value).tolist() for name, value in values.items()}
        self._margins, self._targets, self._y = margins, listed["y"], margins.signs.tolist()
        self._rows = np.flatnonzero(caps > 0).tolist()
        with working_at(64):
            largest = Exact.greatest(map(abs, arb_mat(compiled(gram)(Exact(), listed)).entries()))
            hard = math.isinf(caps.max())
            # Work with α/unit, which lies in [0, 1].
            unbounded = _UNBOUNDED / (ONE if largest == 0 else largest)
            self._unit = (unbounded if hard else arb(caps.max())).mid()
            self._bits = 512 + 2 * int(float((self._unit * largest + 1).log()) / math.log(2))
        with working_at(self._bits):
            self._caps = [arb(1) if hard else (arb(cap) / self._unit).mid() for cap in caps]

            def by_margin(table: list[list[arb]]) -> arb_mat:
                return arb_mat([table[row] for row in margins.rows]).transpose()

            self._gram = by_margin(by_margin(compiled(gram)(Exact(), listed)).tolist())
            self._gram = (self._gram * self._unit).mid()
            self._cross = by_margin(compiled(cross)(Exact(), listed)) * self._unit
            self._features = by_margin(listed["X"]) * self._unit
            for row in range(len(caps)):
                self._gram[row, row] = (self._gram[row, row] + _RIDGE * margins.unit).mid()
        self._alpha, self._free = [ZERO] * len(caps), self._rows[:1]

    def solve(self, moves: Array | float = 0.0) -> Optimum:
        """With each row's margins moved by so much. A call starts from the last one's answer."""
        margins = self._margins
        shifts = (margins.slopes * moves).tolist()
        with working_at(self._bits):
            wanted = [
                arb(self._targets[row]) + shifts[row] - y * margins.epsilon
                for row, y in zip(margins.rows, self._y, strict=True)
            ]
            for _ in range(50 * len(wanted) + 50):
                b = self._step(wanted)
                if b is None:
                    continue
                scores = (self._gram * self._signed()).entries()
                violations = {}
                for row in set(self._rows) - set(self._free):
                    shortfall = ((wanted[row] - scores[row] - b) * self._y[row]).mid()
                    violations[row] = shortfall if self._alpha[row] == 0 else -shortfall
                worst = max(violations, key=violations.__getitem__, default=None)
                if worst is None or violations[worst] < _VIOLATION * margins.unit:
                    return self._optimum(wanted, scores)
                self._free = [*self._free, worst]
        raise Undecided("the exact SVM solver did not finish")

    def _signed(self) -> arb_mat:
        return arb_mat([[a * y] for a, y in zip(self._alpha, self._y, strict=True)])

    def _step(self, wanted: list[arb]) -> arb | None:
        """Move the free multipliers toward their optimum. Give b there, or None at a bound."""
        free, signed = self._free, self._signed()
        scores = (self._gram * signed).entries()
        system = [[*(self._gram[row, other] for other in free), ONE] for row in free]
        system.append([*(ONE for _ in free), ZERO])
        right = arb_mat([*([wanted[row] - scores[row]] for row in free), [ZERO]])
        *changes, b = arb_mat(system).solve(right.mid(), algorithm="approx").mid().entries()
        if len(free) == 1:  # Σαy = 0 holds a lone multiplier still
            return arb(b)
        moves = {row: change * self._y[row] for row, change in zip(free, changes, strict=True)}
        bounds = {row: self._caps[row] if move > 0 else ZERO for row, move in moves.items()}
        room = {
            r: ((bounds[r] - self._alpha[r]) / move).mid() for r, move in moves.items() if move != 0
        }
        blocking = min(room, key=room.__getitem__, default=None)
        length = room[blocking] if blocking is not None and room[blocking] < 1 else arb(1)
        for row, move in moves.items():
            self._alpha[row] = (self._alpha[row] + length * move).mid()
        if blocking is None or length == 1:
            return arb(b)
        self._alpha[blocking] = bounds[blocking]
        self._free = [row for row in free if row != blocking]
        return None

    def _optimum(self, wanted: list[arb], scores: list[arb]) -> Optimum:
        shift = sum(scores, ZERO) / len(scores)
        negligible = Exact.greatest(self._alpha) * _AT_BOUND
        floors: list[float] = []
        ceilings: list[float] = []
        capped = False
        for row in self._rows:
            on_margin = float(wanted[row] - scores[row] + shift)
            beyond, within = (floors, ceilings) if self._y[row] > 0 else (ceilings, floors)
            if self._alpha[row] > negligible:
                within.append(on_margin)
            if self._caps[row] - self._alpha[row] > self._caps[row] * _AT_BOUND:
                beyond.append(on_margin)
            else:
                capped = True
        low, high = sorted([max(floors, default=-math.inf), min(ceilings, default=math.inf)])
        signed, margins = self._signed(), self._margins
        alpha = np.array([float(a * self._unit) for a in self._alpha]).reshape(
            -1, len(margins.slopes)
        )
        return Optimum(
            alpha=alpha[0] - alpha[1:].sum(axis=0),
            w=np.array((self._features * signed).entries(), dtype=float),
            scores=np.array([float(s - shift) for s in (self._cross * signed).entries()]),
            shift=float(shift),
            low=low,
            high=high,
            separates=not capped,
        )


def optimum(values: Values) -> Optimum:
    """For inputs of any of the problems, once they are bound."""
    return Dual(values).solve()
