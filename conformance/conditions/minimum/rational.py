"""Rational linear algebra for the fits of linear models, whose rank must be known exactly."""

import math
import pickle
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import TypeVar

import numpy as np
from flint import fmpq, fmpq_mat

from mlcanon.spec.evaluation.arithmetic import Undecided
from mlcanon.spec.language.values import Array

Result = TypeVar("Result")


def exact(matrix: Array) -> fmpq_mat:
    """A matrix, or a vector as a column. Either may be empty."""
    entries = [fmpq(*value.as_integer_ratio()) for value in matrix.ravel().tolist()]
    return fmpq_mat(len(matrix), math.prod(matrix.shape[1:]), entries)


def rounded(matrix: fmpq_mat) -> Array:
    whole, denominator = matrix.numer_denom()
    below = int(denominator)
    try:
        entries = [int(value) / below for value in whole.entries()]
    except OverflowError:
        raise Undecided("a value overflows float64") from None
    return np.array(entries, dtype=np.float64).reshape(matrix.nrows(), matrix.ncols())


def selection(chosen: Sequence[int], size: int) -> fmpq_mat:
    """These columns of the identity."""
    columns = fmpq_mat(size, len(chosen))
    for column, row in enumerate(chosen):
        columns[row, column] = 1
    return columns


def with_ones(rows: Array) -> Array:
    return np.column_stack([np.ones(len(rows)), rows])


def dependence(matrix: fmpq_mat) -> tuple[list[int], list[int], fmpq_mat]:
    """The columns that add to the rank, from the left; the others; and a null vector for each.

    The null vectors are columns, with 1 for their own column and 0 for the other dependent ones.
    """
    size = matrix.ncols()
    reduced, rank = matrix.rref()
    rows = reduced.tolist()[:rank]
    basis = [next(a for a, value in enumerate(row) if value) for row in rows]
    others = [a for a in range(size) if a not in basis]
    null = selection(others, size)
    for row, pivot in zip(rows, basis, strict=True):
        for position, column in enumerate(others):
            null[pivot, position] = -row[column]
    return basis, others, null


def _is_reached(equations: list[list[fmpq]]) -> bool:
    """Whether some x ≥ 0 meets them all. Each lists its factors, and then its right side.

    This is the first phase of the simplex method, with Bland's rule against cycling.
    """
    table = [[-value if row[-1] < 0 else value for value in row] for row in equations]
    count = len(table[0]) - 1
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


def is_feasible(forms: fmpq_mat, bounds: fmpq_mat) -> bool:
    """Whether some x has forms·x ≥ bounds. By Farkas, else some λ ≥ 0 adds them up to 0 ≥ 1."""
    cancel = [[*column, fmpq()] for column in forms.transpose().tolist()]
    return not _is_reached([*cancel, [*bounds.entries(), fmpq(1)]])


def are_balanced(forms: Array) -> bool:
    """Whether no x raises some of the forms and lowers none.

    By Stiemke's theorem that is so just when Σλᵢ·formsᵢ = 0 for some λ ≥ 1.
    """
    return _is_reached([[*column, -sum(column, fmpq())] for column in exact(forms.T).tolist()])


def remembered(solve: Callable[..., Result]) -> Callable[..., Result]:
    """Cache by the first argument's arrays: a case is solved for its requirements and variants."""

    @lru_cache(maxsize=256)
    def by_bytes(arrays: bytes, *more: object) -> Result:
        return solve(pickle.loads(arrays), *more)

    return lambda arrays, *more: by_bytes(pickle.dumps(arrays), *more)
