"""An estimator's warning is of both classes, and a plain function's of the plain one alone."""

import pickle
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from sklearn import exceptions
from sklearn.pipeline import make_pipeline

from mlcanon import reference
from mlcanon.reference import svm
from mlcanon.reference._core import convergence, threads
from support.estimators import clusters, quick

X, y = clusters(2)
BOTH = (reference.ConvergenceWarning, exceptions.ConvergenceWarning)


def plain():
    return svm.fit(X, 2 * y - 1, kernel="rbf", max_iterations=1)


def wrapped():
    return quick("SVC", max_iter=1).fit(X, y)


def assert_of_both_and_from_here(caught):
    for warning in caught:
        assert all(issubclass(warning.category, base) for base in BOTH)
        assert warning.filename == __file__


@pytest.mark.parametrize(
    "fit",
    [
        pytest.param(lambda: quick("LogisticRegression", max_iter=1).fit(X, y), id="logistic"),
        pytest.param(lambda: make_pipeline(quick("SVC", max_iter=1)).fit(X, y), id="svm"),
        pytest.param(lambda: quick("GaussianMixture", n_components=2, max_iter=1).fit(X), id="gmm"),
        pytest.param(lambda: quick("KMeans").fit_transform(np.ones((9, 1))), id="kmeans"),
        pytest.param(lambda: quick("TSNE", max_iter=251).fit_transform(X), id="tsne"),
    ],
)
def test_an_estimator_warns_with_both_classes_at_its_callers_line(fit):
    with pytest.warns(exceptions.ConvergenceWarning) as caught:
        fit()
    assert_of_both_and_from_here(caught)


def test_scikit_learns_filter_does_not_hide_a_plain_svm_warning():
    with warnings.catch_warnings(record=True, action="always") as caught:
        warnings.simplefilter("ignore", exceptions.ConvergenceWarning)
        wrapped()
        plain()
    assert [(one.category, one.filename) for one in caught] == [(BOTH[0], __file__)]


@pytest.mark.filterwarnings("error")
def test_an_svm_warning_raised_as_an_error_pickles_and_leaves_plain_calls_plain():
    with pytest.raises(exceptions.ConvergenceWarning) as raised:
        wrapped()
    assert type(pickle.loads(pickle.dumps(raised.value))) is raised.type
    with pytest.raises(reference.ConvergenceWarning) as raised:
        plain()
    assert raised.type is reference.ConvergenceWarning


@pytest.mark.filterwarnings("error")
def test_plain_and_wrapped_svm_fits_at_once_each_keep_their_class(monkeypatch):
    barrier, fit = threading.Barrier(2, timeout=60), svm.fit

    def together(*args, **options):
        barrier.wait()
        try:
            return fit(*args, **options)
        finally:
            barrier.wait()

    monkeypatch.setattr(svm, "fit", together)
    with ThreadPoolExecutor(2) as pool:
        errors = [call.exception() for call in [pool.submit(plain), pool.submit(wrapped)]]
    assert [[isinstance(error, base) for base in BOTH] for error in errors] == [
        [True, False],
        [True, True],
    ]


def test_an_svm_warning_on_the_librarys_threads_is_the_callers(monkeypatch):
    barrier, fit = threading.Barrier(2, timeout=60), svm.fit

    def twice(*args, **options):
        def once(_):
            barrier.wait()
            return fit(*args, **options)

        return threads.run(once, range(2))[0]

    monkeypatch.setattr(threads, "count", lambda: 2)
    monkeypatch.setattr(svm, "fit", twice)
    with pytest.warns(exceptions.ConvergenceWarning) as caught:
        wrapped()
    assert len(caught) == 2
    assert_of_both_and_from_here(caught)


def test_every_warning_takes_the_one_way():
    files = Path(reference.__file__).parent.rglob("*.py")
    direct = [file for file in files if b"warnings.warn(" in file.read_bytes()]
    assert direct == [Path(convergence.__file__)]
