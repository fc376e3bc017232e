"""scikit-learn as a target. This is an ordinary adapter: copy it to start your own.

It turns off what the catalogue lacks through the library's own settings, and repairs no result.
"""

import math
import warnings
from typing import Any

import numpy as np
import sklearn
from scipy.spatial.distance import squareform
from sklearn._loss import AbsoluteError, HalfBinomialLoss, HalfSquaredError
from sklearn.cluster import KMeans
from sklearn.covariance import empirical_covariance
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import (
    AdaBoostClassifier,
    GradientBoostingClassifier,
    GradientBoostingRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.manifold import TSNE, _t_sne
from sklearn.metrics import (
    hinge_loss,
    log_loss,
    mean_squared_error,
    pairwise,
    pairwise_distances_argmin,
)
from sklearn.mixture import GaussianMixture
from sklearn.naive_bayes import BernoulliNB, GaussianNB, MultinomialNB
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from threadpoolctl import threadpool_limits

from mlcanon.conformance.adapter import Unsupported, describe, implements

Array = np.ndarray[Any, Any]
Outputs = dict[str, Any]

describe("scikit-learn", sklearn.__version__)
# A solver that says it stopped short has refused the case, and has not given a wrong answer.
warnings.simplefilter("error", ConvergenceWarning)
threadpool_limits(1)  # on cases this small, threads only spin against the other jobs

# Kernels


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


# Support vector machines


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
    X: Array,
    y: Array,
    C: float,
    kernel: str,
    gamma: float,
    coef0: float,
    degree: int,
    query: Array,
    sample_weight: Array | None = None,
) -> Outputs:
    name = "poly" if kernel == "polynomial" else kernel
    model = SVC(C=C, kernel=name, gamma=gamma, coef0=coef0, degree=degree)
    return _svm(model, X, y, query, sample_weight)


@implements("svm.fit_hard", tolerance=1e-3)
def svm_fit_hard(X: Array, y: Array, query: Array) -> Outputs:
    return _svm(SVC(C=math.inf, kernel="linear"), X, y, query, None)


# Linear discriminant analysis


def _lda(solver: str, X: Array, y: Array, query: Array, priors: Array | None) -> Outputs:
    model = LinearDiscriminantAnalysis(solver, priors=priors, store_covariance=True).fit(X, y)
    outputs = {
        "means": model.means_,
        "priors": model.priors_,
        "covariance": model.covariance_,
        "probabilities": model.predict_proba(query),
        "labels": model.predict(query),
    }
    return {**outputs, "direction": model.coef_[0]} if len(model.classes_) == 2 else outputs


@implements("lda.fit", conventions=["divisor n"])
def lda_svd(X: Array, y: Array, query: Array, priors: Array | None = None) -> Outputs:
    return _lda("svd", X, y, query, priors)


@implements("lda.fit", label="lsqr", conventions=["divisor n"])
def lda_lsqr(X: Array, y: Array, query: Array, priors: Array | None = None) -> Outputs:
    return _lda("lsqr", X, y, query, priors)


# Trees


def _tree(X: Array, y: Array, criterion: str, max_depth: int, weights: Array | None) -> Any:
    if criterion not in ("gini", "entropy", "squared_error"):
        raise Unsupported(f"the library has no criterion {criterion}")
    kind = DecisionTreeRegressor if criterion == "squared_error" else DecisionTreeClassifier
    model = kind(criterion=criterion, max_depth=max_depth, random_state=0)
    return model.fit(X, y, sample_weight=weights)


@implements("tree.best_split")
def best_split(X: Array, y: Array, criterion: str, sample_weight: Array | None = None) -> Outputs:
    if len(set(y if sample_weight is None else y[sample_weight > 0])) == 1:
        raise Unsupported("a tree does not split a pure node")
    tree = _tree(X, y, criterion, 1, sample_weight).tree_
    gain = tree.compute_feature_importances(normalize=False).sum()
    return {"feature": tree.feature[0], "threshold": tree.threshold[0], "gain": gain}


@implements("tree.fit")
def tree_fit(
    X: Array,
    y: Array,
    criterion: str,
    max_depth: int,
    query: Array,
    sample_weight: Array | None = None,
) -> Outputs:
    model = _tree(X, y, criterion, max_depth, sample_weight)
    nodes = {
        "feature": model.tree_.feature,
        "threshold": model.tree_.threshold,
        "left": model.tree_.children_left,
        "right": model.tree_.children_right,
        "impurity": model.tree_.impurity,
    }
    if criterion == "squared_error":
        return {**nodes, "predictions": model.predict(query)}
    return {**nodes, "labels": model.predict(query), "probabilities": model.predict_proba(query)}


# Linear regression


@implements("linear.predict")
def linear_predict(X: Array, coef: Array, intercept: float) -> Any:
    model = LinearRegression()
    model.coef_, model.intercept_ = coef, intercept
    return model.predict(X)


@implements("linear.cost", conventions=["no half"])
def linear_cost(X: Array, y: Array, beta: Array) -> Any:
    return mean_squared_error(y, linear_predict(X, beta, 0.0))


@implements("linear.normal_equation")
def normal_equation(X: Array, y: Array) -> Any:
    return LinearRegression(fit_intercept=False).fit(X, y).coef_


@implements("linear.fit")
def linear_fit(X: Array, y: Array, query: Array, sample_weight: Array | None = None) -> Outputs:
    model = LinearRegression().fit(X, y, sample_weight=sample_weight)
    return {"coef": model.coef_, "intercept": model.intercept_, "predictions": model.predict(query)}


# Logistic regression


@implements("logistic.probability")
def logistic_probability(X: Array, beta: Array) -> Any:
    model = LogisticRegression()
    model.coef_, model.intercept_, model.classes_ = beta[None], np.zeros(1), np.arange(2)
    return model.predict_proba(X)[:, 1]


@implements("logistic.cost")
def logistic_cost(X: Array, y: Array, beta: Array) -> Any:
    return log_loss(y, logistic_probability(X, beta), labels=[0, 1])


def _logistic(
    solver: str, X: Array, y: Array, l2: float, query: Array, weights: Array | None
) -> Outputs:
    model = LogisticRegression(C=1 / l2 if l2 else math.inf, solver=solver, tol=1e-10, max_iter=200)
    model.fit(X, y, sample_weight=weights)
    return {
        "coef": model.coef_[0],
        "intercept": model.intercept_[0],
        "probabilities": model.predict_proba(query),
        "labels": model.predict(query),
    }


@implements("logistic.fit")
def logistic_lbfgs(
    X: Array, y: Array, l2: float, query: Array, sample_weight: Array | None = None
) -> Outputs:
    return _logistic("lbfgs", X, y, l2, query, sample_weight)


@implements("logistic.fit", label="newton-cholesky")
def logistic_newton(
    X: Array, y: Array, l2: float, query: Array, sample_weight: Array | None = None
) -> Outputs:
    return _logistic("newton-cholesky", X, y, l2, query, sample_weight)


# Random forests


@implements("forest.fit", conventions=["soft voting"])
def forest_fit(X: Array, y: Array, task: str, trees: int, seed: int, query: Array) -> Outputs:
    kind = RandomForestRegressor if task == "regression" else RandomForestClassifier
    model = kind(trees, random_state=seed).fit(X, y)
    checked = query.astype(np.float32)  # as the forest itself does, once for all its trees
    outputs = {
        "samples": model.estimators_samples_,
        "votes": [tree.predict(checked, check_input=False) for tree in model.estimators_],
    }
    if task == "regression":
        return {**outputs, "predictions": model.predict(query)}
    return {**outputs, "labels": model.predict(query), "probabilities": model.predict_proba(query)}


def _features_at_a_split(d: int, **settings: object) -> Any:
    """The trees of a forest work this out."""
    return DecisionTreeClassifier(**settings).fit(np.zeros((1, d)), [0]).max_features_


@implements("forest.features_classification")
def features_classification(d: int) -> Any:
    return _features_at_a_split(d, max_features=RandomForestClassifier().max_features)


# A regression forest looks at every feature unless it is given a share.
@implements("forest.features_regression")
def features_regression(d: int) -> Any:
    return _features_at_a_split(d, max_features=1 / 3)


# AdaBoost


@implements("adaboost.fit", conventions=["doubled alpha", "scaled decision"])
def adaboost_fit(X: Array, y: Array, rounds: int, query: Array) -> Outputs:
    try:
        model = AdaBoostClassifier(n_estimators=rounds, random_state=0).fit(X, y)
    except ValueError as error:
        if "worse than random" not in str(error):
            raise
        return {"votes": []}  # the library's way to say that it found no first learner
    kept = len(model.estimators_)
    return {
        "votes": [learner.predict(query) for learner in model.estimators_],
        "errors": model.estimator_errors_[:kept],
        "alphas": model.estimator_weights_[:kept],
        "decision": model.decision_function(query),
        "labels": model.predict(query),
        "probabilities": model.predict_proba(query),
    }


# Gradient boosting

# The library's estimators take their losses from this private module.
_BOOSTING_LOSSES = {
    "squared_error": HalfSquaredError(),
    "absolute_error": AbsoluteError(),
    "log_loss": HalfBinomialLoss(),
}


@implements("gboost.loss")
def boosting_loss(y: Array, F: Array, loss: str) -> Any:
    return _BOOSTING_LOSSES[loss].loss(y.astype(float), F).sum()


@implements("gboost.residuals")
def boosting_residuals(y: Array, F: Array, loss: str) -> Any:
    return -_BOOSTING_LOSSES[loss].gradient(y.astype(float), F)


@implements("gboost.initial")
def boosting_initial(y: Array, loss: str, sample_weight: Array | None = None) -> Outputs:
    return {"initial": _BOOSTING_LOSSES[loss].fit_intercept_only(y.astype(float), sample_weight)}


@implements("gboost.fit", conventions=["Newton step for each leaf"])
def boosting_fit(
    X: Array,
    y: Array,
    loss: str,
    rounds: int,
    max_depth: int,
    rate: float,
    query: Array,
    sample_weight: Array | None = None,
) -> Outputs:
    kind = GradientBoostingClassifier if loss == "log_loss" else GradientBoostingRegressor
    model = kind(
        loss=loss, n_estimators=rounds, max_depth=max_depth, learning_rate=rate, random_state=0
    ).fit(X, y, sample_weight=sample_weight)
    initial = model._raw_predict_init(X[:1]).item()
    if loss != "log_loss":
        stages = list(model.staged_predict(query))
        return {"initial": initial, "stages": stages, "predictions": model.predict(query)}
    return {
        "initial": initial,
        "stages": [stage[:, 0] for stage in model.staged_decision_function(query)],
        "predictions": model.decision_function(query),
        "probabilities": model.predict_proba(query),
        "labels": model.predict(query),
    }


# Naive Bayes


@implements("bayes.multinomial")
def smoothed_counts(counts: Array, alpha: float) -> Any:
    """Each row is a class of its own."""
    return np.exp(MultinomialNB(alpha=alpha).fit(counts, np.arange(len(counts))).feature_log_prob_)


@implements("bayes.fit_gaussian")
def gaussian_bayes(X: Array, y: Array, query: Array, sample_weight: Array | None = None) -> Outputs:
    model = GaussianNB(var_smoothing=0).fit(X, y, sample_weight=sample_weight)
    return {
        "priors": model.class_prior_,
        "means": model.theta_,
        "variances": model.var_,
        "probabilities": model.predict_proba(query),
        "labels": model.predict(query),
    }


def _discrete_bayes(model: Any, query: Array) -> Outputs:
    return {
        "priors": np.exp(model.class_log_prior_),
        "feature_probabilities": np.exp(model.feature_log_prob_),
        "probabilities": model.predict_proba(query),
        "labels": model.predict(query),
    }


@implements("bayes.fit_multinomial")
def multinomial_bayes(
    X: Array, y: Array, alpha: float, query: Array, sample_weight: Array | None = None
) -> Outputs:
    return _discrete_bayes(MultinomialNB(alpha=alpha).fit(X, y, sample_weight), query)


@implements("bayes.fit_bernoulli")
def bernoulli_bayes(
    X: Array, y: Array, alpha: float, query: Array, sample_weight: Array | None = None
) -> Outputs:
    return _discrete_bayes(BernoulliNB(alpha=alpha).fit(X, y, sample_weight), query)


# Gaussian processes


@implements("gp.fit")
def gaussian_process(
    X: Array, y: Array, gamma: float, signal_variance: float, noise_variance: float, query: Array
) -> Outputs:
    kernel = ConstantKernel(signal_variance, "fixed") * RBF((2 * gamma) ** -0.5, "fixed")
    model = GaussianProcessRegressor(kernel, alpha=noise_variance, optimizer=None).fit(X, y)
    mean, deviation = model.predict(query, return_std=True)
    return {
        "mean": mean,
        "variance": deviation**2,
        "log_marginal_likelihood": model.log_marginal_likelihood_value_,
    }


# Multilayer perceptrons


def started_network(
    weights: list[Array], biases: list[Array], activation: str, loss: str, rate: float, rows: int
) -> Any:
    """Plain full-batch descent. One step on dummy data makes the arrays that take the start."""
    model = (MLPClassifier if loss == "log_loss" else MLPRegressor)(
        hidden_layer_sizes=[len(b) for b in biases[:-1]],
        activation="logistic" if activation == "sigmoid" else activation,
        solver="sgd",
        alpha=0,
        batch_size=rows,
        learning_rate_init=rate,
        momentum=0,
        shuffle=False,
        random_state=0,
    )
    inputs, outputs = weights[0].shape[1], len(biases[-1])
    options = {"classes": np.arange(max(2, outputs))} if loss == "log_loss" else {}
    model.partial_fit(
        np.zeros((rows, inputs)), network_targets(np.zeros((rows, outputs))), **options
    )
    for own, given in zip(model.coefs_ + model.intercepts_, weights + biases, strict=True):
        own[...] = given.T
    return model


def network_targets(Y: Array) -> Array:
    return Y[:, 0] if Y.shape[1] == 1 else Y


@implements("mlp.fit", conventions=["squared error reported per output"])
def mlp_fit(
    X: Array,
    Y: Array,
    weights: list[Array],
    biases: list[Array],
    activation: str,
    loss: str,
    rate: float,
    steps: int,
    query: Array,
) -> Outputs:
    model = started_network(weights, biases, activation, loss, rate, len(X))
    for _ in range(steps):
        model.partial_fit(X, network_targets(Y))
    if loss == "log_loss":
        predictions = model.predict_proba(query)[:, -Y.shape[1] :]
    else:
        predictions = model.predict(query).reshape(len(query), -1)
    answer = {
        "weights": [W.T.copy() for W in model.coefs_],
        "biases": [b.copy() for b in model.intercepts_],
        "predictions": predictions,
    }
    # `loss_` is the cost at the start of the latest step, so one more step reveals it.
    return {**answer, "cost": model.partial_fit(X, network_targets(Y)).loss_}


@implements("mlp.layer")
def mlp_layer(W: Array, a: Array, b: Array, activation: str) -> Any:
    """A hidden layer, read through an output layer that passes it on unchanged."""
    weights, biases = [W, np.eye(len(b))], [b, np.zeros(len(b))]
    model = started_network(weights, biases, activation, "squared_error", 1.0, 1)
    return model.predict([a]).ravel()


@implements("mlp.activate")
def mlp_activate(z: Array, activation: str) -> Any:
    return mlp_layer(np.eye(len(z)), z, np.zeros(len(z)), activation)


@implements("mlp.parameter_count")
def mlp_parameter_count(sizes: Array) -> int:
    model = MLPRegressor(hidden_layer_sizes=sizes[1:-1].tolist(), random_state=0)
    model.partial_fit(np.zeros((1, sizes[0])), network_targets(np.zeros((1, sizes[-1]))))
    return sum(array.size for array in model.coefs_ + model.intercepts_)


# k-means


@implements("kmeans.assign")
def kmeans_assign(X: Array, centers: Array) -> Any:
    return pairwise_distances_argmin(X, centers)


@implements("kmeans.fit")
def kmeans_fit(
    X: Array, centers: Array, query: Array, sample_weight: Array | None = None
) -> Outputs:
    model = KMeans(len(centers), init=centers, n_init=1, tol=0)
    with warnings.catch_warnings():
        # The warning is of a cluster that ends empty, which is allowed.
        warnings.simplefilter("ignore", ConvergenceWarning)
        model.fit(X, sample_weight=sample_weight)
    return {
        "centers": model.cluster_centers_,
        "assignment": model.labels_,
        "objective": model.inertia_,
        "labels": model.predict(query),
    }


# Gaussian mixtures


@implements("gmm.fit")
@implements("gmm.fit", label="float32", dtype="float32")
def gmm_fit(
    X: Array,
    weights: Array,
    means: Array,
    covariances: Array,
    steps: int,
    query: Array,
    covariance_type: str = "full",
) -> Outputs:
    full = covariance_type == "full"
    precisions = np.linalg.inv(covariances) if full else 1 / covariances.diagonal(0, 1, 2)
    model = GaussianMixture(
        len(weights),
        covariance_type="full" if full else "diag",
        tol=0,
        reg_covar=0,
        max_iter=steps,
        weights_init=weights,
        means_init=means,
        precisions_init=(precisions + precisions.mT) / 2 if full else precisions,
    )
    with warnings.catch_warnings():
        # The number of steps is given, so the run is not meant to converge.
        warnings.simplefilter("ignore", ConvergenceWarning)
        model.fit(X)
    return {
        "weights": model.weights_,
        "means": model.means_,
        "covariances": model.covariances_ if full else [*map(np.diag, model.covariances_)],
        "log_likelihood": model.score_samples(X).sum(),
        "probabilities": model.predict_proba(query),
        "labels": model.predict(query),
    }


# Principal components


@implements("pca.fit")
def pca_fit(X: Array, dimensions: int, query: Array) -> Outputs:
    model = PCA(dimensions).fit(X)
    return {
        "mean": model.mean_,
        "components": model.components_,
        "variances": model.explained_variance_,
        "singular_values": model.singular_values_,
        "projections": model.transform(query),
    }


@implements("pca.covariance", conventions=["divisor n"])
def pca_covariance(X: Array) -> Any:
    return empirical_covariance(X)


# t-SNE. The estimator keeps neither P nor a gradient, so these come from the functions it calls.


def _tsne_objective(P: Array, Y: Array) -> Any:
    return _t_sne._kl_divergence(Y.ravel(), squareform(P), 1, *Y.shape)


@implements("tsne.cost")
def tsne_cost(P: Array, Y: Array) -> Any:
    return _tsne_objective(P, Y)[0]


@implements("tsne.gradient")
def tsne_gradient(P: Array, Y: Array) -> Any:
    return _tsne_objective(P, Y)[1].reshape(Y.shape)


# The search stops within 1e-5 of the entropy, on distances in float32.
@implements("tsne.bandwidths", tolerance=1e-4)
def tsne_bandwidths(X: Array, perplexity: float) -> Outputs:
    distances = pairwise.euclidean_distances(X, squared=True)
    return {"P": squareform(_t_sne._joint_probabilities(distances, perplexity, 0))}


# The cost is that before the last step, so it is only as accurate as the early stop leaves it.
@implements("tsne.fit", conventions=["dimensions-1 degrees of freedom"], tolerance=1e-3)
def tsne_fit(X: Array, perplexity: float, dimensions: int, seed: int) -> Outputs:
    """A dozen rows need a small rate, no exaggeration and few steps."""
    model = TSNE(
        dimensions,
        perplexity=perplexity,
        early_exaggeration=1,
        learning_rate=len(X) / 4,
        min_grad_norm=0.1,
        init="random",
        method="exact",
        random_state=seed,
    )
    return {"embedding": model.fit_transform(X), "cost": model.kl_divergence_}
