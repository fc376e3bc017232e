"""The judge of adaboost.fit, on sound and on faulty runs."""

from functools import partial

import numpy as np
import pytest

from mlcanon.conformance import judge
from support.adaboost import adaboost, edited
from support.candidates.adaboost import CANDIDATES, finite
from support.judging import assert_passes, checks, examine


def examined(solver=adaboost, cases=21, **options):
    return examine("adaboost.fit", solver, cases=cases, **options)


@pytest.mark.parametrize("perfect", [np.inf, 20, 0.125, 0])
@pytest.mark.parametrize("keep", [None, ["votes", "decision", "labels", "probabilities"]])
def test_a_late_learner_without_error_may_have_any_alpha(perfect, keep):
    assert_passes(examined(partial(adaboost, perfect=perfect, oracle_at=2), keep=keep))


def test_without_the_votes_outputs_that_agree_are_not_passed():
    result = examined(keep=["decision", "labels", "probabilities"])
    assert (result.findings, result.verdict) == ((), "unchecked")


def test_alphas_are_judged_by_the_errors_and_the_errors_not_by_them():
    result = examined(keep=["errors", "alphas"])
    assert (result.verdict, result.unjudged_outputs) == ("pass", ("errors",))


@pytest.mark.parametrize("name", ["doubled alpha", "scaled alphas", "scaled decision"])
def test_a_convention_shows_in_the_decision_without_the_alphas(name):
    solver = next(one.function for one in CANDIDATES if one.name == name)
    assert examined(solver, 10, keep=["votes", "decision"]).verdict == "convention"
    assert_passes(examined(solver, 10, keep=["votes", "decision"], conventions=(name,)))


def last_flipped(values):
    return np.append(values[:-1], -values[-1:])


@pytest.mark.parametrize(
    ("output", "edit", "others", "check"),
    [
        ("votes", lambda a: (a["votes"] + 1) / 2, [], "votes"),
        ("votes", lambda a: -a["votes"], [], "weak_learner"),
        ("votes", lambda a: a["votes"][:-1], [], "stopping"),
        ("votes", lambda a: np.vstack([a["votes"], a["votes"][:1]]), [], "stopping"),
        ("errors", lambda a: a["errors"] * 0.9999, ["votes"], "errors"),
        ("errors", lambda a: 1 - a["errors"], [], "errors"),
        ("alphas", lambda a: a["alphas"] + 1e-4, ["votes"], "alphas"),
        ("alphas", lambda a: a["alphas"] + 1e-4, ["errors"], "alphas"),
        ("alphas", lambda a: a["alphas"] * np.nan, ["votes"], "alphas"),
        ("alphas", lambda a: -a["alphas"], [], "alphas"),
        ("decision", lambda a: a["decision"] + 1e-4, ["votes"], "decision"),
        ("decision", lambda a: a["votes"].sum(axis=0), ["votes", "alphas"], "decision"),
        ("decision", lambda a: a["decision"] * np.nan, [], "decision"),
        ("decision", lambda a: a["decision"] * np.inf, ["votes"], "decision"),
        ("labels", lambda a: last_flipped(a["labels"]), ["votes"], "labels"),
        ("labels", lambda a: last_flipped(a["labels"]), ["decision"], "agreement"),
        ("labels", lambda a: (a["labels"] + 1) / 2, [], "labels"),
        ("probabilities", lambda a: a["probabilities"] * 1.0001, [], "probabilities"),
        ("probabilities", lambda a: a["probabilities"][:, ::-1], ["votes"], "probabilities"),
        ("probabilities", lambda a: a["probabilities"][:, ::-1], ["labels"], "agreement"),
    ],
)
def test_a_wrong_output_is_rejected(output, edit, others, check):
    assert check in checks(examined(edited(**{output: edit}), keep=[output, *others], cases=12))


def test_labels_alone_must_beat_chance_after_one_round():
    data = {"X": [[0], [1], [2]], "y": [-1, 1, 1], "rounds": 1}
    assert judge("adaboost.fit", data, {"labels": [1, 1, 1]}).verdict == "unchecked"
    assert judge("adaboost.fit", data, {"labels": [1, -1, 1]}).verdict == "wrong"


@pytest.mark.parametrize("output", ["alphas", "decision"])
@pytest.mark.parametrize("edit", [np.negative, lambda values: values + 1e-3])
def test_a_common_factor_is_positive_and_excuses_nothing_else(output, edit):
    solver = edited(finite, **{output: lambda answer: edit(answer[output])})
    scaled = ("scaled alphas", "scaled decision")
    assert checks(examined(solver, keep=["votes", output], conventions=scaled)) == {output}


def test_a_constant_added_for_safety_is_imprecise():
    solver = edited(errors=lambda answer: answer["errors"] + 1e-10)
    assert examined(solver, keep=["votes", "errors"]).verdict == "imprecise"


def test_on_xor_no_learner_is_right_and_so_is_a_deeper_one():
    xor = {"X": [[0, 0], [0, 1], [1, 0], [1, 1]], "y": [-1, 1, 1, -1], "rounds": 3}
    nothing = {"votes": [], "errors": [], "alphas": [], "decision": [0] * 4, "labels": [1] * 4}
    assert judge("adaboost.fit", xor, nothing).verdict == "pass"
    assert judge("adaboost.fit", xor | {"y": [-1, 1, 1, 1]}, nothing).verdict == "wrong"
    assert judge("adaboost.fit", xor, {"votes": [xor["y"]], "labels": xor["y"]}).verdict == "pass"


def test_a_learner_without_error_must_outvote_the_others():
    data = {"X": [[0], [1], [2], [3]], "y": [-1, -1, 1, 1], "rounds": 5}
    run = {"votes": [[-1, 1, 1, 1], data["y"]], "alphas": [np.log(3) / 2, 0.1]}
    assert judge("adaboost.fit", data, run | {"labels": data["y"]}).verdict == "pass"
    assert checks(judge("adaboost.fit", data, run | {"labels": [-1, 1, 1, 1]})) == {"labels"}


def test_without_the_votes_only_labels_that_fit_every_row_may_contradict_the_decision():
    data = {"X": [[0], [1], [2], [3]], "y": [-1, -1, 1, 1], "rounds": 5}
    run = {"decision": np.log(3) / 2 * np.array([-1, 1, 1, 1]) + 0.1 * np.array(data["y"])}
    assert judge("adaboost.fit", data, run | {"labels": data["y"]}).findings == ()
    assert checks(judge("adaboost.fit", data, run | {"labels": [-1, -1, -1, 1]})) == {"agreement"}


@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_a_long_run_stays_within_the_allowance(dtype):
    random = np.random.default_rng(0)
    X, y = random.normal(size=(30, 3)).astype(dtype), random.choice([-1, 1], 30)
    answer = adaboost(X, y, 200, X, best=True)
    assert len(answer["alphas"]) == 200
    result = judge("adaboost.fit", {"X": X, "y": y, "rounds": 200}, answer, dtype=dtype)
    assert result.verdict == "pass"


@pytest.mark.parametrize(
    ("pairs", "returned", "is_wrong"),
    [
        (2, {}, True),
        (2, {"errors": [0.5]}, True),
        (2, {"errors": [0.49999999999999994]}, False),
        (6, {}, False),  # six twelfths add up to just below ½
        (6, {"errors": [0.5]}, False),
    ],
)
def test_a_first_learner_at_chance_is_wrong_unless_rounding_may_hide_it(pairs, returned, is_wrong):
    data = {"X": [[0], [1]] * pairs, "y": [1, 1, -1, -1] * (pairs // 2), "rounds": 1}
    result = judge("adaboost.fit", data, {"votes": [[1, -1] * pairs], **returned})
    assert checks(result) == ({"weak_learner"} if is_wrong else set())
