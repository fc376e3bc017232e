"""Domains: each says what it holds, tests a value, and draws one."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from flint import fmpq, fmpq_mat
from sympy import Expr

from mlcanon.spec.language.draw import Draw, Numbers, Shape

_RANK, MOST_IN_RATIONALS = 4, 72


@dataclass(frozen=True)
class Measure:
    """How a value follows when the data of its group change units or origin."""

    group: str
    power: int
    shifts: bool = False


@dataclass(frozen=True)
class Domain:
    text: str
    draw: Callable[[Draw, Shape], Numbers]
    contains: Callable[[Numbers], bool] = lambda value: True
    traits: frozenset[str] = frozenset()
    integer: bool = False
    measure: Measure | None = None
    repair: Callable[[Numbers], Numbers] = lambda value: value
    """Brings a value back into the domain after shrinking has edited it."""
    numbers: Expr | None = None
    """For labels, the size that counts them."""
    words: tuple[str, ...] = ()
    adds_labels: bool = False
    """Its labels may go beyond those of an earlier input, and the count then grows."""

    def measured(self, power: int, group: str = "features") -> "Domain":
        return replace(self, measure=Measure(group, power))


def rational(matrix: Numbers) -> fmpq_mat:
    rows = np.asarray(matrix, dtype=np.float64).tolist()
    return fmpq_mat([[fmpq(*entry.as_integer_ratio()) for entry in row] for row in rows])


def _reals(draw: Draw, shape: Shape) -> Numbers:
    if "ties" in draw.traits:
        pool = [draw.number(-2, 2, step=1.0) for _ in range(3)]
        return draw.fill(shape, lambda: draw.pick(pool))
    return _with_zeros(draw, draw.fill(shape, lambda: draw.number(-4, 4)))


def _with_zeros(draw: Draw, value: Numbers, trait: str = "zeros") -> Numbers:
    if trait not in draw.traits:
        return value
    return np.where(draw.fill(value.shape, lambda: draw.integer(0, 2)) == 0, 0.0, value)


def _with_tails(draw: Draw, value: Numbers) -> Numbers:
    if "tails" not in draw.traits:
        return value
    return np.asarray(value * draw.fill(value.shape, lambda: draw.pick([1, 2.0**-draw.depth])))


def _positive(draw: Draw, shape: Shape) -> Numbers:
    value = draw.fill(shape, lambda: draw.number(1, 1.75, 0.25) * 2.0 ** draw.integer(-4, 3))
    return np.ones(()) if "unit_settings" in draw.traits and not shape else value


reals = Domain("real", _reals, traits=frozenset({"ties", "zeros"}))
nonzero = replace(reals, text="real, not all zero", contains=lambda value: bool(value.any()))
positive = Domain("positive", _positive, lambda value: bool((value > 0).all()))
nonnegative = Domain(
    "non-negative",
    lambda draw, shape: _with_zeros(draw, draw.fill(shape, lambda: draw.number(0, 3))),
    lambda value: bool((value >= 0).all()),
    frozenset({"zeros"}),
)
positive_or_zero = replace(
    nonnegative,
    draw=lambda draw, shape: _positive(draw, shape) * ("domain_edge" not in draw.traits),
    traits=frozenset({"domain_edge"}),
    repair=lambda value: np.where(value == 0, 1.0, value),
)
"""For a setting whose 0 is legal but hard. An ordinary case never has it, even when shrunk."""
exponents = replace(
    reals,
    draw=lambda draw, shape: (
        draw.fill(shape, draw.exponent) if "large_exponents" in draw.traits else _reals(draw, shape)
    ),
    traits=reals.traits | {"large_exponents"},
    measure=Measure("features", 1),
)
"""Such as log-odds. All lie in the same tail at once, so no large result hides the small ones."""
positions = replace(reals, measure=Measure("features", 1, shifts=True))
targets = replace(reals, measure=Measure("targets", 1, shifts=True))
queries = replace(positions, traits=positions.traits | {"query"})
"""Rows to predict. Cases put the training rows in front of the drawn ones."""


def whole(least: int, drawn: tuple[int, int]) -> Domain:
    return Domain(
        f"whole, at least {least}",
        lambda draw, shape: draw.fill(shape, lambda: draw.integer(*drawn)),
        lambda value: bool((value >= least).all()),
        integer=True,
    )


def _is_binary(value: Numbers) -> bool:
    return bool(((value == 0) | (value == 1)).all())


flag = replace(whole(0, (0, 1)), text="0 or 1", contains=_is_binary)


def one_of(*words: str) -> Domain:
    return Domain(
        "one of " + ", ".join(words), lambda draw, _: np.array(draw.pick(words)), words=words
    )


def _labels(draw: Draw, length: int, count: int) -> Numbers:
    pool = list(range(count))
    if "unbalanced" in draw.traits:
        pool += [draw.pick(pool)] * 2 * count
    drawn = draw.fill((max(0, length - count),), lambda: draw.pick(pool))
    if "large" in draw.traits:
        keys = draw.fill((count + len(drawn),), lambda: draw.integer(0, 2**52))
        return np.concatenate([np.arange(count), drawn])[np.argsort(keys, kind="stable")[:length]]
    return np.array(draw.shuffled([*range(count), *drawn.tolist()])[:length])


def _ranks(value: Numbers) -> Numbers:
    return np.unique(value, return_inverse=True)[1]


def _all_present(value: Numbers) -> bool:
    return bool(0 <= value.min() <= value.max() < value.size and np.bincount(value).all())


def groups(count: Expr) -> Domain:
    """Labels 0 … count − 1."""
    return Domain(
        f"whole, from 0 to {count} − 1",
        lambda draw, shape: _labels(draw, shape[0], draw.sizes[count.name]),
        lambda value: bool((value >= 0).all()),
        frozenset({"labels", "unbalanced"}),
        integer=True,
        repair=_ranks,
        numbers=count,
    )


def classes(count: Expr) -> Domain:
    text = f"labels 0 … {count} − 1, each of them present"
    return replace(groups(count), text=text, contains=_all_present)


two_classes = Domain(
    "labels 0 and 1, both present",
    lambda draw, shape: _labels(draw, shape[0], 2),
    lambda value: _is_binary(value) and value.min() < value.max(),
    frozenset({"labels", "unbalanced"}),
    integer=True,
)
signs = replace(
    two_classes,
    text="−1 or +1",
    draw=lambda draw, shape: 2 * _labels(draw, shape[0], 2) - 1,
    contains=lambda value: bool((np.abs(value) == 1).all()),
)
both_signs = replace(
    signs,
    text="−1 and +1, both present",
    contains=lambda value: signs.contains(value) and value.min() < value.max(),
)


def _close_sum(value: Numbers) -> Numbers:
    """Let the largest share take up what the others leave of 1."""
    largest = int(value.argmax())
    closed = value.copy()
    closed[largest] = 1 - sum(np.delete(value, largest).tolist())
    return closed


def _shares(draw: Draw, shape: Shape) -> Numbers:
    parts = draw.fill(shape, lambda: draw.integer(1, 1 if "ties" in draw.traits else 8))
    if "unbalanced" in draw.traits:
        parts[draw.integer(0, len(parts) - 1)] *= 4
    steps = 64 if len(parts) < 64 else 2 ** (len(parts).bit_length() + 6)
    shares = np.maximum(steps * parts // parts.sum(), 1) / steps
    if "full_mantissa" in draw.traits:
        shares = shares * draw.fill(shape, lambda: draw.number(0.5, 0.875))
    return _close_sum(_with_tails(draw, _with_zeros(draw, shares)))


simplex = Domain(
    "non-negative and sum to 1",
    _shares,
    # Shares that were rounded to float32 still count as summing to 1.
    lambda value: bool((value >= 0).all() and (abs(value.sum(axis=-1) - 1) <= 1e-6).all()),
    frozenset({"ties", "zeros", "unbalanced", "tails"}),
    repair=_close_sum,
)
open_simplex = replace(
    simplex,
    text="positive and sum to 1",
    draw=lambda draw, shape: _shares(replace(draw, traits=draw.traits - {"zeros"}), shape),
    contains=lambda value: simplex.contains(value) and bool(value.all()),
    traits=simplex.traits - {"zeros"},
)


def _counts(draw: Draw, shape: Shape) -> Numbers:
    table = draw.fill(shape, lambda: 1.0 * draw.integer(1, 2 if "ties" in draw.traits else 12))
    if "tails" in draw.traits:
        table *= draw.fill(shape, lambda: draw.pick([1, 2 ** (draw.depth // 2)]))
    if "zeros" in draw.traits and draw.integer(0, 1):
        table[draw.integer(0, shape[0] - 1)] = 0
    return _with_zeros(draw, table)


tallies = Domain(
    "non-negative counts, not all zero",
    _counts,
    lambda value: bool((value >= 0).all() and value.any()),
    frozenset({"ties", "zeros", "tails"}),
)


def _weights(draw: Draw, shape: Shape) -> Numbers:
    step = draw.pick([1, 0.25])
    weights = draw.fill(shape, lambda: draw.number(step, 4, step)).astype(float)
    return _with_tails(draw, _with_zeros(draw, weights, "zero_weights"))


row_weights = replace(
    tallies,
    text="non-negative, not all zero; a weight counts like that many copies of its row",
    draw=_weights,
    traits=frozenset({"uneven_weights", "zero_weights", "tails"}),
)


def _gram(draw: Draw, shape: Shape) -> Numbers:
    """LLᵀ for a triangular L with a positive diagonal."""
    order = shape[0]
    if "large" in draw.traits:  # a large triangle is all but singular
        factor = draw.fill((order, _RANK), lambda: draw.number(-1, 1, 0.25))
        own = np.diag(draw.fill((order,), lambda: draw.number(0.75, 2, 0.25)))
        return sum((np.outer(column, column) for column in factor.T), own)
    factor = np.tril(draw.fill(shape, lambda: draw.number(-1, 1, 0.25)), -1)
    diagonal = draw.fill((order,), lambda: draw.number(0.75, 2, 0.25))
    if "near_singular" in draw.traits:
        diagonal[-1] *= 2.0**-draw.depth
    factor = factor + np.diag(diagonal)
    # One column at a time, because BLAS sums in an order that depends on the machine.
    return sum((np.outer(column, column) for column in factor.T), np.zeros(shape))


def _is_symmetric(value: Numbers) -> bool:
    # A product or an inverse that was computed in floats is symmetric only up to rounding.
    roots = np.sqrt(np.abs(np.diag(value)))
    return bool((np.abs(value - value.T) <= 1e-6 * np.outer(roots, roots)).all())


def _is_definite(value: Numbers) -> bool:
    """In rationals where float64 cannot tell, unless that would take long."""
    if not (np.diag(value) > 0).all() or not _is_symmetric(value):
        return False
    roots = np.sqrt(np.diag(value))
    with np.errstate(over="ignore"):
        scaled = np.clip(value / roots / roots[:, None], -2, 2)
    if np.linalg.eigvalsh(scaled + scaled.T)[0] > len(value) ** 2 * 2.0**-48:
        return True
    if len(value) > MOST_IN_RATIONALS:
        return False
    rows = rational(value).tolist()
    minors = (fmpq_mat([row[:a] for row in rows[:a]]) for a in range(1, len(rows) + 1))
    return all(minor.det() > 0 for minor in minors)


symmetric = Domain(
    "symmetric", _gram, _is_symmetric, repair=lambda value: np.triu(value) + np.triu(value, 1).T
)
definite = replace(
    symmetric,
    text="symmetric and positive definite",
    contains=_is_definite,
    traits=frozenset({"near_singular"}),
)


def stacked(one: Domain, text: str) -> Domain:
    return replace(
        one,
        text=text,
        draw=lambda draw, shape: np.array([one.draw(draw, shape[1:]) for _ in range(shape[0])]),
        contains=lambda value: all(map(one.contains, value)),
        repair=lambda value: np.array([one.repair(part) for part in value]),
    )


definite_matrices = stacked(definite, "matrices that are symmetric and positive definite")


def shares_along_rows(one: Domain) -> Domain:
    """A stack of shares, but drawn and tested as a whole where it is large."""

    def drawn(draw: Draw, shape: Shape) -> Numbers:
        if "large" not in draw.traits:
            return one.draw(draw, shape)
        parts = draw.fill(shape, lambda: draw.number(0.125, 2))
        parts *= parts * parts
        return np.asarray(parts / parts.cumsum(axis=-1)[..., -1:])

    return replace(one, draw=drawn, contains=simplex.contains)


simplex_rows = shares_along_rows(stacked(simplex, "not negative, with each row summing to 1"))


def _with_unused(draw: Draw, shape: Shape) -> Numbers:
    rows = simplex_rows.draw(draw, shape)
    if "domain_edge" in draw.traits:
        return np.insert(rows, draw.integer(0, shape[1]), draw.pick([0, 2.0**-60]), axis=1)
    return rows


partly_unused_rows = replace(
    simplex_rows, draw=_with_unused, traits=simplex_rows.traits | {"domain_edge"}
)
"""For what stays defined when a component has no responsibility, or next to none."""
