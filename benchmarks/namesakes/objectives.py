"""What each convex estimator minimises, from its fitted attributes and scikit-learn's docs."""

from collections.abc import Callable
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import logsumexp
from sklearn.metrics import mean_tweedie_deviance

from benchmarks.speed.data import Floats


def _squares(model: Any, X: Floats, y: Floats) -> float:
    return float(np.sum((y - X @ model.coef_ - model.intercept_) ** 2))


def _ridge(model: Any, X: Floats, y: Floats) -> float:
    return _squares(model, X, y) + float(model.alpha * model.coef_ @ model.coef_)


def _elastic_net(model: Any, X: Floats, y: Floats) -> float:
    w, share = model.coef_, getattr(model, "l1_ratio", 1.0)
    penalty = share * np.abs(w).sum() + (1 - share) * w @ w / 2
    return _squares(model, X, y) / (2 * len(y)) + float(model.alpha * penalty)


def _deviance(power: int, model: Any, X: Floats, y: Floats) -> float:
    scores = X @ model.coef_ + model.intercept_
    deviance = mean_tweedie_deviance(y, np.exp(scores) if power else scores, power=power)
    return float(deviance + model.alpha * model.coef_ @ model.coef_) / 2


def _log_loss(model: Any, X: Floats, y: Any) -> float:
    scores = X @ model.coef_.T + model.intercept_
    scores = np.c_[np.zeros(len(X)), scores] if scores.shape[1] == 1 else scores
    losses = logsumexp(scores, axis=1) - scores[y[:, None] == model.classes_]
    return float(model.C * losses.sum() + np.sum(model.coef_**2) / 2)


def _squared_hinge(model: Any, X: Floats, y: Any) -> float:
    signs = np.where(y[:, None] == model.classes_[-len(model.coef_) :], 1, -1)
    slack = np.maximum(0, 1 - signs * (X @ model.coef_.T + model.intercept_))
    return float(model.C * np.sum(slack**2) + np.sum(np.c_[model.coef_, model.intercept_] ** 2) / 2)


def _half_norm(beta: Floats, rows: Floats, X: Floats) -> float:
    """Under the default kernel."""
    kernel = np.exp(-cdist(rows, rows, "sqeuclidean") / (X.shape[1] * X.var()))
    return float(beta @ kernel @ beta) / 2


def _classes_dual(model: Any, X: Floats, y: Any) -> float:
    """Summed over the pairs of classes."""
    total, of = 0.0, np.searchsorted(model.classes_, y[model.support_])
    for i, j in combinations(range(len(model.classes_)), 2):
        beta = np.r_[model.dual_coef_[j - 1, of == i], model.dual_coef_[i, of == j]]
        rows = X[np.r_[model.support_[of == i], model.support_[of == j]]]
        total += _half_norm(beta, rows, X) - np.abs(beta).sum()
    return total


def _regression_dual(model: Any, X: Floats, y: Floats) -> float:
    beta = model.dual_coef_[0]
    linear = model.epsilon * np.abs(beta).sum() - beta @ y[model.support_]
    return _half_norm(beta, X[model.support_], X) + float(linear)


OBJECTIVES: dict[str, Callable[[Any, Floats, Any], float]] = {
    "ElasticNet": _elastic_net,
    "GammaRegressor": partial(_deviance, 2),
    "IsotonicRegression": lambda model, X, y: float(np.sum((model.predict(X) - y) ** 2)),
    "Lasso": _elastic_net,
    "LinearRegression": _squares,
    "LinearSVC": _squared_hinge,
    "LogisticRegression": _log_loss,
    "PoissonRegressor": partial(_deviance, 1),
    "Ridge": _ridge,
    "SVC": _classes_dual,
    "SVR": _regression_dual,
    "TweedieRegressor": partial(_deviance, 0),
}
