"""A baseline makes a run fail on news alone."""

import json
from pathlib import Path

import pytest

from support.cli import without_numpy  # noqa: F401

pytestmark = pytest.mark.usefixtures("without_numpy")

RIGHT, WRONG = "1 - sum(x * x for x in p)", "2 * p[0] * (1 - p[0])"
FILE = Path("known.json")
USE = ("--baseline", FILE, "--cases", 12)
FINDING = {"id": "tree.gini", "check": "value", "input_class": "plain", "verdict": "wrong"}


def stored():
    return json.loads(FILE.read_text())


def edit(**fields):
    data = stored()
    data["findings"] = [finding | fields for finding in data["findings"]]
    FILE.write_text(json.dumps(data))


@pytest.fixture
def recorded(mlcanon):
    assert mlcanon("check", mlcanon.adapter(gini=WRONG), *USE, "--update-baseline").code == 0
    edit(reason="Ours is <binary> α.")
    return mlcanon


def test_a_known_finding_is_shown_and_does_not_fail(recorded):
    run, results = recorded.results("adapter.py", *USE, "--strict")
    assert (run.code, results["tree.gini"]["verdict"]) == (0, "wrong")
    assert all(finding["known"] for finding in results["tree.gini"]["findings"])
    assert "Ours is <binary> α." in run.out


def test_a_new_finding_fails(recorded):
    assert recorded("check", recorded.adapter(gini=WRONG, entropy="0"), *USE).code == 1


def test_a_worse_finding_fails(recorded):
    edit(verdict="imprecise")
    run = recorded("check", "adapter.py", *USE)
    assert (run.code, "only as imprecise" in run.out) == (1, True)
    run = recorded("check", "adapter.py", *USE, "--update-baseline")
    assert (run.code, "only as imprecise" in run.out) == (0, False)


def test_a_finding_that_has_gone_is_reported_and_fails_when_strict(recorded):
    adapter = recorded.adapter(gini=RIGHT)
    run = recorded("check", adapter, *USE)
    assert (run.code, "Gone: tree.gini" in run.out) == (0, True)
    assert recorded("check", adapter, *USE, "--strict").code == 1
    assert recorded("check", adapter, *USE, "--strict", "--seed", 1).code == 0
    edit(intermittent=True)
    assert recorded("check", adapter, *USE, "--strict").code == 0


def test_an_update_keeps_the_reasons_and_the_entries_that_did_not_run(recorded):
    before = stored()["findings"]
    adapter = recorded.adapter(gini=WRONG, entropy="0")
    for only in ("tree.entropy", "tree.gini"):
        recorded("check", adapter, *USE, "--update-baseline", "--only", only)
        assert [one for one in stored()["findings"] if one["id"] == "tree.gini"] == before
    recorded("check", recorded.adapter(gini=RIGHT), *USE, "--update-baseline")
    assert {one["id"] for one in stored()["findings"]} == {"tree.entropy"}


def test_an_entry_that_is_declined_throughout_keeps_its_findings(recorded):
    before = stored()["findings"]
    recorded.file("@implements('tree.gini')\ndef gini(p):\n    raise Unsupported('not built')")
    run = recorded("check", "adapter.py", *USE)
    assert (run.code, "Gone" in run.out) == (1, False)
    assert recorded("check", "adapter.py", *USE, "--update-baseline").code == 1
    assert stored()["findings"] == before


def test_findings_share_the_reason_of_a_cause_and_an_update_keeps_it(recorded):
    causes = [{"cause": "binary", "reason": "Ours is for two classes."}]
    FILE.write_text(json.dumps(stored() | {"causes": causes}))
    edit(cause="binary", reason="")
    before = stored()
    run = recorded("check", "adapter.py", *USE, "--update-baseline")
    assert (stored(), "Known: Ours is for two classes." in run.out) == (before, True)
    assert "Give each its reason" not in run.out


def test_a_partial_update_cannot_mix_seeds(recorded):
    before, adapter = FILE.read_bytes(), recorded.adapter(gini=WRONG, entropy="0")
    update = ("check", adapter, *USE, "--update-baseline", "--seed", 1)
    run = recorded(*update, "--only", "tree.entropy")
    assert (run.code, "--seed 0 and --cases 12" in run.err, FILE.read_bytes()) == (2, True, before)
    assert (recorded(*update).code, stored()["seed"]) == (0, 1)


def test_another_version_and_a_misspelt_label_are_pointed_out(recorded):
    FILE.write_text(json.dumps(stored() | {"target_version": "1.2"}))
    edit(label="Default")
    out = recorded("check", "adapter.py", *USE).out
    assert "The baseline is for version 1.2" in out
    assert "lists tree.gini (Default), which the target does not offer" in out


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_the_same(recorded, encoding):
    text = json.dumps(stored(), indent=1, sort_keys=True, ensure_ascii=False)
    FILE.write_text(text, encoding=encoding, newline="\r\n")
    assert recorded("check", "adapter.py", *USE, "--strict").code == 0


def test_a_windows_code_page_is_refused_with_its_line(mlcanon):
    FILE.write_text('{"schema": 1,\n"target_version": "é"}', encoding="cp1252")
    run = mlcanon("check", mlcanon.adapter(gini=RIGHT), *USE)
    assert (run.code, "line 2: save it as UTF-8" in run.err) == (2, True)


@pytest.mark.parametrize("text", ["", "{}", '{"schema": 1, "findings": []}'])
def test_an_empty_baseline_knows_nothing(mlcanon, text):
    FILE.write_text(text)
    assert mlcanon("check", mlcanon.adapter(gini=WRONG), *USE).code == 1


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ('{"schema": 1,\n "findings": [}', "line 2 column 15"),
        ([], "should be an object"),
        ({"findings": []}, '"schema": 2'),
        ({"schema": 3}, "upgrade mlcanon"),
        ({"schema": 1, "results": []}, "it is a report"),
        ({"schema": 1, "seed": "0"}, "Expected `int`, got `str` - at `$.seed`"),
        ({"schema": 1, "findings": [{"id": "tree.gini"}]}, "`check` - at `$.findings[0]`"),
        ({"schema": 1, "findings": [FINDING | {"verdict": "bad"}]}, "should be one of"),
        ({"schema": 1, "findings": [FINDING | {"reasons": ""}]}, "unknown field `reasons`"),
        ({"schema": 1, "findings": [FINDING, FINDING | {"reason": "x"}]}, "value plain twice"),
        ({"schema": 1, "findings": [FINDING, FINDING]}, "tree.gini default value plain twice"),
        ({"schema": 1, "findings": [FINDING | {"intermittent": "yes"}]}, "Expected `bool`"),
        ({"schema": 1, "note": ""}, "unknown field `note`"),
        ({"schema": 2, "causes": [{"cause": "x", "why": ""}]}, "`why` - at `$.causes[0]`"),
        ({"schema": True}, '"schema": 2, not true'),
        ({"schema": 2, "findings": [FINDING | {"error": "big"}]}, "$.findings[0].error"),
        ({"schema": 2, "findings": [FINDING | {"error": -1}]}, "> 0.0"),
        ({"schema": 2, "findings": [FINDING | {"error": 10**400}]}, "$.findings[0].error"),
        ({"schema": 2, "findings": [FINDING | {"failures": 0}]}, ">= 1"),
        ({"schema": 2, "findings": [FINDING | {"cause": "x"}]}, '"causes" does not list'),
        ({"schema": 2, "causes": [{"cause": "x"}] * 2}, "the cause 'x' twice"),
        ('{"findings": [{"id": "a", "x": 1, "x": 2}]}', """'x' in the object that starts {"id"""),
        ('{"schema": 1,\n<<<<<<< HEAD\n', r"""near '{"schema": 1,\n<<<<<<< HEAD"""),
        ('{"schema": 1, "findings": [', "line 1 column 28"),
        pytest.param("[" * 100_000, "nested too deeply", id="deep"),
    ],
)
def test_a_broken_baseline_is_explained_and_left_whole(mlcanon, content, words):
    text = content if isinstance(content, str) else json.dumps(content)
    FILE.write_text(text)
    run = mlcanon("check", mlcanon.adapter(gini=RIGHT), *USE, "--update-baseline")
    assert (run.code, words in run.err, FILE.read_text()) == (2, True, text)
    assert str(FILE) in run.err
