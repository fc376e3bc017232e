"""The exact values of a policy in a known process, and their gradient."""

from __future__ import annotations

import math

import numpy as np

from mlcanon.reference._core import validate
from mlcanon.reference._core.jit import kernel
from mlcanon.reference._core.types import Array3, Floats, Matrix, Real, Vector
from mlcanon.reference._numerics.choices import largest
from mlcanon.reference._shared.qlearning.process import Chain, Process, bounded
from mlcanon.reference.reinforce._formulas import policy


def _followed(
    theta: Matrix, transition: Array3, rewards: Matrix, gamma: Real
) -> tuple[Process, Floats, Chain]:
    pi = policy(theta)
    process = Process.of(transition, rewards, gamma, pi.shape).endless()
    moves = (pi[:, None] @ process.transition)[:, 0]
    return process, pi, Chain(moves, (pi * process.rewards).sum(axis=1), process.gamma)


def action_values(theta: Matrix, transition: Array3, rewards: Matrix, gamma: Real) -> Floats:
    """Q^π, the expected return of an action that the policy then follows, for 0 ≤ γ < 1.

    `rewards` is S×A. It solves a linear system, in O(S³).
    """
    process, _, chain = _followed(theta, transition, rewards, gamma)
    return process.backup(chain.values)


def objective(
    theta: Matrix, transition: Array3, rewards: Matrix, gamma: Real, start: Vector
) -> float:
    """The expected G₀, where `start` holds the probabilities of the first state, for 0 ≤ γ < 1."""
    _, pi, chain = _followed(theta, transition, rewards, gamma)
    return math.fsum(validate.simplex("start", start, (len(pi),)) * chain.values)


@kernel
def _gradient(pi: Floats, Q: Floats, visits: Floats, out: Floats) -> None:
    """d(s)·π(a)·(Q(s, a) − V(s)), to which the sum over scores reduces."""
    for s in range(pi.shape[0]):
        # V is nearly the likeliest action's value, so differences are taken from that first.
        anchor, mean = Q[s, largest(pi[s])], 0.0
        for a in range(pi.shape[1]):
            mean += pi[s, a] * (Q[s, a] - anchor)
        for a in range(pi.shape[1]):
            out[s, a] = visits[s] * pi[s, a] * ((Q[s, a] - anchor) - mean)


def policy_gradient(
    theta: Matrix, transition: Array3, rewards: Matrix, gamma: Real, start: Vector
) -> Floats:
    """Σ d(s)·π(a)·score·Q^π with d(s) = Σγᵗ Pr(sₜ = s): the derivative of `objective` by theta."""
    process, pi, chain = _followed(theta, transition, rewards, gamma)
    first = validate.simplex("start", start, (len(pi),))
    out = np.empty(pi.shape)
    _gradient(pi, process.backup(chain.values), chain.visits(first), out)
    return bounded(out)
