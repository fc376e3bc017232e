"""Softmax regression."""

from dataclasses import dataclass, field

import numpy as np
import scipy

from mlcanon.reference._core import sparse, validate
from mlcanon.reference._core.frozen import Frozen
from mlcanon.reference._core.types import Floats, Ints, Matrix, Real, Sparse, Vector, Whole
from mlcanon.reference._shared.linear.design import Plane
from mlcanon.reference._shared.penalised import columns
from mlcanon.reference._shared.penalised.fit import Stop, minimise
from mlcanon.reference._shared.penalised.losses import CrossEntropy
from mlcanon.reference.logistic._classes import ClassWeight, class_weighted
from mlcanon.reference.logistic._row_space import RowSpace


@dataclass(frozen=True, eq=False)
class MultinomialModel(Frozen):
    """P(y = k) ∝ exp(`intercept`[k] + x·`coef`[k]). The intercepts sum to 0.

    `last_change` is as in `Model`.
    """

    coef: Floats
    intercept: Floats
    converged: bool
    iterations: int
    last_change: float
    _planes: tuple[Plane, ...] = field(repr=False)

    def _scores(self, query: Matrix | Sparse) -> Floats:
        rows = sparse.matrix("query", query, self.coef.shape[1])
        return np.array([plane.at(rows, "a score") for plane in self._planes])

    def decision(self, query: Matrix | Sparse) -> Floats:
        """`intercept`[k] + x·`coef`[k] for each row and class, m×K."""
        shift = self._planes[0].intercept - self.intercept[0]
        return np.ascontiguousarray((self._scores(query) - shift).T)

    def probabilities(self, query: Matrix | Sparse) -> Floats:
        """Those of the classes, m×K. Each keeps its digits, however small."""
        with np.errstate(over="ignore"):
            return np.ascontiguousarray(scipy.special.softmax(self._scores(query), axis=0).T)

    def labels(self, query: Matrix | Sparse) -> Ints:
        """The likeliest class of each row; the first on a tie."""
        return np.asarray(self._scores(query).argmax(axis=0), np.int64)


def fit_multinomial(
    X: Matrix | Sparse,
    y: Vector,
    l2: Real = 1.0,
    l1: Real = 0.0,
    sample_weight: Vector | None = None,
    class_weight: ClassWeight = "none",
    fit_intercept: Whole = True,
    *,
    tolerance: Real = 1e-9,
    max_iterations: Whole = 500,
    progress: bool = False,
) -> MultinomialModel:
    """Minimise −Σ weightᵢ·ln P(yᵢ) + l1·‖coef‖₁ + ½·l2·‖coef‖², for labels 0 … K − 1 and l2 > 0.

    The intercepts are free, or 0 without `fit_intercept`. With `class_weight="balanced"`, each
    class gets the same share of the total weight.

    The method is that of `glm.fit`, with a factor for each class, and conjugate gradients for what
    couples them. A step costs O(Knd·min(n, d)), and a Kd×Kd matrix is formed only if it is small.
    Where the factors would hold over 2²⁶ numbers, and more than X, diagonals take their place.
    Without l1, a dense X with d > 2n is first rotated into n columns, which all the classes share.

    It has converged once the `last_change` is within `tolerance`, or rounding hides the rest.
    Otherwise it warns with ConvergenceWarning. Raises ValueError for invalid input, and where a
    far row hides the others from float64.
    """
    rows = columns.matrix(X)
    labels, classes = validate.class_labels("y", y, rows.shape[0])
    if classes < 2:
        raise ValueError("y must hold two classes or more, but every label is 0")
    penalties = validate.real("l1", l1, at_least=0), validate.positive("l2", l2)
    stop = Stop.of(tolerance, max_iterations, progress)
    data = class_weighted(X, rows, labels, sample_weight, class_weight, fit_intercept)
    loss = CrossEntropy(data.with_weight(labels.astype(np.float64)))
    n, d = data.X.shape
    wide = isinstance(rows, np.ndarray) and d > 2 * n and not penalties[0]
    space = RowSpace.of(data) if wide else None
    found = minimise(
        "logistic.fit_multinomial", space.data if space else data, loss, stop, *penalties
    )
    planes = tuple(map(space.lifted, found.planes)) if space else found.planes
    coef = np.array([plane.coef for plane in planes])
    intercept = np.array([plane.intercept for plane in planes])
    return MultinomialModel(coef, intercept - intercept.mean(), *found.outcome, planes)
