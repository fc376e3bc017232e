"""A sound support vector machine, and the textbook's formulas and kernels."""

from zlib import crc32

import numpy as np
from numpy.linalg import norm

from mlcanon.reference.svm import textbook


def squared_distance(X, Z):
    blocks = np.array_split(X, 1 + X.size * len(Z) // 2**20)
    return np.vstack([((rows[:, None] - Z) ** 2).sum(axis=2) for rows in blocks])


def kernel_matrix(X, Z, kernel, gamma, coef0, degree):
    if kernel == "rbf":
        return np.exp(-gamma * squared_distance(X, Z))
    return X @ Z.T if kernel == "linear" else (gamma * X @ Z.T + coef0) ** degree


def smo(gram, y, least, most, stop, steps=None):
    """αy by the textbook's SMO, and the two ends of the interval of b. `steps` cuts it short."""
    signed, limit = np.zeros(len(y)), steps or textbook.MOST_STEPS
    low, high = textbook.smo(gram.astype(float), y.astype(float), least, most, signed, stop, limit)
    if not steps and low - high > stop:
        raise FloatingPointError("SMO did not converge")
    # With no bound, a kernel that rounding has made indefinite lets α grow for ever.
    hopeless = 1 / (np.finfo(gram.dtype).eps * np.abs(gram).max() or 1)
    if not (np.abs(signed[np.isinf(most - least)]) <= hopeless).all():
        raise FloatingPointError("the margins are lost in rounding")
    return signed, low, high


def interior(gram, y, least, most, stop):
    """As `smo`, by a primal-dual interior-point method, to which a large C makes no difference."""
    least, most = np.maximum(least, -1e13), np.minimum(most, 1e13)
    system = np.pad(gram.astype(float), (0, 1), constant_values=1)
    system[-1, -1], b = 0, 0.0
    gaps, prices = np.tile(most - least, (2, 1)) / 2, np.ones((2, len(y)))
    for _ in range(300):
        signed = np.where(gaps[0] < gaps[1], least + gaps[0], most - gaps[1])
        residual, largest = np.append(y, 0) - system @ np.append(signed, b), np.abs(signed).max()
        noise = 2.0**-50 * np.abs(gram) @ np.abs(signed)
        wrong = np.maximum(residual[:-1] * (gaps[1] > 1e-9 * largest), 0)
        wrong -= np.minimum(residual[:-1] * (gaps[0] > 1e-9 * largest), 0)
        if (wrong < stop / 2 + noise).all() and (gaps * prices).mean() < 1e-9 * stop * largest:
            return signed, b, b
        aims, ratios = (gaps * prices).mean() / 5 / gaps, prices / gaps
        stiffer = system + np.diag(np.append(ratios.sum(axis=0), 0))
        *move, turn = np.linalg.solve(stiffer, residual + np.append(aims[0] - aims[1], 0))
        moves = np.outer([1, -1], move)
        changes = aims - prices - ratios * moves
        share = 0.99 / max(0.99, -(moves / gaps).min(), -(changes / prices).min())
        gaps, prices, b = gaps + share * moves, prices + share * changes, b + share * turn
    raise FloatingPointError("the interior-point method did not converge")


def patient(gram, y, least, most, stop):
    """SMO, unless it crawls or overflows."""
    signed, low, high = smo(gram, y, least, most, stop, 10**6)
    if -np.inf < low - high <= stop:
        return signed, low, high
    return interior(gram, y, least, most, stop)


def fit(
    X,
    y,
    query,
    C=np.inf,
    kernel="linear",
    gamma=1,
    coef0=0,
    degree=1,
    sample_weight=1,
    *,
    stop=5e-7,
    solve=smo,
    matrix=kernel_matrix,
):
    """The kernel has the inputs' type, as in LIBSVM. b lies at either end or in the middle."""
    caps = C * np.broadcast_to(sample_weight, y.shape).astype(float)
    gram = matrix(X, X, kernel, gamma, coef0, degree)
    signed, low, high = solve(gram, y, np.where(y > 0, 0, -caps), np.where(y > 0, caps, 0), stop)
    b = low + crc32(X.tobytes()) % 3 / 2 * (high - low)
    decision = signed @ matrix(X, query, kernel, gamma, coef0, degree) + b
    labels = np.where(decision >= 0, 1, -1)
    return {"alpha": signed * y, "w": signed @ X, "b": b, "decision": decision, "labels": labels}


def chunking(X, y, query, **settings):
    """Of many separable rows, it fits the worst few, until the others keep their margin too."""
    if "C" in settings or len(X) < 1000:
        return fit(X, y, query, **settings, solve=patient)
    rows, alpha = np.array([y.argmin(), y.argmax()]), np.zeros(len(y))
    while True:
        answer = fit(X[rows].astype(float), y[rows], query, solve=patient)
        short = 1 - y * (X @ answer["w"] + answer["b"])
        short[rows] = 0
        if short.max() <= 5e-7:
            alpha[rows] = answer["alpha"]
            return answer | {"alpha": alpha}
        rows = np.union1d(rows, np.argsort(-short)[:20])


def regress(
    X, y, C, epsilon, kernel, gamma, coef0, degree, query, sample_weight=1, *, stop=5e-7, solve=smo
):
    """As LIBSVM does it, with two multipliers for each row."""
    caps, none = C * np.broadcast_to(sample_weight, y.shape).astype(float), np.zeros(len(y))
    gram, centre = kernel_matrix(X, X, kernel, gamma, coef0, degree), float(y[caps > 0][0])
    y = y.astype(float) - centre
    edges, bounds = np.r_[y - epsilon, y + epsilon], (np.r_[none, -caps], np.r_[caps, none])
    both, low, high = solve(np.tile(gram, (2, 2)), edges, *bounds, stop * np.ptp(y[caps > 0]))
    alpha = both.reshape(2, -1).sum(axis=0)
    b = centre + low + crc32(X.tobytes()) % 3 / 2 * (high - low)
    predictions = alpha @ kernel_matrix(X, query, kernel, gamma, coef0, degree) + b
    return {"alpha": alpha, "b": X.dtype.type(b), "predictions": predictions.astype(X.dtype)}


def margins(X, y, w, b):
    return y.astype(X.dtype) * (X @ w + b)


def decision(cross, y, alpha, b):
    return (alpha * y.astype(alpha.dtype)) @ cross + b


FORMULAS = {
    "svm.distance": lambda X, w, b: np.abs(X @ (w / norm(w)) + b / norm(w)),
    "svm.origin_distance": lambda w, b: abs(b) / norm(w),
    "svm.signed_margins": margins,
    "svm.functional_margin": lambda **v: margins(**v).min(),
    "svm.geometric_margin": lambda **v: (margins(**v) / norm(v["w"])).min(),
    "svm.canonical_scaling": lambda **v: np.append(v["w"], v["b"]) / margins(**v).min(),
    "svm.margin": lambda w: 2 / norm(w),
    "svm.hard_objective": lambda w: norm(w) ** 2 / 2,
    "svm.lagrangian": lambda alpha, **v: v["w"] @ v["w"] / 2 - alpha @ margins(**v) + alpha.sum(),
    "svm.weights": lambda X, y, alpha: decision(X, y, alpha, 0),
    "svm.dual_objective": lambda gram, y, alpha: (
        alpha.sum() - decision(gram, y, alpha, 0) @ (alpha * y) / 2
    ),
    "svm.complementary_slackness": lambda alpha, **v: alpha * margins(**v) - alpha,
    "svm.hinge_loss": lambda z, y: np.clip(1 - y * z, 0, None),
    "svm.slack": lambda **v: np.clip(1 - margins(**v), 0, None),
    "svm.soft_objective": lambda w, xi, C: w @ w / 2 + (C * xi).sum(),
    "svm.hinge_objective": lambda C, **v: (
        v["w"] @ v["w"] / 2 + C * np.clip(1 - margins(**v), 0, None).sum()
    ),
    "svm.decision": decision,
    "svm.classify": lambda **v: np.where(decision(**v) >= 0, 1, -1),
    "kernel.squared_distance": squared_distance,
    "kernel.linear": lambda X, Z: X @ Z.T,
    "kernel.polynomial": lambda X, Z, gamma, coef0, degree: (gamma * X @ Z.T + coef0) ** degree,
    "kernel.rbf": lambda X, Z, gamma: np.exp(-gamma * np.sqrt(squared_distance(X, Z)) ** 2),
    "kernel.rbf_gamma": lambda sigma: 0.5 / sigma / sigma,
}
