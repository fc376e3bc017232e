"""A mixture's parameters, checked and factorised."""

import math
from dataclasses import dataclass

import numpy as np

from mlcanon.reference._core import memory, validate
from mlcanon.reference._core.frozen import Frozen
from mlcanon.reference._core.types import Array3, Floats, Matrix, Vector
from mlcanon.reference._shared.lda.covariance import factors_of, given_covariance


def as_matrices(spreads: Floats) -> Floats:
    """Covariances, k×d×d, from themselves or from their diagonals."""
    if spreads.ndim == 3:
        return spreads
    k, d = spreads.shape
    memory.require("gmm", f"{k:,} covariances of {d:,} columns", k * d * d, "read the variances")
    return spreads[:, :, None] * np.eye(d)


@dataclass(frozen=True, eq=False)
class Mixture(Frozen):
    """A component's mean is ``means + remainders``, so that an offset does not blur the steps.

    `spreads` holds the covariances, k×d×d, or only their diagonals, k×d. The Cholesky factors are
    in `factors`, which is k×0×0 for diagonal ones, and their diagonals are in `roots`.
    """

    weights: Floats
    means: Floats
    remainders: Floats
    spreads: Floats
    factors: Floats
    roots: Floats

    def peaks(self) -> tuple[Floats, Floats]:
        """π/√det(2πΣ) for each component, as a mantissa and an exponent of 2.

        The number itself may be out of range, and rounding its logarithm would cost it digits.
        """
        mantissas, exponents = np.frexp(self.weights)
        for column in self.roots.T:
            mantissas, carry = np.frexp(mantissas / (math.sqrt(math.tau) * column))
            exponents += carry
        return mantissas, exponents.astype(np.float64)


def factorise(
    weights: Floats, means: Floats, remainders: Floats, spreads: Floats, refusal: str
) -> Mixture:
    """The mixture with these parameters, or a ValueError: `refusal` with its `j` and `cause`."""
    k, d = means.shape
    if spreads.ndim == 2:
        for j, column in np.argwhere(spreads <= 0)[:1]:
            cause = f"covariance must be positive definite, but column {column} has variance"
            raise ValueError(refusal.format(j=j, cause=f"{cause} {spreads[j, column]:g}"))
        return Mixture(weights, means, remainders, spreads, np.empty((k, 0, 0)), np.sqrt(spreads))
    factors, regular = factors_of(spreads)
    for j in np.flatnonzero(~regular):
        try:
            given_covariance(spreads[j], d)
        except ValueError as error:
            raise ValueError(refusal.format(j=j, cause=error)) from None
    return Mixture(weights, means, remainders, spreads, factors, factors.diagonal(0, 1, 2).copy())


def given(
    weights: Vector, means: Matrix, covariances: Array3, d: int, *, diagonal: bool = False
) -> Mixture:
    """Validate and factorise the arguments that describe a mixture in d dimensions."""
    centres = validate.matrix("means", means, columns=d)
    shares = validate.simplex("weights", weights, (len(centres),))
    spreads = validate.array("covariances", covariances, (len(centres), d, d))
    if diagonal:
        allowed = (spreads == 0) | np.eye(d, dtype=bool)
        validate.require("covariances", spreads, allowed, "be diagonal for this covariance_type")
        spreads = spreads.diagonal(0, 1, 2).copy()
    else:
        for j, spread in enumerate(spreads):
            validate.symmetric(f"covariances[{j}]", spread)
    refusal = "in covariances[{j}], {cause}"
    return factorise(shares, centres, np.zeros(centres.shape), spreads, refusal)
