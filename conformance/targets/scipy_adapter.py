"""SciPy as a target, with numpy: distances, densities, convolution, clusters and statistics."""

import warnings
from functools import partial
from typing import Any

import numpy as np
import scipy
from scipy import optimize, signal, special, stats
from scipy.cluster import vq
from scipy.spatial import KDTree, distance

from mlcanon.conformance import adapter
from mlcanon.conformance.adapter import _DENSE, _LAYOUTS, Unsupported, describe

Array = np.ndarray[Any, Any]
Outputs = dict[str, Any]

describe("SciPy", scipy.__version__)
implements = partial(adapter.implements, forms=_DENSE)
# The catalogue leaves the centre of an empty cluster free.
warnings.filterwarnings("ignore", "One of the clusters is empty")


@implements("kernel.squared_distance")
def squared_distance(X: Array, Z: Array) -> Any:
    return distance.cdist(X, Z, "sqeuclidean")


@implements("tree.entropy")
def entropy(p: Array) -> Any:
    return stats.entropy(p, base=2)


@implements("tree.split_information")
def split_information(counts: Array) -> Any:
    return stats.entropy(counts.sum(axis=1), base=2)


@implements("tsne.perplexity")
def perplexity(conditional: Array) -> Any:
    return 2 ** stats.entropy(conditional, base=2, axis=1)


@implements("logistic.sigmoid")
def sigmoid(z: Array) -> Any:
    return special.expit(z)


@implements("logistic.probability")
def probability(X: Array, beta: Array) -> Any:
    return special.expit(X @ beta)


@implements("gmm.gaussian_density")
def gaussian_density(X: Array, mean: Array, covariance: Array) -> Any:
    return np.atleast_1d(stats.multivariate_normal(mean, covariance).pdf(X))


@implements("gmm.gaussian_density", label="cholesky")
def gaussian_density_by_factor(X: Array, mean: Array, covariance: Array) -> Any:
    factor = stats.Covariance.from_cholesky(scipy.linalg.cholesky(covariance, lower=True))
    return np.atleast_1d(stats.multivariate_normal(mean, factor).pdf(X))


@implements("cnn.convolve")
def convolve(f: Array, g: Array) -> Any:
    return signal.convolve2d(f, g)


@implements("cnn.convolve", label="fft")
def convolve_by_fft(f: Array, g: Array) -> Any:
    return signal.fftconvolve(f, g)


@implements("cnn.layer")
def layer(X: Array, W: Array, b: Array, stride: int, padding: int) -> Any:
    if W.size > 100_000:
        raise Unsupported("direct correlation is too slow for so many filters and channels")
    padded = np.pad(X, [(padding, padding), (padding, padding), (0, 0)])
    maps = [signal.correlate(padded, one, "valid", "direct") for one in np.moveaxis(W, -1, 0)]
    return np.concatenate(maps, axis=-1)[::stride, ::stride] + b


@implements("kmeans.assign")
def assign(X: Array, centers: Array) -> Any:
    return vq.vq(X, centers)[0]


@implements("kmeans.fit", forms=_LAYOUTS)  # it refuses integers
def kmeans_fit(X: Array, centers: Array, query: Array) -> Outputs:
    """`kmeans2` has no stopping rule, so it is called again until the centres stay."""
    found = centers
    for _ in range(200):
        before, (found, assignment) = found, vq.kmeans2(X, found, iter=5, minit="matrix")
        if np.array_equal(found, before):
            break
    return {"centers": found, "assignment": assignment, "labels": vq.vq(query, found)[0]}


@implements("metric.confusion_matrix")
def confusion_matrix(y: Array, predicted: Array) -> Any:
    classes = np.union1d(y, predicted)
    return stats.contingency.crosstab(y, predicted, levels=(classes, classes)).count


@implements("metric.roc_auc")
def roc_auc(y: Array, score: Array) -> Any:
    positives, negatives = score[y == 1], score[y == 0]
    test = stats.mannwhitneyu(positives, negatives, method="asymptotic")
    return test.statistic / (len(positives) * len(negatives))


@implements("metric.quantile", label="numpy", conventions="interpolated")
def interpolated_quantile(values: Array, share: float) -> Any:
    return np.quantile(values, share)


@implements("metric.quantile", label="numpy inverted_cdf")
def weighted_quantile(values: Array, share: float, sample_weight: Array | None = None) -> Any:
    return np.quantile(values, share, method="inverted_cdf", weights=sample_weight)


def _quantile(method: Any, values: Array, share: float, sample_weight: Array | None = None) -> Any:
    if tuple(map(int, scipy.__version__.split(".")[:2])) < (1, 17):
        raise Unsupported("stats.quantile takes weights from SciPy 1.17 on")
    if sample_weight is not None and (sample_weight % 1).any():
        raise Unsupported("its weights are counts")
    return stats.quantile(values, share, method=method, weights=sample_weight)


for _method, _conventions in {
    "averaged_inverted_cdf": [],
    "linear": ["interpolated"],
    "hazen": ["interpolated at share*n + 1/2"],
    "weibull": ["interpolated at share*(n+1)"],
}.items():
    implements("metric.quantile", label=_method, conventions=_conventions)(
        partial(_quantile, _method)
    )


@implements("scale.standard")
def standard(X: Array, query: Array) -> Any:
    if not np.ptp(X, axis=0).all():
        raise Unsupported("a constant column has no z-scores")
    return stats.zmap(query, X)


@implements("knn.search")
def search(X: Array, query: Array, k: int, distance: str) -> Outputs:
    """Small leaves give a dozen rows a tree of several levels."""
    if distance == "cosine":
        raise Unsupported("KDTree has only Minkowski distances")
    ranks, p = np.arange(1, k + 1), 1 if distance == "manhattan" else 2
    distances, indices = KDTree(X, leafsize=2).query(query, ranks, p=p)
    return {"indices": indices, "distances": distances}


@implements("isotonic.fit")
def isotonic_fit(x: Array, y: Array, sample_weight: Array | None = None) -> Outputs:
    """It takes rows in order, and no x. In falling y, those of equal x are sure to be pooled."""
    weights = np.ones(len(y)) if sample_weight is None else sample_weight
    if not weights.all():
        raise Unsupported("isotonic_regression takes only positive weights")
    order = np.lexsort((-1.0 * y, x))
    fitted = optimize.isotonic_regression(y[order], weights=weights[order]).x
    return {"fitted": fitted[order.argsort()]}
