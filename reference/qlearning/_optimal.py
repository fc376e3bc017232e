"""The optimal action values of a known process, by policy iteration."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np

from mlcanon.reference._core import convergence, validate
from mlcanon.reference._core.frozen import Frozen, readonly
from mlcanon.reference._core.progress import Progress
from mlcanon.reference._core.types import Array3, Floats, Ints, Matrix, Real, Whole
from mlcanon.reference._numerics.rounding import EPS
from mlcanon.reference._shared.qlearning.process import Chain, Process

# An action that is better by less than this, relative to the terms of its value, may be a tie.
_ROUNDING = 4 * EPS


@dataclass(frozen=True, eq=False)
class OptimalValues(Frozen):
    """The optimal action values `Q`, and as `policy` the first greedy action of each state.

    `residual` is the largest change that `bellman` makes to Q, so Q is within residual/(1 − γ) of
    the fixed point. `converged` says that no change of action gains more than rounding does.
    `iterations` counts the policies that were evaluated.
    """

    Q: Floats = field(repr=False)
    policy: Ints = field(repr=False)
    converged: bool
    residual: float
    iterations: int


def optimal_values(
    transition: Array3,
    rewards: Matrix,
    gamma: Real,
    *,
    max_iterations: Whole = 10_000,
    progress: bool = False,
) -> OptimalValues:
    """The fixed point of `bellman`, for 0 ≤ γ < 1.

    Each iteration solves for the values of one policy, in O(S³), and then improves the policy. So
    γ near 1 costs no endless sweeps. It warns with ConvergenceWarning at `max_iterations`.

    Raises ValueError for a bad argument, or values that overflow.
    """
    process = Process.of(transition, rewards, gamma).endless()
    limit = validate.whole("max_iterations", max_iterations, at_least=1)
    magnitudes = replace(process, rewards=readonly(np.abs(process.rewards)))
    states = np.arange(len(process.rewards))
    policy = process.rewards.argmax(axis=1)
    # Exact improvement never returns to a policy, so a return shows that only rounding is left.
    seen: set[bytes] = set()
    with Progress("qlearning.optimal_values", enabled=progress) as report:
        while policy.tobytes() not in seen and len(seen) < limit:
            seen.add(policy.tobytes())
            chosen = states, policy
            values = Chain(
                process.transition[chosen], process.rewards[chosen], process.gamma
            ).values
            Q = process.backup(values)
            best, noise = Q.argmax(axis=1), _ROUNDING * magnitudes.backup(np.abs(values))
            better = Q[states, best] - noise[states, best] > (Q + noise)[states, policy]
            policy = np.where(better, best, policy)
            report.update(len(seen), f"{np.count_nonzero(better)} actions changed")
    converged = policy.tobytes() in seen
    residual = float(np.abs(process.backup(Q.max(axis=1)) - Q).max())
    if not converged:
        convergence.warn(
            f"qlearning.optimal_values stopped at a residual of {residual:.1e}: "
            f"max_iterations={limit} was reached, so raise it"
        )
    return OptimalValues(Q, best, converged, residual, len(seen))
