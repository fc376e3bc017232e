"""Counts of windows and of parameters."""

from mlcanon.reference._core import validate
from mlcanon.reference._core.jit import kernel
from mlcanon.reference._core.types import Whole


@kernel
def windows(input_size: int, filter_size: int, padding: int, stride: int) -> int:
    """How many windows fit along one side; below 1 if none does."""
    return (input_size - filter_size + 2 * padding) // stride + 1


@kernel
def _count(filter_size: float, channels: float, filters: float) -> float:
    return (filter_size * filter_size * channels + 1) * filters


def size(name: str, value: Whole, at_least: int = 1) -> int:
    """A whole number so small that a kernel can add a few of them in int64."""
    return validate.whole(name, value, at_least=at_least, at_most=2**60)


def output_size(
    input_size: Whole, filter_size: Whole, padding: Whole = 0, stride: Whole = 1
) -> int:
    """⌊(input_size − filter_size + 2·padding)/stride⌋ + 1, for a filter that fits."""
    side, reach = size("input_size", input_size), size("filter_size", filter_size)
    padding = size("padding", padding, at_least=0)
    count = windows(side, reach, padding, size("stride", stride))
    if count < 1:
        raise ValueError(
            f"filter_size must be at most input_size + 2·padding = {side + 2 * padding}, "
            f"but is {reach}"
        )
    return count


def parameter_count(filter_size: Whole, channels: Whole, filters: Whole) -> int:
    """(filter_size²·channels + 1)·filters, the weights and biases of a layer of square filters."""
    sizes = size("filter_size", filter_size), size("channels", channels), size("filters", filters)
    return validate.exact_count(_count(*map(float, sizes)))
