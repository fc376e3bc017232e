"""The deviance."""

import numpy as np

from mlcanon.reference._core import threads, validate
from mlcanon.reference._core.frozen import readonly
from mlcanon.reference._core.jit import kernel
from mlcanon.reference._core.types import Floats, Real, Vector
from mlcanon.reference._numerics.scales import in_range
from mlcanon.reference._numerics.sums import kahan


@kernel
def _grown(rate: float, ratio: float, gap: float) -> float:
    """(ratio^rate − 1)/rate, where the gap is ln(ratio), which is also its value at rate 0."""
    return ratio - 1 if rate == 1 else float(np.expm1(rate * gap) / rate) if rate else gap


@kernel
def _deviance(y: Floats, means: Floats, power: float, weights: Floats) -> float:
    total, lost = 0.0, 0.0
    for i in range(len(y)):
        up = means[i] if power == 1 else means[i] ** (2 - power)
        half = up / (2 - power)
        if y[i] > 0:  # in a form that holds at both ends of the powers, and does not cancel there
            ratio, down = y[i] / means[i], y[i] if power == 1 else y[i] * means[i] ** (1 - power)
            gap = np.log(ratio) if 1e-300 < ratio < 1e300 else np.log(y[i]) - np.log(means[i])
            half = down * _grown(1 - power, ratio, gap) - up * _grown(2 - power, ratio, gap)
        if weights[i] > 0:
            total, lost = kahan(total, lost, weights[i] * np.maximum(half, 0.0))
    return 2 * total


def amounts(y: Vector, power: Real, n: int | None = None) -> tuple[Floats, float]:
    exponent = validate.real("power", power, at_least=1, at_most=2)
    values = validate.non_negative("y", validate.vector("y", y, n))
    validate.require("y", values, (values > 0) | (exponent < 2), "be above 0 at power 2")
    return values, exponent


def above_zero(name: str, value: Vector, n: int) -> Floats:
    values = validate.vector(name, value, n)
    validate.require(name, values, values > 0, "be above 0")
    return values


def total_deviance(y: Floats, means: Floats, power: float, weights: Floats) -> float:
    def block(start: int, stop: int) -> float:
        rows = slice(start, stop)
        return _deviance(readonly(y[rows]), readonly(means[rows]), power, readonly(weights[rows]))

    total = sum(threads.over_blocks(block, len(y), 32))
    return float(in_range("the deviance", np.array(total)))


def deviance(
    y: Vector, predicted: Vector, power: Real = 1.0, sample_weight: Vector | None = None
) -> float:
    """Σ weightᵢ·dᵢ, for the Tweedie unit deviance d of y about a positive mean.

    At power 1, d = 2·(y·ln(y/μ) − y + μ), and at power 2, d = 2·(ln(μ/y) + y/μ − 1).
    """
    values, exponent = amounts(y, power)
    means = above_zero("predicted", predicted, len(values))
    weights = validate.sample_weight(sample_weight, len(values))
    return total_deviance(values, means, exponent, weights)
