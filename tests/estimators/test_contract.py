"""What scikit-learn asks of an estimator, and its tools for putting them together."""

import inspect
import os
import pickle
import subprocess
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import exceptions
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.utils import all_estimators, estimator_checks, get_tags

from benchmarks.mutation import source
from mlcanon import reference
from mlcanon.reference import estimators
from support.estimators import FAMILIES, clusters, every, outputs, quick, unsampled

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def python(script, **variables):
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, env=os.environ | variables
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_tests_know_every_estimator():
    assert sorted(name for names in FAMILIES.values() for name in names) == sorted(
        estimators.__all__
    )


@every(tables_only=False)
def test_check_estimator(name):
    results = estimator_checks.check_estimator(unsampled(name), on_skip=None)
    # scikit-learn runs this one only if a variable is set before scipy's import, as it is below.
    assert {r["check_name"] for r in results if r["status"] != "passed"} <= {
        "check_array_api_input"
    }


@pytest.mark.slow
def test_check_estimator_with_the_defaults_and_no_check_skipped():
    script = """
from sklearn.utils.estimator_checks import check_estimator
from mlcanon.reference import estimators
for name in estimators.__all__:
    estimator = getattr(estimators, name)(**{"bootstrap": False} if "Forest" in name else {})
    print(*{result["status"] for result in check_estimator(estimator)})
"""
    assert python(script, SCIPY_ARRAY_API="1").split() == ["passed"] * len(estimators.__all__)


@pytest.fixture(scope="module")
def namesakes():
    return dict(all_estimators())


def test_no_tag_excuses_more_than_the_namesakes_does(namesakes):
    def excuses(estimator):
        tags = get_tags(estimator)
        scored = tags.classifier_tags or tags.regressor_tags
        flags = {
            "poor_score": scored and scored.poor_score,
            "two classes only": tags.classifier_tags and not tags.classifier_tags.multi_class,
            "positive_only": tags.input_tags.positive_only,
            "non_deterministic": tags.non_deterministic,
            "no_validation": tags.no_validation,
        }
        return {flag for flag, value in flags.items() if value}

    for name in estimators.__all__:
        assert excuses(quick(name)) <= excuses(namesakes[name]()), name


def test_names_and_defaults_are_the_namesakes_but_for_those_in_the_manual(namesakes):
    differing = set()
    for name in estimators.__all__:
        ours, theirs = getattr(estimators, name)().get_params(), namesakes[name]().get_params()
        keys = set(ours) - {"tol", "max_iter"}
        differing |= {f"{name}.{key}" for key in keys if theirs.get(key, ...) != ours[key]}
        positional = [
            [p.name for p in inspect.signature(kind).parameters.values() if p.kind < p.KEYWORD_ONLY]
            for kind in (getattr(estimators, name), namesakes[name])
        ]
        # Only MLPRegressor's namesake begins with a parameter that is not offered.
        shared = [key for key in positional[1] if (name, key) != ("MLPRegressor", "loss")]
        assert positional[0] == shared[: len(positional[0])], name
    assert differing == {
        *(f"AdaBoostClassifier.{key}" for key in ("criterion", "max_depth", "verbose")),
        "GaussianMixture.floor",
        "TSNE.perplexity",
    }


@every()
def test_every_parameter_is_read_and_a_bad_one_is_named(name):
    X, y = clusters()
    for key in set(quick(name).get_params()) - {"verbose"}:
        estimator = quick(name, **{key: "nonsense"})
        with pytest.raises(ValueError, match=rf"^{key}\b"):
            estimator.fit(X, y)
        assert not hasattr(estimator, "model_")


@every(lambda estimator: "verbose" in estimator.get_params())
def test_verbose_reports_progress(name, capsys):
    quick(name).fit(*clusters(first=1))
    assert not capsys.readouterr().err
    quick(name, verbose=1).fit(*clusters(first=1))
    assert capsys.readouterr().err


@every()
def test_a_data_frame_gives_the_same_and_so_does_a_pickle(name):
    X, y = clusters(first=1)
    frame = pd.DataFrame(X, columns=list("abcd"), index=np.arange(len(X))[::-1])
    fitted = pickle.loads(pickle.dumps(quick(name).fit(frame, pd.Series(y, frame.index))))
    assert fitted.feature_names_in_.tolist() == list("abcd")
    for got, expected in zip(
        outputs(fitted, frame), outputs(quick(name).fit(X, y), X), strict=True
    ):
        assert_array_equal(got, expected)
    estimator_checks.check_dataframe_column_names_consistency(name, quick(name))


@every(lambda estimator: hasattr(estimator, "fit_transform"))
def test_set_output_names_the_columns_and_keeps_the_index(name):
    X, y = clusters()
    frame = pd.DataFrame(X, columns=list("abcd"), index=np.arange(len(X)) + 100)
    result = quick(name).set_output(transform="pandas").fit_transform(frame, y)
    assert result.columns[:2].tolist() == [f"{name.lower()}0", f"{name.lower()}1"]
    assert result.index.equals(frame.index)
    assert_array_equal(result, quick(name).fit_transform(X, y))


@every()
def test_a_failed_fit_names_the_nan_and_leaves_nothing_fitted(name):
    X, y = clusters(first=1)
    fitted = quick(name).fit(X, y)
    takes_nan = fitted.__sklearn_tags__().input_tags.allow_nan
    X[5, 1] = np.inf if takes_nan else np.nan
    with pytest.raises(ValueError, match="X contains infinity" if takes_nan else "X contains NaN"):
        fitted.fit(X, y)
    with pytest.raises(exceptions.NotFittedError):
        estimator_checks.check_is_fitted(fitted)


@pytest.mark.parametrize(
    ("name", "family", "function"),
    [
        ("DecisionTreeClassifier", "tree", "fit"),
        ("GaussianNB", "bayes", "fit_gaussian"),
        ("LinearDiscriminantAnalysis", "lda", "fit"),
        ("LinearRegression", "linear", "fit"),
        ("LogisticRegression", "logistic", "fit"),
        ("MultinomialNB", "bayes", "fit_multinomial"),
        ("PCA", "pca", "fit"),
        ("SVC", "svm", "fit"),
    ],
)
def test_x_reaches_the_reference_uncopied_and_unscanned(name, family, function, monkeypatch):
    X, y = clusters(2)
    module, seen = getattr(reference, family), []
    X[0, 0] = np.nan

    def spy(rows, *args, **kwargs):
        seen.append(np.shares_memory(rows, X))
        raise KeyboardInterrupt

    monkeypatch.setattr(module, function, spy)
    with pytest.raises(KeyboardInterrupt):
        quick(name).fit(X, y)
    assert seen == [True]


def search(candidates, **options):
    pipeline = make_pipeline(MinMaxScaler(clip=True), candidates[0])
    grid = {pipeline.steps[-1][0]: candidates}
    found = GridSearchCV(pipeline, grid, cv=2, error_score="raise", **options).fit(
        *clusters(first=1)
    )
    return found.cv_results_["mean_test_score"]


@every(lambda estimator: hasattr(estimator, "score"))
def test_a_search_on_threads_gives_what_a_serial_one_does(name):
    with joblib.parallel_config("threading"):
        assert_array_equal(search([quick(name)], n_jobs=2), search([quick(name)]))


@pytest.mark.slow
def test_a_search_on_processes_gives_what_a_serial_one_does():
    candidates = [quick(name) for name in estimators.__all__ if hasattr(quick(name), "score")]
    candidates = [one for one in candidates if get_tags(one).input_tags.two_d_array]
    candidates.append(make_pipeline(quick("PCA", n_components=2), quick("SVC")))
    serial = search(candidates)
    with joblib.parallel_config("loky", idle_worker_timeout=1):
        assert_allclose(search(candidates, n_jobs=2), serial, rtol=1e-9)


def test_scikit_learns_filters_see_the_warning_of_logistic_fits_on_any_thread():
    X, y = clusters(2)
    short = estimators.LogisticRegression(max_iter=1)
    with pytest.warns(exceptions.ConvergenceWarning, match="max_iter") as caught:
        short.fit(X, y)
    assert [isinstance(one.message, reference.ConvergenceWarning) for one in caught] == [True]
    with warnings.catch_warnings(), ThreadPoolExecutor(2) as pool:
        warnings.simplefilter("error")
        warnings.simplefilter("ignore", exceptions.ConvergenceWarning)
        assert short.fit(X, y).n_iter_ == [1]
        warnings.simplefilter("ignore")
        warnings.simplefilter("error", exceptions.ConvergenceWarning)
        fits = [pool.submit(clone(short).fit, X, y) for _ in range(4)]
        assert all(isinstance(fit.exception(), reference.ConvergenceWarning) for fit in fits)


def test_the_estimators_are_no_family_to_mutate():
    assert {"svm", "estimators"} & {module.family for module in source.read().values()} == {"svm"}


def test_only_the_estimators_need_scikit_learn():
    script = """
import inspect, sys
sys.modules["sklearn"] = None
from benchmarks.mutation import source
from mlcanon import reference
assert "estimators" not in dict(inspect.getmembers(reference))  # which imports every family
try:
    reference.estimators
except ImportError as error:
    print(error)
"""
    assert "mlcanon[sklearn]" in python(script)
