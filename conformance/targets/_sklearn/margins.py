"""Kernels, support vector machines and linear discriminants."""

import math
from functools import partial
from typing import Any

import numpy as np
import sklearn
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import hinge_loss, pairwise
from sklearn.svm import SVC

from mlcanon.conformance.adapter import Unsupported, implements

from . import Array, Outputs, classified


@implements("kernel.squared_distance")
def squared_distance(X: Array, Z: Array) -> Any:
    return pairwise.euclidean_distances(X, Z, squared=True)


@implements("kernel.linear")
def linear_kernel(X: Array, Z: Array) -> Any:
    return pairwise.linear_kernel(X, Z)


@implements("kernel.polynomial")
def polynomial_kernel(X: Array, Z: Array, gamma: float, coef0: float, degree: int) -> Any:
    return pairwise.polynomial_kernel(X, Z, degree=degree, gamma=gamma, coef0=coef0)


@implements("kernel.rbf")
def rbf_kernel(X: Array, Z: Array, gamma: float) -> Any:
    return pairwise.rbf_kernel(X, Z, gamma=gamma)


@implements("svm.hinge_loss")
def hinge(z: Array, y: Array) -> Any:
    """The library gives a weighted mean, so each row is weighted alone in turn."""
    if len(set(y)) < 2:
        raise Unsupported("the library takes a lone label for the negative one")
    return [hinge_loss(y, z, sample_weight=row) for row in np.eye(len(y))]


def _svm(model: Any, X: Array, y: Array, query: Array, weights: Array | None) -> Outputs:
    model.set_params(tol=1e-5, max_iter=1_000_000).fit(X, y, sample_weight=weights)
    alpha = np.zeros(len(y))
    alpha[model.support_] = np.abs(model.dual_coef_[0])
    outputs = {
        "alpha": alpha,
        "b": model.intercept_[0],
        "decision": model.decision_function(query),
        "labels": model.predict(query),
    }
    return {**outputs, "w": model.coef_[0]} if model.kernel == "linear" else outputs


# LIBSVM caches the kernel in float32, which bounds its accuracy whatever `tol` is.
@implements("svm.fit", tolerance=1e-3)
def svm_fit(
    X: Array, y: Array, kernel: str, query: Array, sample_weight: Array | None = None, **same: float
) -> Outputs:
    """C, gamma, coef0 and degree have the same names in the library."""
    model = SVC(kernel="poly" if kernel == "polynomial" else kernel, **same)
    return _svm(model, X, y, query, sample_weight)


# Without `alpha`, the predictions are held against the optimum's, whatever `support_` says.
@implements("svm.fit", label="precomputed", tolerance=1e-3)
def svm_fit_precomputed(
    X: Array, y: Array, C: float, query: Array, sample_weight: Array | None = None, **kernel: Any
) -> Outputs:
    metric = kernel.pop("kernel")
    between = partial(pairwise.pairwise_kernels, Y=X, metric=metric, filter_params=True, **kernel)
    outputs = _svm(SVC(C=C, kernel="precomputed"), between(X), y, between(query), sample_weight)
    return {"decision": outputs["decision"], "labels": outputs["labels"]}


@implements("svm.fit_hard", tolerance=1e-3)
def svm_fit_hard(X: Array, y: Array, query: Array) -> Outputs:
    return _svm(SVC(C=math.inf, kernel="linear"), X, y, query, None)


def lda_fit(solver: str, X: Array, y: Array, query: Array, priors: Array | None = None) -> Outputs:
    model = LinearDiscriminantAnalysis(solver, priors=priors, store_covariance=True).fit(X, y)
    outputs = {
        "means": model.means_,
        "priors": model.priors_,
        "covariance": model.covariance_,
        **classified(model, query),
    }
    return {**outputs, "direction": model.coef_[0]} if len(model.classes_) == 2 else outputs


# `covariance_` is documented as the priors' mean of the classes' biased covariances. The svd solver
# only reports it: its rule pools by class size, over n − K before version 1.9 and over n since.
_RELEASE = tuple(map(int, sklearn.__version__.split(".")[:2]))
_SVD_DIVISOR = ["divisor n"] if _RELEASE >= (1, 9) else []
_SVD = [*_SVD_DIVISOR, "priors weight the reported covariance"]
_LSQR = ["divisor n", "priors weight the covariance"]
implements("lda.fit", conventions=_SVD)(partial(lda_fit, "svd"))
implements("lda.fit", label="lsqr", conventions=_LSQR)(partial(lda_fit, "lsqr"))
