"""The two forms in which a fitted decision function is kept."""

import math
from collections import Counter
from dataclasses import dataclass, replace
from itertools import combinations_with_replacement
from typing import Self, TypeAlias

import numpy as np

from mlcanon.reference._core import threads
from mlcanon.reference._core.frozen import Frozen, readonly
from mlcanon.reference._core.jit import kernel
from mlcanon.reference._core.types import Floats, Ints
from mlcanon.reference._shared.kernel import pairwise
from mlcanon.reference.svm._formulas import dot

# Explicit features, of all rows together, that a thread holds at once.
BLOCK_SIZE = 1 << 18


@dataclass(frozen=True, eq=False)
class Expansion(Frozen):
    """Σ coefficientᵢ·K(supportᵢ, x) + offset."""

    form: pairwise.Form
    support: Floats
    coefficients: Floats
    offset: float = 0.0

    def __call__(self, X: Floats) -> Floats:
        return pairwise.expansion(self.form, self.support, self.coefficients, X) + self.offset

    def scaled(self, factor: float) -> Self:
        return replace(self, coefficients=self.coefficients * factor, offset=self.offset * factor)

    @property
    def b(self) -> float:
        return self.offset


@dataclass(frozen=True, eq=False)
class Monomials(Frozen):
    """The explicit φ of a polynomial kernel, without its constant feature, which b absorbs."""

    columns: Ints  # the factors of each monomial, where d stands for √coef0
    multiplicities: Floats  # the root of the number of orders of those factors
    gamma: float
    coef0: float

    @classmethod
    def of(cls, form: pairwise.Form, d: int) -> Self:
        _, gamma, coef0, degree = form
        columns = list(combinations_with_replacement(range(d + 1), degree))[:-1]
        orders = [
            math.factorial(degree) // math.prod(map(math.factorial, Counter(factors).values()))
            for factors in columns
        ]
        return cls(np.array(columns), np.sqrt(np.array(orders, dtype=float)), gamma, coef0)

    def __call__(self, X: Floats) -> Floats:
        padded = np.c_[math.sqrt(self.gamma) * X, np.full(len(X), math.sqrt(self.coef0))]
        features = np.tile(self.multiplicities, (len(X), 1))
        with np.errstate(over="ignore", invalid="ignore"):
            for factor in self.columns.T:
                features *= padded[:, factor]
        return features


@kernel
def heights(X: Floats, origin: Floats, w: Floats, values: Floats, sizes: Floats) -> None:
    """w·(xᵢ − origin) for each row, and the sum of the sizes of its terms."""
    for i in range(X.shape[0]):
        value = size = 0.0
        for k in range(w.size):
            term = w[k] * (X[i, k] - origin[k])
            value += term
            size += abs(term)
        values[i], sizes[i] = value, size


@dataclass(frozen=True, eq=False)
class Plane(Frozen):
    """w·(φ(x) − origin) + offset. With the origin among the data, no large b has to cancel."""

    origin: Floats
    w: Floats
    features: Monomials | None = None
    offset: float = 0.0

    def __call__(self, X: Floats) -> Floats:
        out, step = np.empty(len(X)), 1 + BLOCK_SIZE // self.w.size

        def block(start: int, stop: int) -> None:
            for part in threads.chunks(start, stop, step):
                rows = X[part] if self.features is None else self.features(X[part])
                heights(readonly(rows), self.origin, self.w, out[part], np.empty(len(rows)))

        threads.over_blocks(block, len(X), self.w.size)
        return out + self.offset

    def scaled(self, factor: float) -> Self:
        return replace(self, w=self.w * factor, offset=self.offset * factor)

    @property
    def b(self) -> float:
        return dot(-self.w, self.origin, self.offset)


Rule: TypeAlias = Expansion | Plane
