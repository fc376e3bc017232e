"""statsmodels as a target: its regressions, and its descriptive statistics."""

import warnings
from functools import partial
from typing import Any

import numpy as np
import statsmodels
from statsmodels.discrete.discrete_model import Logit
from statsmodels.genmod import families
from statsmodels.genmod.generalized_linear_model import GLM
from statsmodels.regression.linear_model import OLS, WLS
from statsmodels.stats.nonparametric import rank_compare_2indep
from statsmodels.stats.weightstats import DescrStatsW
from statsmodels.tools import eval_measures
from statsmodels.tools.sm_exceptions import ConvergenceWarning

from mlcanon.conformance import adapter
from mlcanon.conformance.adapter import _DENSE, Unsupported, describe

Array = np.ndarray[Any, Any]
Outputs = dict[str, Any]

describe("statsmodels", statsmodels.__version__)
implements = partial(adapter.implements, forms=_DENSE)
# A solver that says it stopped short has refused the case, and has not given a wrong answer.
warnings.simplefilter("error", ConvergenceWarning)


def _design(X: Array, ones: int = 1) -> Array:
    """The library's `add_constant` would add nothing beside a constant feature."""
    return np.column_stack([np.ones(len(X)), X]) if ones else X


def _plane(params: Array, ones: int) -> Outputs:
    return {"coef": params[ones:], "intercept": params[0] if ones else 0.0}


def _regressed(result: Any, query: Array, ones: int) -> Outputs:
    return {**_plane(result.params, ones), "predictions": result.predict(_design(query, ones))}


def _penalty(strength: float, X: Array, ones: int) -> Array:
    """One for each parameter, so that the intercept is free."""
    return np.append(np.zeros(ones), np.full(X.shape[1], strength))


def _converged(result: Any) -> Any:
    """These solvers say so by an attribute, and not by a warning."""
    if not getattr(result, "converged", True):
        raise Unsupported("it reports that it has not converged")
    return result


def _require_full_rank(design: Array, method: str) -> None:
    lengths = np.linalg.norm(design, axis=0)
    if not lengths.all() or np.linalg.matrix_rank(design / lengths) < design.shape[1]:
        raise Unsupported(f"{method} is for a design of full rank")


@implements("linear.predict")
def predict(X: Array, coef: Array, intercept: float) -> Any:
    return OLS(np.zeros(len(X)), _design(X)).predict(np.append(intercept, coef))


@implements("linear.normal_equation")
def normal_equation(X: Array, y: Array) -> Any:
    return OLS(y, X).fit().params


def _squares(X: Array, y: Array, weights: Array | None, ones: int) -> Any:
    return OLS(y, _design(X, ones)) if weights is None else WLS(y, _design(X, ones), weights)


def fit(
    method: str,
    X: Array,
    y: Array,
    query: Array,
    sample_weight: Array | None = None,
    fit_intercept: int = 1,
) -> Outputs:
    model = _squares(X, y, sample_weight, fit_intercept)
    if method == "qr":
        _require_full_rank(model.wexog, "QR without pivoting")
    return _regressed(model.fit(method), query, fit_intercept)


implements("linear.fit")(partial(fit, "pinv"))
implements("linear.fit", label="qr")(partial(fit, "qr"))


@implements("linear.fit_elastic_net")
def fit_elastic_net(
    X: Array,
    y: Array,
    l1: float,
    l2: float,
    query: Array,
    sample_weight: Array | None = None,
    fit_intercept: int = 1,
) -> Outputs:
    if not l1 + l2:
        raise Unsupported("without a penalty it is linear.fit")
    if l1 and (X.size > 30_000 or X.shape[1] > 100):
        raise Unsupported("it builds a model for each coordinate's step, which is too slow here")
    total = len(y) if sample_weight is None else sample_weight.sum()
    limits = {"maxiter": 60, "cnvrg_tol": 1e-8} if l1 else {}
    result = _squares(X, y, sample_weight, fit_intercept).fit_regularized(
        alpha=_penalty((l1 + l2) / total, X, fit_intercept), L1_wt=l1 / (l1 + l2), **limits
    )
    return _regressed(_converged(result), query, fit_intercept)


@implements("linear.fit_ridge")
def fit_ridge(
    X: Array,
    y: Array,
    l2: float,
    query: Array,
    sample_weight: Array | None = None,
    fit_intercept: int = 1,
) -> Outputs:
    return fit_elastic_net(X, y, 0.0, l2, query, sample_weight, fit_intercept)


@implements("logistic.sigmoid")
def sigmoid(z: Array) -> Any:
    return Logit(np.zeros(1), np.ones(1)).cdf(z)


@implements("logistic.probability")
def probability(X: Array, beta: Array) -> Any:
    return Logit(np.zeros(len(X)), X, check_rank=False).predict(beta)


@implements("logistic.cost")
def cost(X: Array, y: Array, beta: Array) -> Any:
    return -Logit(y, X, check_rank=False).loglike(beta) / len(y)


@implements("logistic.gradient")
def gradient(X: Array, y: Array, beta: Array) -> Any:
    return -Logit(y, X, check_rank=False).score(beta) / len(y)


@implements("logistic.fit")
def logit(
    X: Array, y: Array, l2: float, query: Array, l1: float = 0.0, fit_intercept: int = 1
) -> Outputs:
    if l2:
        raise Unsupported("Logit has no ridge penalty")
    if l1 and X.shape[1] > 100:
        raise Unsupported("SLSQP is too slow for over 100 features")
    _require_full_rank(_design(X, fit_intercept), "Logit")
    model = Logit(y, _design(X, fit_intercept))
    if l1:
        alpha = _penalty(l1, X, fit_intercept)
        result = model.fit_regularized(alpha=alpha, acc=1e-14, trim_mode="off", disp=False)
    else:
        result = model.fit(disp=False)
    ones = result.predict(_design(query, fit_intercept))
    return {**_plane(result.params, fit_intercept), "probabilities": np.c_[1 - ones, ones]}


def _family(power: float) -> Any:
    if power == 1:
        return families.Poisson()
    log = families.links.Log()
    return families.Gamma(log) if power == 2 else families.Tweedie(log, var_power=power)


@implements("glm.deviance")
def deviance(y: Array, predicted: Array, power: float, sample_weight: Array | None = None) -> Any:
    return _family(power).deviance(y, predicted, 1.0 if sample_weight is None else sample_weight)


@implements("glm.fit")
def generalised(
    X: Array,
    y: Array,
    power: float,
    l2: float,
    query: Array,
    sample_weight: Array | None = None,
    exposure: Array | None = None,
    fit_intercept: int = 1,
) -> Outputs:
    if l2:
        raise Unsupported("IRLS takes no penalty")
    design = _design(X, fit_intercept)
    model = GLM(y, design, _family(power), exposure=exposure, var_weights=sample_weight)
    # By default it watches the deviance, which settles with half of the parameters' digits, and
    # estimates a scale, which an exact fit leaves undefined.
    result = _converged(model.fit(scale=1.0, tol=1e-10, tol_criterion="params"))
    return {**_regressed(result, query, fit_intercept), "deviance": result.deviance}


@implements("metric.roc_auc")
def roc_auc(y: Array, score: Array) -> Any:
    with np.errstate(all="ignore"):  # its test divides by a variance that may be 0
        return rank_compare_2indep(score[y == 1], score[y == 0]).prob1


@implements("metric.mean_squared_error")
def mean_squared_error(y: Array, predicted: Array) -> Any:
    return eval_measures.mse(y, predicted)


@implements("metric.mean_absolute_error")
def mean_absolute_error(y: Array, predicted: Array) -> Any:
    return eval_measures.meanabs(y, predicted)


@implements("metric.quantile", conventions="rows without weight count")
def quantile(values: Array, share: float, sample_weight: Array | None = None) -> Any:
    return DescrStatsW(values, sample_weight).quantile(share, return_pandas=False)


@implements("scale.standard")
def standard(X: Array, query: Array, sample_weight: Array | None = None) -> Any:
    if not np.ptp(X if sample_weight is None else X[sample_weight > 0], axis=0).all():
        raise Unsupported("it has no rule for a constant column")
    described = DescrStatsW(X, sample_weight)
    return (query - described.mean) / described.std
