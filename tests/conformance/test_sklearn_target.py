"""The bundled scikit-learn target. `nox -s conformance` runs the whole of it."""

from pathlib import Path

import pytest

from mlcanon.conformance import check, targets
from mlcanon.conformance.cases.classes import CLASSES
from mlcanon.conformance.reporting import baseline_file
from mlcanon.conformance.targets import bundled, resolve

sklearn = pytest.importorskip("sklearn")


@pytest.mark.parametrize("target", [name for name in bundled() if resolve(name, None).baseline])
def test_a_bundled_baseline_has_a_version_and_every_reason(target):
    known = baseline_file.read(resolve(target, None).baseline)
    assert known.target_version
    assert all(map(known.reason, known.known.values()))


@pytest.fixture(scope="module")
def results():
    report = check("sklearn", only=["lda.fit", "logistic.cost", "svm.fit"], cases=60, jobs=1)
    return {(result.id, result.label): result for result in report.results}


def test_lda_is_right_on_ordinary_inputs_by_either_solver(results):
    for result in (results["lda.fit", "default"], results["lda.fit", "lsqr"]):
        assert "optional_inputs" not in result.unjudged_classes
        assert not result.unjudged_outputs
        assert not [one for one in result.findings if not CLASSES[one.input_class].hard]


@pytest.mark.parametrize(("version", "divides_by_n"), [("1.8.0", False), ("1.10.dev0", True)])
def test_the_divisor_of_the_svd_solver_follows_the_release(version, divides_by_n, tmp_path):
    """Only the version is feigned. `nox -s releases` judges the real 1.8."""
    folder = Path(targets.__file__).parent
    (adapter := tmp_path / "feigned.py").write_text(
        f"import sys, sklearn\nsklearn.__version__ = {version!r}\n"
        f"sys.path.append({str(folder)!r})\nimport sklearn_adapter\n"
    )
    results = check(adapter, only="lda.fit", cases=1, jobs=1).results
    declared = {one.label: "divisor n" in one.conventions for one in results}
    assert declared == {"default": divides_by_n, "lsqr": True}


def test_the_logistic_cost_is_not_that_of_the_clipped_metric(results):
    result = results["logistic.cost", "default"]
    assert "saturation" not in result.unjudged_classes
    assert result.verdict == "pass"


@pytest.mark.skipif(sklearn.__version__ != "1.9.1", reason="this is a fault of 1.9.1")
def test_weights_of_zero_change_the_labels_of_a_precomputed_kernel(results):
    findings = results["svm.fit", "precomputed"].findings
    wrong = {(one.check, one.input_class) for one in findings if one.verdict == "wrong"}
    assert wrong == {("decision", "zero_weights"), ("labels", "zero_weights")}


@pytest.mark.skipif(sklearn.__version__ != "1.9.1", reason="these are the faults of 1.9.1")
def test_the_general_classes_find_the_known_faults(tmp_path):
    (empty := tmp_path / "empty.json").touch()
    report = check("sklearn", only=["kernel.rbf", "tree.fit"], baseline=empty, cases=125)
    found = {(r.id, f.check, f.input_class) for r in report.results for f in r.findings}
    assert not report.passed
    assert found >= {
        ("kernel.rbf", "value", "offset"),
        ("tree.fit", "missing_split", "target_offset"),
        ("tree.fit", "missing_split", "target_tiny_scale"),
        ("tree.fit", "missing_split", "tiny_scale"),
    }
