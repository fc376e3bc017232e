"""A finite Markov decision process: the one implementation under `qlearning` and `reinforce`."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy

from mlcanon.reference._core import validate
from mlcanon.reference._core.jit import kernel
from mlcanon.reference._core.types import Array3, Floats, Matrix, Real

TOO_LARGE_A_STEP = "lower rate, or rescale the rewards"


def discount(gamma: Real) -> float:
    """The discount of a finite horizon, which may be 1."""
    return validate.real("gamma", gamma, at_least=0, at_most=1)


def index(name: str, value: object, size: int) -> int:
    """One state or action."""
    return validate.whole(name, value, at_most=size - 1)


def bounded(table: Floats, advice: str = "rescale the rewards") -> Floats:
    """The table, unless it has overflowed."""
    if not np.isfinite(table).all():
        raise ValueError(f"the values overflow float64: {advice}")
    return table


@kernel
def _backup(transition: Floats, rewards: Floats, gamma: float, values: Floats, out: Floats) -> None:
    for s in range(rewards.shape[0]):
        for a in range(rewards.shape[1]):
            expected = 0.0
            for t in range(values.size):
                expected += transition[s, a, t] * values[t]
            out[s, a] = rewards[s, a] + gamma * expected


@dataclass(frozen=True, eq=False)
class Process:
    """Checked transitions, rewards and discount."""

    transition: Floats
    rewards: Floats
    gamma: float

    @classmethod
    def of(
        cls, transition: Array3, rewards: Matrix, gamma: Real, shape: tuple[int, ...] | None = None
    ) -> Self:
        table = validate.array("rewards", rewards, shape or (None, None))
        states, actions = table.shape
        moves = validate.simplex("transition", transition, (states, actions, states))
        return cls(moves, table, discount(gamma))

    def endless(self) -> Self:
        """This process, if its sums over an infinite horizon converge."""
        validate.real("gamma", self.gamma, below=1)
        mass = self.transition.sum(axis=2).max()
        if self.gamma * mass >= 1:
            raise ValueError(
                f"gamma is too close to 1 for a row of transition that sums to {mass}: "
                "lower gamma, or normalise transition in float64"
            )
        return self

    def backup(self, values: Floats) -> Floats:
        """R(s, a) + γΣP(s′)·values[s′]."""
        out = np.empty(self.rewards.shape)
        _backup(self.transition, self.rewards, self.gamma, values, out)
        return bounded(out)


class Chain:
    """An endless process under one policy, with the `values` of its states.

    `transition` (S×S), which is overwritten, and `rewards` are what the policy gives each state.
    """

    def __init__(self, transition: Floats, rewards: Floats, gamma: float) -> None:
        system = np.multiply(transition, -gamma, out=transition)  # to become I − γP
        system.flat[:: len(system) + 1] += 1
        # The transpose has dominant diagonal entries in its columns, so no rows are exchanged. A
        # state then takes no rounding error from states that it cannot reach.
        self._factors, self._pivots, singular = scipy.linalg.lapack.dgetrf(
            system.T, overwrite_a=True
        )
        if singular:
            raise ValueError(f"gamma is too close to 1 for float64: it is {gamma}")
        self.values = self._solve(rewards, transposed=True)

    def visits(self, start: Floats) -> Floats:
        """Σγᵗ Pr(sₜ = s), from a distribution of first states."""
        return self._solve(start, transposed=False)

    def _solve(self, right: Floats, *, transposed: bool) -> Floats:
        solution, _ = scipy.linalg.lapack.dgetrs(
            self._factors, self._pivots, right, trans=int(transposed)
        )
        return bounded(solution)
