"""Exact sums of products of floats, as decimals of the precision that the caller has set."""

from collections import defaultdict
from collections.abc import Iterator
from decimal import Decimal
from typing import Any, TypeAlias

import numpy as np

from mlcanon.reference._core import threads
from mlcanon.reference._core.types import Floats

Decimals: TypeAlias = np.ndarray[tuple[int, ...], np.dtype[Any]]

# Products of two digits of so many bits, summed over so many rows, are exact in float64.
_BITS, _ROWS = 20, 1 << 13


def decimals(values: Floats) -> Decimals:
    return np.asarray(np.frompyfunc(Decimal, 1, 1)(values))


def in_pairs(values: Decimals) -> Floats:
    """The nearest floats, above what they leave over."""
    high = values.astype(np.float64)
    return np.array([high, (values - decimals(high)).astype(np.float64)])


def _digits(mantissas: Floats, exponents: Floats) -> list[tuple[int, Floats]]:
    """Places p and matrices of digits, whose terms digits·2^(_BITS·p) sum to these numbers."""
    found = []
    while mantissas.any():
        place = (int((np.frexp(mantissas)[1] + exponents)[mantissas != 0].max()) - 1) // _BITS
        digits = np.trunc(np.ldexp(mantissas, exponents - _BITS * place))
        mantissas = mantissas - np.ldexp(digits, _BITS * place - exponents)
        found.append((place, digits))
    return found


def _halves(values: Floats) -> tuple[Floats, Floats]:
    """Veltkamp's split into two parts of 26 bits."""
    spread = values * (2**27 + 1)
    high = spread - (spread - values)
    return high, values - high


def _weighted_digits(A: Floats, weights: Floats, units: Floats) -> Iterator[tuple[int, Floats]]:
    (a, exponents), (w, shifts) = np.frexp(A), np.frexp(weights[:, None])
    (a_high, a_low), (w_high, w_low), product = _halves(a), _halves(w), a * w
    lost = ((a_high * w_high - product) + a_high * w_low + a_low * w_high) + a_low * w_low
    for part in (product, lost):
        yield from _digits(part, exponents + shifts - units)


def products(A: Floats, weights: Floats, B: Floats) -> Decimals:
    """Aᵀ·diag(weights)·B. BLAS multiplies the digits without rounding, in any order."""
    left, right = (np.frexp(np.abs(matrix).max(axis=0))[1] for matrix in (A, B))
    total, lowest = np.zeros((len(left), len(right)), dtype=object), 0
    for rows in threads.chunks(0, len(A), _ROWS):
        mantissas, exponents = np.frexp(B[rows])
        columns = _digits(mantissas, exponents - right)
        sums: dict[int, Any] = defaultdict(int)
        for place, digits in _weighted_digits(A[rows], weights[rows], left):
            used = slice(None) if (busy := digits.any(axis=1)).all() else busy
            for other, theirs in columns:
                sums[place + other] += (digits[used].T @ theirs[used]).astype(np.int64)
        for place, part in sums.items():
            if place < lowest:
                total, lowest = total << _BITS * (lowest - place), place
            total += part.astype(object) << _BITS * (place - lowest)
    rows_unit, columns_unit = (Decimal(2) ** e.astype(object) for e in (left, right))
    return np.asarray(total * (rows_unit * Decimal(2) ** (_BITS * lowest))[:, None] * columns_unit)


def solve(matrix: Decimals, right: Decimals) -> Decimals:
    """matrix⁻¹·right, for a positive definite matrix. Each step clears a column, and drops it."""
    both = np.column_stack([matrix, right])
    for k in range(len(matrix)):
        row = both[k, 1:] / both[k, 0]
        both = both[:, 1:] - np.outer(both[:, 0], row)
        both[k] = row
    return both.ravel()
