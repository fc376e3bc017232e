"""Statements about mixtures that circulate in print and are wrong, each with a witness."""

from mlcanon.conformance import judge
from mlcanon.spec import entries
from support.judging import diagnoses


def test_a_step_also_updates_the_weights():
    # Each row lies with one component, to within e⁻⁴⁰⁰⁰.
    start = {"weights": [0.5, 0.5], "means": [[0], [100]], "covariances": [[[1]], [[1]]]}
    inputs = {"X": [[-1], [0], [1], [99], [101]], "steps": 1, "query": [[0]], **start}
    assert judge("gmm.fit", inputs, {"weights": [0.6, 0.4]}).verdict == "pass"
    result = judge("gmm.fit", inputs, {"weights": [0.5, 0.5]})
    assert result.verdict == "wrong"
    assert '"weights not updated"' in diagnoses(result)


def test_the_sums_run_over_the_rows_and_not_over_the_components():
    shares = [[1, 0], [1, 0], [0, 1], [0.5, 0.5]]
    assert list(entries["gmm.update_weights"].evaluate(responsibilities=shares)) == [0.625, 0.375]
    result = judge("gmm.update_weights", {"responsibilities": shares}, [1.25, 0.75])
    assert result.verdict == "wrong"
    assert '"divided by the number of components"' in diagnoses(result)


def test_a_step_also_pays_for_factorising_each_covariance():
    time = entries["gmm.fit"].cost.time
    sizes = {"steps": 1, "G": 2, "n": 3, "d": 10}
    assert time.subs({one: sizes[one.name] for one in time.free_symbols}) == 2 * (300 + 1000)
