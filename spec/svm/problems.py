"""Fitting a support vector machine, with a hard margin or a soft one."""

from dataclasses import replace
from typing import Any

import numpy as np
from sympy import Symbol

from mlcanon.spec.catalogue.conditions import Condition, equals, vanishes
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
from mlcanon.spec.kernel.formulas import coef0, degree, gamma
from mlcanon.spec.language.domains import both_signs, one_of, positive
from mlcanon.spec.language.draw import Draw
from mlcanon.spec.language.nodes import Abs, Sum
from mlcanon.spec.language.symbols import d, i, m, n
from mlcanon.spec.language.values import Array, Values
from mlcanon.spec.language.variables import Scalar, Vector
from mlcanon.spec.svm import decisions, formulas, kkt
from mlcanon.spec.svm.formulas import alpha, b, weights
from mlcanon.spec.svm.optimality import KERNELS, caps, optimum


def _is_linear(values: Values) -> bool:
    return bool(values.get("kernel", "linear") == "linear")


y = formulas.y.within(both_signs)
kernel = Scalar("kernel", domain=one_of(*KERNELS))
# When the features change units, C must follow for the linear kernel to pose the same problem.
linear_C = formulas.C.only(_is_linear)
C = Scalar("C", domain=positive).only(lambda v: not _is_linear(v))
kernel_settings = [
    replace(gamma, idle=_is_linear),
    *(replace(one, idle=lambda v: v.get("kernel") != "polynomial") for one in (coef0, degree)),
]
outputs = [alpha, formulas.w.only(_is_linear), b, Vector("decision", m), labels]


def _conditions(box: str, slackness: str) -> list[Condition]:
    plane, given = ("w", "b"), ("alpha",)
    normal = equals("w", "w = Σαyx", weights.value)
    return [
        Condition("box", box, given, kkt.in_the_box, sharp=True),
        vanishes(
            "balance", "Σαy = 0", given, Sum(alpha[i] * y[i], i < n), Sum(Abs(alpha[i]), i < n)
        ),
        Condition(
            "complementary_slackness", slackness, given, kkt.complementary_slackness, also=("b",)
        ),
        Condition("duality_gap", "there is no duality gap", given, kkt.no_gap),
        Condition("duality_gap", "there is no duality gap", plane, kkt.plane_has_no_gap, given),
        Condition("w", normal.statement, ("alpha", "w"), normal.test),
        Condition("w", "w is the optimum's", ("w",), decisions.optimal_w, given),
        Condition("b", "b lies in the optimal interval", ("b",), decisions.optimal_b, given),
        Condition("decision", "Σαy·K(x, query) + b", ("decision",), decisions.decision),
        Condition(
            "labels", "the sign of the decision", ("labels",), decisions.labels, discrete=True
        ),
        Condition(
            "agreement",
            "each label is the sign of its decision",
            ("labels", "decision"),
            decisions.labels_follow_decision,
            discrete=True,
        ),
    ]


def _hard_conditions() -> list[Condition]:
    margins = "every signed margin is at least 1"
    slackness = "complementary slackness: α > 0 only where the signed margin is 1"
    return [
        *_conditions("the box α ≥ 0", slackness),
        Condition("margins", margins, ("alpha",), kkt.separated),
        Condition("margins", margins, ("w", "b"), kkt.plane_separates, ("alpha",)),
    ]


def _soft_conditions() -> list[Condition]:
    return _conditions(
        "the box 0 ≤ α ≤ C·weight",
        "complementary slackness (KKT): the signed margin is ≥ 1 at α = 0, ≤ 1 at α = C·weight, "
        "and 1 between",
    )


# Which cases to generate. SMO needs about C·K steps, for the kernel's spread K, and cannot converge
# at all once the kernel's rounding exceeds its tolerance. Neither is a fault, so cases avoid both.

_MOST_STEPS, _MOST_ROUNDING = 2.0**8, 2.0**30


def _square_lengths(rows: Array) -> float:
    return max(sum(value * value for value in row) for row in rows.tolist())


def _within_reach(values: Values, largest_alpha: float) -> bool:
    spread, whole = _square_lengths(values["X"] - values["X"][0]), _square_lengths(values["X"])
    if _is_linear(values):
        return largest_alpha * spread <= _MOST_STEPS and largest_alpha * whole <= _MOST_ROUNDING
    if values["kernel"] == "rbf":
        return True
    largest = float(values["gamma"] * whole + values["coef0"]) ** int(values["degree"])
    return bool(largest_alpha * largest <= _MOST_STEPS)


def _soften(values: dict[str, Any], draw: Draw) -> None:
    if values["kernel"] == "polynomial":
        values["gamma"] = values["gamma"] / 16
    elif values["kernel"] == "rbf":  # most kernel values should be far from 0
        values["gamma"] = values["gamma"] / 4


def _separate(values: dict[str, Any], draw: Draw) -> None:
    """Label the rows by a plane through one of the wider gaps between them."""
    normal = [draw.number(-2, 2, step=0.5) for _ in values["X"][0]]
    heights = np.array([sum(row * normal) for row in values["X"]])
    levels = np.sort(heights)
    cut = draw.pick(np.argsort(-np.diff(levels), kind="stable")[:3].tolist())
    values["y"] = np.where(heights > levels[cut], 1, -1)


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
supports = Symbol("s", positive=True)

fit_hard = Problem(
    "svm.fit_hard",
    "The plane with the widest margin between separable classes",
    inputs=[X, y, query],
    outputs=outputs,
    conditions=_hard_conditions,
    iterative=True,
    requires=[Requirement("a plane separates the classes", lambda v: optimum(v).separates)],
    build=_separate,
    suits=lambda v: _within_reach(v, optimum(v).alpha.max()),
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
    conditions=_soft_conditions,
    iterative=True,
    requires=[weighted_classes],
    build=_soften,
    suits=lambda v: _within_reach(v, caps(v).max()),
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
        prediction=supports * d,
        parameters=supports + 1,
        where="s ≤ n is the number of support vectors",
    ),
    note="α need not be unique, and b may be any point of an interval. Time is the worst case; "
    "it is often near n².",
)
