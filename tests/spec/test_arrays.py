"""The array arithmetic encloses what the ball arithmetic finds, and judges large inputs."""

import math
from fractions import Fraction

import numpy as np
import pytest
from sympy import exp, log

from mlcanon.conformance import judge
from mlcanon.conformance.cases.generate import generate
from mlcanon.spec import Formula, Problem, entries
from mlcanon.spec.evaluation import arrays, folds, oracle, ordering, pieces, tolerance
from mlcanon.spec.evaluation.arithmetic import Undecided
from mlcanon.spec.evaluation.array_oracle import ArrayEvaluation, Shared
from mlcanon.spec.evaluation.choices import choices, is_choice
from mlcanon.spec.evaluation.effort import chosen
from mlcanon.spec.evaluation.exponentials import rescaled
from mlcanon.spec.language.nodes import Determinant, Each, Indicator, Is, Named, Sum
from mlcanon.spec.language.symbols import array, i, n, r
from support.candidate import Sound, candidates
from support.judging import examine

FORMULAS = [id for id, entry in entries.items() if isinstance(entry, Formula)]
SOLVERS = {one.id: one for one in candidates(Sound) if isinstance(entries[one.id], Problem)}
x = array("x")


@pytest.fixture
def tiny_pieces(monkeypatch):
    """So that small cases are blocked and cut as large ones are."""
    monkeypatch.setattr(folds, "_BLOCK", 3)
    monkeypatch.setattr(arrays, "_WHOLE", 1)
    monkeypatch.setattr(ordering, "_BLOCK", 3)
    monkeypatch.setattr(pieces, "_CELLS", 48)
    monkeypatch.setattr(pieces, "_STRETCH", 7)


def is_sharp(form, values):
    """Asserts that the enclosure holds the exact value, as stated and with exponents taken out."""
    sharp, form = False, chosen(form, values)
    for stated in {form, rescaled(form)}:
        try:
            right, found = oracle.exactly(form, values).value, ArrayEvaluation(stated, values)
        except Undecided:
            continue
        assert found.value.shape == right.shape
        assert (abs(found.value - right) <= found.radius + np.spacing(abs(right)) / 2).all()
        sharp |= np.max(found.radius, initial=0) <= 1e-10 * abs(right).max(initial=1)
    return sharp


def sharp_cases(id, number, variants=()):
    entry = entries[id]
    value = entry.statement(variants)["value"].value
    form = choices(value, lambda gaps: gaps)[0] if is_choice(value) else value
    cases = generate(entry, 0, number, "float64", [one.name for one in entry.inputs])
    assert variants or not any(oracle.is_large(form, case.values) for case in cases)
    return sum(is_sharp(form, case.values) for case in cases)


@pytest.mark.usefixtures("tiny_pieces")
@pytest.mark.parametrize("number", [2, pytest.param(None, marks=pytest.mark.slow)])
@pytest.mark.parametrize("id", FORMULAS)
def test_the_exact_value_lies_within_the_radius(id, number):
    assert sharp_cases(id, number)


@pytest.mark.usefixtures("tiny_pieces")
@pytest.mark.parametrize("id", ["metric.roc_auc", "metric.average_precision", "metric.quantile"])
def test_every_variant_that_ranks_rows_is_enclosed_by_a_sort(id):
    for name in [*entries[id].conventions, *entries[id].mistakes]:
        assert ordering.by_order(entries[id].statement((name,))["value"].value).has(
            ordering.Running
        )
        assert sharp_cases(id, 6, (name,))


@pytest.mark.slow
@pytest.mark.usefixtures("tiny_pieces")
@pytest.mark.parametrize("id", SOLVERS)
def test_all_that_a_problems_conditions_ask_for_is_enclosed(id, monkeypatch):
    def evaluation(expression, values, shared):
        if not isinstance(expression, oracle.Procedure):
            assert not oracle.is_large(expression, values)
            is_sharp(expression, values)
        return oracle.evaluation(expression, values, shared)

    monkeypatch.setattr(tolerance, "evaluation", evaluation)
    assert examine(id, SOLVERS[id].function, cases=6, **SOLVERS[id].options).judged


def test_exponentials_beyond_float64_are_enclosed():
    """The terms are e^5000 times 1, 1/e and 1/e²."""
    values, total = {"x": 5000.0 - np.arange(3), "n": 3}, Sum(exp(x[r]), r < n)
    shares = np.exp(-np.arange(3.0)) / (1 + 1 / math.e + 1 / math.e**2)
    for form, right in (
        (Each(exp(x[i]) / total, i < n), shares),
        (log(total), 5000 - math.log(shares[0])),
        (Each(log(1 + exp(x[i])), i < n), values["x"]),
    ):
        found = ArrayEvaluation(form, values)
        np.testing.assert_allclose(found.value, right, rtol=1e-14)
        assert np.all(found.radius <= 1e-11 * found.value)


def test_a_determinant_beyond_float64_has_a_logarithm():
    """c·I + 11ᵀ has the eigenvalues c + n and, n − 1 times, c."""
    found = ArrayEvaluation(log(Determinant(Each(1000 * Is(i, r) + 1, i < n, r < n))), {"n": 200})
    assert abs(found.value - 199 * math.log(1000) - math.log(1200)) <= found.radius <= 1e-9


def test_a_trial_is_the_same_whether_or_not_its_parts_are_known():
    values, shared = {"x": np.arange(2000.0), "n": 2000}, Shared()
    mean = Named("mu", Sum(x[i], i < n) / n)
    spread = Sum((x[i] - mean) ** 2, i < n)
    ArrayEvaluation(mean, values, shared).jostled(1e-6, 1)
    alone, after = ArrayEvaluation(spread, values), ArrayEvaluation(spread, values, shared)
    assert alone.jostled(1e-6, 1) == after.jostled(1e-6, 1) != after.value


def test_a_long_sum_that_cancels_is_enclosed_narrowly():
    values = np.random.default_rng(0).normal(size=30_001) * 1e8
    values[-1] -= values.sum()
    found = ArrayEvaluation(Sum(x[i], i < n), {"x": values, "n": len(values)})
    error = abs(Fraction(float(found.value)) - sum(map(Fraction, values.tolist())))
    assert error <= found.radius <= 600 * 2.0**-53 * abs(values).sum()


def test_a_comparison_that_rounding_decides_widens_the_radius():
    values = {"x": np.array([1.0, 2.0**-60]), "n": 2}  # in floats the sum is 1
    found = ArrayEvaluation(Indicator(Sum(x[i], i < n) > 1), values)
    assert abs(found.value - 1) <= found.radius


@pytest.mark.parametrize(("slip", "verdict"), [(0, "pass"), (1e-8, "imprecise"), (1e-4, "wrong")])
def test_a_formula_is_judged_on_many_rows(slip, verdict):
    """Over 0 … n − 1, the mean square is (n − 1)(2n − 1)/6."""
    rows = 20_001
    inputs = {"y": np.arange(rows), "predicted": np.zeros(rows)}
    answer = (rows - 1) * (2 * rows - 1) / 6 * (1 + slip)
    assert judge("metric.mean_squared_error", inputs, answer).verdict == verdict


@pytest.mark.parametrize("rows", [70_001, 1_000_000])
def test_a_plain_float32_sum_of_many_rows_passes(rows):
    y, predicted = np.random.default_rng(0).normal(size=(2, rows)).astype(np.float32)
    answer = np.cumsum((y - predicted) ** 2)[-1] / np.float32(len(y))
    result = judge(
        "metric.mean_squared_error", {"y": y, "predicted": predicted}, answer, dtype="float32"
    )
    assert result.verdict == "pass"


@pytest.mark.parametrize(("slip", "verdict"), [(0, "pass"), (5e-4, "imprecise")])
def test_a_running_float32_mean_of_sorted_rows_passes(slip, verdict):
    X = np.linspace(15, 17, 70_001, dtype=np.float32)[:, None]
    mean = np.zeros((1, 1), np.float32)
    for count, row in enumerate(X, 1):
        mean += (row - mean) / count
    inputs = {"X": X, "assignment": np.zeros(len(X), int)}
    assert judge("kmeans.update", inputs, mean * (1 + slip), dtype="float32").verdict == verdict
