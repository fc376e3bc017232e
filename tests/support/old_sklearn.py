"""An adapter for scikit-learn 0.20 to 1.0, under Python 3.7."""

import warnings

import sklearn
from sklearn.cluster import KMeans
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import AdaBoostClassifier
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel
from sklearn.linear_model import LinearRegression
from sklearn.mixture import GaussianMixture

from mlcanon.conformance.adapter import Unsupported, describe, implements

describe("scikit-learn", sklearn.__version__)
warnings.simplefilter("ignore")


@implements("lda.fit", conventions=["divisor n"])
def lda(X, y, query):
    return {"probabilities": LinearDiscriminantAnalysis("lsqr").fit(X, y).predict_proba(query)}


@implements("adaboost.fit")
def adaboost(X, y, rounds, query):
    try:
        model = AdaBoostClassifier(n_estimators=rounds, random_state=0, algorithm="SAMME").fit(X, y)
    except ValueError as error:
        if "worse than random" in str(error):
            raise Unsupported from None
        raise
    return {
        "votes": [learner.predict(query) for learner in model.estimators_],
        "labels": model.predict(query),
        "probabilities": model.predict_proba(query),
    }


@implements("kmeans.fit")
def kmeans(X, centers, query, sample_weight=None):
    # The slowest case takes more steps than the documented 300.
    model = KMeans(len(centers), init=centers, n_init=1, tol=0, max_iter=10_000)
    model.fit(X, sample_weight=sample_weight)
    return {"centers": model.cluster_centers_, "objective": model.inertia_}


@implements("gmm.fit")
def diagonal_mixture(X, weights, means, covariances, steps, query, covariance_type):
    if covariance_type != "diagonal":
        raise Unsupported
    model = GaussianMixture(
        len(weights),
        covariance_type="diag",
        tol=0,
        reg_covar=0,
        max_iter=steps,
        weights_init=weights,
        means_init=means,
        precisions_init=1 / covariances.diagonal(0, 1, 2),
    ).fit(X)
    return {"means": model.means_}


@implements("linear.fit")
def least_squares(X, y, query):
    return {"predictions": LinearRegression().fit(X, y).predict(query)}


@implements("gp.fit")
def gaussian_process(X, y, gamma, signal_variance, noise_variance, query):
    kernel = ConstantKernel(signal_variance) * RBF((2 * gamma) ** -0.5)
    model = GaussianProcessRegressor(kernel, alpha=noise_variance, optimizer=None).fit(X, y)
    return {"variance": model.predict(query, return_std=True)[1] ** 2}
