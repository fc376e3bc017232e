"""Fitting a mixture by a given number of EM steps."""

from dataclasses import replace
from typing import Any

import numpy as np
from sympy import Expr, log

from mlcanon.spec.catalogue.conditions import Condition, equals, labels_follow_probabilities
from mlcanon.spec.catalogue.entries import Problem
from mlcanon.spec.catalogue.fitting import X, labels, query
from mlcanon.spec.catalogue.judged import Cost, Requirement, Variant
from mlcanon.spec.gmm import formulas as gmm
from mlcanon.spec.gmm.formulas import G, covariances, means, weights
from mlcanon.spec.gmm.steps import PARAMETERS, Steps, after, at_result, unless_plainly_likeliest
from mlcanon.spec.language.domains import one_of, open_simplex, positions, rational, reals, whole
from mlcanon.spec.language.draw import Draw
from mlcanon.spec.language.nodes import ArgMax, Each
from mlcanon.spec.language.symbols import d, i, k, m, n
from mlcanon.spec.language.values import Values
from mlcanon.spec.language.variables import Matrix, Scalar, Variable, Vector

steps = Scalar("steps", domain=whole(1, drawn=(1, 3)))
covariance_type = Scalar("covariance_type", domain=one_of("full", "diagonal"))

# Generated runs stay clear of a collapse, which rounding would decide. A component keeps this share
# of the data's variance in every direction, and this share of the least weight at the start.
_LEAST_VARIANCE, _LEAST_WEIGHT = 2.0**-13, 2.0**-6
# A cluster is far off if the gap is this many times its own width and that of the rest.
_FAR = 2.0**7


def _conditions(
    centre: Expr = gmm.mu, new_weights: Expr = gmm.update_weights.value, stale: bool = False
) -> list[Condition]:
    em = Steps(centre, new_weights)
    likelihood = equals(
        "log_likelihood", "the sum over the rows, at the new parameters", gmm.log_likelihood.value
    )
    shares = gmm.responsibilities.value
    best = Each(ArgMax(log(weights[k] * gmm.phi[i, k]), k < G), i < n)
    likeliest = unless_plainly_likeliest(equals("labels", "a likeliest component", best))
    return [
        after(em, equals("weights", "the weights after the steps", weights.whole, shares=True)),
        after(em, equals("means", "the means after the steps", means.whole)),
        after(em, equals("covariances", "the covariances after the steps", covariances.whole)),
        after(Steps(centre, new_weights, fewer=1), likelihood)
        if stale
        else at_result(em, likelihood),
        at_result(
            em,
            equals("probabilities", "the responsibilities for each query", shares, shares=True),
            rows="query",
        ),
        at_result(em, likeliest, rows="query"),
        labels_follow_probabilities,
    ]


def _is_diagonal(values: Values) -> bool:
    return bool(values["covariance_type"] == "diagonal")


def _start_matches(values: Values) -> bool:
    off_diagonal = ~np.eye(values["d"], dtype=bool)
    return not (_is_diagonal(values) and values["covariances"][:, off_diagonal].any())


def _stays_definite(values: Values) -> bool:
    """No exact responsibility is 0, so a covariance is singular just where that of X is."""
    X = values["X"]
    if _is_diagonal(values):
        return bool(np.any(X[0] != X, axis=0).all())
    return bool(rational(np.column_stack([X, np.ones(len(X))])).rank() > values["d"])


def _add_far_cluster(values: dict[str, Any], draw: Draw) -> None:
    """It has a component of its own, and must not blur those that share the other rows."""
    features = values["X"].shape[1]
    far = positions.draw(draw, (features + 4, features)) + max(2.0**draw.depth, 16 * _FAR)
    order = draw.shuffled(range(len(values["weights"]) + 1))
    values["X"] = np.vstack([values["X"], far[1:]])
    values["weights"] = np.append(0.75 * values["weights"], 0.25)[order]
    values["means"] = np.vstack([values["means"], far[0]])[order]
    values["covariances"] = np.vstack([values["covariances"], [np.eye(features)]])[order]


def _broad_start(values: dict[str, Any], draw: Draw) -> None:
    """Components about as wide as the data share the rows, and seldom collapse."""
    if "uneven_clusters" in draw.traits:
        _add_far_cluster(values, draw)
    values["covariances"] = 8 * values["covariances"]
    if _is_diagonal(values):
        values["covariances"] *= np.eye(values["X"].shape[1])


@np.errstate(all="ignore")
def _keeps_clear(values: Values) -> bool:
    """A rough run, in units of each column's spread."""
    origin, unit = values["X"].mean(axis=0), values["X"].std(axis=0)
    X, centres = (values["X"] - origin) / unit, (values["means"] - origin) / unit
    shares, spreads = values["weights"], values["covariances"] / np.outer(unit, unit)
    kept = np.eye(values["d"]) if _is_diagonal(values) else 1
    for step in range(values["steps"] + 1):
        if not np.isfinite(spreads).all() or shares.min() < _LEAST_WEIGHT * values["weights"].min():
            return False
        variances, axes = np.linalg.eigh(spreads)
        if variances.min() < _LEAST_VARIANCE * (1 if step else variances.max()):
            return False
        squares = ((X - centres[:, None]) @ axes) ** 2 / variances[:, None]
        scores = np.log(shares)[:, None] - (squares + np.log(variances)[:, None]).sum(axis=2) / 2
        gamma = np.exp(scores - np.logaddexp.reduce(scores))
        shares, parts = gamma.mean(axis=1), gamma / gamma.sum(axis=1, keepdims=True)
        centres = parts @ X
        deviations = X - centres[:, None]
        spreads = kept * np.einsum("ki,kij,kiu->kju", parts, deviations, deviations)
    return True


def _keeps_clear_apart(values: Values) -> bool:
    """Where a cluster is far off, it and the rest are two runs, each in its own units."""
    middle = (values["X"][:, 0].min() + values["X"][:, 0].max()) / 2
    parts = []
    for side in (np.less, np.greater_equal):
        rows, own = (side(values[name][:, 0], middle) for name in ("X", "means"))
        if not (rows.any() and own.any()):
            return False
        start = {name: values[name][own] for name in PARAMETERS}
        parts.append({**values, **start, "X": values["X"][rows]})
    low, high = (np.vstack([part["X"], part["means"]]) for part in parts)
    width = np.maximum(np.ptp(low, axis=0), np.ptp(high, axis=0))
    is_far = (high.min(axis=0) - low.max(axis=0) >= _FAR * width).all()
    return bool(is_far) and all(map(_keeps_clear, parts))


fit = Problem(
    "gmm.fit",
    "A Gaussian mixture after a given number of EM steps, with no regularisation",
    inputs=[
        X.within(replace(positions, traits=positions.traits | {"uneven_clusters"})),
        weights.within(open_simplex),
        means,
        covariances,
        steps,
        query,
        covariance_type.optional(lambda v: "full"),
    ],
    outputs=[
        Vector("weights", G),
        Matrix("means", G, d),
        Variable("covariances", (G, d, d), reals),
        Scalar("log_likelihood"),
        Matrix("probabilities", m, G),
        labels,
    ],
    conditions=_conditions,
    requires=[
        Requirement("a diagonal run has a diagonal start", _start_matches),
        Requirement("the covariances stay positive definite", _stays_definite),
    ],
    build=_broad_start,
    suits=lambda v: _keeps_clear(v) or _keeps_clear_apart(v),
    conventions={
        "mean log-likelihood": Variant(outputs={"log_likelihood": lambda got, v: got * v["n"]})
    },
    mistakes={
        "covariances about the old means": Variant({"centre": means.whole}),
        "weights not updated": Variant({"new_weights": weights.whole}),
        "log-likelihood before the last step": Variant({"stale": True}),
        "one step short": Variant(inputs=lambda v: {"steps": v["steps"] - 1}),
        "covariance type ignored": Variant(inputs=lambda v: {"covariance_type": "full"}),
    },
    assumptions=["Rows are independent.", "Each row comes from one of G Gaussians."],
    cost=Cost(
        time=steps * G * (n * d**2 + d**3),
        space=n * G + G * d**2,
        prediction=G * d**2,
        parameters=G * d**2,
    ),
    note="The inputs `weights`, `means` and `covariances` are the start.",
)
