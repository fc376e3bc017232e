"""The judge on naive Bayes: which input class finds a fault, and rows without a posterior."""

from functools import partial

import numpy as np
import pytest

from mlcanon.conformance import judge
from mlcanon.conformance.cases.generate import generate
from mlcanon.conformance.cases.shrink import shrink
from mlcanon.spec import entries
from support import bayes
from support.bayes import FITS, FORMULAS, fit_bernoulli, fit_gaussian
from support.judging import examine

ONE_ROUND = 26


def found(result):
    return {(finding.input_class, finding.verdict) for finding in result.findings}


@pytest.mark.parametrize("dtype", ["float64", "float32"])
@pytest.mark.parametrize(
    "id", ["bayes.multinomial", "bayes.multinomial_likelihood", "bayes.bernoulli"]
)
def test_a_textbook_formula_passes(id, dtype):
    result = examine(id, FORMULAS[id], cases=2 * ONE_ROUND, dtype=dtype)
    assert (result.verdict, result.findings, result.unjudged_classes) == ("pass", (), ())


@pytest.mark.parametrize("id", FITS)
def test_every_class_of_input_is_judged_in_float32(id):
    sound = partial(fit_bernoulli, dtype="float32") if "bernoulli" in id else FITS[id]
    result = examine(id, sound, seed=1, cases=ONE_ROUND, dtype="float32")
    assert (result.verdict, result.findings) == ("pass", ())
    assert result.unjudged_outputs == result.unjudged_classes == ()


@pytest.mark.parametrize("seed", range(3))
def test_faults_of_shape_are_found_in_the_first_ordinary_cases(seed):
    def two_features(X, y, query):
        return fit_gaussian(X[:, :2], y, query[:, :2])

    def fragile(X, y, query):
        if X.shape[1] == 1 or len(query) == X.shape[1] + 1:
            raise IndexError
        return fit_gaussian(X, y, query)

    options = {"seed": seed, "keep": ["labels"], "cases": 13}
    assert examine("bayes.fit_gaussian", two_features, **options).verdict == "wrong"
    raised = found(examine("bayes.fit_gaussian", fragile, **options))
    assert {("one_feature", "error"), ("square_query", "error")} <= raised


@pytest.mark.parametrize("dtype", ["float64", "float32"])
@pytest.mark.parametrize("id", ["bayes.posterior", *FITS])
def test_a_plain_product_is_unstable(id, dtype, monkeypatch):
    def unshifted(scores):
        odds = np.exp(scores.astype(dtype))
        return odds / odds.sum(axis=-1, keepdims=True)

    monkeypatch.setattr(bayes, "softmax", unshifted)
    result = examine(id, (FORMULAS | FITS)[id], cases=ONE_ROUND, dtype=dtype)
    assert ("long_product", "unstable") in found(result)


@pytest.mark.parametrize("id", ["bayes.fit_multinomial", "bayes.fit_bernoulli"])
def test_zero_times_the_log_of_zero_is_found_at_the_edge_alone(id, monkeypatch):
    monkeypatch.setattr(bayes, "log_powers", lambda powers, chances: powers @ np.log(chances).T)
    assert found(examine(id, FITS[id], cases=2 * ONE_ROUND)) == {("domain_edge", "unstable")}


@pytest.mark.parametrize("anything", [np.nan, 7])
@pytest.mark.parametrize(("first", "verdict"), [(1, "pass"), (0.9, "wrong"), (np.nan, "wrong")])
def test_only_rows_that_some_class_allows_are_judged(anything, first, verdict):
    data = {"X": [[1, 0], [0, 1]], "y": [0, 1], "alpha": 0, "query": [[1, 1], [1, 0]]}
    answer = {"probabilities": [[anything] * 2, [first, 0]], "labels": [anything, 0]}
    for id in ("bayes.fit_multinomial", "bayes.fit_bernoulli"):
        assert judge(id, data, answer).verdict == verdict
        assert judge(id, data | {"query": [[1, 1]]}, {"labels": [0]}).verdict == "unchecked"


def test_an_ordinary_case_does_not_shrink_to_the_edge():
    entry = entries["bayes.fit_bernoulli"]
    (case,) = generate(entry, 0, 1, "float64", ())
    assert shrink(entry, case, "float64", lambda case: True, 200)[0].inputs["alpha"] == 1
