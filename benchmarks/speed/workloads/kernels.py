"""Support vector machines and Gaussian processes."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any, Literal

import numpy as np
from scipy.spatial.distance import cdist

from benchmarks.speed import data
from benchmarks.speed.contest import (
    INTEL,
    OURS,
    SKLEARN,
    WEIGHTS,
    Contest,
    Runner,
    Workload,
    estimators,
    peer,
)
from benchmarks.speed.data import Floats
from mlcanon.reference import gp, svm

# LIBSVM's tolerance bounds the width of the interval that the KKT conditions leave for b. Ours
# bounds the distance from its middle, which is half of that.
_TOLERANCE = 1e-3


def _rbf(X: Floats, Z: Floats, gamma: float) -> Floats:
    return np.exp(-gamma * cdist(X, Z, "sqeuclidean"))


def _expansion(query: Floats, X: Floats, beta: Floats, gamma: float | None) -> Floats:
    if gamma is None:
        return query @ (beta @ X)
    used = beta != 0
    blocks = np.array_split(query, 1 + len(query) // 500)
    return np.concatenate([_rbf(block, X[used], gamma) @ beta[used] for block in blocks])


def _signed_multipliers(model: Any, n: int) -> Floats:
    beta = np.zeros(n)
    beta[model.support_] = model.dual_coef_[0]
    return beta


def _svm(n: int, d: int, weighted: bool, gamma: float | None) -> Contest:
    X, t = data.wavy(n, d)
    y, w = np.where(t > 0, 1.0, -1.0), data.weights(n, weighted)
    kernel: Literal["linear", "rbf"] = "linear" if gamma is None else "rbf"

    def violation(beta: Floats) -> float:
        limits, wanted = y * data.or_ones(w, n), y - _expansion(X, X, beta, gamma)
        may_rise = beta < np.maximum(limits, 0) - 1e-9
        may_fall = beta > np.minimum(limits, 0) + 1e-9
        return max(0.0, float(wanted[may_rise].max() - wanted[may_fall].min()))

    ours = Runner(
        OURS,
        lambda: svm.fit(X, y, 1.0, kernel, gamma, sample_weight=w, tolerance=_TOLERANCE / 2),
        lambda model: violation(y * model.alpha),
        lambda model: model.decision(X),
    )
    peers = estimators(
        (SKLEARN, INTEL),
        "svm.SVC",
        {"kernel": kernel, "gamma": gamma or 1.0, "tol": _TOLERANCE, "cache_size": 256},
        lambda model: model.fit(X, y, sample_weight=w),
        lambda model: violation(_signed_multipliers(model, n)),
        lambda model: model.decision_function(X),
    )
    return Contest("KKT violation", ours, peers, lambda _: {"n": n, "d": d}, floor=_TOLERANCE)


def svm_rbf(n: int, d: int = 20, weighted: bool = False) -> Contest:
    return _svm(n, d, weighted, 1 / d)


def svm_linear(n: int, d: int = 20, weighted: bool = False) -> Contest:
    return _svm(n, d, weighted, None)


def svr(n: int, d: int = 20, weighted: bool = False) -> Contest:
    (X, y), w = data.wavy(n, d), data.weights(n, weighted)
    gamma, epsilon = 1 / d, 0.1

    def violation(beta: Floats) -> float:
        limits, wanted = data.or_ones(w, n) - 1e-9, y - _expansion(X, X, beta, gamma)
        least = wanted - np.where(beta < -1e-9, -epsilon, epsilon)
        most = wanted + np.where(beta > 1e-9, -epsilon, epsilon)
        return max(0.0, float(least[beta < limits].max() - most[beta > -limits].min()))

    # Our tolerance is also a share of the targets' spread, for which `unit` is no underestimate.
    unit = max(1.0, 2 * float(np.median(np.abs(y - np.median(y)))))
    ours = Runner(
        OURS,
        lambda: svm.fit_regression(
            X, y, 1.0, epsilon, "rbf", gamma, sample_weight=w, tolerance=_TOLERANCE / 2 / unit
        ),
        lambda model: violation(model.alpha),
        lambda model: model.predictions(X),
    )
    peers = estimators(
        (SKLEARN, INTEL),
        "svm.SVR",
        {"gamma": gamma, "epsilon": epsilon, "tol": _TOLERANCE, "cache_size": 256},
        lambda model: model.fit(X, y, sample_weight=w),
        lambda model: violation(_signed_multipliers(model, n)),
        lambda model: model.predict(X),
    )
    return Contest("KKT violation", ours, peers, lambda _: {"n": n, "d": d}, floor=_TOLERANCE)


def svm_decision(n: int, d: int = 20) -> Contest:
    """Each library's own model, on its training rows."""
    fits, (X, t) = svm_rbf(n, d), data.wavy(n, d)

    def parts(model: Any) -> tuple[Floats, float]:
        if isinstance(model, svm.Model):
            return np.sign(t) * model.alpha, model.b
        return _signed_multipliers(model, n), model.intercept_[0]

    def runner(fit: Runner) -> Runner:
        model = cache(fit.solve)

        def error(decisions: Floats) -> float:
            beta, b = parts(model())
            return float(np.abs(decisions[:500] - b - _expansion(X[:500], X, beta, 1 / d)).max())

        return Runner(fit.library, lambda: fit.predict and fit.predict(model()), error)

    def sizes(_: object) -> dict[str, float]:
        return {"n": n, "d": d, "s": int(np.count_nonzero(fits.ours.solve().alpha))}

    return Contest("error", runner(fits.ours), [*map(runner, fits.peers)], sizes, floor=1e-12)


def gp_fit(n: int, d: int = 10) -> Contest:
    """The fit, and then the mean and variance of a third as many queries."""
    (X, y), (query, _) = data.wavy(n, d), data.wavy(n // 3, d, seed=1)
    gamma, noise = 1 / d, 0.1

    def our_answers(model: gp.Model) -> object:
        return model.mean(query), model.variance(query)

    def their_answers(model: Any) -> object:
        return model.predict(query, return_std=True)

    def asked(model: Any, answers: Callable[[Any], object]) -> Any:
        answers(model)
        return model

    def residual(mean: Floats) -> float:
        """On the training rows the mean is K·a, where noise·a = y − mean."""
        return float(np.abs(_rbf(X, X, gamma) @ (y - mean) / noise - mean).max())

    kernel = peer(SKLEARN, "gaussian_process.kernels.RBF")((2 * gamma) ** -0.5)
    ours = Runner(
        OURS,
        lambda: asked(gp.fit(X, y, gamma, 1.0, noise), our_answers),
        lambda model: residual(model.mean(X)),
        our_answers,
    )
    peers = estimators(
        (SKLEARN,),
        "gaussian_process.GaussianProcessRegressor",
        {"kernel": kernel, "alpha": noise, "optimizer": None},
        lambda model: asked(model.fit(X, y), their_answers),
        lambda model: residual(model.predict(X)),
        their_answers,
    )
    return Contest("residual", ours, peers, lambda _: {"n": n, "d": d}, floor=1e-10)


WORKLOADS = (
    Workload("svm-rbf", "svm.fit", svm_rbf, 8000, 3, 2000, WEIGHTS, standing=True),
    Workload("svm-decision", "svm.fit", svm_decision, 8000, 10, 2000, predicts=True, standing=True),
    Workload(
        "svm-linear",
        "svm.fit",
        svm_linear,
        5000,
        2,
        2000,
        {**WEIGHTS, "2000 × 100": {"n": 2000, "d": 100}},
        standing=True,
    ),
    Workload("gp", "gp.fit", gp_fit, 3000, 1.5, 600, {"100 features": {"d": 100}}, standing=True),
    Workload("svm-rbf-wide", "svm.fit", partial(svm_rbf, d=300), 3000, 0, 0, over_fastest=1),
    Workload("svr", "svm.fit_regression", svr, 8000, 4, 2000, WEIGHTS, over_fastest=1),
)
