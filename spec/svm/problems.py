"""Fitting a support vector machine, with a hard margin or a soft one."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from sympy import Expr, Implies, Symbol

from mlcanon.spec.catalogue.entries import Problem
from mlcanon.spec.catalogue.fitting import (
    X,
    labels,
    query,
    sample_weight,
    weighted_classes,
    weights_ignored,
)
from mlcanon.spec.catalogue.judged import Cost, Requirement, Variant
from mlcanon.spec.catalogue.statement import Condition, Statement, at_minimum, equals
from mlcanon.spec.kernel import formulas as kernels
from mlcanon.spec.kernel.formulas import coef0, degree, gamma
from mlcanon.spec.language.domains import both_signs, one_of, positive
from mlcanon.spec.language.nodes import Abs, Cases, Each, Max, MaxOver, Named, Sign, Sum
from mlcanon.spec.language.statements import Eq, Equals, ForAll, Scaled
from mlcanon.spec.language.symbols import d, i, m, n, q, r
from mlcanon.spec.language.values import Array, Values
from mlcanon.spec.language.variables import Scalar, Variable, Vector
from mlcanon.spec.svm import formulas
from mlcanon.spec.svm.formulas import alpha, b, w, weights


def is_linear(values: Values) -> bool:
    return bool(values.get("kernel", "linear") == "linear")


y = formulas.y.within(both_signs)
kernel = Scalar("kernel", domain=one_of("linear", "polynomial", "rbf"))
# When the features change units, C must follow for the linear kernel to pose the same problem.
linear_C = formulas.C.only(is_linear)
C = Scalar("C", domain=positive).only(lambda v: not is_linear(v))
kernel_settings = [
    replace(gamma, idle=is_linear),
    *(replace(one, idle=lambda v: v.get("kernel") != "polynomial") for one in (coef0, degree)),
]
decision = Vector("decision", m)
outputs = [alpha, w.only(is_linear), b, decision, labels]
separable = Requirement("a plane separates the classes")


@dataclass(frozen=True)
class Expansion:
    """The solution in terms of α: w = Σαy·φ(x), for the features φ of a kernel."""

    gram: Expr
    cross: Expr

    @cached_property
    def margins(self) -> Expr:
        scores = Named("g", formulas.decision.of(cross=self.gram))
        return Named("M", Each(y[i] * scores[i], i < n))

    @cached_property
    def decisions(self) -> Expr:
        return formulas.decision.of(cross=self.cross)


def _kernel_with(rows: Variable) -> Expr:
    forms = {name: getattr(kernels, name).of(Z=rows) for name in kernel.domain.words}
    elements = {name: form.function for name, form in forms.items()}
    return Each(Cases(kernel, **elements), *forms["linear"].limits)


linear = Expansion(Named("K", kernels.linear.of(Z=X)), Named("Q", kernels.linear.of(Z=query)))
kernelised = Expansion(Named("K", _kernel_with(X)), Named("Q", _kernel_with(query)))
balance = Scaled(Eq(Sum(alpha[i] * y[i], i < n), 0), Sum(Abs(alpha[i]), i < n))
# A multiplier is at a bound when it is within the tolerance times the largest one. Margins have no
# unit, so the tolerance applies to them as it is.
largest = MaxOver(Abs(alpha[r]), r < n)
supports = Scaled(alpha[i] > 0, largest)


def _no_gap(M: Expr, price: Expr) -> Expr:
    """Primal − dual, as the sum of non-negative terms that svm.duality shows it to be.

    An error of ε in one margin costs up to its price times ε, however small the objective is.
    """
    gap = Named("gap", Sum(alpha[i] * (M[i] - 1) + price * Max(0, 1 - M[i]), i < n))
    return Scaled(gap <= 0, Sum(Abs(alpha[i]) + price + largest * Abs(M[i] - 1), i < n))


def _conditions(box: Condition, slackness: Condition, gap: Expr, of: Expansion) -> list[Condition]:
    signs = Each(Sign(decision[q]), q < m)
    return [
        box,
        Condition("balance", "Σαy = 0", balance),
        slackness,
        Condition("duality_gap", "there is no duality gap", gap),
        equals("w", "w = Σαyx", weights.value),
        at_minimum("w", "w is the optimum's", w.whole),
        at_minimum("b", "b lies in the optimal interval", b.symbol),
        equals("decision", "Σαy·K(x, query) + b", of.decisions),
        at_minimum("labels", "the sign of the decision", signs),
        Condition("agreement", "each label is the sign of its decision", Equals("labels", signs)),
    ]


def _dual(of: Expansion, box: Expr) -> Statement:
    objective = formulas.dual_objective.of(gram=of.gram)
    return Statement([], maximise=objective, over=[alpha], subject_to=[box, balance])


def _hard() -> Statement:
    M = linear.margins
    box = Condition("box", "the box α ≥ 0", ForAll(i < n, Scaled(alpha[i] >= 0, largest)))
    slackness = Condition(
        "complementary_slackness",
        "complementary slackness: α > 0 only where the signed margin is 1",
        ForAll(i < n, Implies(supports, Scaled(Eq(M[i], 1), 1))),
    )
    margins = ForAll(i < n, Scaled(M[i] >= 1, 1))
    return Statement(
        minimise=formulas.hard_objective.value,
        over=[w, b],
        subject_to=[ForAll(i < n, formulas.signed_margins[i] >= 1)],
        dual=_dual(linear, box.claim),
        conditions=[
            *_conditions(box, slackness, _no_gap(M, Abs(alpha[i])), linear),
            Condition("margins", "every signed margin is at least 1", margins),
        ],
    )


def _soft() -> Statement:
    M, cap = kernelised.margins, C * sample_weight[i]
    within = Scaled(alpha[i] >= 0, largest) & Scaled(alpha[i] <= cap, largest)
    box = Condition("box", "the box 0 ≤ α ≤ C·weight", ForAll(i < n, within))
    slackness = Condition(
        "complementary_slackness",
        "complementary slackness (KKT): the signed margin is ≥ 1 at α = 0, ≤ 1 at α = C·weight, "
        "and 1 between",
        ForAll(
            i < n,
            Implies(supports, Scaled(M[i] <= 1, 1))
            & Implies(Scaled(alpha[i] < cap, largest), Scaled(M[i] >= 1, 1)),
        ),
    )
    return Statement(
        minimise=formulas.hard_objective.value + Sum(cap * formulas.slack[i], i < n),
        over=[w, b],
        dual=_dual(kernelised, box.claim),
        conditions=_conditions(box, slackness, _no_gap(M, cap), kernelised),
    )


def _from_first_label(value: Array, values: Values) -> Array:
    return np.asarray(value * values["y"][0])


def _unsigned(signed: Array, values: Values) -> Array:
    """The sign of a multiplier is that of its label as the library sees it."""
    return np.asarray(signed * values["y"] * values.get("positive_label", 1))


conventions = {
    "b is rho": Variant(outputs={"b": lambda rho, _: -rho}),
    "alpha times y": Variant(outputs={"alpha": _unsigned}),
    "first label positive": Variant(
        inputs=lambda v: {"positive_label": v["y"][0]},
        outputs=dict.fromkeys(["w", "b", "decision"], _from_first_label),
    ),
}
halved = {"alpha": lambda doubled, _: doubled / 2}
s = Symbol("s", positive=True)

fit_hard = Problem(
    "svm.fit_hard",
    "The plane with the widest margin between separable classes",
    inputs=[X, y, query],
    outputs=outputs,
    statement=_hard,
    iterative=True,
    requires=[separable],
    conventions=conventions,
    mistakes={"no half in the objective": Variant(outputs=halved)},
    assumptions=["A plane separates the classes."],
    cost=Cost(time=n**2 * d + n**3, space=n**2, prediction=d, parameters=d + 1),
    note="α need not be unique. Time is the worst case; it is often near n².",
)

fit = Problem(
    "svm.fit",
    "The soft-margin support vector machine with a kernel",
    inputs=[X, y, linear_C, C, kernel, *kernel_settings, query, sample_weight],
    outputs=outputs,
    statement=_soft,
    iterative=True,
    requires=[weighted_classes],
    conventions=conventions,
    mistakes={
        "no half in the objective": Variant(inputs=lambda v: {"C": v["C"] / 2}, outputs=halved),
        "C divided by n": Variant(inputs=lambda v: {"C": v["C"] / v["n"]}),
        "C taken for lambda": Variant(inputs=lambda v: {"C": 1 / v["C"]}),
        "weights ignored": weights_ignored,
    },
    assumptions=["The classes are nearly separable, with a wide margin, in the kernel's features."],
    cost=Cost(
        time=n**2 * d + n**3,
        space=n**2,
        prediction=s * d,
        parameters=s + 1,
        where="s ≤ n is the number of support vectors",
    ),
    note="Under another kernel than the linear one, x in the objective stands for the kernel's "
    "features. α need not be unique, and b may be any point of an interval. Time is the worst "
    "case; it is often near n².",
)
