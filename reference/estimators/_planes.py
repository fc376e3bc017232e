"""What the linear models share: sparse X, and a plane for each column of y or class."""

from typing import ClassVar, Self

import numpy as np
import scipy
from sklearn.base import MultiOutputMixin
from sklearn.utils import Tags

from mlcanon.reference import linear
from mlcanon.reference._core import validate
from mlcanon.reference._core.types import Counts, Floats, Matrix, Vector
from mlcanon.reference._numerics.rounding import Widened
from mlcanon.reference.estimators import _parameters
from mlcanon.reference.estimators._base import Estimator, Regressor


def as_given(rows: Floats, X: Counts) -> Counts:
    """The converted rows, with the types that they came in: those say what is only rounding."""
    if validate.is_sparse(rows):
        return X if validate.is_sparse(X) else rows
    return Widened(rows, X)


def total_weight(weights: Floats | None, n: int) -> float:
    """The factor from a penalty on the mean loss to the reference's, which is on the sum."""
    return float(n if weights is None else weights.sum())


def with_constant(rows: Floats, value: float) -> Floats:
    """One more column, unless the value is 0. Its coefficient is an intercept that is penalised."""
    if not value:
        return rows
    column = np.full((rows.shape[0], 1), value)
    if validate.is_sparse(rows):
        return scipy.sparse.hstack([rows, scipy.sparse.csr_array(column)], "csr")  # type: ignore[call-overload,no-any-return]
    return np.hstack([rows, column])


class Planar(Estimator):
    """An estimator whose scores are linear in X, which may be sparse."""

    _layout: ClassVar = {**Estimator._layout, "accept_sparse": ["csr", "csc"]}
    # The parameters that are True or False.
    _flags: ClassVar[tuple[str, ...]] = ("fit_intercept",)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _check_flags(self) -> None:
        for name in self._flags:
            _parameters.flag(name, getattr(self, name))


Fitted = linear.Model | linear.ElasticNetModel


class LeastSquares(MultiOutputMixin, Planar, Regressor):  # type: ignore[misc]
    """Each column of y is fitted by itself, and `model_` is a tuple if `coef_` has rows."""

    model_: Fitted | tuple[Fitted, ...]
    fit_intercept: bool

    _flags: ClassVar[tuple[str, ...]] = ("fit_intercept", "copy_X", "positive")
    # Whether a y of one column counts as a vector in `coef_` and in the predictions.
    _ravels: ClassVar[bool] = True

    def _solve(self, X: Counts, columns: Floats, weights: Floats | None) -> list[Fitted]:
        """A model for each row of `columns`."""
        raise NotImplementedError

    def fit(self, X: Counts, y: Vector | Matrix, sample_weight: Vector | None = None) -> Self:
        with self._fitting(X, y, multi_output=True, y_numeric=True) as (rows, given):
            self._check_flags()
            targets = validate.array("y", given, [None] * given.ndim, scan=False)
            weights = _parameters.weights(sample_weight, len(targets))
            models = self._solve(as_given(rows, X), np.atleast_2d(targets.T), weights)
            alone = len(models) == 1 and (targets.ndim == 1 or self._ravels)
            slopes = np.array([model.coef for model in models])
            heights = np.array([model.intercept for model in models])
            self.coef_: Floats = slopes[0] if alone else slopes
            self.intercept_: Floats | float = (
                heights if targets.ndim == 2 and self.fit_intercept else heights[0]
            )
            self.model_ = models[0] if alone else tuple(models)
        return self

    def predict(self, X: Counts) -> Floats:
        with self._querying(X) as rows:
            if isinstance(self.model_, tuple):
                return np.column_stack([model.predictions(rows) for model in self.model_])
            return self.model_.predictions(rows)
