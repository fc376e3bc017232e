"""The judge on naive Bayes: sound code passes, and faulty code is found and named."""

from functools import partial

import numpy as np
import pytest

from mlcanon.conformance import judge
from mlcanon.conformance.cases.generate import generate
from mlcanon.conformance.cases.shrink import shrink
from mlcanon.spec import entries
from support import bayes
from support.bayes import FITS, FORMULAS, fit_bernoulli, fit_gaussian, fit_multinomial
from support.judging import checks, diagnoses, examine

ONE_ROUND = 26


def found(result):
    return {(finding.input_class, finding.verdict) for finding in result.findings}


@pytest.mark.parametrize("dtype", ["float64", "float32"])
@pytest.mark.parametrize("id", [*FORMULAS, *FITS])
def test_sound_code_passes(id, dtype):
    sound = partial(fit_bernoulli, dtype=dtype) if "fit_bern" in id else (FORMULAS | FITS)[id]
    result = examine(id, sound, seed=1, cases=2 * ONE_ROUND, dtype=dtype)
    assert (result.verdict, result.findings) == ("pass", ())
    assert result.unjudged_outputs == result.unjudged_classes == ()


@pytest.mark.parametrize(("id", "name"), [(id, o.name) for id in FITS for o in entries[id].outputs])
def test_each_output_alone_passes_and_is_rejected_when_slightly_wrong(id, name):
    def nudged(**inputs):
        value = FITS[id](**inputs)[name]
        last = value.flat[-1]
        value.flat[-1] = (last + 1) % (inputs["y"].max() + 1) if name == "labels" else last + 1e-3
        return {name: value}

    assert examine(id, FITS[id], keep=[name], cases=6).verdict == "pass"
    assert checks(examine(id, nudged, cases=1)) == {name}


def with_inputs(fit, change):
    return lambda **inputs: fit(**inputs | change(inputs))


def shared(fit):
    return {
        "uniform priors": partial(fit, priors=lambda totals: np.ones(len(totals)) / len(totals)),
        "weights ignored": with_inputs(fit, lambda v: {"sample_weight": None}),
        "alpha is always 1": with_inputs(fit, lambda v: {"alpha": 1}),
        "smoothed priors": with_inputs(
            fit, lambda v: {"priors": lambda n: (n + v["alpha"]) / (n + v["alpha"]).sum()}
        ),
    }


VARIANTS = {
    "bayes.fit_gaussian": shared(fit_gaussian)
    | {
        "divisor n-1": lambda X, y, query: fit_gaussian(X, y, query, less=1),
        "deviation taken for the variance": partial(
            fit_gaussian, density=lambda gaps, v: bayes.log_normal(gaps, np.sqrt(v))
        ),
        "density not normalised": partial(fit_gaussian, density=lambda gaps, v: -(gaps**2) / v / 2),
    },
    "bayes.fit_multinomial": shared(fit_multinomial)
    | {
        "not raised to the count": with_inputs(
            fit_multinomial, lambda v: {"query": np.ones_like(v["query"])}
        ),
        "presence only": with_inputs(fit_multinomial, lambda v: {"query": np.sign(v["query"])}),
        "alpha once in the divisor": partial(fit_multinomial, words=1),
    },
    "bayes.fit_bernoulli": shared(fit_bernoulli)
    | {
        "absent features ignored": partial(fit_bernoulli, absent=0),
        "alpha times d in the divisor": with_inputs(
            fit_bernoulli, lambda v: {"outcomes": v["X"].shape[1]}
        ),
    },
}
SHOWN_BY = {
    "priors": "priors",
    "weights": "priors",
    "n-1": "variances",
    "alpha": "feature_probabilities",
}


@pytest.mark.parametrize(
    ("id", "name"),
    [(id, name) for id in FITS for name in (*entries[id].conventions, *entries[id].mistakes)],
)
def test_a_variant_is_named(id, name):
    # Explaining a failure is slow, so each variant gets the cheapest output that shows it.
    shown = (output for word, output in SHOWN_BY.items() if word in name)
    keep, cases = [next(shown, "probabilities")], 15 if "weights" in name else 3
    result = examine(id, VARIANTS[id][name], keep=keep, cases=cases)
    assert f'"{name}"' in diagnoses(result)
    assert result.verdict == ("wrong" if name in entries[id].mistakes else "convention")
    if name in entries[id].conventions:
        assert (
            examine(id, VARIANTS[id][name], cases=ONE_ROUND, conventions=(name,)).verdict == "pass"
        )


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
