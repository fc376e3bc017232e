"""Least squares."""

from functools import partial
from zlib import crc32

import numpy as np
from scipy.linalg import solve_triangular
from scipy.sparse.linalg import lsqr

from support.candidate import Faulty, Following, Sound, changed, unweighted
from support.linear import FORMULAS, by_pinv, by_qr, by_svd, normal_equation

FIT, RIDGE = "linear.fit", "linear.fit_ridge"
SKLEARN = "https://github.com/scikit-learn/scikit-learn/"


def any_minimiser(**v):
    solvers = [by_qr, by_svd, partial(by_svd, wander=3)]
    return solvers[crc32(v["X"].tobytes()) % len(solvers)](**v)


def lstsq(A, b):
    return np.linalg.lstsq(A, b, rcond=1e-14)[0]


def about_the_plain_mean(X, y, query, sample_weight=None):
    """Rows of weight 0 pull the centre away, and subtracting it then rounds the others."""
    centre = X.mean(axis=0)
    answer = by_qr(X - centre, y, query - centre, sample_weight)
    return {**answer, "intercept": answer["intercept"] - centre @ answer["coef"]}


def through_origin(X, y, query):
    coef = lstsq(X, y)
    return {"coef": coef, "intercept": 0, "predictions": query @ coef}


def reweighted(edit):
    """The weights are edited, where there are any."""
    name = "sample_weight"
    return changed(by_qr, lambda v: {name: edit(v[name])} if name in v else {})


def centred(solve):
    def solver(X, y, query):
        coef = solve(X - X.mean(axis=0), y - y.mean())
        return {"coef": coef, "intercept": y.mean() - X.mean(axis=0) @ coef}

    return solver


def weighted_then_centred(X, y, query, sample_weight=None):
    roots = np.ones(len(y)) if sample_weight is None else np.sqrt(sample_weight)
    return by_qr(roots[:, None] * X, roots * y, query)


def ridge_on_everything(X, y, query):
    A = np.column_stack([np.ones(len(X)), X])
    theta = np.linalg.solve(A.T @ A + 1e-3 * np.eye(len(A.T)), A.T @ y)
    return {"coef": theta[1:], "intercept": theta[0]}


def descent(A, b):
    coef, rate = np.zeros(len(A.T)), 1 / np.linalg.norm(A, 2) ** 2
    for _ in range(20):
        coef -= rate * A.T @ (A @ coef - b)
    return coef


def two_features(A, b):
    return np.append(lstsq(A[:, :2], b), np.zeros(len(A.T[2:])))


def distinct_rows(v):
    first = np.unique(v["X"], axis=0, return_index=True)[1]
    return {name: v[name][first] for name in v.keys() - {"query"}}


def recentred_query(v):
    return {"query": v["query"] - v["query"].mean(axis=0) + v["X"].mean(axis=0)}


def without_intercept(predictions, v):
    return predictions - by_qr(**v)["intercept"]


def one_at_a_time(X, y, beta, rate):
    """Each coefficient's slope sees the new values of those before it."""
    for j in range(len(beta)):
        beta[j] -= rate * X[:, j] @ (X @ beta - y) / len(y)
    return beta


def whole_batches(X, y, beta):
    """The rows that do not fill a last batch are dropped."""
    rows = slice(len(y) // 32 * 32 or None)
    return FORMULAS["linear.gradient"](X[rows], y[rows], beta)


def expanded_cost(X, y, beta):
    return (y @ y - 2 * beta @ (X.T @ y) + beta @ (X.T @ X) @ beta) / (2 * len(y))


def down_to_eps(A, b):
    """Right for multiples and for any units, but a centred column keeps its mean's rounding."""
    lengths = np.where(A.any(axis=0), np.linalg.norm(A, axis=0), 1)
    return np.linalg.lstsq(A / lengths, b, rcond=4 * np.finfo(A.dtype).eps)[0] / lengths


def ridge(X, y, l2, query, sample_weight=None, fit_intercept=1, intercept_l2=0):
    """Least squares with a row for each penalty, solved again for each row that is left out."""
    weights = np.ones_like(y) if sample_weight is None else sample_weight

    def solve(weights):
        centred = fit_intercept and not intercept_l2
        first = np.argmax(weights)
        x0, y0 = (centred * (A[first] + weights @ (A - A[first]) / weights.sum()) for A in (X, y))
        design = np.c_[np.full_like(y, fit_intercept), X - x0]
        penalties = np.array([intercept_l2 if fit_intercept else 1] + [l2] * X.shape[1], X.dtype)
        roots = np.sqrt(weights)
        Q, R = np.linalg.qr(np.r_[roots[:, None] * design, np.diag(np.sqrt(penalties))])
        level, *coef = solve_triangular(R, Q[: len(y)].T @ (roots * (y - y0)))
        return np.array(coef), lambda rows: y0 + fit_intercept * level + (rows - x0) @ coef, Q

    coef, at, Q = solve(weights)
    if X.size > 1000:  # but by the leverages on a large table
        left_out = y - (y - at(X)) / (1 - np.square(Q[: len(y)]).sum(axis=1))
    else:
        others = [weights * (np.arange(len(y)) != row) for row in range(len(y))]
        left_out = [solve(own)[1](x) if own.any() else 0 for own, x in zip(others, X, strict=True)]
    answer = {"coef": coef, "intercept": at(0 * X[0]), "predictions": at(query)}
    return answer | {"leave_one_out": np.array(left_out)}


def ridge_with(name, edit):
    return changed(ridge, lambda v: {name: edit(v)})


def total_weight(v):
    return v.get("sample_weight", np.ones(len(v["y"]))).sum()


def weights_to(power):
    return ridge_with("sample_weight", lambda v: v.get("sample_weight", 1 + 0 * v["y"]) ** power)


def generalised_cross_validation(_, v):
    """Every row gets the mean leverage."""
    X = v["X"] - v["X"].mean(axis=0)
    freedom = 1 + np.trace(np.linalg.solve(X.T @ X + v["l2"] * np.eye(len(X.T)), X.T @ X))
    residuals = v["y"] - ridge(**v | {"query": v["X"]})["predictions"]
    return v["y"] - residuals / (1 - freedom / len(X))


def uncentred_normal_equations(X, y, l2, query):
    A = np.c_[np.ones(len(X)), X]
    theta = np.linalg.pinv(A.T @ A + np.diag([0] + [l2] * len(X.T))) @ (A.T @ y)
    return {"coef": theta[1:], "intercept": theta[0]}


CANDIDATES = [
    Sound(RIDGE, "QR, refitted without each row", ridge),
    Following(RIDGE, "intercept penalised", lambda **v: ridge(**v, intercept_l2=v["l2"])),
    Following(RIDGE, "mean loss", ridge_with("l2", lambda v: v["l2"] * total_weight(v)), cases=4),
    Following(RIDGE, "no half in the penalty", ridge_with("l2", lambda v: 2 * v["l2"]), cases=4),
    Following(RIDGE, "no intercept", ridge_with("fit_intercept", lambda v: 0), cases=4),
    Following(RIDGE, "weights ignored", changed(ridge, unweighted), keep=["coef"]),
    Following(RIDGE, "weights squared", weights_to(2), keep=["coef"]),
    Following(RIDGE, "roots of the weights", weights_to(0.5), keep=["coef"]),
    Faulty(
        RIDGE, "an intercept all the same", ridge_with("fit_intercept", lambda v: 1), "intercept"
    ),
    Faulty(
        RIDGE,
        "the mean leverage for every row",
        changed(ridge, leave_one_out=generalised_cross_validation),
        "leave_one_out",
    ),
    Faulty(
        RIDGE, "normal equations of the raw design", uncentred_normal_equations, "coef", "unstable"
    ),
    Sound(FIT, "QR or SVD, anywhere among the minimisers", any_minimiser),
    Sound("linear.normal_equation", "QR", normal_equation),
    Sound("linear.gradient", "as printed", FORMULAS["linear.gradient"]),
    Following(FIT, "no intercept", through_origin, cases=4),
    Following(FIT, "weights ignored", changed(by_qr, unweighted), keep=["coef"]),
    Following(FIT, "weights squared", reweighted(np.square), keep=["coef"]),
    Following(FIT, "roots of the weights", reweighted(np.sqrt), keep=["coef"]),
    Faulty(
        FIT,
        "a pseudo-inverse of the raw design",
        by_pinv,
        "coef",
        "unstable",
        keep=["coef"],
        report="https://github.com/statsmodels/statsmodels/issues/9258",
    ),
    Faulty(
        FIT, "weighted before centring", weighted_then_centred, "coef", report=SKLEARN + "pull/5526"
    ),
    Faulty(
        FIT,
        "the intercept from data that were centred in place",
        changed(by_qr, intercept=lambda _, v: v["y"].mean()),
        "intercept",
        report=SKLEARN + "issues/27172",
    ),
    Faulty(
        FIT,
        "LSQR with a loose tolerance",
        centred(lambda A, b: lsqr(A, b, atol=1e-6, btol=1e-6)[0]),
        "coef",
        "unstable",
        report=SKLEARN + "issues/30131",
    ),
    Faulty(FIT, "a fixed number of descent steps", centred(descent), "coef"),
    Faulty(FIT, "a penalty, on the intercept too", ridge_on_everything, "intercept"),
    Faulty(FIT, "whole weights only", reweighted(np.ceil), "coef", "unstable"),
    Faulty(
        FIT,
        "a weight of 0 taken for none",
        reweighted(lambda w: w + (w == 0)),
        "coef",
        options={"first": ["zero_weights"]},
    ),
    Faulty(FIT, "two features only", centred(two_features), "coef"),
    Faulty(FIT, "repeated rows dropped", changed(by_qr, distinct_rows), "coef"),
    Faulty(
        FIT,
        "full rank only",
        centred(lambda A, b: np.linalg.solve(A.T @ A, A.T @ b)),
        "exception",
        "error",
    ),
    Faulty(
        FIT,
        "the query centred on its own mean",
        changed(by_qr, recentred_query),
        "predictions",
        keep=["predictions"],
    ),
    Faulty(
        FIT,
        "predictions without the intercept",
        changed(by_qr, predictions=without_intercept),
        "agreement",
    ),
    Faulty("linear.descent_step", "updated in place", one_at_a_time, "value"),
    Faulty("linear.gradient", "whole batches only", whole_batches, "value"),
    Faulty(
        "linear.normal_equation",
        "a small ridge",
        lambda X, y: np.linalg.solve(X.T @ X + 1e-10 * np.eye(len(X.T)), X.T @ y),
        "value",
        "unstable",
    ),
    Sound("linear.cost", "as printed", FORMULAS["linear.cost"]),
    Faulty("linear.cost", "the square multiplied out", expanded_cost, "value", "unstable"),
    Faulty(FIT, "centred without the weights", about_the_plain_mean, "coef", "unstable"),
    Faulty(
        FIT, "a cut-off of eps after centring", centred(down_to_eps), "fitted_values", "unstable"
    ),
]
