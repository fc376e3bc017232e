"""Faults that real releases shipped are found through `--python`, and are gone once mended."""

import subprocess
from pathlib import Path

import pytest

from mlcanon.conformance import check
from mlcanon.conformance.cases.classes import FINDING_CLASSES
from support.pythons import find_python

pytestmark = pytest.mark.releases

ADAPTER = Path(__file__).parents[1] / "support" / "old_sklearn.py"
OF_ITS_TIME = {"3.7": ["numpy==1.19.5", "scipy==1.5.4"], "3.11": ["numpy==1.26.4", "scipy==1.11.4"]}
FAULTY, MENDED = "scikit-learn==0.20.4", "scikit-learn==1.0.2"
REPORTS = "https://github.com/scikit-learn/scikit-learn/issues/"
LATEST = "scikit-learn==1.9.1"


@pytest.fixture
def python_with(pytestconfig):
    """The environments stay in pytest's cache."""

    def install(version, requirement):
        folder = pytestconfig.cache.mkdir(requirement.replace("==", "-"))
        python, done = folder / "bin" / "python", folder / "complete"
        if not done.exists():
            base = find_python(version)
            assert base, f"this needs Python {version}, on the PATH or from pyenv"
            subprocess.run([base, "-m", "venv", folder], check=True)
            pip = [python, "-m", "pip", "install", "-q", "--no-compile", "--only-binary=:all:"]
            subprocess.run([*pip, requirement, *OF_ITS_TIME[version]], check=True)
            done.touch()
        return python

    return install


@pytest.mark.parametrize(
    ("report", "id", "broken"),
    [
        (6848, "lda.fit", "probabilities"),
        (14084, "adaboost.fit", "agreement"),
        (16594, "kmeans.fit", "objective"),
        (16944, "gmm.fit", "means"),
    ],
)
def test_a_fault_of_scikit_learn(report, id, broken, python_with):
    def on_ordinary_inputs(release):
        (result,) = check(ADAPTER, only=id, python=python_with("3.7", release)).results
        assert result.judged
        return {one.check for one in result.findings if not FINDING_CLASSES[one.input_class].hard}

    assert broken in on_ordinary_inputs(FAULTY), f"{REPORTS}{report}"
    assert not on_ordinary_inputs(MENDED)


def test_the_variance_from_an_explicit_inverse_in_scikit_learn_0_20(python_with):
    def unstable_on(release):
        (result,) = check(ADAPTER, only="gp.fit", python=python_with("3.7", release)).results
        assert result.judged
        return {one.input_class for one in result.findings if one.verdict == "unstable"}

    assert "wide_kernel" in unstable_on(FAULTY)
    assert not unstable_on(MENDED)


@pytest.mark.parametrize("run", range(4))
def test_scikit_learn_1_0_misses_columns_that_depend_on_the_intercept(run, python_with):
    python = python_with("3.7", "scikit-learn==1.0.2")
    (result,) = check(ADAPTER, only="linear.fit", seed=run, python=python).results
    failed = {one.input_class for one in result.findings if one.verdict != "imprecise"}
    assert failed & {"one_hot", "shifted_copy"}


def test_the_overflow_in_the_logit_of_statsmodels(python_with):
    """https://github.com/statsmodels/statsmodels/issues/3923, with the bundled adapter."""
    python = python_with("3.11", "statsmodels==0.14.1")
    report = check("statsmodels", only="logistic.cost", python=python)
    assert report.target_version == "0.14.1"
    assert "its findings may differ" in report.notes[0]
    assert any(one.got == "Infinity" for one in report.results[0].findings)


@pytest.mark.parametrize("run", range(4))
def test_the_expanded_squares_of_faiss_1_9_from_twenty_queries_on(run, python_with):
    example = Path(__file__).parents[2] / "conformance" / "examples" / "faiss"
    python = python_with("3.11", "faiss-cpu==1.9.0")
    report = check(
        example / "adapter.py", seed=run, python=python, baseline=example / "baseline.json"
    )
    found = {(one.id, each.check): each for one in report.results for each in one.findings}
    assert report.passed or run
    assert {one.verdict for one in report.results} == {"unstable"}
    assert len(found["knn.search", "indices"].input["query"]) >= 20
    assert len(found["kmeans.assign", "value"].input["X"]) >= 20


def test_glum_has_no_news_and_passes_on_ordinary_inputs(python_with):
    example = Path(__file__).parents[2] / "conformance" / "examples" / "glum"
    python = python_with("3.11", "glum==3.4.1")
    report = check(example / "adapter.py", python=python, baseline=example / "baseline.json")
    assert report.passed
    assert {one.verdict for one in report.results} == {"unstable"}


def test_the_lda_of_scikit_learn_1_8_is_not_accused_of_dividing_by_n_minus_k(python_with):
    report = check(
        "sklearn", only="lda.fit", rows=72, python=python_with("3.11", "scikit-learn==1.8.0")
    )
    assert report.target_version == "1.8.0"
    assert report.passed
    assert not {one.verdict for one in report.results} - {"pass", "unstable"}


def test_samme_halves_the_scores_of_two_classes_in_scikit_learn_1_1(python_with):
    """https://github.com/scikit-learn/scikit-learn/issues/26520"""

    def wrong_in(requirement):
        python = python_with("3.11", requirement)
        (result,) = check("sklearn", only="adaboost.fit_multiclass", python=python).results
        assert result.judged
        return {(one.check, one.variants) for one in result.findings if one.verdict == "wrong"}

    assert ("probabilities", ("no vote against the other classes",)) in wrong_in(
        "scikit-learn==1.1.3"
    )
    assert not wrong_in(LATEST)


def test_the_trees_of_scikit_learn_1_6_misplace_missing_rows(python_with):
    def wrong_in(requirement):
        report = check("sklearn", only="tree.fit", python=python_with("3.11", requirement))
        findings = report.results[0].findings
        return {(one.check, one.input_class) for one in findings if one.verdict == "wrong"}

    assert ("predictions", "missing") in wrong_in("scikit-learn==1.6.1")
    assert not wrong_in(LATEST)


def test_the_rank_cut_off_of_scikit_learn_1_6_grows_with_the_rows(python_with):
    def on_raw_rows_in_float32(requirement):
        report = check("sklearn", only="linear.fit", python=python_with("3.11", requirement))
        (result,) = (one for one in report.results if one.label == "float32")
        assert result.reached["many_raw_rows"].size
        return [one for one in result.findings if one.input_class == "many_raw_rows"]

    (finding,) = on_raw_rows_in_float32("scikit-learn==1.6.1")
    assert (finding.check, finding.verdict) == ("fitted_values", "unstable")
    assert finding.size > 72
    assert not on_raw_rows_in_float32(LATEST)


def test_the_forests_of_scikit_learn_1_8_weigh_uniform_draws(python_with):
    python = python_with("3.11", "scikit-learn==1.8.0")
    (result,) = check("sklearn", only="forest.fit", python=python).results
    assert "uniform draws times weights" in result.conventions
    assert "uneven_weights" not in result.unjudged_classes
    # A tree that draws no row with weight gives NaN.
    ordinary = [one for one in result.findings if not FINDING_CLASSES[one.input_class].hard]
    assert all(one.input_class == "zero_weights" and "NaN" in str(one.got) for one in ordinary)


@pytest.mark.parametrize(
    ("fix", "release", "subject", "relation", "broken"),
    [
        (29419, "1.5.2", "linear_model:LogisticRegressionCV", "weights", "repeated_rows"),
        (29442, "1.5.2", "linear_model:LassoCV", "weights", "repeated_rows"),
        (30644, "1.6.1", "linear_model:BayesianRidge", "weights", "repeated_rows"),
        (30787, "1.6.1", "metrics:median_absolute_error", "weights", "dropped_rows"),
        (31866, "1.6.1", "linear_model:LogisticRegression", "refit", "warm_start"),
        (33020, "1.8.0", "linear_model:RidgeCV", "dtype", "int64"),
        (33441, "1.8.0", "linear_model:RidgeClassifier", "labels", "unsigned"),
    ],
)
def test_a_fix_in_scikit_learns_changelog(fix, release, subject, relation, broken, python_with):
    def wrong_in(requirement):
        python = python_with("3.11", requirement)
        results = check(f"sklearn.{subject}", only=f"relation.{relation}", python=python).results
        assert results[0].judged
        return {one.check for each in results for one in each.findings if one.verdict == "wrong"}

    assert broken in wrong_in(f"scikit-learn=={release}"), f"{REPORTS}{fix}"
    assert broken not in wrong_in(LATEST)


def test_the_bins_of_scikit_learn_1_8_come_from_weightless_rows_too(python_with):
    """https://github.com/scikit-learn/scikit-learn/pull/29641"""

    def conventions_of(requirement):
        subject = "sklearn.ensemble:HistGradientBoostingRegressor"
        python = python_with("3.11", requirement)
        results = check(subject, only="relation.weights", python=python).results
        assert results[0].judged
        return {name for each in results for one in each.findings for name in one.variants}

    assert "weightless rows are seen" in conventions_of("scikit-learn==1.8.0")
    assert "weightless rows are seen" not in conventions_of(LATEST)


def test_the_balanced_class_weights_of_scikit_learn_1_6_ignore_sample_weights(python_with):
    """https://github.com/scikit-learn/scikit-learn/pull/30057"""
    balanced = "LogisticRegression(class_weight='balanced')"

    def by_label(requirement):
        subject = "sklearn.linear_model:LogisticRegression"
        report = check(subject, only="relation.weights", python=python_with("3.11", requirement))
        return {one.label: one for one in report.results}

    findings = by_label("scikit-learn==1.6.1")[balanced].findings
    assert {name for one in findings for name in one.variants} == {
        "class weights ignore sample weights"
    }
    mended = by_label(LATEST)["LogisticRegression"]
    assert mended.verdict == "pass"
    assert balanced in mended.settings
