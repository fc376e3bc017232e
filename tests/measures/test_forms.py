"""The data of the forms raise no false alarm, and catch what dense floats cannot."""

from functools import wraps
from itertools import pairwise

import numpy as np
import pytest

from mlcanon.conformance.adapter import _FORMS
from mlcanon.conformance.cases.classes import FORMS
from mlcanon.conformance.cases.forms import takers
from mlcanon.spec import entries
from support.candidate import Sound, candidates, label
from support.judging import examine

FIRST = {sound.id: sound for sound in reversed(candidates(Sound))}
SOUND = [one for one in FIRST.values() if takers("integer", entries[one.id].inputs)]


def is_sparse(table):
    return hasattr(table, "toarray")


def dense(table, dtype=float):
    return np.array(table.toarray() if is_sparse(table) else table, dtype, order="C")


def converting(sound, dtype):
    """As a library does on entry."""
    inputs = entries[sound.id].inputs

    @wraps(sound.function)
    def function(**given):
        for one in (one for one in inputs if one.shape and one.name in given and one.when(given)):
            if not one.member:
                given[one.name] = dense(given[one.name], int if one.domain.integer else dtype)
        return sound.function(**given)

    return function


@pytest.mark.parametrize("sound", SOUND, ids=label)
def test_sound_code_passes_in_every_form(sound, seed):
    dtype = "float32" if seed % 2 else "float64"
    result = examine(
        sound.id,
        converting(sound, dtype),
        seed=seed,
        cases=120,
        rows=301,
        classes={"csr", "strided", "integer", "large_csr"},
        forms=("csr", "strided", "integer"),
        dtype=dtype,
        **sound.options,
    )
    assert result.findings == ()
    assert result.forms


def covariance(centred):
    return centred.T @ centred / (len(centred) - 1)


def mean_of_stored(X):
    mean = np.ravel(X.sum(0)) / np.maximum(X.getnnz(0), 1) if is_sparse(X) else X.mean(0)
    return covariance(dense(X) - mean)


def centred_in_place(X):
    X = X.toarray() if is_sparse(X) else X.copy()
    X[:] = X - X.mean(0)
    return covariance(dense(X))


def own_memory(X):
    X = dense(X) if is_sparse(X) else dense(X.ravel("K").reshape(X.shape))
    return covariance(X - X.mean(0))


def no_strides(y, predicted):
    read = np.lib.stride_tricks.as_strided(y, strides=(y.itemsize,))
    return np.mean(np.abs(dense(read) - predicted))


def bisected(X, coef, intercept):
    if getattr(X, "format", "") != "csr":
        return dense(X) @ coef + intercept
    table = np.zeros(X.shape)
    for i, (start, end) in enumerate(pairwise(X.indptr)):
        for j in range(X.shape[1]):
            at = start + np.searchsorted(X.indices[start:end], j)
            table[i, j] = X.data[at] if at < end and X.indices[at] == j else 0
    return table @ coef + intercept


def reduced_at_starts(X, coef, intercept):
    """An empty row gets the next one's first term."""
    if getattr(X, "format", "") != "csr":
        return dense(X) @ coef + intercept
    return np.add.reduceat(np.append(X.data * coef[X.indices], 0), X.indptr[:-1]) + intercept


def stored_means_present(X, y, alpha, query):
    X = X.copy()
    if is_sparse(X):
        X.data[:] = 1
    rows = [dense(X)[y == k] for k in range(y.max() + 1)]
    shares = [(some.sum(0) + alpha) / (len(some) + 2 * alpha) for some in rows]
    return {"feature_probabilities": shares}


def narrow_offsets(X, coef, intercept):
    if getattr(X, "format", "") != "csr":
        return dense(X) @ coef + intercept
    terms, starts = X.data * coef[X.indices], X.indptr.astype(np.uint8)
    return intercept + np.array([terms[a:b].sum() for a, b in pairwise(starts)])


FAULTY = [
    ("pca.covariance", mean_of_stored, "csr"),
    ("pca.covariance", centred_in_place, "integer"),
    ("pca.covariance", own_memory, "column_major"),
    ("metric.mean_absolute_error", no_strides, "strided"),
    ("metric.mean_absolute_error", lambda y, predicted: np.mean(abs(y - predicted)), "integer"),
    ("kernel.linear", lambda X, Z: dense(X @ Z.T), "integer"),
    ("linear.predict", bisected, "csr_unsorted"),
    ("linear.predict", reduced_at_starts, "csr"),
    ("linear.predict", narrow_offsets, "large_csr"),
    ("bayes.fit_bernoulli", stored_means_present, "csr"),
]


@pytest.mark.parametrize(("id", "function", "kind"), FAULTY)
def test_a_fault_that_needs_a_form_is_caught(id, function, kind, pytestconfig):
    for seed in pytestconfig.getoption("seeds") or [0]:
        classes = {"plain", "large_csr", *FORMS}
        result = examine(id, function, seed=seed, forms=_FORMS, classes=classes, rows=301)
        found = {one.input_class: one for one in result.findings}
        assert found.keys() & {kind, "plain"} == {kind}, seed
        assert "The same data passes as plain dense arrays." in found[kind].diagnosis


def test_a_fault_of_dense_input_is_not_listed_again_for_each_form():
    result = examine("kernel.linear", lambda X, Z: dense(X) @ dense(Z).T + 1, forms=_FORMS)
    assert result.fails()
    assert FORMS.keys().isdisjoint(one.input_class for one in result.findings)


def test_a_fault_of_the_data_and_not_of_the_form_is_called_so():
    def function(X, Z):
        return dense(X) @ dense(Z).T + (dense(X) == 0).mean().round(1) // 0.3

    result = examine("kernel.linear", function, forms=["csr"], classes={"plain", "csr"})
    (finding,) = result.findings
    assert "The same data fails as plain dense arrays too." in finding.diagnosis
