"""A sum of squares that is multiplied out fails a run, even where the data were centred first."""

from functools import partial

import numpy as np
import pytest

from mlcanon.conformance import judge
from mlcanon.conformance.cases.generate import slots
from mlcanon.spec import Formula, entries
from mlcanon.spec.language.rewrite import largest_term
from support import gboost, kmeans, tree
from support.judging import examine, until_it_fails
from support.networks import network


def subtracted(a, b, c=None, e=None):
    """(a − b)(c − e), or else the square of the first factor."""
    return (a - b) * (a - b if c is None else c - e)


def expanded(a, b, c=None, e=None):
    c, e = (a, b) if c is None else (c, e)
    return a * c - a * e - b * c + b * e


def about_the_mean(product):
    """No offset can harm this, as only a spread that is explained can."""

    def centred(a, b):
        return product(a - a.mean(axis=0), b - a.mean(axis=0))

    return centred


def scatters(product, X, shares):
    """For each column of shares, about its own mean."""
    X = X - X[0]
    means = (shares.T @ X / shares.sum(axis=0)[:, None])[:, None]
    products = product(X[..., None], means[..., None], X[:, None], means[:, :, None])
    return (shares.T[..., None, None] * products).sum(axis=1)


def members(y, like):
    return np.eye(y.max() + 1, dtype=like.dtype)[y]


def linear_cost(product, X, y, beta):
    return about_the_mean(product)(y, X @ beta).mean() / 2


def boosting_loss(product, y, F, loss):
    squared = loss == "squared_error"
    return about_the_mean(product)(y, F).sum() / 2 if squared else gboost.loss(y, F, loss)


def learner_objective(product, residuals, h):
    return about_the_mean(product)(residuals, h).sum()


def objective(product, X, centers, assignment):
    return about_the_mean(product)(X, centers[assignment]).sum()


def lloyd(product, X, centers, query):
    found = kmeans.lloyd(X, centers, query)
    return found | {"objective": objective(product, X, found["centers"], found["assignment"])}


def within_scatter(product, X, y):
    return scatters(product, X, members(y, X)).sum(axis=0)


def pooled_covariance(product, X, y):
    return within_scatter(product, X, y) / int(len(y) - y.max() - 1)


def lda_fit(product, X, y):
    return {"covariance": pooled_covariance(product, X, y)}


def projected_scatters(product, X, y, w):
    return scatters(product, (X @ w)[:, None], members(y, X)).ravel()


def fisher_criterion(product, X, y, w):
    gap = (X[y == 1].mean(axis=0) - X[y == 0].mean(axis=0)) @ w
    return gap**2 / projected_scatters(product, X, y, w).sum()


def covariances(product, X, responsibilities):
    return scatters(product, X, responsibilities) / responsibilities.sum(axis=0)[:, None, None]


def gaussian_bayes(product, X, y):
    return {"variances": covariances(product, X, members(y, X)).diagonal(0, 1, 2)}


def mlp_cost(product, **v):
    outputs = network()(**v | {"query": v["X"]})
    if v["loss"] == "log_loss":
        return {"cost": outputs["cost"]}
    return {"cost": product(outputs["predictions"], v["Y"]).sum() / 2 / len(v["Y"])}


def regression_tree(product, **v):
    def impurity(y, masses, criterion):
        if criterion != "squared_error":
            return tree.impurity(y, masses, criterion)
        squares = product(y - origin, tree.value(y - origin, masses, 0))
        return (masses * squares).sum(axis=-1) / masses.sum(axis=-1)

    origin = v["y"][0]
    answer = tree.tree(**v, splits=partial(tree.ranked_splits, impurity=impurity))
    return {name: answer[name] for name in tree.NODE_ARRAYS}


COSTS = {
    "linear.cost": linear_cost,
    "gboost.loss": boosting_loss,
    "gboost.learner_objective": learner_objective,
    "kmeans.objective": objective,
    "kmeans.fit": lloyd,
    "lda.within_scatter": within_scatter,
    "lda.pooled_covariance": pooled_covariance,
    "lda.projected_scatters": projected_scatters,
    "lda.fisher_criterion": fisher_criterion,
    "lda.fit": lda_fit,
    "gmm.update_covariances": covariances,
    "bayes.fit_gaussian": gaussian_bayes,
    "mlp.fit": mlp_cost,
    "tree.fit": regression_tree,
}
# Squares about one mean, or between any two points. An offset is their close fit.
ABOUT_ONE_POINT = {"kernel.squared_distance", "lda.between_scatter", "pca.covariance"}
ABOUT_ONE_POINT |= {"pca.projected_variance", "tree.variance_reduction"}
ABOUT_ONE_POINT |= {"lda.ledoit_wolf", "lda.shrunk_covariance"}


def test_every_formula_with_a_squared_difference_gets_a_close_fit():
    for id, entry in entries.items():
        if not isinstance(entry, Formula) or not any(one.domain.measure for one in entry.inputs):
            continue  # what has no unit, as shares have none, cannot be large
        if id == "gp.likelihood_gradient":
            continue  # it squares a solution, A⁻¹y, which is no difference of the data
        if largest_term(entry.value) != largest_term(entry.value, whole_squares=True):
            classes = {slot.input_class.name for slot in slots(entry)}
            wanted = {"offset", "target_offset"} if id in ABOUT_ONE_POINT else {"close_fit"}
            assert classes & wanted, id


@pytest.mark.parametrize(
    ("id", "dtype"),
    [(id, "float64") for id in COSTS] + [(id, "float32") for id in COSTS if id != "tree.fit"],
)
def test_an_expanded_square_is_caught(id, dtype):
    result = until_it_fails(id, partial(COSTS[id], expanded), first=["close_fit"], dtype=dtype)
    assert ("close_fit", "unstable") in {(f.input_class, f.verdict) for f in result.findings}


@pytest.mark.parametrize("dtype", ["float64", "float32"])
@pytest.mark.parametrize("id", COSTS)
def test_the_same_code_passes_when_it_subtracts_first(id, dtype):
    result = examine(id, partial(COSTS[id], subtracted), classes=["close_fit"], dtype=dtype)
    assert (result.verdict, result.findings) == ("pass", ())


def test_on_given_data_a_cost_without_a_right_digit_is_wrong():
    """The residuals are ∓1, so the cost is ½."""
    inputs = {"X": [[1], [2]], "y": [1e9 + 1, 2e9 - 1], "beta": [1e9]}
    verdicts = [judge("linear.cost", inputs, cost).verdict for cost in (0.5, 0, 128)]
    assert verdicts == ["pass", "wrong", "wrong"]


def test_residue_at_an_exact_fit_is_only_imprecise():
    assert judge("linear.cost", {"X": [[3]], "y": [6], "beta": [2]}, 1e-15).verdict == "imprecise"
