"""The judge of gradient boosting: sound code passes, and each fault is found and named."""

import math
from functools import partial

import numpy as np
import pytest

from mlcanon.conformance import judge
from mlcanon.conformance.adapter import Unsupported
from mlcanon.conformance.cases.generate import generate
from mlcanon.spec import entries
from mlcanon.spec.core.conditions import Evidence
from mlcanon.spec.core.tolerance import Precision
from mlcanon.spec.gboost.formulas import LOSSES
from mlcanon.spec.gboost.objective import Objective
from mlcanon.spec.gboost.spans import exactly
from support import gboost
from support.judging import checks, diagnoses, examine

LN3 = math.log(3)
EXACT, NEWTON = "exact step for each leaf", "Newton step for each leaf"
SOLVERS = {
    "gboost.initial": gboost.initial,
    "gboost.step_size": gboost.step_size,
    "gboost.fit": gboost.fit,
}


def assert_passes(result):
    assert (result.verdict, result.findings, result.unjudged_outputs) == ("pass", (), ())


def changed(solver, change, loss=None):
    """The solver with other inputs or settings. With `loss`, it declines the other losses."""

    def implementation(**inputs):
        if loss not in (None, inputs["loss"]):
            raise Unsupported
        return solver(**inputs | change(inputs))

    return implementation


# Sound code


@pytest.mark.parametrize("dtype", ["float64", "float32"])
@pytest.mark.parametrize("id", [*gboost.FORMULAS, *SOLVERS])
def test_sound_code_passes(id, dtype):
    assert_passes(examine(id, (gboost.FORMULAS | SOLVERS)[id], cases=73, dtype=dtype))


@pytest.mark.parametrize("output", ["predictions", "probabilities", "labels"])
def test_a_fit_with_one_output_passes(output):
    assert_passes(examine("gboost.fit", gboost.fit, keep=[output], cases=24, seed=1))


def test_the_judges_own_residuals_hold_the_formulas_closely():
    formula = entries["gboost.residuals"]
    for case in generate(formula, 0, 30, "float64", ()):
        evidence = Evidence(case.values, {}, Precision.of("float64", iterative=False))
        with np.errstate(over="ignore"):
            span = Objective.of(evidence).residuals(exactly(case.values["F"]))
        assert not (span & exactly(formula.evaluate(**case.inputs))).empty.any()
        assert (span.width[case.values["y"] != case.values["F"]] < 1e-12).all()


# Answers that are not unique


@pytest.mark.parametrize(("kink", "verdict"), [(-1, "pass"), (0.3, "pass"), (1.1, "wrong")])
def test_every_subgradient_and_no_other(kink, verdict):
    data = {"y": [1, 2], "F": [0, 2], "loss": "absolute_error"}
    assert judge("gboost.residuals", data, [1, kink]).verdict == verdict


@pytest.mark.parametrize(
    ("value", "verdict"), [(1.7, "wrong"), (2, "pass"), (3, "pass"), (4, "pass"), (4.3, "wrong")]
)
def test_every_median_and_no_other(value, verdict):
    data = {"y": [9, 1, 2, 4], "loss": "absolute_error"}
    assert judge("gboost.initial", data, {"initial": value}).verdict == verdict
    along = data | {"F": [0] * 4, "h": [-0.5] * 4}
    assert judge("gboost.step_size", along, {"step": -2 * value}).verdict == verdict


def test_a_step_that_does_not_exist_is_refused():
    with pytest.raises(ValueError, match="some finite step is best"):
        judge("gboost.step_size", {"y": [0, 1], "F": [0, 0], "h": [-1, 0], "loss": "log_loss"}, {})


ONE_STUMP = {"rounds": 1, "max_depth": 1, "rate": 1}


@pytest.mark.parametrize(
    ("predictions", "verdict"),
    [([0, 3, 3], "pass"), ([1, 1, 4], "pass"), ([0, 1, 4], "wrong"), ([2, 2, 2], "wrong")],
)
def test_either_of_two_tied_trees_and_no_mixture(predictions, verdict):
    data = ONE_STUMP | {"X": [[0], [1], [2]], "y": [0, 2, 4], "loss": "squared_error"}
    assert judge("gboost.fit", data, {"predictions": predictions}).verdict == verdict


@pytest.mark.parametrize(
    ("predictions", "verdict"),
    [
        # The median is 1. With the subgradient s at it, the stump is (−1, ½, ½) for s = 0,
        # (−1, 1, 1) for s = 1 and (−1, −1, 1) for s = −1. The best step along each is 1.
        ([0, 1.5, 1.5], "pass"),
        ([0, 2, 2], "pass"),
        ([0, 0, 2], "pass"),
        ([0.5, 1.25, 1.25], "wrong"),
        ([0, 1, 5], "wrong"),
    ],
)
def test_a_fit_with_any_subgradient_at_the_median(predictions, verdict):
    data = ONE_STUMP | {"X": [[0], [1], [2]], "y": [0, 1, 5], "loss": "absolute_error"}
    assert judge("gboost.fit", data, {"predictions": predictions}).verdict == verdict


@pytest.mark.parametrize("far", [3, 1e6, math.inf, math.nan])
def test_nothing_is_judged_after_an_infinite_step(far):
    data = ONE_STUMP | {"X": [[0], [1]], "y": [0, 1], "loss": "log_loss"}
    result = judge("gboost.fit", data, {"initial": 0, "predictions": [-far, far]})
    assert (result.verdict, result.unjudged_outputs) == ("pass", ("predictions",))


# Two groups with log-odds ∓ln 3. Newton's step from 0 is ∓¼ over ¼.
GROUPS = {"X": [[0]] * 4 + [[1]] * 4, "y": [0, 0, 0, 1, 0, 1, 1, 1], "query": [[0], [1]]}
GROUPS |= ONE_STUMP | {"loss": "log_loss"}


@pytest.mark.parametrize(
    ("score", "conventions", "verdict"),
    [
        (LN3, [], "pass"),
        (LN3 + 1e-7, [], "pass"),
        (LN3 + 1e-4, [], "imprecise"),
        (LN3, [EXACT], "pass"),
        (1, [NEWTON], "pass"),
        (1, [], "wrong"),
        (LN3, [NEWTON], "wrong"),
        (math.nan, [], "wrong"),
    ],
)
def test_the_three_steps_of_log_loss(score, conventions, verdict):
    answer = {"predictions": [-score, score]}
    assert judge("gboost.fit", GROUPS, answer, conventions=conventions).verdict == verdict


@pytest.mark.parametrize(("error", "verdict"), [(0, "pass"), (1e-8, "imprecise"), (1e-2, "wrong")])
def test_an_error_after_many_rounds_is_not_taken_for_imprecision(error, verdict):
    X = np.random.default_rng(0).normal(size=(30, 3))
    data = {"X": X, "y": X[:, 0] * X[:, 1], "loss": "squared_error", "query": X}
    data |= {"rounds": 12, "max_depth": 2, "rate": 1}
    answer = {"predictions": gboost.fit(**data)["predictions"] + error}
    assert judge("gboost.fit", data, answer).verdict == verdict


def test_only_log_loss_has_a_solvers_tolerance():
    answer = {"predictions": [0.25, 0.75 + 1e-7]}
    assert judge("gboost.fit", GROUPS | {"loss": "squared_error"}, answer).verdict == "imprecise"


@pytest.mark.parametrize(
    ("name", "value"),
    [("predictions", [-1, 1]), ("probabilities", [[0.75, 0.25], [0.5, 0.75]]), ("labels", [0, 2])],
)
def test_outputs_must_agree_with_each_other(name, value):
    assert checks(judge("gboost.fit", GROUPS, {"stages": [[-LN3, LN3]], name: value})) == {name}


# Faults

FIT_VARIANTS = {
    EXACT: lambda v: {"step": "leaf"},
    NEWTON: lambda v: {"step": "newton"},
    "weights ignored": lambda v: {"sample_weight": None},
    "rate ignored": lambda v: {"rate": 1},
    "no line search": lambda v: {"step": "none"},
    "starts at 0": lambda v: {"start": 0},
    "starts at the mean": lambda v: {"start": "squared_error"},
    "y - F for every loss": lambda v: {"follows": "squared_error"},
    "one level too few": lambda v: {"max_depth": v["max_depth"] - 1},
    "one level too many": lambda v: {"max_depth": v["max_depth"] + 1},
}
VARIANTS = {
    "gboost.initial": {
        "weights ignored": changed(gboost.initial, FIT_VARIANTS["weights ignored"]),
        "mean for every loss": changed(gboost.initial, lambda v: {"loss": "squared_error"}),
    },
    "gboost.step_size": {
        "sign lost": changed(gboost.step_size, lambda v: {"h": -v["h"]}),
        "least squares for every loss": changed(
            gboost.step_size, lambda v: {"loss": "squared_error"}
        ),
    },
    "gboost.fit": {name: changed(gboost.fit, change) for name, change in FIT_VARIANTS.items()},
}


@pytest.mark.parametrize(
    ("id", "name"), [(id, one) for id in VARIANTS for one in entries[id].mistakes]
)
def test_a_mistake_is_named_from_the_last_output_alone(id, name):
    keep = ["predictions"] if id == "gboost.fit" else None
    cases = 45 if name == "weights ignored" else 15
    result = examine(id, VARIANTS[id][name], keep=keep, cases=cases)
    assert result.verdict == "wrong"
    assert f'mistake "{name}"' in diagnoses(result)


@pytest.mark.parametrize("name", entries["gboost.fit"].conventions)
def test_a_convention_is_named_and_passes_once_declared(name):
    follow = partial(examine, "gboost.fit", VARIANTS["gboost.fit"][name])
    result = follow(cases=9)
    assert result.verdict == "convention"
    assert f'conventions=["{name}"]' in diagnoses(result)
    assert_passes(follow(cases=24, conventions=(name,)))


@pytest.fixture(scope="module")
def kinked_cases():
    cases = generate(entries["gboost.fit"], 0, None, "float64", ["sample_weight"])
    ordinary = (case.inputs for case in cases if not case.input_class.hard)
    return [inputs for inputs in ordinary if inputs["loss"] == "absolute_error"]


@pytest.mark.parametrize("name", entries["gboost.fit"].mistakes)
def test_kinks_hide_no_mistake_from_the_predictions(name, kinked_cases):
    def fails(inputs):
        answer = {"predictions": VARIANTS["gboost.fit"][name](**inputs)["predictions"]}
        return judge("gboost.fit", inputs, answer).verdict in ("wrong", "convention")

    assert any(map(fails, kinked_cases))


@pytest.mark.parametrize(
    ("id", "name", "loss"),
    [
        (id, output.name, loss)
        for id in SOLVERS
        for output in entries[id].outputs
        for loss in LOSSES
        if output.when({"loss": loss})
    ],
)
def test_each_output_is_rejected_when_slightly_wrong(id, name, loss):
    def nudged(**inputs):
        value = np.array(changed(SOLVERS[id], lambda v: {}, loss)(**inputs)[name], dtype=float)
        value.flat[0] = 1 - value.flat[0] if name == "labels" else value.flat[0] + 1e-3
        return {name: value}

    result = examine(id, nudged, cases=12)
    assert result.findings
    assert result.fails(strict=True)
