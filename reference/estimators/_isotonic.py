"""Isotonic regression."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import ClassVar, Literal, Self

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.utils import Tags

from mlcanon.reference import isotonic
from mlcanon.reference._core import convergence, validate
from mlcanon.reference._core.types import Floats, Matrix, Real, Vector
from mlcanon.reference.estimators import _parameters
from mlcanon.reference.estimators._base import Transformer


def _column(X: Floats) -> Floats:
    if X.shape[1:] not in ((), (1,)):
        raise ValueError(f"X should be a 1d array or have 1 feature, but has shape {X.shape}")
    return validate.vector("X", X.ravel())


def _bound(name: str, value: Real | None, none: float) -> float:
    return none if value is None or value == none else validate.real(name, value)


def _rises(x: Floats, y: Floats, weights: Floats) -> bool:
    """Either direction fits alike if x or y is constant."""
    if any(np.ptp(values[weights > 0]) == 0 for values in (x, y)):
        return True
    rho, rows = isotonic.rank_correlation(x, y, weights), np.count_nonzero(weights)
    # Fisher's z = artanh ρ is about normal, with the variance 1/(n − 3).
    if rows > 3 and abs(rho) < math.tanh(1.96 / math.sqrt(rows - 3)):
        message = (
            f"the 95% interval of Spearman's correlation, {rho:.2g}, holds 0: set `increasing`"
        )
        convergence.emit(message, UserWarning)
    return rho >= 0


@dataclass(eq=False, repr=False, kw_only=True)
class _Parameters:
    y_min: Real | None = None
    y_max: Real | None = None
    increasing: bool | Literal["auto"] = True
    out_of_bounds: Literal["nan", "clip", "raise"] = "nan"


class IsotonicRegression(_Parameters, RegressorMixin, Transformer):  # type: ignore[misc]
    """`isotonic.fit` on one feature, and between the rows `isotonic.interpolate`.

    The fit is cut off at `y_min` and `y_max`, which gives the best one within them.
    increasing="auto" follows the sign of `isotonic.rank_correlation`, in which weights count.

    Fitted: `X_thresholds_`, `y_thresholds_`, `X_min_`, `X_max_` and `increasing_`.
    """

    model_: isotonic.Model

    _layout: ClassVar = {**Transformer._layout, "ensure_2d": False}
    _n_features_out = 1

    def fit(self, X: Vector | Matrix, y: Vector, sample_weight: Vector | None = None) -> Self:
        with self._fitting(X) as rows:
            low, high = _bound("y_min", self.y_min, -np.inf), _bound("y_max", self.y_max, np.inf)
            if low > high:
                raise ValueError(f"y_min must be at most y_max={high}, but is {low}")
            self._beyond()
            x = _column(rows)
            targets = validate.vector("y", y, len(x))
            weights = validate.sample_weight(_parameters.weights(sample_weight, len(x)), len(x))
            if isinstance(self.increasing, str):
                validate.word("increasing", self.increasing, ["auto"])
                self.increasing_ = _rises(x, targets, weights)
            else:
                self.increasing_ = _parameters.flag("increasing", self.increasing)
            self.model_ = isotonic.fit(x if self.increasing_ else -x, targets, weights)
        knots, firsts = np.unique(x[weights > 0], return_index=True)
        values = np.clip(self.model_.fitted[weights > 0][firsts], low, high)
        steps = np.r_[True, values[1:] != values[:-1], True]
        self.X_thresholds_: Floats = knots[corners := steps[:-1] | steps[1:]]
        self.y_thresholds_: Floats = values[corners]
        self.X_min_, self.X_max_ = knots[[0, -1]]
        return self

    def _beyond(self) -> str:
        return validate.word("out_of_bounds", self.out_of_bounds, ["nan", "clip", "raise"])

    def predict(self, X: Vector | Matrix) -> Floats:
        """Below `X_min_` and above `X_max_`, `out_of_bounds` decides."""
        with self._querying(X) as rows:
            x, beyond = _column(rows), self._beyond()
            inside = (self.X_min_ <= x) & (x <= self.X_max_)
            if beyond == "raise":
                validate.require("X", x, inside, f"lie from {self.X_min_} to {self.X_max_}")
            values = isotonic.interpolate(self.X_thresholds_, self.y_thresholds_, x)
        return values if beyond == "clip" else np.where(inside, values, np.nan)

    def transform(self, X: Vector | Matrix) -> Floats:
        """What `predict` gives."""
        return self.predict(X)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.one_d_array, tags.input_tags.two_d_array = True, False
        return tags
