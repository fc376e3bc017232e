"""A linear model as a loss and a penalty, which is all that the judge of convex minima needs."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from sympy import Expr, S

from mlcanon.spec.catalogue.fitting import X, query, sample_weight
from mlcanon.spec.catalogue.statement import Condition, Statement
from mlcanon.spec.language.domains import reals, targets
from mlcanon.spec.language.nodes import Each, Named, Sum, half
from mlcanon.spec.language.rewrite import substitute
from mlcanon.spec.language.statements import Eq, ForAll
from mlcanon.spec.language.symbols import array, d, i, j, m, n, q
from mlcanon.spec.language.variables import Scalar, Vector

coef = Vector("coef", d, domain=reals.measured(-1))
intercept = Scalar("intercept", domain=targets)
z = array("z")
"""In a loss, the score of each row."""
scores = Named("z", Each(intercept + Sum(X[i, j] * coef[j], j < d), i < n))
query_scores = Named("s", Each(intercept + Sum(query[q, j] * coef[j], j < d), q < m))
squared_error = half * (z[i] - array("y")[i]) ** 2


@dataclass(frozen=True)
class Penalised:
    """Σ weight·loss + ½·l2·‖coef‖², as a function of `intercept` and `coef`."""

    loss: Expr
    """Of z[i] and y[i]. It is smooth and strictly convex in z[i]."""
    l2: Expr = S.Zero
    intercept_l2: Expr = S.Zero
    has_intercept: Expr = S.One
    """At 0, the intercept must be 0."""

    @property
    def objective(self) -> Expr:
        losses = Sum(sample_weight[i] * substitute(self.loss, {z: scores}), i < n)
        squares = half * self.l2 * Sum(coef[j] ** 2, j < d)
        return losses + squares + half * self.intercept_l2 * intercept**2

    @cached_property
    def slope(self) -> Expr:
        return self.loss.diff(z[i])

    def gradient(self, centre: Expr = S.Zero) -> tuple[Expr, Expr]:
        """By the intercept, and by coef[j] with the score at x[j] = centre held fixed."""
        pull = Named("r", Each(sample_weight[i] * substitute(self.slope, {z: scores}), i < n))
        on_intercept = self.intercept_l2 * intercept
        by_coef = Sum(pull[i] * (X[i, j] - centre), i < n) + self.l2 * coef[j]
        by_intercept = Sum(pull[i], i < n) + on_intercept
        return self.has_intercept * by_intercept, by_coef - on_intercept * centre

    @property
    def stationary(self) -> Expr:
        """The objective is convex, so this holds at its minimisers and nowhere else."""
        by_intercept, by_coef = self.gradient()
        return Eq(by_intercept, 0) & ForAll(j < d, Eq(by_coef, 0))


@dataclass(frozen=True, kw_only=True)
class Minimum(Statement):
    """A statement whose objective is the model's."""

    model: Penalised


def minimising(model: Penalised, conditions: Sequence[Condition]) -> Minimum:
    fixed = [] if model.has_intercept == 1 else [Eq((1 - model.has_intercept) * intercept, 0)]
    over = intercept, coef
    return Minimum(conditions, model.objective, over=over, subject_to=fixed, model=model)
