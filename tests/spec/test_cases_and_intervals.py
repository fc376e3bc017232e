"""Formulas that depend on a word, and elements that may lie anywhere in an interval."""

import numpy as np
import pytest
from sympy import exp

from mlcanon.conformance import families
from mlcanon.conformance.conditions.evidence import Evidence
from mlcanon.spec import Formula, printing
from mlcanon.spec.evaluation.oracle import evaluate
from mlcanon.spec.evaluation.tolerance import Precision
from mlcanon.spec.language.domains import one_of
from mlcanon.spec.language.nodes import Between, Cases, Each, Indicator, Is, Sum
from mlcanon.spec.language.symbols import i, n
from mlcanon.spec.language.variables import Scalar, Vector

z, g = Vector("z", n), Vector("g", n)
kind = Scalar("kind", domain=one_of("relu", "half_square"))
slope = Cases(kind, relu=Indicator(z[i] > 0) + Is(z[i], 0) * Between(0, 1), half_square=z[i])
DATA = {"z": [-2, 0, 0, 3], "g": [5, 4, -4, 2]}


@pytest.fixture
def formula():
    return lambda value: Formula("x.y", "", inputs=[z, g, kind], value=value)


@pytest.fixture
def delta(formula):
    return formula(Each(g[i] * slope, i < n))


def test_each_word_has_its_value(delta):
    assert delta.evaluate(**DATA, kind="relu").tolist() == [0, 0, 0, 2]
    assert delta.evaluate(**DATA, kind="half_square").tolist() == [-10, 0, 0, 6]


def test_cases_may_be_whole_arrays(formula):
    whole = formula(Cases(kind, relu=Each(z[i], i < n), half_square=Each(g[i], i < n)))
    assert whole.outputs[0].shape == (n,)
    assert whole.evaluate(**DATA, kind="half_square").tolist() == DATA["g"]


def test_of_takes_a_word_or_another_input(delta):
    assert delta.of(kind="half_square") == Each(g[i] * z[i], i < n)
    renamed = delta.of(kind=Scalar("hidden", domain=kind.domain), g=z)
    values = {"z": [-2, 3], "n": 2, "hidden": "half_square"}
    assert evaluate(renamed, values).tolist() == [4, 9]
    with pytest.raises(ValueError, match="no word 'tanh' for kind"):
        delta.of(kind="tanh")


def test_a_missing_case_fails_at_import(formula):
    with pytest.raises(ValueError, match="one case for each word of kind"):
        formula(Cases(kind, relu=z[0]))


def test_cases_are_printed_with_their_words(formula):
    cases = formula(Cases(kind, relu=Between(0, 1), half_square=2))
    assert printing.text(cases.value) == ["by kind {relu: between(0, 1); half_square: 2}"]
    assert cases.latex() == (
        r"\begin{cases} \operatorname{between}(0, 1) & \text{if } \mathrm{kind} = \mathrm{relu} \\ "
        r"2 & \text{if } \mathrm{kind} = \mathrm{half\_square} \end{cases}"
    )


@pytest.mark.parametrize(("low", "high", "nearest"), [(-1, 1, 0), (2, 3, 2), (-3, -2, -2)])
def test_an_interval_evaluates_to_its_value_nearest_zero(formula, low, high, nearest):
    assert formula(Between(low, high)).evaluate(**DATA, kind="relu") == nearest


@pytest.mark.parametrize(
    ("answer", "state", "loosely"),
    [
        ([0, 0, 0, 2], "held", "held"),
        ([0, 4, -4, 2], "held", "held"),
        ([0, 1, -3, 2], "held", "held"),
        ([0, 4 + 1e-14, 0, 2], "held", "held"),
        ([0, 4 + 1e-8, 0, 2], "broken", "held"),
        ([0, -1, 0, 2], "broken", "broken"),
        ([0, 0, 1, 2], "broken", "broken"),
        ([0, 0, 0, 1], "broken", "broken"),
    ],
)
def test_every_value_of_the_interval_is_right_and_no_other(delta, answer, state, loosely):
    values, precision = (
        delta.bind(DATA | {"kind": "relu"}),
        Precision.of("float64", iterative=False),
    )
    evidence = Evidence(values, {"value": np.array(answer, dtype=float)}, precision)
    (condition,) = families.checks(delta)
    assert condition.test(evidence).state == state
    assert condition.test(evidence.loosened()).state == loosely


@pytest.mark.parametrize(
    "value",
    [Sum(g[i] * Between(0, 1), i < n), Between(0, 1) - Between(0, 2), exp(Between(0, 1) ** 2)],
)
def test_intervals_that_their_ends_do_not_bound_are_refused(formula, value):
    with pytest.raises(TypeError, match="one interval"):
        families.checks(formula(value))
