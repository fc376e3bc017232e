"""The operations of `enclosures` on midpoints alone, for where no bound is needed."""

from collections.abc import Callable

import numpy as np

from mlcanon.spec.evaluation.enclosures import Bilinear, Enclosure, Floats


def add(left: Enclosure, right: Enclosure) -> Enclosure:
    return Enclosure(left.mid + right.mid)


def multiply(left: Enclosure, right: Enclosure) -> Enclosure:
    return Enclosure(left.mid * right.mid)


def monotone(function: Callable[[Floats], Floats], value: Enclosure) -> Enclosure:
    return Enclosure(function(value.mid))


def root(value: Enclosure) -> Enclosure:
    return Enclosure(np.sqrt(value.mid))


def reciprocal(value: Enclosure) -> Enclosure:
    return Enclosure(1 / value.mid)


def contracted(
    sum_of: Bilinear, terms: int, left: Enclosure, right: Enclosure, quick: Bilinear
) -> Enclosure:
    return Enclosure(quick(left.mid, right.mid))


def squared(sum_of: Bilinear, terms: int, value: Enclosure, quick: Bilinear) -> Enclosure:
    return Enclosure(quick(value.mid, value.mid))


def inverse(matrices: Enclosure) -> Enclosure:
    try:
        return Enclosure(np.linalg.inv(matrices.mid))
    except np.linalg.LinAlgError:
        return Enclosure(np.full_like(matrices.mid, np.nan))


def log_determinant(matrices: Enclosure) -> Enclosure:
    sign, logarithm = np.linalg.slogdet(matrices.mid)
    return Enclosure(logarithm + np.log(sign))
