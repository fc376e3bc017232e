"""Covariances that come from one kernel, and data whose covariance a sound solver can factorise."""

from functools import partial
from typing import Any

import numpy as np

from mlcanon.conformance.families import Builders, Filters, Ladders
from mlcanon.conformance.families.kernel.cases import reaching_the_tail
from mlcanon.conformance.families.knn.cases import ask_near_the_ends
from mlcanon.conformance.families.ladders import Ladder
from mlcanon.spec.evaluation.oracle import evaluate
from mlcanon.spec.gp.formulas import A
from mlcanon.spec.gp.problems import KERNEL, signal_variance
from mlcanon.spec.language.domains import reals
from mlcanon.spec.language.draw import Draw
from mlcanon.spec.language.nodes import Inverse, MaxOver
from mlcanon.spec.language.rewrite import substitute
from mlcanon.spec.language.symbols import i, n
from mlcanon.spec.language.values import Values

_LONG_DIAGONAL, _LARGE_RANK = 20, 12
# With noise, "near_singular" goes further. Without it, float32 must be able to factorise A too.
_MOST_CONDITION, _MOST_WITHOUT_NOISE = 2.0**42, 2.0**12
_condition_number = substitute(signal_variance * MaxOver(Inverse(A)[i, i], i < n), KERNEL)


def _can_be_factorised(values: Values) -> bool:
    if noise := values["noise_variance"]:
        return bool(values["signal_variance"] <= _MOST_CONDITION * noise)
    return bool(evaluate(_condition_number, values) <= _MOST_WITHOUT_NOISE)


def _little_noise(values: dict[str, Any], draw: Draw) -> None:
    values["noise_variance"] = values["noise_variance"] * 4.0**-draw.depth


def _many_targets(values: dict[str, Any], draw: Draw) -> float:
    """Draw so many, in such a unit, that the determinant leaves the floats. Return the unit."""
    unit = 2.0**draw.depth
    values["y"] = unit * reals.draw(draw, (_LONG_DIAGONAL,))
    values["noise_variance"] = unit**2 * values["noise_variance"]
    return unit


def _from_one_kernel(values: dict[str, Any], draw: Draw) -> None:
    """Take every covariance from the inner products of drawn feature vectors."""
    n, m, unit = draw.sizes["n"], draw.sizes.get("m", 0), 1.0
    if "long_product" in draw.traits:
        n, unit = _LONG_DIAGONAL, _many_targets(values, draw)
    # Few features give a singular gram, which the noise makes up for.
    width = n + 3 if "domain_edge" in draw.traits else draw.pick([2, n + 3])
    width = min(width, _LARGE_RANK) if "large" in draw.traits else width
    features = unit * draw.fill((n + m, width), lambda: draw.number(-1, 1, 0.25))
    if m:
        features[n] = features[0] if draw.integer(0, 1) else features[n]
    if "ties" in draw.traits:
        features[n - 1] = features[0]
    if "near_singular" in draw.traits:
        features[n - 1] = features[0] + features[n - 1] * 2.0**-draw.depth
        _little_noise(values, draw)
    if "wide_kernel" in draw.traits:  # all are alike, and each further feature matters far less
        features[:, 0] = 1
        features = np.ldexp(features, -np.arange(width) * (draw.depth // 2))
        _little_noise(values, draw)
    # One column at a time, because BLAS sums in an order that depends on the machine.
    joint = sum((np.outer(column[:n], column) for column in features.T), np.zeros((n, n + m)))
    own = sum((column[n:] ** 2 for column in features.T), np.zeros(m))
    parts = {"gram": joint[:, :n], "cross": joint[:, n:], "prior_variance": own}
    values.update({name: part.copy() for name, part in parts.items() if name in values})


def _within_reach(values: dict[str, Any], draw: Draw) -> None:
    """Widen the kernel with the number of features, so that the rows bear on each other."""
    if "long_product" in draw.traits:
        values["signal_variance"] = _many_targets(values, draw) ** 2 * values["signal_variance"]
        values["X"] = reals.draw(draw, (_LONG_DIAGONAL, 2))
        values["query"] = values["query"][:, :2]
    if "domain_edge" not in draw.traits:
        values["gamma"] = values["gamma"] / 2 ** (2 + len(values["X"][0]).bit_length())
    if "large" in draw.traits:
        ask_near_the_ends(values)
    if "many_raw_rows" in draw.traits:  # a series that turns several times
        values["gamma"] = 16 * values["gamma"]
    if "near_singular" in draw.traits:
        values["X"][-1] = values["X"][0] + values["X"][-1] * 2.0**-draw.depth
        _little_noise(values, draw)
    if "wide_kernel" in draw.traits:
        values["gamma"] = values["gamma"] * 2.0**-draw.depth
        _little_noise(values, draw)
    if "large_exponents" in draw.traits:  # so that the mean is made of the kernel's tail alone
        values["query"] = values["query"] + 16
        values["gamma"] = reaching_the_tail(values["X"], values["query"], draw)


BUILD: Builders = {
    "gp.noisy_covariance": _from_one_kernel,
    "gp.log_marginal_likelihood": _from_one_kernel,
    "gp.mean": _from_one_kernel,
    "gp.variance": _from_one_kernel,
    "gp.fit": _within_reach,
}
SUITS: Filters = {"gp.fit": _can_be_factorised}
_ladder = partial(Ladder, queries_repeat_rows=False)
LADDERS: Ladders = {
    "gp.fit": {
        "many_rows": _ladder("n", {301: 1, 2_003: 1}, lambda _: {"d": 5, "m": 33}),
        # Columns in other units would leave the kernel no width that suits them.
        "many_raw_rows": _ladder("n", {301: 1, 1_031: 1}, lambda _: {"d": 1, "m": 33}),
        "many_columns": _ladder("d", {37: 1, 259: 1}, lambda _: {"n": 101, "m": 33}, least=2),
        # The rows are one more than a whole number of blocks.
        "many_queries": _ladder("m", {301: 1, 4_999: 1}, lambda _: {"n": 129, "d": 3}, least=1),
    },
}
