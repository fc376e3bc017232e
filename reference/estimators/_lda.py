"""Linear discriminant analysis, as a classifier and as a projection."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass
from typing import Literal, Self, TypeAlias, get_args

import numpy as np
from scipy.linalg import cholesky, solve_triangular, svd
from scipy.special import log_softmax

from mlcanon.reference import lda, pca
from mlcanon.reference._core import validate
from mlcanon.reference._core.types import Floats, Ints, Matrix, Real, Vector, Whole
from mlcanon.reference._numerics import rounding
from mlcanon.reference._numerics.bulk import DROWNED, FAR, Bulk
from mlcanon.reference._shared.pca.centred import sample
from mlcanon.reference._shared.pca.decompose import by_singular_values
from mlcanon.reference.estimators import _parameters
from mlcanon.reference.estimators._base import Transformer
from mlcanon.reference.estimators._classifier import Probabilistic
from mlcanon.reference.estimators._labels import Target

Solver: TypeAlias = Literal["svd", "lsqr", "eigen"]

# A direction counts as flat below this share of the largest deviation. It lies a little above the
# point where `lda.fit` calls a covariance singular.
_FLAT = 1e-6


def _deviations(rows: Floats, codes: Ints, anchors: Ints, factors: Floats) -> Floats:
    # Measured from a row of its own class, a column that is constant in each is exactly zero.
    deviations = (rows - rows[anchors][codes]) * factors[:, None]
    deviations -= lda.class_means(deviations, codes)[codes]
    return deviations


def _varying(deviations: Floats, blur: Floats, flat: float) -> Floats:
    """Whitening axes of the directions above the share `flat`, and above the rows' `blur`."""
    sizes = np.abs(deviations).max(axis=0)
    scales = np.divide(1, sizes, out=np.zeros(len(sizes)), where=sizes > 0)
    scaled = deviations * scales
    spreads = np.where(sizes > 0, np.sqrt(np.einsum("ij,ij->j", scaled, scaled)), 1)
    scaled /= spreads
    values, vectors, _ = by_singular_values(sample(scaled), min(scaled.shape), 1.0)
    kept = values > flat * values[0]
    axes: Floats = vectors[kept] / values[kept, None] * (scales / spreads)
    return np.asarray(axes[np.abs(axes) @ blur < 1])


def _span(rows: Floats, eps: Floats, codes: Ints) -> Floats:
    """Axes, as rows, of the directions in which the classes vary, whatever the columns' units."""
    bulk = Bulk.of(rows)
    shrinkage = bulk.shrinkage(rows)
    order = np.argsort(-shrinkage, kind="stable")
    anchors = order[np.unique(codes[order], return_index=True)[1]]

    def varying(factors: Floats) -> Floats:
        blur = rounding.mean_errors(rows, eps, factors**2) * np.linalg.norm(factors)
        return _varying(_deviations(rows, codes, anchors, factors), blur, _FLAT)

    axes = varying(ones := np.ones(len(rows)))
    # Beside a far row, the directions in which only the others vary look flat.
    if bulk.beyond(FAR) and len(evenly := varying(shrinkage)) > len(axes):
        coordinates = _deviations(rows, codes, anchors, ones) @ evenly.T
        axes = _varying(coordinates, np.zeros(len(evenly)), DROWNED) @ evenly
        if len(axes) < len(evenly):
            raise bulk.refusal(rows)
    if not len(axes):
        raise ValueError("X does not vary within any class: some class needs two different rows")
    return axes


def _covariance(rows: Floats, codes: Ints, priors: Floats, shrinkage: float | str) -> Floats:
    """The priors' mean of the classes' own. Ledoit and Wolf's is of standardised columns."""

    def shrunk(own: Floats) -> Floats:
        if not isinstance(shrinkage, str):
            return lda.shrunk_covariance(own, shrinkage)
        spreads = (own := own - own[0]).std(axis=0)
        spreads[spreads == 0] = 1.0
        own /= spreads
        standard = lda.shrunk_covariance(own, lda.ledoit_wolf(own))
        return np.asarray(standard * np.outer(spreads, spreads))

    return np.asarray(sum(prior * shrunk(rows[codes == k]) for k, prior in enumerate(priors)))


@dataclass(eq=False, repr=False)
class _Parameters:
    solver: Solver = "svd"
    shrinkage: Real | Literal["auto"] | None = None
    priors: Vector | None = None
    n_components: Whole | None = None
    store_covariance: bool = False


class LinearDiscriminantAnalysis(_Parameters, Probabilistic, Transformer):
    """`lda.fit` with the divisor n. `transform` gives Fisher's coordinates, about `xbar_`.

    `priors` are scaled to sum to 1. They also weight the classes' covariances, but under the
    `solver` "svd" without `shrinkage`, which pools the classes by size. That is all that the
    solvers differ in. `shrinkage` is that of `lda.shrunk_covariance` in each class, and "auto" is
    `lda.ledoit_wolf` on the class's standardised columns.

    Where the covariance is singular, the directions in which no class varies are left out, and
    `model_` is fitted to the rows' coordinates in the others.

    Fitted: `classes_`, `priors_`, `means_`, `coef_`, `intercept_`, `xbar_`, `scalings_` and
    `explained_variance_ratio_`, all in the columns of X. `covariance_` is always weighted by the
    priors, and under "svd" it needs `store_covariance`.
    """

    model_: lda.Model
    covariance_: Floats

    _needs_two_classes = True

    def fit(self, X: Matrix, y: Target) -> Self:
        if hasattr(self, "covariance_"):
            del self.covariance_
        with self._fitting(X, y) as (rows, targets):
            by_size = validate.word("solver", self.solver, get_args(Solver)) == "svd"
            stores = _parameters.flag("store_covariance", self.store_covariance) or not by_size
            given = 0 if self.shrinkage is None else self.shrinkage
            shrinkage = (
                validate.word("shrinkage", given, ["auto"])
                if isinstance(given, str)
                else validate.real("shrinkage", given, at_least=0, at_most=1)
            )
            codes, classes = self._encode(targets).codes, len(self.classes_)
            most = min(classes - 1, rows.shape[1])
            if self.n_components is not None:
                most = validate.whole("n_components", self.n_components, at_least=1, at_most=most)
            priors = lda.priors(codes)
            if self.priors is not None:
                priors = _parameters.shares("priors", self.priors, classes)
            self._axes: Floats | None = None
            reported = _covariance(rows, codes, priors, shrinkage) if stores or shrinkage else None
            model = None
            with suppress(ValueError):  # a shrinkage as good as 0 may leave it singular
                model = lda.fit(rows, codes, priors, covariance=reported) if shrinkage else None
            weighted = self.priors is not None and not by_size
            self.model_ = model or self._unshrunk(rows, X, codes, priors, weighted)
            if self._axes is None:
                self.means_: Floats = self.model_.means.copy()
            if stores and reported is not None:
                self.covariance_ = reported
            self._describe(most)
        return self

    def _unshrunk(
        self, rows: Floats, X: Matrix, codes: Ints, priors: Floats, weighted: bool
    ) -> lda.Model:
        try:
            model = lda.fit(rounding.Widened(rows, X), codes, priors, unbiased=False)
        except ValueError:
            self.means_ = lda.class_means(rows, codes)
            self._axes = _span(rows, rounding.epsilons(X, rows.shape[1]), codes)
            rows = self._features(rows)
            model = lda.fit(rows, codes, priors, unbiased=False)
        if weighted:
            return lda.fit(rows, codes, priors, covariance=_covariance(rows, codes, priors, 0))
        return model

    def _describe(self, most: int) -> None:
        """With Σ = LLᵀ, the classes are spheres in the coordinates L⁻¹x."""
        model = self.model_
        root = cholesky(np.asarray(model.covariance), lower=True)
        gaps = model.means - model.means[0]
        centres = solve_triangular(root, (gaps - model.priors @ gaps).T, lower=True).T
        _, values, directions = svd(np.sqrt(model.priors)[:, None] * centres, full_matrices=False)
        directions = directions[: len(centres) - 1]
        both = np.vstack([centres, directions])
        both = solve_triangular(root, both.T, lower=True, trans="T").T
        slopes, axes = np.split(both if self._axes is None else both @ self._axes, [len(centres)])
        with np.errstate(divide="ignore"):
            heights = np.log(model.priors) - 0.5 * np.square(centres).sum(axis=1)
        if len(centres) == 2:
            slopes, heights = np.diff(slopes, axis=0), np.diff(heights)
        # An axis points from the first class toward the last, whatever sign LAPACK gave it.
        leads = (centres @ directions.T).T
        axes *= np.where(leads[:, -1:] < leads[:, :1], -1.0, 1.0)
        squares = np.square(values)

        self.priors_: Floats = model.priors
        self.xbar_: Floats = self.means_[0] + model.priors @ (self.means_ - self.means_[0])
        self.coef_: Floats = slopes
        self.intercept_: Floats = heights - slopes @ self.xbar_
        self.scalings_: Floats = axes.T
        self.explained_variance_ratio_: Floats = squares[:most] / (squares.sum() or 1.0)
        self._heights: Floats = heights
        self._n_features_out = min(most, len(axes))

    def decision_function(self, X: Matrix) -> Floats:
        """The log-odds of the second of two classes, or else each class's discriminant."""
        with self._querying(X) as rows:
            scores: Floats = pca.project(rows, self.xbar_, self.coef_) + self._heights
        return scores[:, 0] if len(self.classes_) == 2 else scores

    def transform(self, X: Matrix) -> Floats:
        """Coordinates of variance 1 within the classes, in falling order of that between them."""
        with self._querying(X) as rows:
            return pca.project(rows, self.xbar_, self.scalings_.T[: self._n_features_out])

    def _features(self, rows: Floats) -> Floats:
        return rows if self._axes is None else pca.project(rows, self.means_[0], self._axes)

    def _log_probabilities(self, rows: Floats) -> Floats:
        features = validate.matrix("X", self._features(rows))
        leads = self.model_._rule.scores("X", features, shares=False)
        return np.asarray(log_softmax(leads, axis=1))
