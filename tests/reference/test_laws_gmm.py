"""The mixture laws, as properties of the reference."""

from hypothesis import given

from mlcanon.reference import gmm
from mlcanon.spec import entries
from mlcanon.spec.gmm.formulas import mixture
from support.laws import assert_at_most, assert_equal, inputs
from support.strategies import cases


@given(inputs(*mixture))
def test_responsibilities_normalized(values):
    shares = gmm.responsibilities(*values)
    assert_equal(shares.sum(axis=1), 1)
    assert_equal(gmm.update_weights(shares).sum(), 1)


@given(cases(entries["gmm.fit"]))
def test_likelihood_increases(case):
    start = [case[one.name] for one in mixture]
    before = gmm.log_likelihood(*start)
    for steps in range(1, case["steps"] + 1):
        after = gmm.fit(*start, steps, case["covariance_type"]).log_likelihood
        assert_at_most(before, after)
        before = after
