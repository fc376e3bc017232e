"""Fitting linear discriminant analysis."""

from __future__ import annotations

from dataclasses import dataclass, field

from mlcanon.reference._core import validate
from mlcanon.reference._core.frozen import Frozen
from mlcanon.reference._core.types import Floats, Ints, Matrix, Vector
from mlcanon.reference._numerics import rounding
from mlcanon.reference._shared.lda.covariance import given_covariance, within_classes
from mlcanon.reference._shared.lda.means import summarize
from mlcanon.reference._shared.lda.scatter import unscaled
from mlcanon.reference.lda._rule import Rule, build_rule


@dataclass(frozen=True, eq=False)
class Model(Frozen):
    """Gaussian classes with their `means` (K×d), their `priors` and one pooled `covariance`."""

    means: Floats
    priors: Floats
    covariance: Floats
    _direction: Floats | None = field(repr=False)
    _rule: Rule = field(repr=False)

    @property
    def direction(self) -> Floats:
        """Σ⁻¹(μ₁ − μ₀), the boundary's normal. Raises AttributeError unless K is 2."""
        if self._direction is None:
            raise AttributeError(f"direction needs two classes, but y had {len(self.means)}")
        return self._direction

    def probabilities(self, query: Matrix) -> Floats:
        """The posterior probability of each class for each row, m×K."""
        return self._rule.scores("query", self._rows(query), shares=True)

    def labels(self, query: Matrix) -> Ints:
        """The likeliest class of each row; of tied ones the smallest."""
        return self._rule.labels("query", self._rows(query))

    def _rows(self, query: Matrix) -> Floats:
        return validate.matrix("query", query, columns=self.means.shape[1])


def fit(
    X: Matrix,
    y: Vector,
    priors: Vector | None = None,
    *,
    unbiased: bool = True,
    covariance: Matrix | None = None,
) -> Model:
    """Fit Gaussian classes that share the covariance S_W/(n − K), or S_W/n if not `unbiased`.

    y holds the labels 0 … K−1. The priors default to the classes' shares; given ones may be 0,
    and leave the covariance alone. Time is O(nd² + d³ + K²d), and a float64 X in C order is not
    copied. The decisions do not depend on the columns' offsets or units. A given `covariance`,
    such as one from `shrunk_covariance`, is used in place of the estimate.

    Raises ValueError for invalid input, and for a singular covariance, naming the cause: too few
    rows, a column that is constant within every class, or collinear columns. Columns in float32 or
    float16 count as collinear if only their rounding tells them apart. Raises it too where a far
    row, such as one of fill values, hides the others from float64.
    """
    data = summarize(X, y)
    eps = rounding.epsilons(X, data.X.shape[1])
    n, classes = len(data.X), len(data.sizes)
    shares = data.sizes / n if priors is None else validate.simplex("priors", priors, (classes,))
    if covariance is None:
        sigma = within_classes(data, data.degrees_of_freedom() if unbiased else n, eps)
    else:
        sigma = given_covariance(covariance, len(eps))
    return Model(
        data.means,
        shares,
        unscaled(sigma.scaled, sigma.scales),
        sigma.solve(data.mean_gap()) if classes == 2 else None,
        build_rule(data.means, data.remainders, sigma, shares),
    )
