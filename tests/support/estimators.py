"""Every estimator, under a test id that names its family, and some data for them."""

import numpy as np
import pytest
from sklearn.base import is_classifier
from sklearn.utils import get_tags

from mlcanon.reference import estimators

FAMILIES = {
    "adaboost": ["AdaBoostClassifier"],
    "bayes": ["BernoulliNB", "GaussianNB", "MultinomialNB"],
    "dbscan": ["DBSCAN"],
    "forest": ["RandomForestClassifier", "RandomForestRegressor"],
    "gboost": ["GradientBoostingClassifier", "GradientBoostingRegressor"],
    "glm": ["GammaRegressor", "PoissonRegressor", "TweedieRegressor"],
    "gmm": ["GaussianMixture"],
    "gp": ["GaussianProcessRegressor"],
    "isotonic": ["IsotonicRegression"],
    "kmeans": ["KMeans"],
    "knn": ["KNeighborsClassifier", "KNeighborsRegressor", "NearestNeighbors"],
    "lda": ["LinearDiscriminantAnalysis"],
    "linear": ["ElasticNet", "Lasso", "LinearRegression", "Ridge"],
    "logistic": ["LogisticRegression"],
    "mlp": ["MLPClassifier", "MLPRegressor"],
    "pca": ["PCA"],
    "svm": ["LinearSVC", "SVC", "SVR"],
    "tree": ["DecisionTreeClassifier", "DecisionTreeRegressor"],
    "tsne": ["TSNE"],
}
_SHORTER = {
    "AdaBoostClassifier": {"n_estimators": 5},
    "GaussianProcessRegressor": {"optimizer": None},
    "GradientBoostingClassifier": {"n_estimators": 5},
    "GradientBoostingRegressor": {"n_estimators": 5, "learning_rate": 0.5},
    "KNeighborsClassifier": {"n_neighbors": 1},
    "MLPClassifier": {"max_iter": 10, "hidden_layer_sizes": 20, "learning_rate_init": 0.1},
    "MLPRegressor": {"max_iter": 10, "hidden_layer_sizes": 20, "learning_rate_init": 0.03},
    "RandomForestClassifier": {"n_estimators": 5},
    "RandomForestRegressor": {"n_estimators": 5},
}


def quick(name, **parameters):
    """The estimator, seeded, and with few rounds if it has rounds."""
    estimator = getattr(estimators, name)(**_SHORTER.get(name, {}))
    if "random_state" in estimator.get_params():
        estimator.set_params(random_state=0)
    return estimator.set_params(**parameters)


def unsampled(name):
    """`quick`, but a forest draws no n rows, so that a weight equals its copies exactly."""
    return quick(name, bootstrap=False) if "Forest" in name else quick(name)


def every(which=lambda estimator: True, tables_only=True):
    """Parametrises `name`. The family in the id keeps a test with its compiled kernels."""
    cases = [
        pytest.param(name, id=f"{family}-{name}")
        for family, names in FAMILIES.items()
        for name in names
        if which(quick(name)) and (get_tags(quick(name)).input_tags.two_d_array or not tables_only)
    ]
    return pytest.mark.parametrize("name", cases)


every_classifier = every(is_classifier)


def clusters(classes=3, size=12, spread=1.0, first=0):
    """Overlapping classes in mixed order, each about its own positive axis of four."""
    random = np.random.default_rng(7)
    y = random.permutation(np.arange(classes * size) % classes)
    return np.abs(2 * np.eye(4)[y] + spread * random.normal(size=(len(y), 4))), first + y


def outputs(estimator, X):
    """What each method that the estimator has gives for X."""
    methods = ("predict", "predict_proba", "decision_function", "transform", "kneighbors")
    found = [getattr(estimator, method)(X) for method in methods if hasattr(estimator, method)]
    return found or [estimator.labels_ if hasattr(estimator, "labels_") else estimator.embedding_]
