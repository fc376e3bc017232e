"""Least squares by QR, refined until only the rounding of the data limits the answer."""

import math
from dataclasses import dataclass

import numpy as np

from mlcanon.reference._core.types import Floats
from mlcanon.reference.linear import _qr
from mlcanon.reference.linear._compensated import add, paired
from mlcanon.reference.linear._design import EPS, Design, Plane, standardised

# A step gains as many digits as the condition number leaves: at the rank's threshold, about one.
_MOST_STEPS = 40


@dataclass(frozen=True, eq=False)
class System:
    """A least-squares problem in standard units, in which the targets are (y − level)·unit."""

    design: Design
    weights: Floats
    level: float
    unit: float
    targets: Floats
    """In pairs."""
    triangle: Floats
    """The R of the weighted design, with the targets for a last column."""

    @classmethod
    def of(cls, X: Floats, y: Floats, weights: Floats, *, centred: bool = True) -> "System":
        design = standardised("X", X, weights, centred=centred)
        response = standardised("y", y[:, None], weights, centred=centred)
        targets = response.times(paired(np.array([0.0, 1.0])))
        level, unit = float(response.centre[0]), float(response.scale[0])
        return cls(design, weights, level, unit, targets, _qr.triangle(design, weights, targets[0]))

    def factor(self) -> _qr.Factor:
        offsets = self.design.centre * self.design.scale
        return _qr.factorise(self.triangle[:, :-1], len(self.weights), offsets)

    def plane(self, theta: Floats) -> Plane:
        return Plane.of(self.design, theta, self.level, self.unit)

    def gradient(self, theta: Floats) -> Floats:
        """Aᵀ·weights·(Aθ − targets), correctly rounded but for extreme cancellation."""
        residuals = lambda z, rows: add(z, -self.targets[:, rows])  # noqa: E731
        return np.asarray(self.design.gradient(theta, self.weights, residuals)[1][0])


def refine(system: System, factor: _qr.Factor, *, intercept: bool = True) -> Floats:
    """The minimiser θ, in pairs.

    Each step solves RᵀR·δ = −gradient. The residuals and the gradient are compensated, so the
    fixed point is the exact minimiser however large the residuals are, and R's rounding sets only
    the speed: the error shrinks by about the condition number times eps.
    """
    used = slice(0 if intercept else 1, system.triangle.shape[1] - 1)
    R, projected = system.triangle[:, used], system.triangle[:, -1]
    design = system.design
    theta: Floats = np.zeros((2, system.triangle.shape[1] - 1))
    if factor.basis is None and intercept:
        theta[0] = factor.step(projected[: factor.rank])
    else:
        theta[0, used] = factor.step(factor.whiten(projected @ R))

    # How far each coefficient can move when the fitted values move by 1.
    gains = np.hypot.reduce(factor.step(np.eye(factor.rank)), axis=1)
    lengths = np.hypot.reduce(R, axis=0)
    contraction = min(1.0, 16 * EPS * float(gains @ lengths))
    resolution = 4 * EPS**2 * float(np.linalg.norm(projected) + np.abs(theta[0, used]) @ lengths)
    origin = np.append(1.0, -design.centre * design.scale)[used]

    before = math.inf
    for _ in range(_MOST_STEPS):
        whitened = factor.whiten(system.gradient(theta)[used])
        distance = float(np.linalg.norm(whitened))
        if not distance < before:
            break
        step = np.zeros_like(theta)
        step[0, used] = -factor.step(whitened)
        theta, before = add(theta, step), distance
        errors, values = gains * contraction * distance, theta[0, used]
        at_origin = abs(system.level * system.unit + origin @ values)
        settled = (errors <= EPS / 8 * np.abs(values)).all()
        if distance <= resolution or (settled and np.abs(origin) @ errors <= EPS / 8 * at_origin):
            break
    # What the residuals cannot resolve is what is left of an exact 0.
    theta[:, used][:, np.abs(theta[0, used]) <= gains * resolution] = 0.0
    return theta
