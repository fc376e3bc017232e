"""What a finding says beyond a named mistake: slips of an adapter, and where an offset bites."""

import numpy as np
import pytest

from mlcanon.conformance import judge
from mlcanon.conformance.adapter import Unsupported
from support.judging import diagnoses, examine


def entropy(p):
    return -(p[p > 0] * np.log2(p[p > 0])).sum()


def advice(id, function, **options):
    result = examine(id, function, hard=False, cases=24, **options)
    assert result.findings
    return diagnoses(result)


@pytest.mark.parametrize("form", [".4f", "g", ".10g"])
def test_rounded_numbers(form):
    assert "look rounded" in advice("tree.entropy", lambda p: float(format(entropy(p), form)))


@pytest.mark.parametrize("spoil", [lambda h: float(np.float32(h)), lambda h: h + 1e-5])
def test_other_small_errors_are_not_put_down_to_printing(spoil):
    assert "look rounded" not in advice("tree.entropy", lambda p: spoil(entropy(p)))


def test_a_transposed_square():
    def by_columns(X, sigma):
        logs = -((X[:, None] - X) ** 2).sum(axis=-1) / (2 * sigma[:, None] ** 2)
        np.fill_diagonal(logs, -np.inf)
        weights = np.exp(logs - logs.max(axis=1, keepdims=True))
        return (weights / weights.sum(axis=1, keepdims=True)).T

    assert "transposed" in advice("tsne.conditional", by_columns)


def gaussian_labels(X, y, query):
    groups = [X[y == k] for k in range(y.max() + 1)]
    scores = [
        2 * np.log(len(rows))
        - (np.log(rows.var(axis=0)) + (query - rows.mean(axis=0)) ** 2 / rows.var(axis=0)).sum(1)
        for rows in groups
    ]
    return np.argmax(scores, axis=0)


@pytest.mark.parametrize(("edit", "is_told"), [(lambda y: y + 1, True), (np.ones_like, False)])
def test_labels_from_one(edit, is_told):
    def fit(X, y, query):
        return {"labels": edit(gaussian_labels(X, y, query))}

    assert ("indices start at 0" in advice("bayes.fit_gaussian", fit)) == is_told


def test_imprecise_probabilities_are_not_put_down_to_the_labels():
    def fit(X, y, task, k, weighting, query):
        if (task, weighting) != ("classification", "uniform"):
            raise Unsupported("only plain votes")
        nearest = ((query[:, None] - X) ** 2).sum(axis=2).argsort()[:, :k]
        shares = np.eye(y.max() + 1)[y[nearest]].mean(axis=1)
        return {"probabilities": shares * (1 + 1e-8), "labels": shares.argmax(axis=1)}

    result = examine("knn.fit", fit, hard=False, cases=40)
    assert (result.verdict, result.judged >= 4) == ("imprecise", True)
    assert "indices start" not in diagnoses(result)


def test_a_convention_is_no_instability_where_only_a_hard_case_shows_it():
    def fit(y, trees, seed, sample_weight=None):
        return {"samples": np.random.default_rng(seed).integers(len(y), size=(trees, len(y)))}

    result = examine("forest.fit", fit, seed=1)
    assert ("independent", "tails") in {(one.check, one.input_class) for one in result.findings}
    assert {one.verdict for one in result.findings} == {"convention"}


def test_no_stand_in_shows_as_the_expected_value():
    inputs = {"X": [[0], [1]], "centers": [[0], [-1]]}
    (finding,) = judge("kmeans.fit", inputs, {"centers": [[0.5], [np.nan]]}).findings
    assert finding.expected is None


def test_a_setting_is_one_in_every_ordinary_class():
    def laplace(counts, alpha):
        seen.append(alpha)
        return (counts + alpha) / (counts + alpha).sum(axis=1, keepdims=True)

    seen = []
    examine("bayes.multinomial", laplace, hard=False)
    assert seen.count(1) >= len(seen) // 6


def test_a_mistake_under_which_nothing_can_be_judged_is_not_named():
    """Each class weighs 1 in all, so the divisor n − 1 would be 0."""
    inputs = {"X": [[0], [1], [4], [6]], "y": [0, 0, 1, 1], "sample_weight": [0.5] * 4}
    result = judge("bayes.fit_gaussian", inputs, {"variances": [[7], [9]]})
    assert result.verdict == "wrong"
    assert "n-1" not in diagnoses(result)
