"""The array arithmetic encloses what the ball arithmetic finds, and judges large inputs."""

from fractions import Fraction

import numpy as np
import pytest

from mlcanon.conformance import judge
from mlcanon.conformance.cases.generate import generate
from mlcanon.spec import Formula, entries
from mlcanon.spec.evaluation import arrays, pieces
from mlcanon.spec.evaluation.arithmetic import Undecided
from mlcanon.spec.evaluation.array_oracle import ArrayEvaluation
from mlcanon.spec.evaluation.choices import choices, is_choice
from mlcanon.spec.evaluation.oracle import evaluate
from mlcanon.spec.language.nodes import Indicator, Sum
from mlcanon.spec.language.symbols import array, i, n

FORMULAS = [id for id, entry in entries.items() if isinstance(entry, Formula)]
x = array("x")


@pytest.mark.parametrize("every", [False, pytest.param(True, marks=pytest.mark.slow)])
@pytest.mark.parametrize("id", FORMULAS)
def test_the_exact_value_lies_within_the_radius(id, every, monkeypatch):
    """Blocks of three terms, so that small cases are blocked and halved as large ones are."""
    monkeypatch.setattr(arrays, "_BLOCK", 3)
    monkeypatch.setattr(arrays, "_WHOLE", 1)
    monkeypatch.setattr(pieces, "_CELLS", 24)
    monkeypatch.setattr(pieces, "_STRETCH", 7)
    entry, sharp = entries[id], 0
    form = choices(entry.value, lambda gaps: gaps)[0] if is_choice(entry.value) else entry.value
    optional = [one.name for one in entry.inputs]
    for case in generate(entry, 0, None if every else 3, "float64", optional):
        try:
            right, found = evaluate(form, case.values), ArrayEvaluation(form, case.values)
        except Undecided:
            continue
        assert found.value.shape == right.shape
        assert (abs(found.value - right) <= found.radius + np.spacing(abs(right)) / 2).all()
        sharp += np.max(found.radius) <= 1e-10 * max(1, abs(right).max())
    assert sharp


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


def test_a_plain_float32_sum_of_many_rows_passes():
    y, predicted = np.random.default_rng(0).normal(size=(2, 70_001)).astype(np.float32)
    answer = np.cumsum((y - predicted) ** 2)[-1] / np.float32(len(y))
    result = judge(
        "metric.mean_squared_error", {"y": y, "predicted": predicted}, answer, dtype="float32"
    )
    assert result.verdict == "pass"
