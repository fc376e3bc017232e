"""The judge of gradient boosting: sound code passes, and each fault is found and named."""

import math

import numpy as np
import pytest

from mlcanon.conformance import judge
from mlcanon.conformance.adapter import Unsupported
from mlcanon.conformance.cases.generate import generate
from mlcanon.conformance.conditions.evidence import Evidence
from mlcanon.conformance.families.gboost.objective import Objective
from mlcanon.conformance.families.gboost.spans import exactly
from mlcanon.spec import entries
from mlcanon.spec.evaluation.oracle import evaluate
from mlcanon.spec.evaluation.tolerance import Precision
from mlcanon.spec.gboost.formulas import LOSSES
from support import gboost
from support.gboost import EXACT, FIT_VARIANTS, NEWTON
from support.judging import assert_passes, checks, examine, until_it_fails

LN3 = math.log(3)
SOLVERS = {
    "gboost.initial": gboost.initial,
    "gboost.step_size": gboost.step_size,
    "gboost.fit": gboost.fit,
}


# Sound code


@pytest.mark.parametrize("dtype", ["float64", "float32"])
@pytest.mark.parametrize("id", gboost.FORMULAS)
def test_a_textbook_formula(id, dtype):
    assert_passes(examine(id, gboost.FORMULAS[id], cases=40, dtype=dtype))


@pytest.mark.parametrize("output", ["predictions", "probabilities", "labels"])
def test_a_fit_with_one_output_passes(output):
    assert_passes(examine("gboost.fit", gboost.fit, keep=[output], cases=24, seed=1))


def test_the_residuals_in_floats_hold_the_exact_ones_closely():
    formula = entries["gboost.residuals"]
    for case in generate(formula, 0, 30, "float64", ()):
        evidence = Evidence(case.values, {}, Precision.of("float64", iterative=False))
        with np.errstate(over="ignore"):
            span = Objective.of(evidence).residuals(exactly(case.values["F"]))
        assert not (span & exactly(formula.evaluate(**case.inputs))).empty.any()
        assert (span.width[case.values["y"] != case.values["F"]] < 1e-12).all()


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize(
    ("id", "name"), [("gboost.initial", "initial"), ("gboost.step_size", "step")]
)
def test_what_passes_has_the_least_of_the_stated_objective(id, name, loss):
    data = {"y": [0, 1, 1, 0, 1], "loss": loss}
    if name == "step":
        data |= {"F": [0.5, -1, 0, 0.25, 2], "h": [1, 2, -0.5, -1, 0.75]}
    else:
        data |= {"sample_weight": np.array([3, 1, 1, 1, 1])}
    entry, values = entries[id], entries[id].bind(data)
    best = SOLVERS[id](**{key: values[key] for key in data})[name]
    tried = [float(best) + move for move in (-0.1, 0, 0.1)]
    losses = [evaluate(entry.statement().minimise, {**values, name: one}) for one in tried]
    assert losses[0] > losses[1] < losses[2]
    assert [judge(id, data, {name: one}).verdict for one in tried] == ["wrong", "pass", "wrong"]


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


def verdicts_under_log_loss(output, conventions=(), **settings):
    cases = generate(entries["gboost.fit"], 0, None, "float64", ["sample_weight"])
    ordinary = (case.inputs for case in cases if not case.input_class.hard)
    return {
        judge("gboost.fit", inputs, {output: answer[output]}, conventions=conventions).verdict
        for inputs in ordinary
        if inputs["loss"] == "log_loss" and inputs["rounds"] > 1
        for answer in [gboost.fit(**inputs, **settings)]
    } - {"unchecked"}


@pytest.mark.parametrize("output", ["stages", "predictions"])
def test_splitting_by_curvature_as_xgboost_does_is_never_imprecise(output):
    found = verdicts_under_log_loss(output, [NEWTON], step="newton", curvature=True)
    assert found == {"pass", "wrong"}


@pytest.mark.parametrize("output", ["stages", "predictions"])
def test_a_loose_line_search_is_only_imprecise(output):
    found = verdicts_under_log_loss(output, search=lambda *case: gboost.best_step(*case) * 1.0001)
    assert found - {"pass"} == {"imprecise"}


@pytest.mark.parametrize(
    ("id", "settings"),
    [
        ("tree.fit", {"criterion": "squared_error", "max_depth": 1}),
        ("gboost.fit", ONE_STUMP | {"loss": "squared_error"}),
    ],
)
def test_a_split_that_nearly_ties_with_the_best_is_not_imprecise(id, settings):
    """The gains of the two splits differ by a few parts in 10⁸, and their leaves by 1."""
    data = settings | {"X": [[0], [1], [2]], "y": [0, 2, 4 + 2**-24]}
    assert judge(id, data, {"predictions": [1, 1, 4 + 2**-24]}).verdict == "pass"
    assert judge(id, data, {"predictions": [0, 3 + 2**-25, 3 + 2**-25]}).verdict == "wrong"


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


@pytest.fixture(scope="module")
def kinked_cases():
    cases = generate(entries["gboost.fit"], 0, None, "float64", ["sample_weight"])
    ordinary = (case.inputs for case in cases if not case.input_class.hard)
    return [inputs for inputs in ordinary if inputs["loss"] == "absolute_error"]


@pytest.mark.parametrize("name", entries["gboost.fit"].mistakes)
def test_kinks_hide_no_mistake_from_the_predictions(name, kinked_cases):
    def fails(inputs):
        answer = {"predictions": gboost.fit(**inputs | FIT_VARIANTS[name](inputs))["predictions"]}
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
def test_under_each_loss_a_slightly_wrong_output_is_rejected(id, name, loss):
    def nudged(**inputs):
        if inputs["loss"] != loss:
            raise Unsupported
        value = np.array(SOLVERS[id](**inputs)[name], dtype=float)
        value.flat[0] = 1 - value.flat[0] if name == "labels" else value.flat[0] + 1e-3
        return {name: value}

    result = until_it_fails(id, nudged, strict=True)
    assert result.findings
    assert result.cases <= 12
    assert result.fails(strict=True)
