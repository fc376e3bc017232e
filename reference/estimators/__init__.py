"""scikit-learn estimators over the reference, with scikit-learn's names. They need that extra.

A fitted estimator keeps the reference's model in `model_`. Its warnings are of a subclass of both
the reference's ConvergenceWarning and scikit-learn's, so that a filter for either holds.
"""

try:
    import sklearn as _sklearn  # noqa: F401
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        'mlcanon.reference.estimators needs scikit-learn: install the extra, "mlcanon[sklearn]"',
        name=error.name,
    ) from error

from mlcanon.reference.estimators._adaboost import AdaBoostClassifier
from mlcanon.reference.estimators._bayes import BernoulliNB, GaussianNB, MultinomialNB
from mlcanon.reference.estimators._dbscan import DBSCAN
from mlcanon.reference.estimators._forest import RandomForestClassifier, RandomForestRegressor
from mlcanon.reference.estimators._gboost import (
    GradientBoostingClassifier,
    GradientBoostingRegressor,
)
from mlcanon.reference.estimators._glm import GammaRegressor, PoissonRegressor, TweedieRegressor
from mlcanon.reference.estimators._gmm import GaussianMixture
from mlcanon.reference.estimators._gp import GaussianProcessRegressor
from mlcanon.reference.estimators._isotonic import IsotonicRegression
from mlcanon.reference.estimators._kmeans import KMeans
from mlcanon.reference.estimators._lda import LinearDiscriminantAnalysis
from mlcanon.reference.estimators._linear import LinearRegression, LogisticRegression
from mlcanon.reference.estimators._linear_svc import LinearSVC
from mlcanon.reference.estimators._mlp import MLPClassifier, MLPRegressor
from mlcanon.reference.estimators._neighbours import (
    KNeighborsClassifier,
    KNeighborsRegressor,
    NearestNeighbors,
)
from mlcanon.reference.estimators._pca import PCA
from mlcanon.reference.estimators._penalised import ElasticNet, Lasso, Ridge
from mlcanon.reference.estimators._svm import SVC, SVR
from mlcanon.reference.estimators._tree import DecisionTreeClassifier, DecisionTreeRegressor
from mlcanon.reference.estimators._tsne import TSNE

__all__ = [
    "DBSCAN",
    "PCA",
    "SVC",
    "SVR",
    "TSNE",
    "AdaBoostClassifier",
    "BernoulliNB",
    "DecisionTreeClassifier",
    "DecisionTreeRegressor",
    "ElasticNet",
    "GammaRegressor",
    "GaussianMixture",
    "GaussianNB",
    "GaussianProcessRegressor",
    "GradientBoostingClassifier",
    "GradientBoostingRegressor",
    "IsotonicRegression",
    "KMeans",
    "KNeighborsClassifier",
    "KNeighborsRegressor",
    "Lasso",
    "LinearDiscriminantAnalysis",
    "LinearRegression",
    "LinearSVC",
    "LogisticRegression",
    "MLPClassifier",
    "MLPRegressor",
    "MultinomialNB",
    "NearestNeighbors",
    "PoissonRegressor",
    "RandomForestClassifier",
    "RandomForestRegressor",
    "Ridge",
    "TweedieRegressor",
]
