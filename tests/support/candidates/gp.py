"""Gaussian processes."""

from functools import partial

import numpy as np
from scipy.linalg import cholesky, solve_triangular

from support import gp
from support.candidate import Faulty, FaultyAtSize, Following, Sound, changed

FIT, EVIDENCE = "gp.fit", "log_marginal_likelihood"
SKLEARN = "https://github.com/scikit-learn/scikit-learn/"


def taking(name, edit):
    return changed(gp.fit, lambda v: {name: edit(v[name], v)})


def following(name, function, output=EVIDENCE):
    return Following(FIT, name, function, cases=2, keep=[output])


def faulty(name, function, check, verdict="wrong", report=""):
    return Faulty(FIT, name, function, check, verdict, keep=[check], report=report)


def by_expansion(X, y, gamma, signal_variance, noise_variance, query):
    squares = (X**2).sum(axis=1)
    gram = signal_variance * np.exp(
        -gamma * np.maximum(squares[:, None] + squares - 2 * X @ X.T, 0)
    )
    return {EVIDENCE: gp.log_marginal_likelihood(gram, y, noise_variance)}


def noise_at_training_rows(mean, v):
    """The noise is part of the kernel, so a query that equals a row gets that row's target."""
    same = (v["query"][:, None] == v["X"]).all(axis=2)
    return np.where(same.any(axis=1), v["y"][same.argmax(axis=1)], mean)


def standardised_query(query, v):
    return query - query.mean(axis=0) + v["X"].mean(axis=0)


def with_the_other_triangle(gram, cross, prior_variance, noise_variance):
    factor = cholesky(gp.noisy_covariance(gram, noise_variance))
    return prior_variance - (solve_triangular(factor, cross) ** 2).sum(axis=0)


def by_determinant(gram, y, noise_variance):
    A = gp.noisy_covariance(gram, noise_variance)
    return -(y @ np.linalg.solve(A, y) + np.log(np.linalg.det(2 * np.pi * A))) / 2


def fit_by_determinant(X, y, gamma, signal_variance, noise_variance, query):
    gram = signal_variance * np.exp(-gamma * ((X[:, None] - X) ** 2).sum(axis=2))
    return {EVIDENCE: by_determinant(gram, y, noise_variance)}


def a_thousand_rows(v):
    return {name: v[name][:: 1 + len(v["y"]) // 1000] for name in ("X", "y")}


def last_block_left_at_the_prior(variance, v):
    is_solved = np.arange(len(variance)) < (len(variance) // 1024 * 1024 or len(variance))
    return np.where(is_solved, variance, v["signal_variance"])


CANDIDATES = [
    Sound(FIT, "LU", gp.fit),
    Sound("gp.variance", "LU, and no clipping", gp.variance),
    following(
        "noise included",
        changed(gp.fit, variance=lambda value, v: value + v["noise_variance"]),
        "variance",
    ),
    following(
        "constant left out",
        changed(
            gp.fit,
            log_marginal_likelihood=lambda value, v: value + len(v["y"]) * np.log(2 * np.pi) / 2,
        ),
    ),
    following(
        "targets centred",
        changed(
            taking("y", lambda y, _: y - y.mean()), mean=lambda value, v: value + v["y"].mean()
        ),
        "mean",
    ),
    following(
        "standard deviation", changed(gp.fit, variance=lambda value, _: np.sqrt(value)), "variance"
    ),
    following("negated", changed(gp.fit, log_marginal_likelihood=lambda value, _: -value)),
    following("noise squared", taking("noise_variance", lambda noise, _: noise**2)),
    following("signal variance ignored", taking("signal_variance", lambda *_: 1)),
    following("gamma halved", taking("gamma", lambda gamma, _: gamma / 2)),
    faulty(
        "a variance of 1 at most",
        changed(gp.fit, variance=lambda value, v: value / v["signal_variance"]),
        "variance",
        report=SKLEARN + "issues/15612",
    ),
    faulty("γ = 1 only", taking("gamma", lambda gamma, _: gamma**2), "mean"),
    faulty(
        "noise relative to the signal",
        taking("noise_variance", lambda noise, v: noise * v["signal_variance"]),
        "mean",
    ),
    faulty(
        "a fixed jitter",
        taking("noise_variance", lambda noise, _: noise + 1e-10),
        EVIDENCE,
        "unstable",
    ),
    faulty("the determinant itself", fit_by_determinant, EVIDENCE, "unstable"),
    faulty("distances from squared norms", by_expansion, EVIDENCE, "unstable"),
    faulty("noise in the cross kernel", changed(gp.fit, mean=noise_at_training_rows), "mean"),
    faulty("the query centred on its own mean", taking("query", standardised_query), "mean"),
    faulty(
        "a floor under the variance",
        changed(gp.fit, variance=lambda value, _: np.maximum(value, 1e-12)),
        "variance",
        "unstable",
    ),
    Faulty("gp.variance", "the factor transposed", with_the_other_triangle, "value"),
    Faulty(f"gp.{EVIDENCE}", "the determinant itself", by_determinant, "value", "unstable"),
    Sound(FIT, "Cholesky", partial(gp.fit, variance=gp.variance_by_cholesky)),
    Sound("gp.variance", "Cholesky", gp.variance_by_cholesky),
    faulty(
        "an explicit inverse",
        partial(gp.fit, variance=gp.variance_by_inverse),
        "variance",
        "unstable",
    ),
    Faulty("gp.variance", "an explicit inverse", gp.variance_by_inverse, "value", "unstable"),
    FaultyAtSize(FIT, "a sample of the rows", changed(gp.fit, a_thousand_rows), "many_rows"),
    FaultyAtSize(
        FIT,
        "the last block of queries dropped",
        changed(gp.fit, variance=last_block_left_at_the_prior),
        "many_queries",
    ),
]
