"""The judge of recurrences, on steps whose results are known by hand."""

import numpy as np
import pytest

from mlcanon.conformance.conditions.evidence import Evidence
from mlcanon.conformance.conditions.judges import evaluated
from mlcanon.conformance.conditions.recurrence import after
from mlcanon.spec.catalogue.entries import Problem
from mlcanon.spec.catalogue.statement import Statement, equals
from mlcanon.spec.evaluation.arithmetic import Exact, Undecided
from mlcanon.spec.evaluation.tolerance import Precision
from mlcanon.spec.language.domains import positive
from mlcanon.spec.language.nodes import Each, Indicator, Sum
from mlcanon.spec.language.statements import Becomes, For
from mlcanon.spec.language.symbols import d, i, index, j, n
from mlcanon.spec.language.variables import Matrix, Scalar, Vector

t = index("t")
x, y = Scalar("x", domain=positive), Scalar("y")
w, z, X = Vector("w", n), Vector("z", n), Matrix("X", n, d)


def given(answer=(), **inputs):
    answer = {name: np.array(value, dtype=float) for name, value in dict(answer).items()}
    return Evidence(inputs, answer, Precision.of("float64", iterative=False))


def test_nothing_is_rounded_between_steps():
    steps = [Becomes("x", value) for value in (x + 2**80, x - 2**80, x / 3)]
    assert after(steps, given(x=1.0)).expect(x.symbol).value == 1 / 3


@pytest.mark.parametrize(("backwards", "sums"), [(False, [1, 3, 7]), (True, [7, 6, 4])])
def test_a_loop_fills_an_array_in_its_order(backwards, sums):
    steps = [For(i < n, Becomes("x", x + w[i]), Becomes("z", x, i), backwards=backwards)]
    assert after(steps, given(x=0.0, w=[1.0, 2, 4], n=3)).expect(z.whole).value.tolist() == sums


def test_what_no_step_has_written_is_undefined():
    with pytest.raises(Undecided):
        after([Becomes("z", x, 1)], given(x=1.0)).expect(z[0])


def test_a_copy_is_exact_and_apart():
    steps = [Becomes("z", w.whole), Becomes("w", 2 * w[0], 0)]
    evidence = after(steps, given(w=[1.0], n=1))
    copied, doubled = evidence.expect(z[0]), evidence.expect(w[0])
    assert (copied.value, doubled.value) == (1, 2)
    assert copied.allowance == pytest.approx(evidence.precision.reach, rel=1e-9, abs=0)
    assert doubled.allowance > 3 * evidence.precision.reach


def test_a_trial_takes_the_branches_of_the_steps_and_then_those_of_the_claim():
    evidence = after([Becomes("y", Indicator(x.symbol > 1) * x + 3)], given(x=1.0))
    for claim, value in (Indicator(y.symbol >= 3) * y, 3), (Indicator(y.symbol < 3) + 2 * y, 6):
        expected = evidence.expect(claim)
        assert expected.value == value
        assert 0 < expected.allowance < 1e-10


def test_claims_share_a_run_that_loads_only_the_rows_that_it_reads(monkeypatch):
    loaded, load = [], Exact.load
    monkeypatch.setattr(
        Exact, "load", lambda self, value: loaded.append(value) or load(self, value)
    )
    steps = [For(i < 2, Becomes("z", Sum(X[i, j], j < d), i))]
    evidence = after(steps, given(X=np.arange(200.0).reshape(100, 2), d=2))
    assert [evidence.expect(z[row]).value for row in (0, 1)] == [1, 5]
    assert [one for one in loaded if isinstance(one, list)] == [[0, 1], [2, 3]]


def checked(condition, *steps):
    entry = Problem(
        "test.fit",
        "",
        inputs=[x],
        outputs=[x, y, w, z],
        statement=lambda: Statement([condition], steps=steps),
        assumptions=[],
        cost=None,
    )
    return evaluated(entry, condition, steps)


def test_steps_read_returned_outputs_but_not_those_that_they_write():
    check = checked(equals("z", "", Each(z[i], i < 2)), For(i < 2, Becomes("z", x * w[i], i)))
    assert check.needs == ("z", "w")
    assert check.test(given({"w": [1, 2], "z": [3, 6]}, x=3.0)).state == "held"
    assert check.test(given({"w": [1, 2], "z": [3, 7]}, x=3.0)).state == "broken"


@pytest.mark.parametrize(("answer", "right"), [({}, 7), ({"x": 4}, 5), ({"x": -4}, 7)])
def test_a_returned_model_stands_for_the_steps_if_it_would_do_as_a_start(answer, right):
    check = checked(equals("y", "", x + 1), Becomes("x", 2 * x))
    assert check.test(given({**answer, "y": 0}, x=3.0)).expected == right
    assert check.region(given(x=3.0)).expected == 7


def test_steps_on_large_arrays_keep_a_narrow_allowance_however_many_they_are():
    """w ← w + (mean − w)/2 contracts, although its radii would grow by half in each step."""
    halved = Each(w[i] + (Sum(w[j], j < n) / n - w[i]) / 2, i < n)
    evidence = after([For(t < 100, Becomes("w", halved))], given(w=np.arange(2001.0), n=2001))
    expected = evidence.expect(w.whole)
    assert (np.abs(expected.value - 1000) <= expected.allowance).all()
    assert expected.allowance.max() < 1e-7


def test_a_step_on_large_arrays_leaves_the_inputs_as_they_were():
    table = np.ones((2001, 2))
    steps = [For(t < 2, Becomes("X", Each(Sum(X[i, j], i < n), j < d), t))]
    left = after(steps, given(X=table, n=2001, d=2)).expect(X.whole).value
    assert left[:3, 0].tolist() == [2001, 4001, 1]
    assert (table == 1).all()
