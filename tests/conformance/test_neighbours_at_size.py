"""The judges of neighbours, Gaussian processes and t-SNE, at size and against their statements."""

from dataclasses import replace

import numpy as np
import pytest

from mlcanon.conformance import judge
from mlcanon.conformance.cases.recipes import case_of, climbs
from mlcanon.conformance.conditions.evidence import Evidence
from mlcanon.conformance.families import checks
from mlcanon.conformance.families.knn import distances
from mlcanon.conformance.families.tsne.search import rows_of
from mlcanon.spec import entries
from mlcanon.spec.evaluation.tolerance import Precision
from mlcanon.spec.knn import problems
from support import neighbours

SINGLE = Precision.of("float32", iterative=False)


def table(rows, seed=0):
    return np.random.default_rng(seed).normal(size=(rows, 3))


def verdict(id, inputs, **answer):
    return judge(id, inputs, answer).verdict


@pytest.mark.parametrize("offset", [0, [1000, 0, 0]])
@pytest.mark.parametrize("distance", ["euclidean", "manhattan", "cosine"])
def test_a_distance_and_its_margin_are_about_what_the_trials_give(distance, offset):
    X, query = table(9) + offset, table(7, 1) + offset
    inputs = entries["knn.search"].bind({"X": X, "query": query, "k": 1, "distance": distance})
    stated = Evidence(inputs, {}, SINGLE).expect(problems.distances())
    found = distances.between(query, X, np.arange(7)[:, None], np.arange(9), SINGLE, distance)
    assert found.value == pytest.approx(stated.value, rel=1e-14, abs=1e-15)
    if distance != "cosine" or not offset:  # there the trials find that rounding decides
        assert 0.5 < np.median(found.margin / stated.allowance) < 2


@pytest.mark.parametrize("pairs", [0, 10**9], ids=["a tree", "blocks"])
def test_neighbours_among_thousands_of_whole_numbers(pairs, monkeypatch):
    """Each number from 0 to 99 comes thirty times."""
    monkeypatch.setattr(distances, "_MANY_PAIRS", pairs)
    X, query = np.arange(3000)[:, None] % 100, np.arange(4)[:, None] + 0.25
    inputs, own = {"X": X, "query": query, "k": 2}, np.arange(4)[:, None]
    search = inputs | {"distance": "euclidean"}
    assert verdict("knn.search", search, indices=own + np.array([2900, 700])) == "pass"
    for wrong in [700, 700], [700, 701], [700, 3000]:
        assert verdict("knn.search", search, indices=own + wrong) == "wrong"
    mean = inputs | {"y": X[:, 0] + 0.5 * (np.arange(3000) > 2899), "task": "regression"}
    for share, wanted in (0, "pass"), (0.25, "pass"), (0.3, "wrong"), (0.5, "wrong"):
        found = verdict("knn.fit", mean | {"weighting": "uniform"}, predictions=own[:, 0] + share)
        assert found == wanted


def test_a_mean_of_too_many_tied_rows_is_left_open():
    inputs = {"X": np.zeros((99, 1)), "y": np.arange(99.0), "query": [[1]], "k": 9}
    inputs |= {"task": "regression", "weighting": "uniform"}
    assert verdict("knn.fit", inputs, predictions=[4]) == "unchecked"


def test_two_shuffled_chains_whose_links_are_just_the_radius():
    places = np.random.default_rng(0).permutation(np.delete(np.arange(-500, 501), 500))
    inputs = {"X": np.outer(places, [3, 4]) / 4, "radius": 1.25, "min_points": 3}
    assert verdict("dbscan.fit", inputs, assignment=1 * (places > 0)) == "pass"
    for wrong in 0 * places, 1 * (places > 0) + (places > 99):
        assert verdict("dbscan.fit", inputs, assignment=wrong) == "wrong"


def test_a_large_case_has_clusters_borders_and_noise():
    entry = entries["dbscan.fit"]
    for way in climbs(entry, 0, 1_000, ["sample_weight"]):
        recipe = replace(way.recipes[0], size=min(way.ladder.rungs))
        found = neighbours.dbscan(**case_of(entry, way.input_class, recipe, "float64").inputs)
        others = found["assignment"][found["core"] == 0]
        assert (len(set(found["assignment"])) > 2, others.min(), others.max() >= 0) == (1, -1, 1)


def test_one_row_that_pools_all_those_before_it():
    """0 + 1 + … + 2000 is 2001·1000, so the mean of all is 0."""
    inputs = {"x": np.arange(2002), "y": [*range(2001), -2001 * 1000]}
    assert verdict("isotonic.fit", inputs, fitted=np.zeros(2002)) == "pass"
    (finding,) = judge("isotonic.fit", inputs, {"fitted": np.full(2002, 10)}).findings
    assert "is 2e+05 above the least" in finding.diagnosis


@pytest.mark.parametrize("variants", [(), ("noise included", "constant left out")])
def test_a_factorised_process_allows_about_what_the_trials_do(variants):
    """Repeating the queries makes a small case large, and changes no answer."""
    entry, settings = entries["gp.fit"], {"gamma": 0.3, "signal_variance": 2, "noise_variance": 0.1}
    inputs = {"X": table(12), "y": table(12, 1)[:, 0], **settings}
    few, many = (
        Evidence(entry.bind(inputs | {"query": np.tile(table(9, 2), (times, 1))}), {}, SINGLE)
        for times in (1, 20)
    )
    for check in checks(entry, variants):
        exact, found = check.region(few), check.region(many)
        assert found.expected.ravel()[:9] == pytest.approx(exact.expected.ravel(), rel=1e-12)
        assert 0.5 < np.median(found.allowance.ravel()[:9] / exact.allowance.ravel()) < 4


@pytest.mark.parametrize("perplexity", [1.01, 5, 10.99])
def test_the_judges_own_search_meets_the_stated_equation(perplexity):
    rows = rows_of(X := table(12) * np.repeat([1, 1e6], 6)[:, None])
    beta = rows.solve(np.full(12, perplexity))
    stated = entries["tsne.conditional"].evaluate(X=X, sigma=rows.sigma(beta))
    assert rows.probabilities(beta) == pytest.approx(stated, abs=1e-8)
    assert entries["tsne.perplexity"].evaluate(conditional=stated) == pytest.approx(perplexity)
