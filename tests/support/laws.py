"""The one rule by which a law is held against the reference, and the inputs that it is held on.

Two sides may differ by the suite's own allowance times the largest number involved: 1, either
side, or a term that cancels in them. Where a matrix is inverted, its condition number multiplies
that. The allowance is that of rounding in float64, or for a solver's output, that of an iterative
problem. A strict bound is checked as a weak one, since rounding can make it an equality.
"""

import numpy as np
from hypothesis import strategies as st

from mlcanon.spec.evaluation.tolerance import Precision
from support.strategies import drawn


def allowance(*numbers, inverted=None, iterative=False):
    precision = Precision.of("float64", iterative=iterative)
    size = max(1.0, *(np.abs(number).max(initial=0) for number in numbers))
    conditioning = 1.0 if inverted is None else np.linalg.cond(inverted)
    assert np.isfinite(size * conditioning)
    return (precision.reach * conditioning + precision.tolerance) * size


def assert_at_most(left, right, *terms, **kind):
    excess = np.subtract(left, right)
    assert np.all(excess <= allowance(left, right, *terms, **kind)), f"{left} > {right}"


def assert_equal(left, right, *terms, **kind):
    assert_at_most(left, right, *terms, **kind)
    assert_at_most(right, left, *terms, **kind)


def inputs(*variables):
    """A tuple with a value from each variable's domain: plain, tied, sparse or of full length."""
    traits = st.sampled_from([("full_mantissa",), (), ("ties",), ("zeros",)])
    return (
        traits.flatmap(lambda chosen: drawn(variables, chosen))
        .filter(lambda values: all(one.domain.contains(values[one.name]) for one in variables))
        .map(lambda values: tuple(values[one.name][()] for one in variables))
    )
