"""`list`, `show`, `eval` and `prove`."""

import io
import json

import pytest

from mlcanon.conformance.cli import pages, proving
from mlcanon.conformance.handbook import judging
from mlcanon.conformance.reporting.text import Page
from mlcanon.spec import Formula, Law, Relation, entries
from mlcanon.spec.catalogue.laws import Proof
from mlcanon.spec.printing import TEXT, equations


def test_list_as_json(mlcanon):
    listed = {entry["id"]: entry for entry in json.loads(mlcanon("list", "--json").out)}
    assert list(listed) == list(entries)
    assert listed["tree.best_split"]["kind"] == "problem"
    assert listed["tree.best_split"]["inputs"] == [
        "X",
        "y",
        "criterion",
        "sample_weight",
        "min_leaf_rows",
        "missing",
    ]
    assert listed["tree.best_split"]["outputs"] == ["feature", "threshold", "gain", "missing_left"]
    assert (listed["tree.gini"]["kind"], listed["tree.gini"]["inputs"]) == ("formula", ["p"])
    assert listed["tree.gini_range"]["proof"] == "all sizes"
    assert listed["relation.threads"]["kind"] == "relation"
    assert "n_jobs" in listed["relation.threads"]["checks"]


def test_list_by_glob(mlcanon):
    lines = mlcanon("list", "kernel.rbf*").out.splitlines()
    assert [line.split()[0] for line in lines] == [
        "kernel.rbf",
        "kernel.rbf_gamma",
        "kernel.rbf_range",
    ]


def squeezed(text):
    return "".join(text.split())


def test_every_entry_has_a_page_of_80_columns_that_loses_nothing():
    for id, entry in entries.items():
        pages.show(Page(plain=(out := io.StringIO())), entry)
        if isinstance(entry, Law):
            stated = entry.stated(TEXT)
            lines = (x for part in stated.parts for _, own in part.blocks for _, x in own)
            parts = [entry.proof, entry.method, entry.twin, entry.assumes, *stated.lemmas]
            parts += [line.text for line in (*lines, *stated.definitions)]
        elif isinstance(entry, Relation):
            named = {**entry.checks, **entry.conventions}
            claims = (equations(claim, TEXT)[0].text for claim in entry.claims)
            parts = [*claims, entry.applies, *named, *named.values(), f"--only {id}"]
        else:
            names = [*entry.mistakes, *entry.conventions]
            parts = [*names, *map(entry.explain, names), entry.note, *judging.tolerance(entry)]
            parts += [*judging.large_cases(entry).values(), *getattr(entry, "letters", {}).values()]
        if isinstance(entry, Formula):
            parts += [entry.latex(), *(x.text for x in equations(entry.value, TEXT, "value"))]
        page = out.getvalue()
        assert max(map(len, page.splitlines())) <= 80, id
        assert all(squeezed(part) in squeezed(page) for part in [id, entry.title, *parts]), id


def test_show_breaks_a_long_formula_at_its_joints(mlcanon):
    assert (
        "  value[i, j, k] = b[k] + sum(\n"
        "      P[u + i*stride, v + j*stride, r]*W[u, v, r, k]\n"
        "      for r < channels, u < filter_height, v < filter_width\n"
        "  )\n"
    ) in mlcanon("show", "cnn.layer").out


def test_show_says_what_leaving_a_setting_out_means(mlcanon):
    assert "optional (default 1); 0 or 1" in mlcanon("show", "glm.fit").out
    assert "optional (default n), sent on request" in mlcanon("show", "forest.fit").out


def test_show_says_where_an_input_applies_and_what_a_mistake_changes(mlcanon):
    assert "length n; real; if criterion is squared_error" in mlcanon("show", "tree.fit").out
    assert "length d; if K is 2" in mlcanon("show", "lda.fit").out
    # This mistake differs from its formula in a definition alone.
    assert "copying it in.\n      P[i, j, r] = X[i, j, r]" in mlcanon("show", "cnn.layer").out


def test_show_links_laws_and_gives_witnesses_on_request(mlcanon):
    assert "Laws\n  tree.gini_range" in (plain := mlcanon("show", "tree.gini").out)
    assert "Speaks of\n  tree.gini\n" in mlcanon("show", "tree.gini_range").out
    assert "it gives" not in plain
    assert mlcanon("show", "tree.gini", "--witnesses").out.count("it gives value=") == 3
    assert "breaking indices:" in mlcanon("show", "knn.search", "--witnesses").out
    assert "model = PCA()" in mlcanon("show", "relation.sparse", "--witnesses").out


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
        (["prove", "relation.weights"], "the laws. A relation is tested by `mlcanon check"),
        (["eval", "relation.weights"], "is a relation, and has no one value"),
        (["vectors", "relation", "-o", "out"], "matches none of the formulas and problems"),
        (["show"], "Missing argument"),
        (["eval"], "Missing argument"),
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
