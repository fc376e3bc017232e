"""The examples in R and C: their baselines hold, and their conventions are found by name."""

import json
import re
import sys
from pathlib import Path

import pytest

from mlcanon.conformance import check
from mlcanon.conformance.reporting import baseline_file

EXAMPLES = Path(__file__).parents[2] / "conformance" / "examples"

# Relays a target's output, less one convention in the handshake.
UNDECLARE = """
import json, subprocess, sys
run, convention, label = sys.argv[1:]
for line in subprocess.Popen([run], stdout=subprocess.PIPE, text=True).stdout:
    if '"implements"' in line:
        handshake = json.loads(line)
        offers = [offer for offer in handshake["implements"] if offer["label"] == label]
        for offer in offers:
            offer["conventions"] = [name for name in offer["conventions"] if name != convention]
        line = json.dumps({**handshake, "implements": offers}) + "\\n"
    print(line, end="", flush=True)
"""


def checked(mlcanon, name):
    folder = EXAMPLES / name
    run, _ = mlcanon.results("--baseline", folder / "baseline.json", "--", folder / "run")
    assert run.code == 0, run.out + run.err
    return json.loads(Path("report.json").read_text())


@pytest.mark.parametrize("name", ["r", "glmnet", "glum", "libsvm"])
def test_every_known_finding_has_a_reason(name):
    known = baseline_file.read(EXAMPLES / name / "baseline.json")
    assert known.known
    assert all(map(known.reason, known.known.values()))


@pytest.mark.languages
def test_r_has_no_news_and_its_sound_packages_pass_on_ordinary_inputs(mlcanon):
    report = checked(mlcanon, "r")
    for package in ("MASS", "rpart", "e1071", "mclust"):
        assert re.search(rf"{package} \d", report["target_version"])
    rpart = [
        one for each in report["results"] if each["label"] == "rpart" for one in each["findings"]
    ]
    wrong = {one["cause"] for one in rpart if one["verdict"] == "wrong"}
    assert wrong == {"shares of light classes", "negative weights hide splits"}
    for package in ("MASS", "mclust"):
        verdicts = {one["verdict"] for one in report["results"] if one["label"] == package}
        assert verdicts
        assert verdicts <= {"pass", "unstable"}


@pytest.mark.languages
def test_r_declines_an_empty_cluster_under_every_algorithm():
    results = check([str(EXAMPLES / "r" / "run")], only="kmeans.fit", rows=72).results
    assert {one.label: one.verdict for one in results} == {"stats": "pass", "stats-lloyd": "pass"}
    assert all(0 < one.declined < one.judged for one in results)


@pytest.mark.languages
def test_glmnet_has_no_news_and_passes_on_ordinary_inputs(mlcanon):
    verdicts = {one["id"]: one["verdict"] for one in checked(mlcanon, "glmnet")["results"]}
    assert verdicts.pop("logistic.fit_multinomial") == "unstable"
    assert verdicts == dict.fromkeys(["linear.fit_elastic_net", "logistic.fit", "glm.fit"], "pass")


@pytest.mark.languages
def test_libsvm_has_no_news_and_fails_only_on_hard_inputs(mlcanon):
    report = checked(mlcanon, "libsvm")
    assert re.fullmatch(r"3\.\d+", report["target_version"])
    findings = [finding for one in report["results"] for finding in one["findings"]]
    hard = {"offset", "mixed_scales", "target_tiny_scale", "large_C", "thin_margin"}
    assert {finding["input_class"] for finding in findings} == hard


@pytest.mark.languages
@pytest.mark.parametrize(
    ("name", "id", "label", "convention"),
    [
        ("r", "tree.best_split", "rpart", "times n"),
        ("r", "tree.best_split", "rpart", "nats"),
        ("r", "bayes.fit_gaussian", "e1071", "divisor n-1"),
        ("libsvm", "svm.fit", "default", "b is rho"),
        ("libsvm", "svm.fit", "default", "alpha times y"),
        ("libsvm", "svm.fit", "zero-one", "first label positive"),
        ("libsvm", "svm.fit_regression", "default", "b is rho"),
    ],
)
def test_a_convention_that_is_not_declared_is_named(name, id, label, convention):
    target = [sys.executable, "-c", UNDECLARE, str(EXAMPLES / name / "run"), convention, label]
    report = check(target, only=id, cases=16)
    (result,) = report.results
    assert not report.passed
    assert result.verdict == "convention"
    for finding in result.findings:
        assert f'follows the convention "{convention}".' in finding.diagnosis
