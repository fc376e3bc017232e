"""glum as a target, under each of its solvers. It needs `pip install glum`, and runs as

    mlcanon check adapter.py --baseline baseline.json

Its loss is a weighted mean, and `l1_ratio` is the lasso's share of the penalty `alpha`.
"""

import warnings
from functools import partial
from typing import Any

import glum
import numpy as np
from sklearn.exceptions import ConvergenceWarning

from mlcanon.conformance.adapter import Unsupported, describe, implements

describe("glum", glum.__version__)
# A solver that says it stopped short has refused the case, and has not given a wrong answer.
warnings.simplefilter("error", ConvergenceWarning)


def fitted(
    solver: str,
    family: Any,
    X: Any,
    y: Any,
    l1: float,
    l2: float,
    weights: Any,
    fit_intercept: int,
    offset: Any = None,
    **settings: Any,
) -> Any:
    if solver != "irls-cd" and (l1 or settings):
        raise Unsupported(f"{solver} takes no l1 penalty and no bounds")
    if not l1 + l2:
        rows = np.c_[np.ones((len(X), fit_intercept)), X][
            slice(None) if weights is None else weights > 0
        ]
        lengths = np.linalg.norm(rows, axis=0)
        if not lengths.all() or np.linalg.matrix_rank(rows / lengths) < rows.shape[1]:
            raise Unsupported("without a penalty, X must have full rank")
    if np.ptp(y) == 0:
        raise Unsupported("glum needs a y that varies")
    model = glum.GeneralizedLinearRegressor(
        family=family,
        link="log" if isinstance(family, glum.TweedieDistribution) else "auto",
        alpha=(l1 + l2) / (len(y) if weights is None else weights.sum()),
        l1_ratio=l1 / (l1 + l2) if l1 else 0,
        fit_intercept=bool(fit_intercept),
        solver=solver,
        gradient_tol=1e-8,
        max_iter=5000 if solver == "lbfgs" else 100,
        **settings,
    )
    return model.fit(X, y, sample_weight=weights, offset=offset)


def plane(model: Any) -> Any:
    return {"coef": model.coef_, "intercept": model.intercept_}


def elastic_net(
    solver: str,
    X: Any,
    y: Any,
    l1: float,
    l2: float,
    query: Any,
    sample_weight: Any = None,
    fit_intercept: int = 1,
    positive: int = 0,
) -> Any:
    bounds = {"lower_bounds": np.zeros(X.shape[1])} if positive else {}
    model = fitted(solver, "normal", X, y, l1, l2, sample_weight, fit_intercept, **bounds)
    return {**plane(model), "predictions": model.predict(query)}


def logistic(
    solver: str,
    X: Any,
    y: Any,
    l2: float,
    query: Any,
    sample_weight: Any = None,
    l1: float = 0,
    fit_intercept: int = 1,
) -> Any:
    model = fitted(solver, "binomial", X, y, l1, l2, sample_weight, fit_intercept)
    ones = model.predict(query)
    return {**plane(model), "probabilities": np.c_[1 - ones, ones]}


def tweedie(
    solver: str,
    X: Any,
    y: Any,
    power: float,
    l2: float,
    query: Any,
    l1: float = 0,
    sample_weight: Any = None,
    exposure: Any = None,
    fit_intercept: int = 1,
) -> Any:
    family, offset = glum.TweedieDistribution(power), None if exposure is None else np.log(exposure)
    model = fitted(solver, family, X, y, l1, l2, sample_weight, fit_intercept, offset)
    weights = np.ones(len(y)) if sample_weight is None else sample_weight
    deviance = family.deviance(y, model.predict(X, offset=offset), sample_weight=weights)
    return {**plane(model), "predictions": model.predict(query), "deviance": deviance}


implements("linear.fit_elastic_net", label="irls-cd")(partial(elastic_net, "irls-cd"))
for solver in ("irls-cd", "irls-ls"):
    implements("logistic.fit", label=solver)(partial(logistic, solver))
    implements("glm.fit", label=solver)(partial(tweedie, solver))
implements("glm.fit", label="lbfgs")(partial(tweedie, "lbfgs"))
