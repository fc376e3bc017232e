"""Relations find each planted fault by its own check, and raise no alarm on sound code."""

import contextlib
import io
import re
from pathlib import Path

import numpy as np
import pytest

from mlcanon.conformance import check
from mlcanon.conformance.relations.conventions import CONVENTIONS
from mlcanon.conformance.relations.pairs import CHECKS
from mlcanon.reference import estimators
from mlcanon.spec import Relation, entries
from support.subjects import planted, sound

shares_the_report = pytest.mark.xdist_group("relations")
PLANTED = {name: one.shows for name, one in vars(planted).items() if hasattr(one, "shows")}
RELATIONS = {id: entry for id, entry in entries.items() if isinstance(entry, Relation)}


@pytest.fixture(scope="module")
def report():
    return check(f"{planted.__file__}:*")


def findings_of(report, label):
    own = (result for result in report.results if result.label == label)
    return {(result.id, one.check): one for result in own for one in result.findings}


def test_the_suite_makes_what_the_spec_names():
    assert {id: list(one.checks) for id, one in RELATIONS.items()} == {
        id: list(checks) for id, checks in CHECKS.items()
    }
    for id, relation in RELATIONS.items():
        assert set(relation.conventions) == set(CONVENTIONS.get(id, {}))
    assert {f"relation.{name}" for name, _ in PLANTED.values()} == set(RELATIONS)


@pytest.mark.parametrize("name", PLANTED)
@shares_the_report
def test_a_planted_fault_is_found_small_and_shown_by_its_script(report, name, monkeypatch):
    relation, made = PLANTED[name]
    finding = findings_of(report, name)[f"relation.{relation}", made]
    assert finding.verdict == "wrong"
    assert len(finding.input["y"]) <= 14
    assert "mlcanon" not in finding.script
    assert len([line for line in finding.script.splitlines() if line]) <= 17

    printed = []
    monkeypatch.syspath_prepend(Path(planted.__file__).parent)
    with contextlib.redirect_stdout(io.StringIO()):
        exec(finding.script, {"print": lambda value: printed.append(np.ravel(value).copy())})
    expected, got = printed
    assert not np.allclose(expected, got, rtol=1e-3)
    if finding.expected is not None:
        assert np.allclose([expected, got], [np.ravel(finding.expected), np.ravel(finding.got)])


@shares_the_report
def test_a_fault_shows_under_no_other_relation(report):
    # A sparse matrix by columns becomes a column-major array.
    also = {"ReadsMemory": {"relation.sparse"}}
    for name, (relation, _) in PLANTED.items():
        ids = {id for id, _ in findings_of(report, name)}
        assert ids == {f"relation.{relation}", *also.get(name, ())}, name


@shares_the_report
def test_a_mean_over_seeds_is_said_to_be_one(report):
    finding = findings_of(report, "NoisyAndUnweighted")["relation.weights", "repeated_rows"]
    assert "in the mean over many seeds" in finding.diagnosis
    assert "for seed in" in finding.script


@shares_the_report
def test_words_and_flags_are_swept_and_a_common_fault_is_told_once(report):
    failing = [one.label for one in report.results if one.findings and "Wrong" in one.label]
    assert failing == [
        "WrongUnderEveryOption",
        "WrongUnderOptions(solver='c')",
        "WrongUnderOptions(fast=True)",
    ]
    (passing,) = (
        one
        for one in report.results
        if (one.id, one.label) == ("relation.weights", "WrongUnderOptions")
    )
    assert (passing.verdict, passing.settings) == ("pass", ("WrongUnderOptions(solver='b')",))


@shares_the_report
def test_a_relation_that_does_not_apply_has_no_result(report):
    ids = {one.id for one in report.results if one.label == "Contradicts"}
    assert ids.isdisjoint({f"relation.{name}" for name in ("weights", "sparse", "threads")})


def test_chance_ties_and_early_stops_raise_no_alarm(request):
    for seed in request.config.getoption("--seeds") or [0]:
        found = check(f"{sound.__file__}:*", seed=seed)
        assert len({one.label for one in found.results}) == 8
        assert [(one.id, one.label) for one in found.results if one.verdict != "pass"] == [], seed


@pytest.mark.slow
def test_our_estimators_raise_no_alarm(request):
    of_namesakes = {
        ("LinearSVC", "convention", "class weights act once"),
        ("SVC", "convention", "votes decide"),
    }
    for seed in request.config.getoption("--seeds") or [0]:
        found = check("mlcanon.reference.estimators:*", only="relation", seed=seed)
        results = [(one.label.partition("(")[0], one) for one in found.results]
        assert {name for name, _ in results} == set(estimators.__all__), seed
        others = {
            (name, one.verdict, *finding.variants)
            for name, one in results
            for finding in one.findings
        }
        assert "unchecked" not in {one.verdict for one in found.results}, seed
        assert others <= of_namesakes, seed


@shares_the_report
def test_a_script_holds_no_name_that_it_does_not_define(report):
    scripts = [one.script for result in report.results for one in result.findings]
    assert scripts
    assert not [one for one in scripts if re.search(r"=seed\b", one) and "for seed" not in one]
