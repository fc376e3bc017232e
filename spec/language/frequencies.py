"""Counts, presences, chances and likelihoods. They have no unit, so nothing shifts or scales them.

For the trait "long_product", each makes its factors of the likelihood about 2^−depth.
"""

from dataclasses import replace

import numpy as np

from mlcanon.spec.language.domains import Domain, flag, nonnegative, positive, positive_or_zero
from mlcanon.spec.language.draw import Draw, Numbers, Shape


def _counts(draw: Draw, shape: Shape) -> Numbers:
    """Whole ones only, since an implementation may hold counts as integers."""
    most = 1 if "ties" in draw.traits else 7
    least = -most if draw.traits & {"zeros", "domain_edge"} else 0
    table = draw.fill(shape, lambda: draw.integer(least, most)).clip(0).astype(float)
    if "tails" in draw.traits:  # common words in long documents, beside rare ones
        table *= draw.fill(shape, lambda: draw.pick([1, 2 ** (draw.depth // 2) - 1]))
    if "domain_edge" in draw.traits:  # enough evidence to outweigh a chance that is not quite 0
        table *= draw.fill(shape, lambda: draw.pick([1, 64]))
    return table * 4 if "long_product" in draw.traits else table


counts = replace(nonnegative, draw=_counts, traits=frozenset({"ties", "zeros", "tails"}))


def _presences(draw: Draw, shape: Shape) -> Numbers:
    odds = 3 if "zeros" in draw.traits else 1
    return draw.fill(shape, lambda: draw.integer(0, odds) == 0).astype(np.int64)


presences = replace(flag, draw=_presences, traits=frozenset({"zeros"}))


def _chances(draw: Draw, shape: Shape) -> Numbers:
    def chance() -> float:
        value = draw.number(1 / 32, 30 / 32, 1 / 32)
        if "domain_edge" in draw.traits:
            return draw.pick([0.0, 1.0, value])
        if "tails" in draw.traits:
            return draw.pick([value * 2.0**-draw.depth, 1 - 2.0**-draw.depth, value])
        return value

    return draw.fill(shape, chance)


chances = Domain(
    "from 0 to 1",
    _chances,
    lambda value: bool(((value >= 0) & (value <= 1)).all()),
    frozenset({"tails", "domain_edge"}),
    repair=lambda value: np.where(np.isin(value, (0, 1)), 0.5, value),
)


def _likelihoods(draw: Draw, shape: Shape) -> Numbers:
    table = positive.draw(draw, shape) / 4
    if "domain_edge" in draw.traits:
        table[draw.integer(0, shape[0] - 1), draw.integer(0, shape[1] - 1)] = 0
    return table * 2.0**-draw.depth if "long_product" in draw.traits else table


likelihoods = replace(
    positive_or_zero, draw=_likelihoods, traits=frozenset({"domain_edge", "long_product"})
)
