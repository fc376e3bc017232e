"""The naive Bayes law, as a property of the reference."""

import numpy as np
from hypothesis import given

from mlcanon.reference import bayes
from mlcanon.spec.bayes.formulas import alpha, counts, likelihoods, p, priors
from support.laws import assert_equal, inputs


@given(inputs(priors, likelihoods, counts, alpha, p))
def test_normalized(values):
    priors, likelihoods, counts, alpha, p = values
    assert_equal(bayes.posterior(priors, likelihoods).sum(), 1)
    for smoothing in (alpha, 0):
        assert_equal(bayes.multinomial(counts, smoothing).sum(axis=1), 1)
    p = np.r_[p, 0, 1]
    assert_equal(bayes.bernoulli(np.zeros(len(p)), p) + bayes.bernoulli(np.ones(len(p)), p), 1)
