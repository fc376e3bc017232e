"""Sound formulas in plain numpy, written from the textbook and not from the spec's expressions."""

import numpy as np
from numpy.linalg import inv, norm
from scipy.special import softmax, xlogy


def margins(X, y, w, b):
    return y.astype(X.dtype) * (X @ w + b)


def decision(cross, y, alpha, b):
    return (alpha * y.astype(alpha.dtype)) @ cross + b


def squared_distance(X, Z):
    return ((X[:, None] - Z) ** 2).sum(axis=2)


def means(X, y):
    return np.array([X[y == k].mean(axis=0) for k in range(y.max() + 1)])


def scatter(X, y):
    centred = X - means(X, y)[y]
    return centred.T @ centred


def discriminant(X, means, covariance, priors):
    normals = means @ inv(covariance)
    return X @ normals.T - (normals * means).sum(axis=1) / 2 + np.log(priors)


def normal(means, covariance):
    return np.linalg.solve(covariance, means[1] - means[0])


def scatters(X, y, w):
    return np.array([(y == k).sum() * (X @ w)[y == k].var() for k in range(y.max() + 1)])


def gap(X, y):
    return np.diff(means(X, y), axis=0)[0]


def entropy(p):
    return -xlogy(p, p).sum() / np.log(2)


def gini(p):
    return (p * (1 - p)).sum()


def reduction(impurity, counts):
    total = counts.sum()
    children = [row.sum() / total * impurity(row / row.sum()) for row in counts if row.any()]
    return impurity(counts.sum(axis=0) / total) - sum(children)


def evenness(counts):
    return entropy(counts.sum(axis=1) / counts.sum())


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
    "lda.class_means": means,
    "lda.priors": lambda y: np.bincount(y) * (1 / len(y)),
    "lda.within_scatter": scatter,
    "lda.pooled_covariance": lambda X, y: scatter(X, y) / int(len(y) - y.max() - 1),
    "lda.discriminant": discriminant,
    "lda.posterior": lambda **v: softmax(discriminant(**v), axis=1),
    "lda.classify": lambda **v: len(v["priors"]) - 1 - discriminant(**v)[:, ::-1].argmax(axis=1),
    "lda.boundary_normal": normal,
    "lda.boundary_offset": lambda means, covariance, priors: (
        np.diff(np.log(priors))[0] - normal(means, covariance) @ means.mean(axis=0)
    ),
    "lda.projected_means": lambda X, y, w: means(X @ w, y),
    "lda.projected_scatters": scatters,
    "lda.between_scatter": lambda X, y: np.outer(gap(X, y), gap(X, y)),
    "lda.fisher_criterion": lambda X, y, w: (gap(X, y) @ w) ** 2 / scatters(X, y, w).sum(),
    "lda.fisher_direction": lambda X, y: -3 * inv(scatter(X, y)) @ gap(X, y),
    "tree.entropy": entropy,
    "tree.gini": gini,
    "tree.misclassification": lambda p: p.sum() - p.max(),
    "tree.information_gain": lambda counts: reduction(entropy, counts),
    "tree.gini_reduction": lambda counts: reduction(gini, counts),
    "tree.split_information": evenness,
    "tree.gain_ratio": lambda counts: reduction(entropy, counts) / evenness(counts),
    "tree.variance_reduction": lambda y, child: (
        y.var() - sum((child == v).mean() * y[child == v].var() for v in set(child))
    ),
}
