"""The forest laws, as properties of the reference."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from mlcanon.reference import forest
from mlcanon.spec.forest.formulas import votes
from mlcanon.spec.language.symbols import m
from mlcanon.spec.language.variables import Vector
from support.laws import assert_at_most, inputs


@given(st.integers(1, 2**62))
def test_in_bag_limit(n):
    chance, limit = forest.in_bag_probability(n + 1), 1 - 1 / np.e
    assert_at_most(limit, chance)
    assert_at_most(chance, limit + 1 / (np.e * n))


@given(inputs(votes, Vector("y", m)))
def test_averaging_helps(values):
    votes, y = values
    assert_at_most((forest.average(votes) - y) ** 2, ((votes - y) ** 2).mean(axis=0))
