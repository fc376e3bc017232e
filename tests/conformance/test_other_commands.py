"""`list`, `show`, `eval` and `prove`."""

import json

import pytest

from mlcanon.conformance import proving
from mlcanon.spec import Law, entries
from mlcanon.spec.core.laws import Proof


def test_list_as_json(mlcanon):
    listed = {entry["id"]: entry for entry in json.loads(mlcanon("list", "--json").out)}
    assert list(listed) == list(entries)
    assert listed["tree.best_split"]["kind"] == "problem"
    assert listed["tree.best_split"]["inputs"] == ["X", "y", "criterion", "sample_weight"]
    assert listed["tree.best_split"]["outputs"] == ["feature", "threshold", "gain"]
    assert (listed["tree.gini"]["kind"], listed["tree.gini"]["inputs"]) == ("formula", ["p"])
    assert listed["tree.gini_range"]["proof"] == "all sizes"


def test_list_by_glob(mlcanon):
    lines = mlcanon("list", "kernel.rbf*").out.splitlines()
    assert [line.split()[0] for line in lines] == [
        "kernel.rbf",
        "kernel.rbf_gamma",
        "kernel.rbf_range",
    ]


def test_every_entry_has_a_page_that_names_its_parts(mlcanon):
    for id, entry in entries.items():
        run = mlcanon("show", id)
        parts = [entry.proof] if isinstance(entry, Law) else [*entry.mistakes, *entry.conventions]
        assert run.code == 0
        assert all(part in run.out for part in [id, entry.title, *parts])


@pytest.mark.parametrize(
    ("arguments", "value"),
    [
        (["tree.gini", "p=[0.5, 0.25, 0.25]"], 0.625),
        (["kernel.linear", "X=[[1, 2]]", "Z=[[3, 4]]"], [[11]]),
        (["kernel.rbf_gamma", "sigma=1e-200"], "Infinity"),
    ],
)
def test_eval_prints_json(mlcanon, arguments, value):
    assert json.loads(mlcanon("eval", *arguments).out) == value


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["show", "tree.ginni"], "Did you mean tree.gini?"),
        (["list", "nothing*"], "matches none"),
        (["prove", "tree.gini"], "matches none of the laws"),
        (["eval", "svm.fit"], "is a problem"),
        (["eval", "tree.gini"], "the input p is missing"),
        (["eval", "tree.gini", "[1]"], "NAME=JSON"),
        (["eval", "tree.gini", "p=[1]", "p=[1]"], "given twice"),
        (["eval", "tree.gini", "p=open('x','w')"], "not JSON"),
        (["eval", "tree.gini", "p=[0.5]"], "sum to 1"),
    ],
)
def test_a_slip_is_a_usage_error(mlcanon, arguments, words):
    run = mlcanon(*arguments)
    assert (run.code, words in run.err) == (2, True)


def test_prove_says_how_far_a_law_is_proved(mlcanon):
    run = mlcanon("prove", "tree.gini_range")
    assert (run.code, run.out.split()[:4]) == (0, ["proved", "tree.gini_range", "all", "sizes"])


@pytest.mark.parametrize(("holds", "twin_rejected"), [(False, True), (True, False)])
def test_prove_fails_on_a_false_law_or_a_twin_that_passes(
    mlcanon, monkeypatch, holds, twin_rejected
):
    proof = Proof(holds=holds, twin_rejected=twin_rejected, label="all sizes", detail="the cause")
    monkeypatch.setattr(Law, "prove", lambda law: proof)
    run = mlcanon("prove", "tree.gini_range")
    assert (run.code, "the cause" in run.out) == (1, True)


def test_laws_that_are_proved_side_by_side_come_back_in_order(monkeypatch):
    monkeypatch.setattr(proving, "usual_jobs", lambda: 2)
    monkeypatch.setattr(proving, "_LAWS_FOR_A_JOB", 1)
    ids = ["adaboost.error_bound", "adaboost.half_error"]
    assert [proof.label for proof in proving.proofs(ids)] == ["numerical", "all sizes"]
