"""The structure that drawn mixtures get, and the runs that are fair to ask for."""

from functools import partial
from typing import Any

import numpy as np
from sympy import Expr

from mlcanon.conformance.families import Builders, Filters, Ladders
from mlcanon.conformance.families.ladders import USUAL_ROWS
from mlcanon.conformance.families.moment_ladders import ladder
from mlcanon.spec.evaluation.oracle import evaluate
from mlcanon.spec.gmm.formulas import G, distance, distances
from mlcanon.spec.gmm.problems import is_diagonal
from mlcanon.spec.language.domains import positions
from mlcanon.spec.language.draw import Draw
from mlcanon.spec.language.nodes import Each
from mlcanon.spec.language.symbols import i, k, n
from mlcanon.spec.language.values import Values

# Generated runs stay clear of a collapse, which rounding would decide. A component keeps this share
# of the data's variance in every direction, and this share of the least weight at the start.
_LEAST_VARIANCE, _LEAST_WEIGHT = 2.0**-13, 2.0**-6
# A cluster is far off if the gap is this many times its own width and that of the rest.
_FAR = 2.0**7


def _narrow(name: str, forms: Expr, values: dict[str, Any], draw: Draw) -> None:
    """Scale the covariances until even the likeliest row has a large exponent."""
    if "large_exponents" in draw.traits:
        least = evaluate(forms, {**draw.sizes, **values}).min()
        values[name] = values[name] * least / abs(2 * draw.exponent())


def _far_apart(values: dict[str, Any], draw: Draw) -> None:
    """Each row belongs to one component alone, and lies with it far from the others."""
    if "close_fit" in draw.traits:
        rows, count = values["responsibilities"].shape
        own = np.arange(rows) % count
        places = positions.draw(draw, (count, draw.sizes["d"])) * 2.0**draw.depth
        values["X"], values["responsibilities"] = values["X"] + places[own], np.eye(count)[own]


def _add_far_cluster(values: dict[str, Any], draw: Draw) -> None:
    """It has a component of its own, and must not blur those that share the other rows."""
    features = values["X"].shape[1]
    far = positions.draw(draw, (features + 4, features)) + max(2.0**draw.depth, 16 * _FAR)
    order = draw.shuffled(range(len(values["weights"]) + 1))
    values["X"] = np.vstack([values["X"], far[1:]])
    values["weights"] = np.append(0.75 * values["weights"], 0.25)[order]
    values["means"] = np.vstack([values["means"], far[0]])[order]
    values["covariances"] = np.vstack([values["covariances"], [np.eye(features)]])[order]


def _overlap(values: dict[str, Any], draw: Draw) -> None:
    """Drawn covariances of many features would be nearly singular, and drawn means far apart."""
    count, features = values["means"].shape
    variances = draw.fill((count, features, 1), lambda: draw.number(0.5, 1))
    values["covariances"] = variances * np.eye(features) + 1 / 8
    values["means"] *= min(1, 4 / features)
    values["steps"] = np.array(draw.sizes["steps"])
    if "many_steps" in draw.traits:  # components that are nearly alike drift apart slowly
        values["means"] = values["X"][0] + np.arange(count)[:, None] / 4
        values["covariances"][:] = values["covariances"][0]


def _broad_start(values: dict[str, Any], draw: Draw) -> None:
    """Components about as wide as the data share the rows, and seldom collapse."""
    if "uneven_clusters" in draw.traits:
        _add_far_cluster(values, draw)
    if "large" in draw.traits:
        _overlap(values, draw)
    values["covariances"] = 8 * values["covariances"]
    if is_diagonal(values):
        values["covariances"] *= np.eye(values["X"].shape[1])


@np.errstate(all="ignore")
def _keeps_clear(values: Values) -> bool:
    """A rough run, in units of each column's spread."""
    origin, unit = values["X"].mean(axis=0), values["X"].std(axis=0)
    X, centres = (values["X"] - origin) / unit, (values["means"] - origin) / unit
    shares, spreads = values["weights"], values["covariances"] / np.outer(unit, unit)
    kept = np.eye(values["d"]) if is_diagonal(values) else 1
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
        spreads = kept * ((parts[..., None] * deviations).mT @ deviations)
    return True


def _keeps_clear_apart(values: Values) -> bool:
    """Where a cluster is far off, it and the rest are two runs, each in its own units."""
    middle = (values["X"][:, 0].min() + values["X"][:, 0].max()) / 2
    parts = []
    for side in (np.less, np.greater_equal):
        rows, own = (side(values[name][:, 0], middle) for name in ("X", "means"))
        if not (rows.any() and own.any()):
            return False
        start = {name: values[name][own] for name in ("weights", "means", "covariances")}
        parts.append({**values, **start, "X": values["X"][rows]})
    low, high = (np.vstack([part["X"], part["means"]]) for part in parts)
    width = np.maximum(np.ptp(low, axis=0), np.ptp(high, axis=0))
    is_far = (high.min(axis=0) - low.max(axis=0) >= _FAR * width).all()
    return bool(is_far) and all(map(_keeps_clear, parts))


_narrow_all = partial(_narrow, "covariances", Each(distances, i < n, k < G))

BUILD: Builders = {
    "gmm.gaussian_density": partial(_narrow, "covariance", Each(distance, i < n)),
    "gmm.density": _narrow_all,
    "gmm.log_likelihood": _narrow_all,
    "gmm.responsibilities": _narrow_all,
    "gmm.update_covariances": _far_apart,
    "gmm.fit": _broad_start,
}
SUITS: Filters = {"gmm.fit": lambda values: _keeps_clear(values) or _keeps_clear_apart(values)}
_FEW = {"m": 73, "G": 3, "d": 3, "steps": 1}
_FULL, _DIAGONAL = ({"covariance_type": "full"},), ({"covariance_type": "diagonal"},)
LADDERS: Ladders = {
    "gmm.fit": {
        "many_rows": ladder("n", {2_003: 1, USUAL_ROWS: 1}, lambda _: _FEW, _FULL),
        "many_raw_rows": ladder("n", {4_999: 1}, lambda _: _FEW | {"steps": 2}, _DIAGONAL),
        "many_columns": ladder("d", {67: 1}, lambda d: _FEW | {"n": 9 * d, "G": 2}, _FULL, 2),
        "many_classes": ladder("G", {259: 1}, lambda G: _FEW | {"n": 3 * G, "d": 1}, _DIAGONAL, 2),
        "many_queries": ladder("m", {4_999: 1}, lambda _: _FEW | {"n": 173}, _FULL, 1),
        "many_steps": ladder(
            "steps", {103: 1}, lambda _: {"n": 41, "G": 2, "d": 1}, _DIAGONAL, 4, noun="steps"
        ),
    }
}
