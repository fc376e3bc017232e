"""Kernels, support vector machines and linear discriminants."""

from __future__ import annotations

import math
from functools import partial
from typing import Any

import numpy as np

from mlcanon.conformance.adapter import Unsupported

from . import Array, Outputs, available, classified, is_sparse, offers


@offers("kernel.squared_distance")
def squared_distance(sklearn: Any, X: Array, Z: Array) -> Any:
    return sklearn.metrics.pairwise.euclidean_distances(X, Z, squared=True)


@offers("kernel.linear")
def linear_kernel(sklearn: Any, X: Array, Z: Array) -> Any:
    return sklearn.metrics.pairwise.linear_kernel(X, Z)


@offers("kernel.polynomial")
def polynomial_kernel(
    sklearn: Any, X: Array, Z: Array, gamma: float, coef0: float, degree: int
) -> Any:
    return sklearn.metrics.pairwise.polynomial_kernel(X, Z, degree=degree, gamma=gamma, coef0=coef0)


@offers("kernel.rbf")
def rbf_kernel(sklearn: Any, X: Array, Z: Array, gamma: float) -> Any:
    return sklearn.metrics.pairwise.rbf_kernel(X, Z, gamma=gamma)


@offers("svm.hinge_loss")
def hinge(sklearn: Any, z: Array, y: Array) -> Any:
    """The library gives a weighted mean, so each row is weighted alone in turn."""
    if len(set(y)) < 2:
        raise Unsupported("the library takes a lone label for the negative one")
    if len(y) > 100:
        raise Unsupported("the library takes a call for each row, which is too slow for so many")
    return [sklearn.metrics.hinge_loss(y, z, sample_weight=row) for row in np.eye(len(y))]


def _by_row(model: Any, n: int) -> Array:
    """The signed multipliers."""
    every, dual = np.zeros(n), model.dual_coef_
    every[model.support_] = np.ravel(dual.toarray() if is_sparse(dual) else dual)
    return every


def _finished(kind: Any, X: Array, y: Array, weights: Array | None, **settings: Any) -> Any:
    model = kind(tol=1e-5, max_iter=1_000_000, **settings).fit(X, y, sample_weight=weights)
    if model.fit_status_:
        raise Unsupported("LIBSVM does not finish in a million steps")
    return model


def _svm(
    sklearn: Any, X: Array, y: Array, query: Array, weights: Array | None, **settings: Any
) -> Outputs:
    model = _finished(sklearn.svm.SVC, X, y, weights, **settings)
    return available(
        alpha=lambda: np.abs(_by_row(model, len(y))),
        b=lambda: model.intercept_,
        decision=lambda: model.decision_function(query),
        labels=lambda: model.predict(query),
        **({"w": lambda: model.coef_} if settings["kernel"] == "linear" else {}),
    )


# LIBSVM caches the kernel in float32, which bounds its accuracy whatever `tol` is.
@offers("svm.fit", "SVC", tolerance=1e-3)
def svm_fit(
    sklearn: Any,
    X: Array,
    y: Array,
    kernel: str,
    query: Array,
    sample_weight: Array | None = None,
    **same: float,
) -> Outputs:
    """C, gamma, coef0 and degree have the same names in the library."""
    kernel = "poly" if kernel == "polynomial" else kernel
    return _svm(sklearn, X, y, query, sample_weight, kernel=kernel, **same)


# Without `alpha`, the predictions are held against the optimum's, whatever `support_` says.
@offers("svm.fit", "SVC", label="precomputed", tolerance=1e-3)
def svm_fit_precomputed(
    sklearn: Any,
    X: Array,
    y: Array,
    C: float,
    query: Array,
    sample_weight: Array | None = None,
    **kernel: Any,
) -> Outputs:
    if len(y) > 72 or query.shape[0] > 1000:
        raise Unsupported("a large case is judged through alpha")
    metric = kernel.pop("kernel")
    between = partial(
        sklearn.metrics.pairwise.pairwise_kernels, Y=X, metric=metric, filter_params=True, **kernel
    )
    outputs = _svm(sklearn, between(X), y, between(query), sample_weight, C=C, kernel="precomputed")
    return {name: outputs[name] for name in ("decision", "labels") if name in outputs}


@offers("svm.fit_hard", "SVC", tolerance=1e-3)
def svm_fit_hard(sklearn: Any, X: Array, y: Array, query: Array) -> Outputs:
    return _svm(sklearn, X, y, query, None, C=math.inf, kernel="linear")


@offers("svm.fit_regression", "SVR", tolerance=1e-3)
def svm_fit_regression(
    sklearn: Any,
    X: Array,
    y: Array,
    kernel: str,
    query: Array,
    sample_weight: Array | None = None,
    **same: float,
) -> Outputs:
    kernel = "poly" if kernel == "polynomial" else kernel
    model = _finished(sklearn.svm.SVR, X, y, sample_weight, kernel=kernel, **same)
    return available(
        alpha=lambda: _by_row(model, len(y)),
        b=lambda: model.intercept_,
        predictions=lambda: model.predict(query),
    )


def lda_fit(
    solver: str, sklearn: Any, X: Array, y: Array, query: Array, priors: Array | None = None
) -> Outputs:
    model = sklearn.discriminant_analysis.LinearDiscriminantAnalysis(
        solver=solver, priors=priors, store_covariance=True
    ).fit(X, y)
    return available(
        means=lambda: model.means_,
        priors=lambda: model.priors_,
        covariance=lambda: model.covariance_,
        **classified(model, query),
        **({"direction": lambda: model.coef_} if len(set(y)) == 2 else {}),
    )


# `covariance_` is documented as the priors' mean of the classes' biased covariances. The svd solver
# only reports it: its rule pools by class size.
_SVD = ["divisor n", "priors weight the reported covariance"]
_LSQR = ["divisor n", "priors weight the covariance"]
offers("lda.fit", "LinearDiscriminantAnalysis", conventions=_SVD)(partial(lda_fit, "svd"))
offers("lda.fit", "LinearDiscriminantAnalysis", label="lsqr", conventions=_LSQR)(
    partial(lda_fit, "lsqr")
)
