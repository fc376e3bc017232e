"""The Node example: the general input classes find each known fault of its packages."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from mlcanon.conformance import check, judge
from mlcanon.conformance.reporting import baseline_file

CONFORMANCE = Path(__file__).parents[2] / "conformance"
EXAMPLE = CONFORMANCE / "examples" / "node"
RUN = [str(EXAMPLE / "run")]


@pytest.fixture(scope="module")
def report():
    return check(RUN, baseline=EXAMPLE / "baseline.json")


def findings(report, id, check, label="default"):
    (result,) = (one for one in report.results if (one.id, one.label) == (id, label))
    return [finding for finding in result.findings if finding.check == check]


def wrong(report, id, check, label="default"):
    return [one for one in findings(report, id, check, label) if one.verdict == "wrong"]


def test_versions_are_exact_and_the_lock_names_no_registry():
    wanted = json.loads((EXAMPLE / "package.json").read_text())["dependencies"]
    lock = (EXAMPLE / "package-lock.json").read_text()
    packages = json.loads(lock)["packages"]
    assert wanted == {name: packages[f"node_modules/{name}"]["version"] for name in wanted}
    assert not re.search(r'://|"resolved"', lock)


def test_every_known_finding_has_a_reason():
    known = baseline_file.read(EXAMPLE / "baseline.json")
    assert known.known
    assert all(map(known.reason, known.known.values()))


@pytest.mark.languages
def test_the_baseline_is_what_a_run_finds(report):
    assert report.passed
    assert not report.gone
    assert not report.notes


@pytest.mark.languages
def test_the_sound_packages_pass(report):
    sound = [r for r in report.results if r.id.startswith("kernel.") or r.label == "SVD"]
    assert all(r.verdict == "pass" and r.judged + r.declined == r.cases for r in sound)
    assert all("too slow" in why for r in sound for why in r.declined_because)
    assert len(sound) == 4


@pytest.mark.languages
def test_naive_bayes_ignores_a_third_feature(report):
    found = wrong(report, "bayes.fit_gaussian", "labels")
    smallest = min(found, key=lambda one: np.size(one.input["X"]))
    two = {name: np.array(smallest.input[name])[:, :2] for name in ("X", "query")}
    answer = {"labels": smallest.got}
    assert len(smallest.input["X"][0]) == 3
    without = judge(
        "bayes.fit_gaussian", {**smallest.input, **two}, answer, conventions=["divisor n-1"]
    )
    assert without.verdict == "pass"


@pytest.mark.languages
def test_naive_bayes_throws_on_one_feature(report):
    assert any(
        len(one.input["X"][0]) == 1 and "TypeError" in one.diagnosis
        for one in findings(report, "bayes.fit_gaussian", "exception")
    )


@pytest.mark.languages
def test_naive_bayes_throws_on_one_more_query_than_features(report):
    assert any(
        len(one.input["query"]) - 1 == len(one.input["X"][0]) > 1 and "RangeError" in one.diagnosis
        for one in findings(report, "bayes.fit_gaussian", "exception")
    )


@pytest.mark.languages
def test_cart_misses_a_split_beside_tied_values(report):
    found = wrong(report, "tree.best_split", "best_split", "classifier")
    assert found
    for one in found:
        assert any(len(set(column)) < len(column) for column in zip(*one.input["X"], strict=True))


@pytest.mark.languages
def test_cart_refuses_a_split_that_leaves_no_error(report):
    # Two distinct rows leave no room for the fault with ties.
    assert any(
        len(one.input["X"]) == 2 and one.input["X"][0] != one.input["X"][1]
        for one in wrong(report, "tree.fit", "missing_split", "regression")
    )


@pytest.mark.languages
def test_svm_leaves_the_box(report):
    assert wrong(report, "svm.fit", "box")


def edit(path, *replacements):
    text = path.read_text(encoding="utf-8")
    for old, new in replacements:
        assert text.count(old) == 1
        text = text.replace(old, new)
    path.write_text(text, encoding="utf-8")


@pytest.mark.languages
def test_svm_skips_small_steps(tmp_path):
    """Its other faults break the same condition, so they are mended in a copy."""
    subprocess.run(RUN, input="", capture_output=True, check=True)
    copy = shutil.copytree(EXAMPLE, tmp_path / "examples" / "node", symlinks=True)
    shutil.copytree(CONFORMANCE / "templates" / "node", tmp_path / "templates" / "node")
    solver = copy / "node_modules" / "ml-svm" / "src" / "svm.js"
    edit(
        solver,
        ("this.options.C + aj + ai", "this.options.C + aj - ai"),
        ("Math.abs(L - H) < 1e-4", "L >= H"),
        ("if (eta >= 0) continue", "if (eta >= 0) eta = -1e-12 / this.options.C"),
        ("maxIterations: 10000", "maxIterations: 1e6"),
    )
    edit(copy / "target.mjs", ("{ alpha, w: model.W, b: model.b, decision, labels }", "{ alpha }"))

    def run():
        return check([str(copy / "run")], only="svm.fit", cases=64)

    assert wrong(run(), "svm.fit", "complementary_slackness")
    edit(solver, ("< 10e-4", "< 1e-12 * this.options.C"))
    assert run().results[0].verdict == "pass"


@pytest.mark.languages
def test_nipals_does_not_divide_its_variances(report):
    (one,) = (
        f for f in wrong(report, "pca.fit", "variances", "NIPALS") if f.input_class == "plain"
    )
    assert '"no divisor"' in one.diagnosis
    assert one.got == pytest.approx((len(one.input["X"]) - 1) * np.array(one.expected))


@pytest.mark.languages
def test_least_squares_loses_the_slope_at_an_offset(report):
    (one,) = (f for f in findings(report, "linear.fit", "coef") if f.input_class == "offset")
    assert one.verdict == "unstable"
    assert "passes without the offset" in one.diagnosis


@pytest.mark.languages
def test_tsne_does_not_square_its_distances(report):
    (one,) = (f for f in wrong(report, "tsne.bandwidths", "P") if f.input_class == "plain")
    assert '"distances not squared"' in one.diagnosis


@pytest.mark.languages
@pytest.mark.parametrize(
    ("id", "inputs"),
    [
        ("svm.fit", {"y": [-1, 1, -1, 1], "C": 1, "kernel": "linear", "query": [[0]]}),
        ("tsne.fit", {"perplexity": 2, "dimensions": 2, "seed": 0}),
    ],
)
def test_a_random_solver_repeats_itself(id, inputs):
    inputs = {"X": [[0], [1], [2], [3]], **inputs}
    request = json.dumps({"request": 1, "id": id, "label": "default", "inputs": inputs})
    done = subprocess.run(RUN, input=f"{request}\n" * 8, capture_output=True, text=True, check=True)
    _, *replies = (json.loads(line) for line in done.stdout.splitlines() if line)
    assert "answer" in replies[0]
    assert replies == [replies[0]] * 8
