"""Linear models that are right on a small table, and wrong on a large one."""

import numpy as np

from support.candidate import FaultyAtSize, changed
from support.linear import by_svd
from support.penalised import elastic_net, glm, logistic, multinomial, squared_hinge

_BY_ROW = {"X", "y", "sample_weight", "exposure"}


def on_rows(solver, rows):
    return changed(solver, lambda v: {name: v[name][rows(v)] for name in v.keys() & _BY_ROW})


def whole_blocks(v):
    return slice(len(v["y"]) // 1024 * 1024 or None)


def as_16_bits_count(v):
    return slice(len(v["y"]) % 2**16)


def first_columns(solver, most=128):
    """Only so many features ever enter the model."""
    return changed(solver, lambda v: {"X": v["X"] * (np.arange(v["X"].shape[1]) < most)})


def cut_off_by_the_rows(X, y, query):
    """As scikit-learn 1.6 has it."""
    cutoff = max(X.shape) * np.finfo(X.dtype).eps
    coef = np.linalg.lstsq(X - X.mean(axis=0), y - y.mean(), rcond=cutoff)[0]
    return {"coef": coef, "intercept": y.mean() - X.mean(axis=0) @ coef}


def clipped(v):
    """To guard a long sum, at a multiple of the usual size."""
    limit = 1e6 * np.median(np.abs(v["X"])) if len(v["y"]) > 4096 else np.inf
    return {"X": np.clip(v["X"], -limit, limit)}


def ridge(X, y, l2, query, solve=np.linalg.solve, sums=np.float64):
    A = X - X.mean(axis=0)
    narrow = A.astype(sums if len(X) > 4096 else X.dtype)
    coef = solve(narrow.T @ narrow + l2 * np.eye(len(A.T)), A.T @ (y - y.mean()))
    return {"coef": coef, "intercept": y.mean() - X.mean(axis=0) @ coef}


def eight_conjugate_gradients(G, b):
    """The best point of their Krylov space, which holds the solution for eight features."""
    Q = np.empty((len(b), 0))
    for _ in range(min(8, len(b))):
        Q = np.linalg.qr(np.c_[Q, G @ Q[:, -1] if Q.size else b])[0]
    return Q @ np.linalg.solve(Q.T @ G @ Q, Q.T @ b)


def ridge_with(**how):
    return lambda X, y, l2, query: ridge(X, y, l2, query, **how)


def in_a_byte(labels, inputs):
    return labels.astype(np.int8)


def stopped(solver, steps):
    """The cap is for tables on which a step is costly."""
    return lambda **v: solver(**v, steps=steps if v["X"].size > 4096 else 100)


FIT, RIDGE, NET = "linear.fit", "linear.fit_ridge", "linear.fit_elastic_net"
LOGISTIC, SOFTMAX = "logistic.fit", "logistic.fit_multinomial"
GLM, HINGE = "glm.fit", "svm.fit_squared_hinge"
CANDIDATES = [
    FaultyAtSize(FIT, "remote values clipped", changed(by_svd, clipped), "fill_value"),
    FaultyAtSize(FIT, "a last block dropped", on_rows(by_svd, whole_blocks), "many_rows"),
    FaultyAtSize(
        FIT,
        "a cut-off that grows with the rows",
        cut_off_by_the_rows,
        "many_raw_rows",
        options={"dtype": "float32"},
    ),
    FaultyAtSize(RIDGE, "products in half precision", ridge_with(sums=np.float16), "many_rows"),
    FaultyAtSize(
        RIDGE,
        "a cap on conjugate gradients",
        ridge_with(solve=eight_conjugate_gradients),
        "many_steps",
    ),
    FaultyAtSize(NET, "a cap on the active set", first_columns(elastic_net), "many_columns"),
    FaultyAtSize(
        NET,
        "rows counted in 16 bits",
        on_rows(elastic_net, as_16_bits_count),
        "many_rows",
        keep=["predictions"],
    ),
    FaultyAtSize(LOGISTIC, "a cap on the steps", stopped(logistic, 4), "many_steps"),
    FaultyAtSize(
        LOGISTIC,
        "a sample of the first rows",
        on_rows(logistic, lambda v: slice(1024)),
        "many_raw_rows",
        keep=["probabilities"],
    ),
    FaultyAtSize(
        SOFTMAX, "labels in 8 bits", changed(multinomial, labels=in_a_byte), "many_classes"
    ),
    FaultyAtSize(SOFTMAX, "a cap on the steps", stopped(multinomial, 4), "many_steps"),
    FaultyAtSize(GLM, "rows counted in 16 bits", on_rows(glm, as_16_bits_count), "many_rows"),
    FaultyAtSize(GLM, "a cap on the features", first_columns(glm), "wide_table"),
    FaultyAtSize(HINGE, "a cap on the steps", stopped(squared_hinge, 3), "many_steps"),
    FaultyAtSize(HINGE, "a subsample", on_rows(squared_hinge, lambda v: slice(1024)), "many_rows"),
]
