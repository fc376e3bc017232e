"""Sound estimators whose answers depend on chance, on ties, or on when they stop."""

import numpy as np


class Base:
    def __sklearn_tags__(self):
        return self


def _arrays(X, y, weights):
    X, y = np.array(X, dtype=float), np.array(y)
    if X.ndim != 2 or y.ndim != 1:
        raise ValueError("X must be a dense table, and y one target")
    return X, y, np.ones(len(X)) if weights is None else np.array(weights, dtype=float)


class Stump(Base):
    """The first best split wins, so rounding settles a tie."""

    estimator_type = "regressor"

    def fit(self, X, y, sample_weight=None):
        X, y, w = _arrays(X, y, sample_weight)
        X, y, w, self.best_ = X[w > 0], y[w > 0], w[w > 0], (-1, 0, np.inf, 0, 0)
        for j, column in enumerate(X.T):
            values = np.unique(column)
            cuts = np.append((values[1:] + values[:-1]) / 2, np.inf)
            left = column <= cuts[:, None]
            weights, sums = [left @ w, ~left @ w], [left @ (w * y), ~left @ (w * y)]
            means = np.divide(sums, np.maximum(weights, 1e-300))
            gains = (means * sums).sum(axis=0)
            if gains.max() > self.best_[0]:
                self.best_ = (gains.max(), j, cuts[gains.argmax()], *means[:, gains.argmax()])
        return self

    def predict(self, X):
        _, j, cut, low, high = self.best_
        return np.where(np.array(X, dtype=float)[:, j] <= cut, low, high)


class UnseededBagging(Base):
    """Nothing in its signature says that it draws, or that it takes a bootstrap."""

    estimator_type = "regressor"

    def fit(self, X, y, sample_weight=None):
        X, y, w = _arrays(X, y, sample_weight)
        drawn = np.random.default_rng().multinomial(len(X), w / w.sum(), size=3)
        self.stumps_ = [Stump().fit(X, y, counts) for counts in drawn]
        return self

    def predict(self, X):
        return np.mean([one.predict(X) for one in self.stumps_], axis=0)


class Neighbours(Base):
    """Four of them vote, so votes tie. In a tie of distances, all at that distance vote."""

    estimator_type = "classifier"

    def fit(self, X, y):
        self.rows_, y, _ = _arrays(X, y, None)
        self.classes_, self.codes_ = np.unique(y, return_inverse=True)
        return self

    def predict_proba(self, X):
        distances = np.abs(np.array(X, dtype=float)[:, None] - self.rows_).sum(axis=2)
        near = distances <= np.sort(distances)[:, :4].max(axis=1, keepdims=True)
        votes = near @ np.eye(len(self.classes_))[self.codes_]
        return votes / votes.sum(axis=1, keepdims=True)

    def predict(self, X):
        return self.classes_[self.predict_proba(X).argmax(axis=1)]


class NearestRow(Base):
    """In a tie of distances, the earlier row wins."""

    estimator_type = "regressor"

    def fit(self, X, y):
        self.rows_, self.targets_, _ = _arrays(X, y, None)
        return self

    def predict(self, X):
        distances = np.abs(np.array(X, dtype=float)[:, None] - self.rows_).sum(axis=2)
        return self.targets_[distances.argmin(axis=1)].astype(float)


class RandomStarts(Base):
    """k-means from rows that are drawn by weight. Its clusters have no fixed names."""

    estimator_type = "clusterer"

    def __init__(self, n_clusters=3, random_state=None):
        self.n_clusters, self.random_state = n_clusters, random_state

    def fit(self, X, y, sample_weight=None):
        X, _, w = _arrays(X, y, sample_weight)
        rng = np.random.default_rng(self.random_state)
        self.centres_ = X[rng.choice(len(X), self.n_clusters, p=w / w.sum())]
        for _ in range(4):
            for k, own in enumerate(np.eye(self.n_clusters)[self.predict(X)].T * w):
                self.centres_[k] = own @ X / own.sum() if own.any() else self.centres_[k]
        return self

    def transform(self, X):
        return np.linalg.norm(np.array(X, dtype=float)[:, None] - self.centres_, axis=2)

    def predict(self, X):
        return self.transform(X).argmin(axis=1)


class Guesser(Base):
    """It draws each prediction from the classes' shares."""

    estimator_type = "classifier"

    def __init__(self, random_state=None):
        self.random_state = random_state

    def fit(self, X, y):
        self.classes_, self.counts_ = np.unique(_arrays(X, y, None)[1], return_counts=True)
        return self

    def predict(self, X):
        rng = np.random.default_rng(self.random_state)
        return rng.choice(self.classes_, len(X), p=self.counts_ / self.counts_.sum())


class Kaczmarz(Base):
    """Ridge regression, a random row at a time, until a pass changes little."""

    estimator_type = "regressor"

    def __init__(self, tol=1e-2, max_iter=100, random_state=None):
        self.tol, self.max_iter, self.random_state = tol, max_iter, random_state

    def fit(self, X, y):
        X, y, _ = _arrays(X, y, None)
        rng, dual = np.random.default_rng(self.random_state), np.zeros(len(X))
        gram = X @ X.T + np.square(X).sum() / 4 * np.eye(len(X))
        for _ in range(self.max_iter):
            before = dual.copy()
            for i in rng.permutation(len(X)):
                dual[i] += (y[i] - gram[i] @ dual) / gram[i, i]
            if np.abs(dual - before).max() <= self.tol * np.abs(dual).max():
                break
        self.coef_ = X.T @ dual
        return self

    def predict(self, X):
        return np.array(X, dtype=float) @ self.coef_


def accuracy(y_true, y_pred, sample_weight=None):
    y_true, y_pred = np.array(y_true), np.array(y_pred)
    if y_true.ndim != 1:
        raise ValueError("labels must be a list")
    return np.average(y_true == y_pred, weights=sample_weight)
