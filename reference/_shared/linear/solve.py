"""Least squares by Cholesky or QR, refined until only the data's rounding limits the answer."""

import math
from dataclasses import dataclass

import numpy as np

from mlcanon.reference._core.types import Floats
from mlcanon.reference._numerics.rounding import EPS
from mlcanon.reference._numerics.scales import lengths_of
from mlcanon.reference._numerics.triangles import upper
from mlcanon.reference._shared.linear import cholesky, qr
from mlcanon.reference._shared.linear.compensated import add
from mlcanon.reference._shared.linear.design import (
    Design,
    Plane,
    Targets,
    medians,
    standardised,
    typical_rows,
)

# A step gains as many digits as the condition number leaves: at the rank's threshold, about one.
_MOST_STEPS = 40
# Columns whose squares sum to within this factor of 1 need no other units, nor a pass to find them.
_MODERATE = 1e140


@dataclass(frozen=True, eq=False)
class System:
    """A least-squares problem about the medians of X and y, or about 0 unless it is `centred`."""

    design: Design
    weights: Floats
    targets: Targets
    triangle: Floats
    """The R of the weighted design, with the targets for a last column."""
    factor: qr.Factor
    centred: bool
    """Whether the model has an intercept."""
    l2: float = 0.0

    @classmethod
    def of(
        cls,
        X: Floats,
        y: Floats,
        weights: Floats,
        eps: Floats | None = None,
        centred: bool = True,
        raw: bool = False,
    ) -> "System":
        given = X, y, weights, eps, centred
        return cls.by_cholesky(*given) or cls.by_qr(*given, raw)

    @classmethod
    def by_cholesky(
        cls,
        X: Floats,
        y: Floats,
        weights: Floats,
        eps: Floats | None,
        centred: bool,
        l2: float = 0.0,
    ) -> "System | None":
        """From one pass over X, if that is sure to serve. An X that is not finite never does."""
        n, d = X.shape
        if n <= d:
            return None
        typical, used = typical_rows(weights) if centred else None, slice(1 - centred, d + 1)
        design = Design(X, medians(X, typical), np.ones(d), eps if np.any(eps) else None)
        targets = Targets(y, float(medians(y[:, None], typical)[0]))
        with np.errstate(all="ignore"):
            gram = cholesky.gram(design, weights, targets)
            blur = design.most_blur(np.sqrt(gram.diagonal()[1:-1] / gram[0, 0]))
            gram[1:-1, 1:-1][np.diag_indices(d)] += l2
        if not ((gram.diagonal() > 1 / _MODERATE) & (gram.diagonal() < _MODERATE)).all():
            return None
        offsets, blur = (
            (design.offsets, blur) if centred else (None, blur * (gram[0, 0] / n) ** 0.5)
        )
        if not (factor := cholesky.factorise(gram[used, used], n, offsets, blur)):
            return None
        triangle, projected = np.zeros((factor.rank + 1, d + 2)), factor.whiten(gram[-1, used])
        triangle[:-1, used] = factor.R
        triangle[:, -1] = np.append(projected, math.sqrt(abs(gram[-1, -1] - projected @ projected)))
        return cls(design, weights, targets, triangle, factor, centred, l2)

    @classmethod
    def by_qr(
        cls,
        X: Floats,
        y: Floats,
        weights: Floats,
        eps: Floats | None,
        centred: bool,
        raw: bool = False,
    ) -> "System":
        """In standard units, for any rank. With `raw`, the minimiser is the shortest in X's own."""
        typical = typical_rows(weights) if centred else None
        design = standardised("X", X, typical, eps=eps)
        response = standardised("y", y[:, None], typical)
        targets = Targets(y, float(response.centre[0]), float(response.scale[0]))
        triangle, blur = qr.triangle(design, weights, targets), design.blur(weights)
        scales = design.scale if raw else None
        if centred:
            factor = qr.factorise(triangle[:, :-1], len(X), design.offsets, blur, scales)
        else:
            blur = blur * math.sqrt(weights.mean())
            factor = qr.factorise(upper(triangle[:, 1:-1]), len(X), None, blur, scales)
        return cls(design, weights, targets, triangle, factor, centred)

    @property
    def used(self) -> slice:
        """The columns of the design that have a coefficient."""
        return slice(0 if self.centred else 1, self.triangle.shape[1] - 1)

    def plane(self, theta: Floats) -> Plane:
        return Plane.of(self.design, theta, self.targets.level, self.targets.unit)


def refine(system: System) -> Floats:
    """The minimiser θ, in pairs.

    Each step solves RᵀR·δ = −gradient. The residuals and the gradient are compensated, so the
    fixed point is the exact minimiser however large the residuals are, and R's rounding sets only
    the speed: the error shrinks by about the condition number times eps, or with a factor of the
    Gram matrix by its square times eps.
    """
    design, factor, used = system.design, system.factor, system.used
    R, projected = system.triangle[:, used], system.triangle[:, -1]
    theta: Floats = np.zeros((2, system.triangle.shape[1] - 1))
    if factor.basis is None and system.centred:
        theta[0] = factor.step(projected[: factor.rank])
    else:
        theta[0, used] = factor.solve(projected @ R)

    gains, lengths = factor.gains, lengths_of(R)
    condition = float(gains @ lengths)
    contraction = min(1.0, condition * (16 * EPS + factor.rounding * condition))
    resolution = 4 * EPS**2 * float(np.linalg.norm(projected) + np.abs(theta[0, used]) @ lengths)
    origin = np.append(1.0, -design.offsets)[used]
    targets, penalties = system.targets, np.append(0.0, np.full(len(design.centre), system.l2))

    before = math.inf
    for _ in range(_MOST_STEPS):
        gradient = add(design.gradient(theta, system.weights, targets)[1], penalties * theta)
        whitened = factor.whiten(gradient[0, used])
        distance = float(np.linalg.norm(whitened))
        if not distance < before:
            break
        step = np.zeros_like(theta)
        step[0, used] = -factor.step(whitened)
        theta, before = add(theta, step), distance
        errors, values = gains * contraction * distance, theta[0, used]
        at_origin = abs(targets.level * targets.unit + origin @ values)
        settled = (errors <= EPS / 8 * np.abs(values)).all()
        if distance <= resolution or (settled and np.abs(origin) @ errors <= EPS / 8 * at_origin):
            break
    if not system.l2:  # what the residuals cannot resolve is what is left of an exact 0
        theta[:, used][:, np.abs(theta[0, used]) <= gains * resolution] = 0.0
    return theta
