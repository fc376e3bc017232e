"""Whether columns are independent, decided exactly and at array speed."""

from functools import cache

import numpy as np
from flint import nmod_mat

from mlcanon.spec.language.draw import Numbers

# Below 2²⁰, so that float64 holds a block's sums of products exactly.
_PRIMES, _BLOCK = (1_048_573, 1_048_571, 1_048_559), 4_096
_LEAST_EXPONENT, _EXPONENTS = -1_073, 2_098


@cache
def _powers_of_two(prime: int) -> Numbers:
    return np.array([pow(2, exponent, prime) for exponent in range(_EXPONENTS)])


def _residues(values: Numbers, prime: int) -> Numbers:
    """Of the values in a unit in which every float is whole."""
    fractions, exponents = np.frexp(values)
    wholes = np.ldexp(fractions, 53).astype(np.int64) % prime
    return np.asarray(wholes * _powers_of_two(prime)[exponents - _LEAST_EXPONENT] % prime)


def varies_freely(X: Numbers, labels: Numbers) -> bool:
    """Whether no combination of the columns is constant within every group of rows.

    That is so just when the Gram matrix of the rows, each less one of its group, is invertible. If
    it is so modulo a prime, it is. The converse fails only if each prime divides its determinant.
    """
    columns, leaders = X.shape[1], np.zeros(labels.max() + 1, np.intp)
    leaders[labels] = np.arange(len(X))
    if len(X) <= columns:
        return False
    for prime in _PRIMES:
        gram, origins = np.zeros((columns, columns), np.int64), _residues(X[leaders], prime)
        for count, start in enumerate(range(0, len(X), _BLOCK), 1):
            rows = slice(start, start + _BLOCK)
            gaps = (_residues(X[rows], prime) - origins[labels[rows]]).astype(np.float64)
            gram = (gram + (gaps.T @ gaps).astype(np.int64)) % prime
            is_due = count.bit_count() == 1 or rows.stop >= len(X)
            if is_due and nmod_mat(gram.tolist(), prime).rank() == columns:
                return True
    return False


def has_full_rank(X: Numbers) -> bool:
    """Whether the columns are independent. Beside a row of zeros, constant means 0."""
    return varies_freely(np.vstack([X, np.zeros_like(X[0])]), np.zeros(len(X) + 1, np.intp))
