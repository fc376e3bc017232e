"""Poisson, Gamma and Tweedie regression."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar, Literal, Self, TypeAlias, get_args

from sklearn.metrics import d2_tweedie_score
from sklearn.utils import Tags

from mlcanon.reference import glm, linear
from mlcanon.reference._core import validate
from mlcanon.reference._core.types import Counts, Floats, Real, Vector, Whole
from mlcanon.reference.estimators import _parameters, _planes
from mlcanon.reference.estimators._base import Regressor

Solver: TypeAlias = Literal["lbfgs", "newton-cholesky"]
Link: TypeAlias = Literal["auto", "identity", "log"]


@dataclass(eq=False, repr=False, kw_only=True)
class _Parameters:
    alpha: Real = 1.0
    fit_intercept: bool = True
    solver: Solver = "lbfgs"
    max_iter: Whole = 500
    tol: Real = 1e-9
    warm_start: bool = False
    verbose: int = 0


class _Generalised(_Parameters, _planes.Planar, Regressor):
    model_: glm.Model | linear.ElasticNetModel
    power: Real
    link: Link = "log"

    _settings: ClassVar = {"l2": "alpha times the total weight"}
    _flags = ("fit_intercept", "warm_start")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.positive_only = self.power != 0
        return tags

    def _power(self) -> float:
        """Under other powers and links the loss is not convex."""
        power = validate.real("power", self.power)
        if power and not 1 <= power <= 2:
            raise ValueError(f"power must be 0, or from 1 to 2, but is {self.power}")
        link = "log" if power else "identity"
        if validate.word("link", self.link, get_args(Link)) not in ("auto", link):
            raise ValueError(f"link must be {link!r} at power={self.power}, but is {self.link!r}")
        return power

    def fit(self, X: Counts, y: Vector, sample_weight: Vector | None = None) -> Self:
        with self._fitting(X, y, y_numeric=True) as (rows, targets):
            self._check_flags()
            validate.word("solver", self.solver, get_args(Solver))
            stop = _parameters.stopping(self.tol, self.max_iter, self.verbose)
            weights = _parameters.weights(sample_weight, len(targets))
            total = _planes.total_weight(weights, len(targets))
            l2 = total * validate.real("alpha", self.alpha, at_least=0)
            given, free = _planes.as_given(rows, X), self.fit_intercept
            if power := self._power():
                self.model_ = glm.fit(given, targets, power, l2, 0, weights, None, free, **stop)
            else:
                self.model_ = linear.fit_elastic_net(given, targets, 0, l2, weights, free, **stop)
        self.coef_: Floats = self.model_.coef.copy()
        self.intercept_: float = self.model_.intercept
        self.n_iter_: int = self.model_.iterations
        return self

    def predict(self, X: Counts) -> Floats:
        """The mean of y at each row."""
        with self._querying(X) as rows:
            return self.model_.predictions(rows)

    def score(self, X: Counts, y: Vector, sample_weight: Vector | None = None) -> float:
        """D²: the share of the deviance about the mean of y that the predictions explain."""
        means = self.predict(X)
        weights = _parameters.weights(sample_weight, len(means))
        return float(d2_tweedie_score(y, means, sample_weight=weights, power=self._power()))


class PoissonRegressor(_Generalised):
    """`TweedieRegressor` at the power 1, for counts and rates.

    Fitted: `coef_`, `intercept_` and `n_iter_`.
    """

    power = 1.0


class GammaRegressor(_Generalised):
    """`TweedieRegressor` at the power 2, for amounts above 0.

    Fitted: `coef_`, `intercept_` and `n_iter_`.
    """

    power = 2.0


@dataclass(eq=False, repr=False, kw_only=True)
class _TweedieParameters(_Parameters):
    power: Real = 0.0
    link: Link = "auto"


class TweedieRegressor(_TweedieParameters, _Generalised):
    """`glm.fit` for a `power` from 1 to 2, with the logarithmic link. The power 0 is ridge.

    `alpha` is a penalty on the mean loss, so l2 is `alpha` times the total weight. X may be sparse.
    Every `solver` is Newton's method, and `tol` bounds the relative change of its last step.
    `warm_start` cannot change the optimum. `score` is D².

    Fitted: `coef_`, `intercept_` and `n_iter_`.
    """
