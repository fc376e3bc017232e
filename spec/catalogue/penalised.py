"""A linear model as a loss and a penalty, which is all that the judge of convex minima needs."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from sympy import And, Expr, S, factor

from mlcanon.spec.catalogue.fitting import X, query, sample_weight
from mlcanon.spec.catalogue.statement import Condition, Statement
from mlcanon.spec.language.domains import reals, targets
from mlcanon.spec.language.nodes import Abs, Each, Indicator, Named, Sum, half
from mlcanon.spec.language.rewrite import free, parts, substitute
from mlcanon.spec.language.statements import Eq, ForAll
from mlcanon.spec.language.symbols import K, array, d, i, j, k, m, n, q
from mlcanon.spec.language.variables import Scalar, Variable, Vector

z = array("z")
"""In a loss, the scores: z[i] for each row, or z[i, k] for each row and class."""


@dataclass(frozen=True)
class Loss:
    """That of row i. It is convex in the row's scores, and has a continuous slope."""

    value: Expr
    slope: Expr
    """Its derivative by z[i], or by z[i, k]."""
    bend: Expr
    """The slope's derivative by z[i], or by z[i, u]. Where that jumps, either side's."""
    shares: Expr | None = None
    """If only the differences between a row's scores count: the p[k] of a bend diag(p) − ppᵀ."""

    @classmethod
    def of(cls, value: Expr) -> "Loss":
        """A smooth one, of one score."""
        return cls(value, value.diff(z[i]), factor(value.diff(z[i]).diff(z[i])))

    @property
    def is_relative(self) -> bool:
        return self.shares is not None

    @property
    def has_pieces(self) -> bool:
        return any(z in free(one) for one in parts(self.bend, Indicator))

    @cached_property
    def is_quadratic(self) -> bool:
        """On each of its pieces."""
        return z not in free(self.bend.xreplace(dict.fromkeys(parts(self.bend, Indicator), S.One)))


squared_error = Loss(half * (z[i] - array("y")[i]) ** 2, z[i] - array("y")[i], S.One)


@dataclass(frozen=True)
class Plane:
    """The outputs that make a row's score, or with a vector of intercepts, one for each class."""

    coef: Variable
    intercept: Variable

    @property
    def names(self) -> tuple[str, str]:
        return self.coef.name, self.intercept.name

    @property
    def classes(self) -> tuple[Expr, ...]:
        """The range of k, if there is one."""
        return (k < K,) if self.intercept.shape else ()

    def at(self, *indices: Expr) -> tuple[Expr, ...]:
        """These, and then any class."""
        return (*indices, k) if self.classes else indices

    @property
    def elements(self) -> tuple[Expr, Expr]:
        """The coefficient of feature j, and the intercept."""
        if self.classes:
            return self.coef[k, j], self.intercept[k]
        return self.coef[j], self.intercept.symbol

    def _scores(self, label: str, rows: Variable, each: Expr) -> Expr:
        coef, intercept = self.elements
        score = intercept + Sum(rows[each.lhs, j] * coef, j < d)
        return Named(label, Each(score, each, *self.classes))

    @cached_property
    def scores(self) -> Expr:
        return self._scores("z", X, i < n)

    @cached_property
    def query_scores(self) -> Expr:
        return self._scores("s", query, q < m)


coef = Vector("coef", d, domain=reals.measured(-1))
intercept = Scalar("intercept", domain=targets)
plane = Plane(coef, intercept)
query_scores = plane.query_scores


@dataclass(frozen=True)
class Penalised:
    """Σ weight·loss + l1·‖coef‖₁ + ½·l2·‖coef‖², as a function of the plane."""

    loss: Loss
    l2: Expr = S.Zero
    intercept_l2: Expr = S.Zero
    has_intercept: Expr = S.One
    """At 0, the intercept must be 0."""
    l1: Expr = S.Zero
    intercept_l1: Expr = S.Zero
    positive: Expr = S.Zero
    """At 1, no coefficient may be negative."""
    weight: Expr = sample_weight[i]
    """That of row i."""
    plane: Plane = plane

    def on_rows(self, value: Expr) -> Expr:
        """With the plane's scores for z."""
        return substitute(value, {z: self.plane.scores})

    @property
    def objective(self) -> Expr:
        (coef, intercept), classes = self.plane.elements, self.plane.classes

        def penalty(l1: Expr, l2: Expr, one: Expr, *ranges: Expr) -> Expr:
            norms = (Sum(part, *ranges) if ranges else part for part in (Abs(one), one**2))
            return l1 * next(norms) + half * l2 * next(norms)

        return (
            Sum(self.weight * self.on_rows(self.loss.value), i < n)
            + penalty(self.l1, self.l2, coef, j < d, *classes)
            + penalty(self.intercept_l1, self.intercept_l2, intercept, *classes)
        )

    @property
    def constraints(self) -> list[Expr]:
        (coef, intercept), found = self.plane.elements, []
        if self.has_intercept != 1:
            found.append(self._for_each(Eq((1 - self.has_intercept) * intercept, 0)))
        if self.positive != 0:
            found.append(self._for_each(self.positive * coef >= 0, j < d))
        return found

    def _for_each(self, claim: Expr, *ranges: Expr) -> Expr:
        ranges = (*self.plane.classes, *ranges)
        return ForAll(*ranges, claim) if ranges else claim

    def gradient(self, centre: Expr = S.Zero) -> tuple[Expr, Expr]:
        """Of all but the l1 terms: by the intercept, and by the coefficient of feature j.

        For the second, the score at x[j] = centre is held fixed.
        """
        coef, intercept = self.plane.elements
        pulls = Each(self.weight * self.on_rows(self.loss.slope), i < n, *self.plane.classes)
        pull, on_intercept = Named("r", pulls)[self.plane.at(i)], self.intercept_l2 * intercept
        by_coef = Sum(pull * (X[i, j] - centre), i < n) + self.l2 * coef
        by_intercept = Sum(pull, i < n) + on_intercept
        return self.has_intercept * by_intercept, by_coef - on_intercept * centre

    @cached_property
    def stationary(self) -> Expr:
        """0 is a subgradient. The objective is convex, so this holds at its minimisers alone."""
        (coef, intercept), (by_intercept, by_coef) = self.plane.elements, self.gradient()

        def balanced(gradient: Expr, one: Expr, l1: Expr, positive: Expr = S.Zero) -> Expr:
            """The gradient is −l1·sign where there is a sign, and at 0 anything between."""
            if l1 == 0:
                return Eq(gradient, 0)
            g = Named("g", gradient)
            return And(Eq(g * one + l1 * Abs(one), 0), g + l1 >= 0, (1 - positive) * g - l1 <= 0)

        level = balanced(by_intercept, intercept, self.intercept_l1)
        slopes = balanced(by_coef, coef, self.l1, self.positive)
        return self._for_each(level) & self._for_each(slopes, j < d)


@dataclass(frozen=True, kw_only=True)
class Minimum(Statement):
    """A statement whose objective is the model's."""

    model: Penalised


def minimising(model: Penalised, conditions: Sequence[Condition]) -> Minimum:
    over = model.plane.intercept, model.plane.coef
    return Minimum(
        conditions, model.objective, over=over, subject_to=model.constraints, model=model
    )
