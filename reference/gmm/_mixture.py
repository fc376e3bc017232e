"""A mixture's parameters, checked and factorised."""

import math
from dataclasses import dataclass

import numpy as np

from mlcanon.reference._core import validate
from mlcanon.reference._core.frozen import Frozen
from mlcanon.reference._core.types import Array3, Floats, Matrix, Vector
from mlcanon.reference._shared.lda.covariance import factors_of, given_covariance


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

    @property
    def diagonal(self) -> bool:
        return self.spreads.ndim == 2

    def covariances(self) -> Floats:
        """k×d×d, whichever way they are held."""
        return np.array([np.diag(row) for row in self.spreads]) if self.diagonal else self.spreads

    def peaks(self) -> tuple[Floats, Floats]:
        """π/√det(2πΣ) for each component, as a mantissa and an exponent of 2.

        The number itself may be out of range, and rounding its logarithm would cost it digits.
        """
        mantissas, exponents = np.frexp(self.weights)
        for column in self.roots.T:
            mantissas, carry = np.frexp(mantissas / (math.sqrt(math.tau) * column))
            exponents += carry
        return mantissas, exponents.astype(np.float64)


class Singular(ValueError):
    """The covariance of `component` is not positive definite; `cause` says how."""

    def __init__(self, component: int, cause: str) -> None:
        super().__init__(component, cause)
        self.component, self.cause = component, cause


def factorise(weights: Floats, means: Floats, remainders: Floats, spreads: Floats) -> Mixture:
    """The mixture with these parameters. Raises Singular."""
    k, d = means.shape
    if spreads.ndim == 2:
        for component, column in np.argwhere(spreads <= 0)[:1]:
            variance = spreads[component, column]
            cause = f"covariance must be positive definite, but column {column} has variance"
            raise Singular(int(component), f"{cause} {variance:g}")
        return Mixture(weights, means, remainders, spreads, np.empty((k, 0, 0)), np.sqrt(spreads))
    factors, regular = factors_of(spreads)
    for j in np.flatnonzero(~regular):
        try:
            given_covariance(spreads[j], d)
        except ValueError as error:
            raise Singular(int(j), str(error)) from None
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
    try:
        return factorise(shares, centres, np.zeros(centres.shape), spreads)
    except Singular as error:
        raise ValueError(f"in covariances[{error.component}], {error.cause}") from None
