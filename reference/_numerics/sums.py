"""Steps of sums, for kernels. LLVM inlines them, so a loop over them can run in SIMD lanes."""

from mlcanon.reference._core.jit import kernel, reordering_kernel
from mlcanon.reference._core.types import Floats


@kernel
def two_sum(a: float, b: float) -> tuple[float, float]:
    """a + b rounded, and exactly what the rounding lost (Knuth)."""
    total = a + b
    part = total - a
    return total, (a - (total - part)) + (b - part)


@kernel
def kahan(total: float, lost: float, term: float) -> tuple[float, float]:
    """A step of Kahan's sum, whose error does not grow with the number of terms.

    It gives the new total, and what rounding has put into it.
    """
    corrected = term - lost
    advanced = total + corrected
    return advanced, (advanced - total) - corrected


@reordering_kernel
def sum_of_squares(values: Floats) -> float:
    total = 0.0
    for j in range(len(values)):
        total += values[j] * values[j]
    return total
