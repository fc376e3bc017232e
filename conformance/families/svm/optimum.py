"""The optimum of an SVM case, and how far from it an answer within the tolerance can lie."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np
from sympy import Expr, S

from mlcanon.conformance.conditions.evidence import Evidence
from mlcanon.conformance.families.svm.solver import Dual, Optimum
from mlcanon.spec.evaluation.tolerance import TRIALS
from mlcanon.spec.language.draw import Draw, seeded
from mlcanon.spec.language.nodes import Each
from mlcanon.spec.language.rewrite import substitute
from mlcanon.spec.language.symbols import i, n
from mlcanon.spec.language.values import Array, Values
from mlcanon.spec.svm.formulas import b, weights
from mlcanon.spec.svm.problems import Expansion, kernelised, linear


def expansion(values: Values) -> Expansion:
    return kernelised if "kernel" in values else linear


def margins_of(values: Values) -> Expr:
    return Each(expansion(values).margins[i], i < n)


@cache
def without_b(expression: Expr) -> Expr:
    return substitute(expression, {b.symbol: S.Zero})


def caps(values: Values) -> Array:
    """The upper bound of each multiplier. The hard margin has none."""
    if "C" not in values:
        return np.full(values["n"], np.inf)
    return np.asarray(values["C"] * values["sample_weight"])


def _dual(values: Values) -> Dual:
    return Dual(expansion(values).gram, expansion(values).cross, values, caps(values))


def optimum(values: Values) -> Optimum:
    """For inputs of either problem, once they are bound."""
    return _dual(values).solve(np.ones(values["n"]))


@dataclass(frozen=True)
class Neighbourhood:
    """The optimum, and how far each of its parts may be off."""

    best: Optimum
    w: Array
    scores: Array
    shift: float
    low: float
    high: float
    b: tuple[float, float]
    rounding: float
    """What rounding the kernel does to a margin. Near 1, the case can tell nothing."""


def _solved(evidence: Evidence) -> tuple[Dual, Optimum]:
    dual = _dual(evidence.inputs)
    return dual, dual.solve(np.ones(evidence.inputs["n"]))


def _around(best: Optimum, others: list[Optimum], tolerance: float, radius: float) -> Neighbourhood:
    every = [best, *others]
    slack = tolerance * max(1, np.abs(best.scores).max())
    b_slack = tolerance * max(1, abs(best.low - best.shift), abs(best.high - best.shift))
    w_slack = tolerance * max(np.abs(best.w).max(), 1 / radius if radius else 0)
    return Neighbourhood(
        best,
        w=np.max([np.abs(one.w - best.w) for one in every], axis=0) + w_slack,
        scores=np.max([np.abs(one.scores - best.scores) for one in every], axis=0) + slack,
        shift=max(abs(one.shift - best.shift) for one in every),
        low=min(one.low for one in every),
        high=max(one.high for one in every),
        b=(
            min(one.low - one.shift for one in every) - b_slack,
            max(one.high - one.shift for one in every) + b_slack,
        ),
        rounding=0.0,
    )


def _rounding(evidence: Evidence) -> list[Array]:
    """The allowances of the optimum's scores on the training rows and the queries, and of its w."""
    alpha, inputs = evidence.once(_solved)[1].alpha, evidence.inputs
    parts = (margins_of(inputs), expansion(inputs).decisions, weights.value)
    return [evidence.expect(without_b(part), alpha=alpha).allowance for part in parts]


def _widest(evidence: Evidence, tolerance: float, radius: float) -> Neighbourhood:
    """An answer that meets the KKT conditions within ε is the exact optimum for margins of 1 ± ε,
    so solving for such margins shows how far it can be from the true one."""
    dual, best = evidence.once(_solved)
    training, queries, normal = evidence.once(_rounding)
    # Random margins fall short of the worst ones, hence the factor.
    reach = np.minimum(min(4 * tolerance, 0.02) + training, 0.5)
    draw = Draw(seeded("margins"))
    moves = [reach * draw.fill(reach.shape, lambda: draw.number(-1, 1)) for _ in range(TRIALS)]
    others = [dual.solve(1 + sign * move) for move in moves for sign in (1, -1)]
    near, rounding = _around(best, others, tolerance, radius), float(training.max())
    return Neighbourhood(
        best,
        near.w + normal,
        near.scores + queries,
        near.shift + rounding,
        near.low - rounding,
        near.high + rounding,
        (near.b[0] - rounding, near.b[1] + rounding),
        rounding,
    )


def neighbourhoods(evidence: Evidence) -> Iterator[Neighbourhood]:
    """A narrow one that costs nothing, then the whole one."""
    tolerance = evidence.precision.tolerance
    radius = float(np.ptp(evidence.inputs["X"], axis=0).max())
    yield _around(evidence.once(_solved)[1], [], tolerance, radius)
    yield evidence.once(_widest, tolerance, radius)
