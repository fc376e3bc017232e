"""Penalised linear models, under each of their solvers."""

from __future__ import annotations

import math
from functools import partial, wraps
from typing import Any, Callable

from mlcanon.conformance.adapter import Unsupported

from . import Array, Outputs, available, classified, is_sparse, offers
from .linear import flags, regressed

# These take many cheap passes. Where so many are too few, the limit is ours and no fault of theirs.
_PASSES = 3000
_STOCHASTIC = ("sag", "saga")
_FEW_ROWS, _FEW_COLUMNS, _MOST_ROWS, _PASSES_IF_LARGE = 72, 20, 10_000, 150


def _is_large(X: Array) -> bool:
    return bool(X.shape[0] > _FEW_ROWS or X.shape[1] > _FEW_COLUMNS)


def _passes(X: Array, *, by_rows: bool = False, is_slow: bool = False) -> int:
    """Declines a table on which the solver would take seconds, as by rows on any but a tall one."""
    rows, columns = X.shape
    is_wide = by_rows and _is_large(X) and rows < 200 * columns
    if is_wide or ((by_rows or is_slow) and rows > _MOST_ROWS):
        raise Unsupported("the solver would be slow on so large a table")
    return _PASSES_IF_LARGE if by_rows and _is_large(X) else _PASSES


def _patiently(model: Any, X: Array, y: Array, weights: Array | None) -> Any:
    try:
        return model.fit(X, y, sample_weight=weights)
    except Warning as warning:
        if type(warning).__name__ == "ConvergenceWarning":
            raise Unsupported(f"it warns that {model.max_iter} passes are too few") from None
        raise


def _total(y: Array, weights: Array | None) -> float:
    """Where the library's loss is a mean, a penalty is divided by this."""
    return float(len(y) if weights is None else weights.sum())


def _plane_of(fit: Callable[..., Outputs]) -> Callable[..., Outputs]:
    """The plane alone. Predicting from it is the same under every solver."""

    @wraps(fit)
    def parameters(*library: Any, **inputs: Any) -> Outputs:
        outputs = fit(*library, **inputs)
        return {name: outputs[name] for name in ("coef", "intercept") if name in outputs} or outputs

    return parameters


def ridge(
    solver: str,
    sklearn: Any,
    X: Array,
    y: Array,
    l2: float,
    query: Array,
    sample_weight: Array | None = None,
    fit_intercept: int = 1,
) -> Outputs:
    if is_sparse(X) and fit_intercept and solver in ("cholesky", "saga"):
        raise Unsupported(f"{solver} fits no intercept to a sparse table")
    passes = _passes(X, by_rows=solver in _STOCHASTIC)
    limits = {"tol": 1e-12, "max_iter": passes, "random_state": 0}
    model = sklearn.linear_model.Ridge(alpha=l2, solver=solver, **limits, **flags(fit_intercept))
    return regressed(_patiently(model, X, y, sample_weight), query)


offers("linear.fit_ridge", "Ridge")(partial(ridge, "cholesky"))
offers("linear.fit_ridge", "Ridge", label="svd")(_plane_of(partial(ridge, "svd")))
for _solver in ("lsqr", "sparse_cg", *_STOCHASTIC):
    offers("linear.fit_ridge", "Ridge", label=_solver, tolerance=1e-6)(
        _plane_of(partial(ridge, _solver))
    )


@offers("linear.fit_ridge", "RidgeCV", label="RidgeCV")
def ridge_left_out(
    sklearn: Any,
    X: Array,
    y: Array,
    l2: float,
    query: Array,
    sample_weight: Array | None = None,
    fit_intercept: int = 1,
) -> Outputs:
    """With a scorer, the results that it stores are the predictions, and not their errors."""
    model = sklearn.linear_model.RidgeCV(
        alphas=[l2], scoring=lambda *_, **__: 0.0, store_cv_results=True, **flags(fit_intercept)
    ).fit(X, y, sample_weight=sample_weight)
    return {**regressed(model, query), **available(leave_one_out=lambda: model.cv_results_[:, 0])}


@offers("linear.fit_elastic_net", "ElasticNet", "Lasso")
def elastic_net(
    sklearn: Any,
    X: Array,
    y: Array,
    l1: float,
    l2: float,
    query: Array,
    sample_weight: Array | None = None,
    fit_intercept: int = 1,
    positive: int = 0,
) -> Outputs:
    if not l1 + l2:
        raise Unsupported("the library advises against coordinate descent without a penalty")
    models = sklearn.linear_model
    kind = partial(models.ElasticNet, l1_ratio=l1 / (l1 + l2)) if l2 else models.Lasso
    alpha = (l1 + l2) / _total(y, sample_weight)
    model = kind(alpha=alpha, tol=1e-12, max_iter=_PASSES, **flags(fit_intercept, positive))
    return regressed(_patiently(model, X, y, sample_weight), query)


@offers("linear.fit_elastic_net", "LassoLars", label="LassoLars")
def least_angle(
    sklearn: Any, X: Array, y: Array, l1: float, l2: float, query: Array, fit_intercept: int = 1
) -> Outputs:
    """Under `positive` it is documented not to reach the minimum at a small penalty."""
    if l2:
        raise Unsupported("LARS has no ridge penalty")
    settings = {**flags(fit_intercept), **_if_it_has(sklearn, "LassoLars", normalize=False)}
    model = sklearn.linear_model.LassoLars(alpha=l1 / len(y), **settings)
    return regressed(model.fit(X, y), query)


def _if_it_has(sklearn: Any, kind: str, **settings: object) -> dict[str, object]:
    """Settings that only older releases have."""
    known = available(names=lambda: getattr(sklearn.linear_model, kind)().get_params())
    return {name: value for name, value in settings.items() if name in known.get("names", ())}


def logistic(
    solver: str,
    sklearn: Any,
    X: Array,
    y: Array,
    l2: float,
    query: Array,
    sample_weight: Array | None = None,
    l1: float = 0.0,
    fit_intercept: int = 1,
    class_weight: str = "none",
) -> Outputs:
    make, settings = sklearn.linear_model.LogisticRegression, flags(fit_intercept, 0, class_weight)
    if solver == "liblinear" and bool(l1) == bool(l2):
        raise Unsupported("liblinear takes just one of the penalties")
    if l1 and solver not in ("liblinear", "saga"):
        raise Unsupported(f"{solver} takes no l1 penalty")
    if l1:
        settings["l1_ratio"] = l1 / (l1 + l2)
        if available(penalty=lambda: make().penalty).get("penalty") == "l2":  # before 1.8
            settings["penalty"] = "elasticnet" if l2 else "l1"
    if y.max() > 1:
        settings.update(_if_it_has(sklearn, "LogisticRegression", multi_class="multinomial"))
    is_slow = solver in (*_STOCHASTIC, "liblinear")
    by_rows = solver in _STOCHASTIC or (solver == "liblinear" and l1 > 0)
    passes = _passes(X, by_rows=by_rows, is_slow=solver in ("liblinear", "newton-cg"))
    settings.update({"max_iter": passes, "random_state": 0} if is_slow else {"max_iter": 200})
    model = make(C=1 / (l1 + l2) if l1 + l2 else math.inf, solver=solver, tol=1e-10, **settings)
    if is_slow or _is_large(X):
        _patiently(model, X, y, sample_weight)
    else:
        model.fit(X, y, sample_weight=sample_weight)
    return available(
        coef=lambda: model.coef_, intercept=lambda: model.intercept_, **classified(model, query)
    )


def unbalanced(
    solver: str,
    sklearn: Any,
    X: Array,
    y: Array,
    l2: float,
    query: Array,
    sample_weight: Array | None = None,
    l1: float = 0.0,
    fit_intercept: int = 1,
) -> Outputs:
    """Classes are weighted before any solver but liblinear starts, and they double the cases."""
    return logistic(solver, sklearn, X, y, l2, query, sample_weight, l1, fit_intercept)


@wraps(unbalanced)
def multinomial(solver: str, sklearn: Any, **inputs: Any) -> Outputs:
    if inputs["y"].max() < 2:
        raise Unsupported("for two classes it has one score, as in logistic.fit")
    if solver == "newton-cholesky" and (inputs["y"].max() + 1) * inputs["X"].shape[1] > 400:
        raise Unsupported("it would be slow to form so large a Hessian")
    return unbalanced(solver, sklearn, **inputs)


_LIBLINEAR: dict[str, Any] = {"conventions": ["intercept penalised"]}
offers("logistic.fit", "LogisticRegression")(partial(logistic, "lbfgs"))
offers("logistic.fit", "LogisticRegression", label="liblinear", **_LIBLINEAR)(
    _plane_of(partial(logistic, "liblinear"))
)
offers("logistic.fit_multinomial", "LogisticRegression")(partial(multinomial, "lbfgs"))
for _id, _fit in (("logistic.fit", unbalanced), ("logistic.fit_multinomial", multinomial)):
    for _solver in ("newton-cholesky", "newton-cg", *_STOCHASTIC):
        offers(_id, "LogisticRegression", label=_solver)(_plane_of(partial(_fit, _solver)))


@offers("glm.deviance", "mean_tweedie_deviance", conventions=["mean over rows"])
def deviance(
    sklearn: Any, y: Array, predicted: Array, power: float, sample_weight: Array | None = None
) -> Any:
    metric = sklearn.metrics.mean_tweedie_deviance
    return metric(y, predicted, power=power, sample_weight=sample_weight)


def generalised(
    solver: str,
    sklearn: Any,
    X: Array,
    y: Array,
    power: float,
    l2: float,
    query: Array,
    sample_weight: Array | None = None,
    fit_intercept: int = 1,
) -> Outputs:
    name = {1.0: "PoissonRegressor", 2.0: "GammaRegressor"}.get(power, "TweedieRegressor")
    family = {"power": power, "link": "log"} if 1 < power < 2 else {}
    limits = {"solver": solver, "tol": 1e-10, "max_iter": 200}
    model = getattr(sklearn.linear_model, name)(
        alpha=l2 / _total(y, sample_weight), **family, **limits, **flags(fit_intercept)
    )
    if _is_large(X):
        return regressed(_patiently(model, X, y, sample_weight), query)
    return regressed(model.fit(X, y, sample_weight=sample_weight), query)


_FAMILIES = "PoissonRegressor", "GammaRegressor", "TweedieRegressor"
offers("glm.fit", *_FAMILIES)(partial(generalised, "lbfgs"))
offers("glm.fit", *_FAMILIES, label="newton-cholesky")(
    _plane_of(partial(generalised, "newton-cholesky"))
)


def squared_hinge(
    dual: bool,
    sklearn: Any,
    X: Array,
    y: Array,
    C: float,
    query: Array,
    sample_weight: Array | None = None,
    fit_intercept: int = 1,
) -> Outputs:
    limits = {"tol": 1e-10, "max_iter": _passes(X, by_rows=dual), "random_state": 0}
    model = sklearn.svm.LinearSVC(C=C, dual=dual, **limits, **flags(fit_intercept))
    _patiently(model, X, y, sample_weight)
    return available(
        w=lambda: model.coef_,
        b=lambda: model.intercept_,
        decision=lambda: model.decision_function(query),
        labels=lambda: model.predict(query),
    )


offers("svm.fit_squared_hinge", "LinearSVC", **_LIBLINEAR)(partial(squared_hinge, False))
offers("svm.fit_squared_hinge", "LinearSVC", label="dual", **_LIBLINEAR)(
    partial(squared_hinge, True)
)
