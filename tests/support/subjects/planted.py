"""Estimators and metrics with one planted fault each. `shows` is its relation and check."""

from typing import Literal

import numpy as np
from scipy import sparse


class Base:
    def __sklearn_tags__(self):
        return self


class RidgeBase(Base):
    """Weighted ridge regression, with a method for each step that a fault replaces."""

    estimator_type = "regressor"

    def table(self, X):
        return np.array(X.toarray() if sparse.issparse(X) else X, dtype=float)

    def weights(self, given, rows):
        return np.ones(rows) if given is None else np.array(given, dtype=float)

    def level(self, y, w):
        return np.average(y, axis=0, weights=w)

    def fit(self, X, y, sample_weight=None):
        X, y = self.table(X), np.array(y, dtype=float)
        w = self.weights(sample_weight, len(X))
        self.centre_, self.level_ = np.average(X, axis=0, weights=w), self.level(y, w)
        R = X - self.centre_
        self.coef_ = np.linalg.solve(R.T * w @ R + np.eye(R.shape[1]), R.T * w @ y)
        return self

    def predict(self, X):
        return (self.table(X) - self.centre_) @ self.coef_ + self.level_


class CentroidsBase:
    """It has no tags, so only trying shows that it classifies."""

    def fit(self, X, y):
        X = np.array(X, dtype=float)
        self.classes_, codes = np.unique(y, return_inverse=True)
        self.means_ = np.array([X[codes == k].mean(axis=0) for k in range(len(self.classes_))])
        return self

    def predict_proba(self, X):
        distances = np.linalg.norm(np.array(X, dtype=float)[:, None] - self.means_, axis=2)
        return np.exp(-distances) / np.exp(-distances).sum(axis=1, keepdims=True)

    def predict(self, X):
        return self.classes_[self.predict_proba(X).argmax(axis=1)]


class UnweightedLevel(RidgeBase):
    shows = "weights", "repeated_rows"

    def level(self, y, w):
        return y[w > 0].mean(axis=0)


class ZeroWeighsOne(RidgeBase):
    shows = "weights", "dropped_rows"

    def weights(self, given, rows):
        w = super().weights(given, rows)
        return np.where(w == 0, 1, w)


class NoisyAndUnweighted(RidgeBase):
    """Only a mean over seeds shows it."""

    shows = "weights", "repeated_rows"

    def __init__(self, random_state=None):
        self.random_state = random_state

    def level(self, y, w):
        return y[w > 0].mean(axis=0) + np.random.default_rng(self.random_state).normal(0, 0.3)


class DropsLastRow(RidgeBase):
    shows = "row_order", "reversed"

    def fit(self, X, y):
        return super().fit(self.table(X)[:-1], np.array(y)[:-1])


class TrustsSortedIndices(RidgeBase):
    shows = "sparse", "unsorted_indices"

    def table(self, X):
        if sparse.issparse(X) and X.format == "csr":
            X = sparse.csr_matrix((X.data, X.sorted_indices().indices, X.indptr), X.shape)
        return super().table(X)


class ReadsMemory(RidgeBase):
    shows = "layout", "column_major"

    def table(self, X):
        X = super().table(X) if sparse.issparse(X) else np.asarray(X, dtype=float)
        return X.ravel(order="K").reshape(X.shape)


class KeepsTheType(RidgeBase):
    shows = "dtype", "int64"

    def predict(self, X):
        return super().predict(X).astype(getattr(X, "dtype", float))


class PredictsPlaces(CentroidsBase):
    shows = "labels", "strings"

    def predict(self, X):
        return self.predict_proba(X).argmax(axis=1)


class CentresTheQueries(RidgeBase):
    shows = "batch", "apart"

    def predict(self, X):
        X = self.table(X)
        return (X - X.mean(axis=0)) @ self.coef_ + self.level_


class OneLevelForAll(RidgeBase):
    shows = "outputs", "together"

    def level(self, y, w):
        return super().level(y, w).mean()


class Remembers(RidgeBase):
    shows = "refit", "earlier_fit"

    def fit(self, X, y):
        before = getattr(self, "coef_", 0)
        super().fit(X, y).coef_ += before
        return self


class ForgetsItsLevel(RidgeBase):
    shows = "refit", "pickle"

    def __getstate__(self):
        return {**vars(self), "level_": 0}


class LosesAJob(RidgeBase):
    shows = "threads", "n_jobs"

    def __init__(self, n_jobs=1):
        self.n_jobs = n_jobs

    def level(self, y, w):
        return super().level(y, w) / self.n_jobs


class Contradicts(CentroidsBase):
    shows = "agreement", "predict_proba"

    def predict(self, X):
        return self.classes_[self.predict_proba(X).argmin(axis=1)]


class CentresInPlace(RidgeBase):
    shows = "agreement", "inputs"

    def fit(self, X, y):
        super().fit(X, y)
        if isinstance(X, np.ndarray) and X.flags.writeable and X.dtype == float:
            X -= self.centre_
        return self


class WrongUnderOptions(RidgeBase):
    """Right at its defaults. A word, a flag and a number each bring a fault."""

    def __init__(self, solver: Literal["a", "b", "c"] = "a", fast=False, depth=1):
        self.solver, self.fast, self.depth = solver, fast, depth

    def weights(self, given, rows):
        is_wrong = self.solver == "c" or self.fast or self.depth > 5
        return super().weights(given, rows) ** (2 if is_wrong else 1)


class WrongUnderEveryOption(WrongUnderOptions):
    shows = "weights", "repeated_rows"

    def weights(self, given, rows):
        return RidgeBase.weights(self, given, rows) ** 2


class UntaggedSplit:
    """It always splits on the first column, so shuffled columns move it as chance would."""

    shows = "weights", "repeated_rows"

    def __init__(self, steps=1, n_estimators=1):
        self.steps, self.n_estimators = steps, n_estimators

    def fit(self, X, y, sample_weight=None):
        X, y = np.array(X, dtype=float), np.array(y, dtype=float)
        terms = y * (1 if sample_weight is None else np.array(sample_weight))
        self.means_ = [terms[side].sum() / len(y) for side in (X[:, 0] <= 0.7, X[:, 0] > 0.7)]
        return self

    def predict(self, X):
        return np.where(np.array(X, dtype=float)[:, 0] <= 0.7, *self.means_)


def divides_by_the_rows(y_true, y_pred, sample_weight=None):
    errors = np.abs(np.array(y_true, dtype=float) - np.array(y_pred, dtype=float))
    return np.mean(errors.T * (1 if sample_weight is None else np.array(sample_weight)))


def subtracts_unsigned(y_true, y_pred):
    return np.mean(np.abs(np.array(y_true) - np.array(y_pred)), dtype=float)


divides_by_the_rows.shows = "weights", "repeated_rows"
subtracts_unsigned.shows = "dtype", "uint8"
