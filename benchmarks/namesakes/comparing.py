"""Each estimator at its defaults, beside its namesake run to convergence, on real tables."""

import math
import statistics
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from sklearn.base import is_classifier, is_regressor
from sklearn.manifold import trustworthiness
from sklearn.utils import all_estimators

from benchmarks.namesakes import data
from benchmarks.namesakes.data import Split, Table
from benchmarks.namesakes.objectives import OBJECTIVES
from benchmarks.speed.data import Floats
from benchmarks.speed.tables import heading, row
from mlcanon.reference import estimators

# Outputs are the same within this share of the namesake's range, and objectives within ROUNDING.
SAME, ROUNDING = 1e-6, 1e-11
# Where chance or ties decide, losses are compared on so many splits. Ours is worse on a table if
# its mean is higher by this share and by so many standard errors, and overall if by the share.
SPLITS, SHARE, ERRORS = 5, 0.03, 4
# A few far rows can sway so few splits. So a table that is off by the share, either way, gets more.
MORE_SPLITS = 30
TOO_SLOW_FOR_MORE = {"TSNE"}
VERDICTS = ("same", "objective as low", "as good", "both refuse", "worse")

_NEWTON = {"solver": "newton-cholesky", "tol": 1e-12, "max_iter": 1000}
_DESCENT: dict[str, object] = {"tol": 1e-13, "max_iter": 1_000_000}
# What takes a namesake to its minimum. The networks' stop is part of their model.
CONVERGED: dict[str, dict[str, object]] = {
    **dict.fromkeys(["GammaRegressor", "PoissonRegressor", "TweedieRegressor"], _NEWTON),
    **dict.fromkeys(["ElasticNet", "Lasso"], _DESCENT),
    **{name: {"tol": 1e-10} for name in ("SVC", "SVR")},
    "GaussianMixture": {"tol": 1e-6, "max_iter": 1000},
    "KMeans": {"tol": 0},
    "LinearSVC": {"tol": 1e-12, "max_iter": 10_000},
    "LogisticRegression": _NEWTON,
    "PCA": {"svd_solver": "full"},
}
# Beside the defaults, at which a mixture is one Gaussian and most rows are noise.
ALSO: dict[str, dict[str, object]] = {"GaussianMixture": {"n_components": 3}, "DBSCAN": {"eps": 2}}


@cache
def namesakes() -> dict[str, Any]:
    return dict(all_estimators())


@dataclass(frozen=True)
class Result:
    """`gap` is that of the outputs, and `ratio` our held-out loss over the namesake's."""

    verdict: str
    gap: float = 0.0
    ratio: float | None = None
    why: str = ""


def _outputs(model: Any, split: Split) -> Floats:
    if hasattr(model, "explained_variance_ratio_") and not is_classifier(model):
        varying = model.explained_variance_ratio_ > 1e-20  # the others are any basis of the rest
        return np.asarray(model.transform(split.held_X)[:, varying])
    for method in ("predict_proba", "decision_function", "predict"):
        if hasattr(model, method):
            return np.asarray(getattr(model, method)(split.held_X), float)
    if hasattr(model, "kneighbors"):
        return np.asarray(model.kneighbors(split.held_X)[0])
    return np.asarray(model.labels_ if hasattr(model, "labels_") else model.embedding_, float)


def _gap(ours: Floats, theirs: Floats) -> float:
    if ours.shape != theirs.shape or (np.isnan(ours) != np.isnan(theirs)).any():
        return math.inf
    return float(np.nanmax(np.abs(ours - theirs)) / (np.nanmax(theirs) - np.nanmin(theirs) or 1))


def _loss(model: Any, split: Split) -> float:
    """Brier's score, the squared error, or what an unsupervised fit is after. NaN if none is."""
    if is_classifier(model):
        truth = split.held_y[:, None] == model.classes_
        return float(np.sum((model.predict_proba(split.held_X) - truth) ** 2))
    if is_regressor(model):
        return float(np.sum((model.predict(split.held_X) - split.held_y) ** 2))
    if hasattr(model, "embedding_"):
        return 1 - float(trustworthiness(split.X, model.embedding_))
    if hasattr(model, "converged_"):  # the volume that a row's likelihood stands for, as a length
        return math.exp(-model.score(split.X) / split.X.shape[1])
    return float(getattr(model, "inertia_", math.nan))


def _judged(name: str, settings: dict[str, object], table: Table) -> Result:
    def fitted(kind: Any, seed: int, more: dict[str, object]) -> tuple[Any, Split]:
        model, split = kind(**settings, **more), table.split(seed)
        if "random_state" in model.get_params():
            model.set_params(random_state=seed)
        if name == "IsotonicRegression":
            split = split._replace(X=split.X[:, 0], held_X=split.held_X[:, 0])
        return model.fit(split.X, split.y), split

    sides: tuple[tuple[Any, dict[str, object]], ...]
    sides = (getattr(estimators, name), {}), (namesakes()[name], CONVERGED.get(name, {}))
    first, refusals = [], {}
    for side, (kind, more) in enumerate(sides):
        try:
            first.append(fitted(kind, 0, more))
        except ValueError as refusal:
            refusals[side] = str(refusal)
    if 0 in refusals:
        return Result("both refuse") if 1 in refusals else Result("worse", why=refusals[0])
    if refusals:
        return Result("as good")
    gap = _gap(*(_outputs(*one) for one in first))
    if name in OBJECTIVES:
        ours, theirs = (OBJECTIVES[name](model, split.X, split.y) for model, split in first)
        if not ours <= theirs + ROUNDING * abs(theirs):
            return Result("worse", gap, why=f"the objective is {ours!r}, against {theirs!r}")
        return Result("same" if gap <= SAME else "objective as low", gap)
    if gap <= SAME:
        return Result("same", gap)
    may_differ = {"random_state", "n_neighbors"} & first[1][0].get_params().keys()
    if not may_differ or math.isnan(_loss(*first[1])):
        return Result("worse", gap, why=f"the outputs differ by {gap:.2g} of their range")
    losses = [[_loss(*one) for one in first]]
    for splits in SPLITS, MORE_SPLITS:
        for seed in range(len(losses), splits):
            losses.append([_loss(*fitted(kind, seed, more)) for kind, more in sides])
        mine, other = np.transpose(losses)
        if abs(mine.mean() / other.mean() - 1) <= SHARE or name in TOO_SLOW_FOR_MORE:
            break
    excess, error = np.mean(mine - other), np.std(mine - other, ddof=1) / math.sqrt(len(mine))
    worse = not excess <= max(SHARE * other.mean(), ERRORS * error)
    ratio = float(mine.mean() / other.mean())
    return Result("worse" if worse else "as good", gap, ratio, f"the loss is {ratio:.3f} times")


def compare(names: Sequence[str]) -> Iterator[str]:
    """Prints the table, and yields where ours is worse."""
    heading("Real data", "estimator", *VERDICTS, "largest gap, if convex", "loss, if not the same")
    for name in names:
        classes = not is_regressor(namesakes()[name]())
        for settings in [{}, *([ALSO[name]] if name in ALSO else [])]:
            label = f"{name}({', '.join(f'{key}={value}' for key, value in settings.items())})"
            results = {one: _judged(name, settings, one) for one in data.tables(classes=classes)}
            counts = Counter(result.verdict for result in results.values())
            ratios = [one.ratio for one in results.values() if one.ratio]
            ratio = statistics.geometric_mean(ratios or [1])
            gap = f"{max(one.gap for one in results.values()):.0e}" if name in OBJECTIVES else ""
            cells = [counts[verdict] or "" for verdict in VERDICTS]
            row([f"`{label}`", *cells, gap, f"{ratio:.3f}×" if ratios else ""])
            for table, result in results.items():
                if result.verdict == "worse":
                    yield f"{label} on {table}: {result.why}"
            if ratio ** (len(ratios) / len(results)) > 1 + SHARE:
                yield f"{label}: the loss is {ratio:.3f} times the namesake's"
