"""The optimum of an SVM case, and how far from it an answer within the tolerance can lie."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np
from sympy import Expr, S

from mlcanon.conformance.conditions.evidence import Evidence
from mlcanon.conformance.families.svm.margins import Margins, margins_of
from mlcanon.conformance.families.svm.solver import Dual, Optimum, is_solvable
from mlcanon.spec.evaluation.arithmetic import Undecided
from mlcanon.spec.evaluation.tolerance import TRIALS
from mlcanon.spec.language.draw import Draw, seeded
from mlcanon.spec.language.rewrite import substitute
from mlcanon.spec.language.values import Array
from mlcanon.spec.svm.formulas import b, weights


def _margins(evidence: Evidence) -> Margins:
    return margins_of(evidence.inputs)


def margins(evidence: Evidence) -> Margins:
    return evidence.once(_margins)


@cache
def without_b(expression: Expr) -> Expr:
    return substitute(expression, {b.symbol: S.Zero})


@dataclass(frozen=True)
class Neighbourhood:
    """The optimum, those that an answer within the tolerance may be, and what rounding adds."""

    optima: list[Optimum]
    """The true one is first."""
    rounding: float = 0.0
    """What rounding the kernel does to a margin. Near its unit, the case can tell nothing."""
    of_scores: Array | float = 0.0
    of_w: Array | float = 0.0

    @property
    def best(self) -> Optimum:
        return self.optima[0]


def _solved(evidence: Evidence) -> tuple[Dual, Optimum]:
    if not is_solvable(evidence.inputs):
        raise Undecided("an answer without α cannot be judged on so large a table")
    dual = Dual(evidence.inputs)
    return dual, dual.solve()


def _rounding(evidence: Evidence) -> list[Array]:
    """The allowances of the optimum's scores on the training rows and the queries, and of its w."""
    alpha, own = evidence.once(_solved)[1].alpha, margins(evidence)
    parts = (own.levels, own.scores, S.Zero if "epsilon" in evidence.inputs else weights.value)
    return [evidence.expect(without_b(part), alpha=alpha).allowance for part in parts]


def _widened(evidence: Evidence, tolerance: float, trials: int) -> Neighbourhood:
    """An answer that meets the KKT conditions within ε is the exact optimum for margins of 1 ± ε,
    so solving for such margins shows how far it can be from the true one."""
    dual, best = evidence.once(_solved)
    training, queries, normal = evidence.once(_rounding)
    # Random margins fall short of the worst ones, hence the factor.
    unit = margins(evidence).unit
    reach = np.minimum(min(4 * tolerance, 0.02) * unit + training, unit / 2)
    draw = Draw(seeded("margins"))
    moves = [reach * draw.fill(reach.shape, lambda: draw.number(-1, 1)) for _ in range(trials)]
    fewer = evidence.once(_widened, tolerance, trials - 1).optima if trials > 1 else [best]
    others = [dual.solve(sign * moves[-1]) for sign in (1, -1)]
    return Neighbourhood([*fewer, *others], float(training.max()), queries, normal)


def neighbourhoods(evidence: Evidence) -> Iterator[Neighbourhood]:
    """A narrow one that costs nothing, then that of one trial, then the whole one."""
    yield Neighbourhood([evidence.once(_solved)[1]])
    for trials in (1, TRIALS):
        yield evidence.once(_widened, evidence.precision.tolerance, trials)
