"""The judges of large trees, forests and AdaBoost runs."""

import numpy as np
import pytest

from mlcanon.conformance import judge
from mlcanon.conformance.conditions.evidence import Evidence
from mlcanon.conformance.families.tree import checks as tree_checks
from mlcanon.conformance.families.tree import search
from mlcanon.conformance.families.tree.splits import root
from mlcanon.spec import entries
from mlcanon.spec.evaluation.tolerance import Precision
from mlcanon.spec.tree.problems import criterion
from support.candidate import Faulty, candidates, label
from support.candidates.tree import ANSWERS, ON_REQUEST
from support.judging import assert_passes, checks, diagnoses, examine, until_it_fails
from support.tree import best_split, tree

LINE = np.arange(1000.0)[:, None]
STEP = {"X": LINE, "y": (LINE[:, 0] >= 500).astype(int), "criterion": "gini"}


@pytest.fixture
def all_large(monkeypatch):
    """Small cases are the hard ones, so the judge by prefix sums is put to them too."""
    monkeypatch.setattr(tree_checks, "is_large", lambda evidence: True)


@pytest.mark.parametrize("word", criterion.domain.words)
def test_each_gain_by_prefix_sums_is_the_statements(word):
    entry, random = entries["tree.best_split"], np.random.default_rng(2)
    X = np.where(random.random((30, 2)) < 0.2, np.nan, random.integers(0, 8, (30, 2)))
    data = {"X": X, "y": np.arange(30) % 4, "criterion": word, "missing": 1, "min_leaf_rows": 2}
    values = entry.bind(data | {"sample_weight": random.random(30)})
    evidence = Evidence(values, {}, Precision.of("float64", iterative=False))
    for split, exact in root(evidence, entry.statement().maximise)._gain_of.items():
        got = {name: np.array([value]) for name, value in split.outputs.items()}
        found = search.gain_of(evidence, search.whole(evidence), got)
        assert found == pytest.approx(exact, abs=1e-14)


@pytest.mark.parametrize(
    ("id", "solver", "keep", "dtype"),
    [
        ("tree.best_split", best_split, None, "float32"),
        ("tree.fit", tree, None, "float64"),
        ("tree.fit", tree, ANSWERS, "float32"),
    ],
)
def test_sound_code_passes_the_small_cases_by_prefix_sums(all_large, id, solver, keep, dtype):
    assert_passes(examine(id, solver, keep=keep, dtype=dtype, share=0.15, **ON_REQUEST))


@pytest.mark.slow
@pytest.mark.parametrize(
    "faulty",
    [one for one in candidates(Faulty) if one.id in ("tree.best_split", "tree.fit")],
    ids=label,
)
def test_a_small_cases_fault_is_caught_by_prefix_sums(all_large, faulty):
    assert until_it_fails(faulty.id, faulty.function, keep=faulty.keep, **faulty.options).fails()


def test_a_split_one_row_off_is_told_its_shortfall():
    # The left holds 500 of one class and 1 of the other: 2·500/501 of 1,000 stay impure.
    assert judge("tree.best_split", STEP, {"feature": 0, "threshold": 499.5}).verdict == "pass"
    result = judge("tree.best_split", STEP, {"feature": 0, "threshold": 500.5})
    assert f"which is {1 / 501:.3g} short" in diagnoses(result)


@pytest.mark.parametrize(
    ("dtype", "threshold", "verdict"),
    [("float64", 299.5, "pass"), ("float64", 699.5, "wrong"), ("float32", 699.5, "pass")],
)
def test_a_near_tie_is_free_only_within_rounding(dtype, threshold, verdict):
    y = (np.abs(LINE[:, 0] - 499.5) < 200).astype(int)
    data = STEP | {"y": y, "sample_weight": np.where(LINE[:, 0] < 300, 1 + 2.0**-20, 1)}
    assert judge("tree.best_split", data, {"threshold": threshold}, dtype=dtype).verdict == verdict


@pytest.mark.parametrize(("label", "verdict"), [(0, "pass"), (1, "pass"), (2, "wrong")])
def test_without_the_nodes_a_query_in_a_gap_may_go_either_way(label, verdict):
    y = np.searchsorted([300, 800], LINE[:, 0], "right")
    data = STEP | {"y": y, "max_depth": 2, "query": [[299.5], [900]]}
    assert judge("tree.fit", data, {"labels": [label, 2]}).verdict == verdict


def test_a_large_leaf_that_could_gain():
    arrays = {"feature": [0], "threshold": [0], "left": [-1], "right": [-1]}
    assert checks(judge("tree.fit", STEP | {"max_depth": 1}, arrays)) == {"missing_split"}


def test_a_large_run_may_not_stop_while_a_stump_beats_chance():
    y = 2 * STEP["y"] - 1
    votes = np.where(LINE.T >= 400, 1, -1)
    assert (
        judge("adaboost.fit", {"X": LINE, "y": y, "rounds": 1}, {"votes": votes}).verdict == "pass"
    )
    result = judge("adaboost.fit", {"X": LINE, "y": y, "rounds": 2}, {"votes": votes})
    assert "A stump at x[0] ≤ 499.0 has the error 0." in diagnoses(result)


def test_equal_rows_with_other_labels_are_free_in_a_large_forest():
    data = {"X": LINE // 2, "task": "classification", "trees": 1, "seed": 0}
    samples = np.random.default_rng(0).integers(1000, size=(1, 1000))
    answer = {"samples": samples, "votes": np.zeros((1, 1000))}
    assert not judge("forest.fit", data | {"y": np.arange(1000) % 2}, answer).findings
    assert checks(judge("forest.fit", data | {"y": STEP["y"]}, answer)) == {"fully_grown"}


def test_a_running_sum_of_equal_terms_may_drift():
    n, tenth = 70_001, np.float32(0.1)
    mean = np.full(n, tenth).cumsum()[-1] / np.float32(n)
    assert abs(mean / tenth - 1) > 4e-4  # several times what unequal terms would lose
    data = {"X": np.arange(n)[:, None], "y": np.full(n, tenth), "query": [[0]]}
    tree_data = data | {"criterion": "squared_error", "max_depth": 0}
    forest_data = data | {"task": "regression", "trees": 1, "seed": 0}
    samples = np.append(0, np.random.default_rng(0).integers(n, size=n - 1))[None]
    for got, is_right in (mean, True), (1.01 * tenth, False):
        results = (
            judge("tree.fit", tree_data, {"predictions": [got]}, dtype="float32"),
            judge(
                "forest.fit", forest_data, {"samples": samples, "votes": [[got]]}, dtype="float32"
            ),
        )
        assert [not one.findings for one in results] == [is_right] * 2
