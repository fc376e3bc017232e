"""The structure that drawn data get, and whether their objective has a minimum."""

from typing import Any

import numpy as np
from flint import fmpq

from mlcanon.conformance.conditions.minimum.rational import exact, remembered, with_ones
from mlcanon.conformance.families import Builders, Deciders
from mlcanon.spec.language.domains import positive
from mlcanon.spec.language.draw import Draw, Numbers
from mlcanon.spec.language.values import Array, Values
from mlcanon.spec.logistic.problems import minimum_exists


def in_the_tails(values: dict[str, Any], draw: Draw, count: int) -> Numbers:
    """Large log-odds: all low, with labels of 0 that they fit, or else all against their labels."""
    scores = draw.fill((count,), draw.exponent)
    if "y" in values and draw.depth < 0:
        values["y"] = 0 * values["y"]
    return np.asarray(scores * (1 - 2 * values.get("y", 0)))


def _place_the_scores(values: dict[str, Any], draw: Draw) -> None:
    """Keep ordinary scores within ±4. The hard classes then stretch them into the tails."""
    while max(abs(sum(row * values["beta"])) for row in values["X"]) > 4:
        values["beta"] = values["beta"] / 2
    if "large_exponents" in draw.traits:
        values["X"][:, 0], values["beta"][0] = in_the_tails(values, draw, len(values["X"])), 1
        if "rate" in values and draw.depth < 0:  # so long a step that a tiny gradient shows
            values["rate"] = np.ldexp(values["rate"], int(1.4 * 2**-draw.depth))


def _spread_over_octaves(rows: Numbers, draw: Draw) -> Numbers:
    exponents = draw.shuffled([a * draw.depth // (len(rows) - 1) for a in range(len(rows))])
    return np.asarray(np.ldexp(rows.T, exponents).T)


def _make_rare(values: dict[str, Any], draw: Draw) -> None:
    """One class has a single row outside a small group, which the first feature marks."""
    count, small = len(values["y"]), draw.integer(3, 5)
    place = np.array(draw.shuffled(range(count)))
    values["X"][:, 0] = place < small
    values["y"] = np.where((place > 0) & (place <= small), *draw.shuffled([0, 1]))
    if "sample_weight" in values:
        values["sample_weight"][place > small] *= 2.0**draw.depth


@remembered
def _classes_overlap(signed: Array) -> bool:
    """Whether no plane has every row on its own side or on the plane, and some row off it.

    By Stiemke's theorem that is so just when Σλᵢ·signedᵢ = 0 for some λ ≥ 1. This is the first
    phase of the simplex method for λ − 1, in rationals, with Bland's rule against cycling.
    """
    table = []
    for equation in exact(signed.T).tolist():
        right = -sum(equation, fmpq())
        table.append([-value if right < 0 else value for value in (*equation, right)])
    count = len(signed)
    basis = [count + a for a in range(len(table))]  # at first, one artificial variable for each
    while True:
        unmet = [row for row, variable in zip(table, basis, strict=True) if variable >= count]
        if not any(row[-1] for row in unmet):
            return True
        useful = (a for a in range(count) if sum((row[a] for row in unmet), fmpq()) > 0)
        if (entering := next(useful, None)) is None:
            return False
        limits = [a for a, row in enumerate(table) if row[entering] > 0]
        leaving = min(limits, key=lambda a: (table[a][-1] / table[a][entering], basis[a]))
        pivot = [value / table[leaving][entering] for value in table[leaving]]
        table = [[a - row[entering] * b for a, b in zip(row, pivot, strict=True)] for row in table]
        table[leaving], basis[leaving] = pivot, entering


def has_minimum(values: Values) -> bool:
    if values["l2"] > 0:
        return True
    kept = values.get("sample_weight", np.ones(len(values["y"]))) > 0
    signs = 2 * values["y"][kept, None] - 1
    return _classes_overlap(signs * with_ones(values["X"][kept]))


def _fit_case(values: dict[str, Any], draw: Draw) -> None:
    if "rare_class" in draw.traits:
        _make_rare(values, draw)
    if "leverage" in draw.traits:
        for name in ("X", "sample_weight"):
            if name in values:
                values[name] = _spread_over_octaves(values[name], draw)
    if not has_minimum(values):
        values["l2"] = positive.draw(draw, ())


BUILD: Builders = {
    "logistic.probability": _place_the_scores,
    "logistic.cost": _place_the_scores,
    "logistic.gradient": _place_the_scores,
    "logistic.descent_step": _place_the_scores,
    "logistic.fit": _fit_case,
}
REQUIRES: Deciders = {minimum_exists: has_minimum}
