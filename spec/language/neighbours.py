"""The domains of neighbour probabilities and of bandwidths."""

from dataclasses import replace

import numpy as np

from mlcanon.spec.language.domains import Domain, positive, simplex, simplex_rows, symmetric
from mlcanon.spec.language.draw import Draw, Numbers, Shape

_TRAITS = frozenset({"ties", "zeros", "tails"})
_GRID = 4096


def _widths(draw: Draw, shape: Shape) -> Numbers:
    """Only a hard case has a row whose exponentials all underflow."""
    widths = draw.fill(shape, lambda: draw.number(1.5, 4))
    if "domain_edge" in draw.traits:
        widths *= draw.fill(shape, lambda: 2.0 ** -draw.integer(0, 7))
    return widths


widths = replace(positive, draw=_widths, traits=frozenset({"domain_edge"})).measured(1)


def _rows(draw: Draw, shape: Shape) -> Numbers:
    others = (shape[0] - 1,)
    return np.array([np.insert(simplex.draw(draw, others), row, 0) for row in range(shape[0])])


conditionals = Domain(
    "not negative, with a zero diagonal and rows that sum to 1",
    _rows,
    lambda value: not np.diag(value).any() and simplex_rows.contains(value),
    _TRAITS,
    repair=simplex_rows.repair,
)


def _from_pairs(shares: Numbers, order: int) -> Numbers:
    upper = np.zeros((order, order))
    if order > 1:
        upper[np.triu_indices(order, 1)] = simplex.repair(shares) / 2
    return np.asarray(upper + upper.T)


def _pairs(draw: Draw, shape: Shape) -> Numbers:
    pairs = (shape[0] * (shape[0] - 1) // 2,)
    parts = draw.fill(pairs, lambda: draw.number(1, 1 if "ties" in draw.traits else 8, step=1.0))
    if "zeros" in draw.traits:
        parts[1:] *= draw.fill(pairs, lambda: draw.pick([1, 1, 0]))[1:]
    if "tails" in draw.traits:
        parts *= draw.fill(pairs, lambda: draw.pick([1, 2.0**-draw.depth]))
    shares = parts / sum(parts.tolist())
    is_short = draw.traits.isdisjoint({"full_mantissa", "tails"})
    return _from_pairs(np.floor(shares * _GRID) / _GRID if is_short else shares, shape[0])


joints = Domain(
    "symmetric and not negative, with a zero diagonal and a sum of 1",
    _pairs,
    lambda value: (
        not np.diag(value).any() and symmetric.contains(value) and simplex.contains(value.ravel())
    ),
    _TRAITS,
    repair=lambda value: _from_pairs(2 * value[np.triu_indices(len(value), 1)], len(value)),
)
