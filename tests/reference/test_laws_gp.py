"""The laws of the Gaussian process, as properties of the reference."""

import numpy as np
from hypothesis import given

from mlcanon.reference import gp, kernel
from mlcanon.spec.gp.formulas import noise_variance, y
from mlcanon.spec.gp.problems import signal_variance
from mlcanon.spec.kernel.formulas import X, Z, gamma
from support.laws import assert_at_most, assert_equal, inputs

DATA = inputs(X, y, gamma, signal_variance, noise_variance, Z)


@given(DATA)
def test_is_conditioning(values):
    X, y, gamma, signal, noise, Z = values
    model = gp.fit(X, y, gamma, signal, noise)
    for z in Z:
        points = np.vstack([X, z])
        joint = signal * kernel.rbf(points, points, gamma) + np.diag([noise] * len(X) + [0])
        # The last row of the joint precision holds the law of f, given all else.
        precision = np.linalg.inv(joint)[-1]
        gram, cross = signal * kernel.rbf(X, X, gamma), joint[:-1, -1:]
        for mean in (model.mean([z]), gp.mean(gram, cross, y, noise)):
            assert_equal(mean, -precision[:-1] @ y / precision[-1], y, inverted=joint)
        for variance in (model.variance([z]), gp.variance(gram, cross, [signal], noise)):
            assert_equal(variance, 1 / precision[-1], signal, inverted=joint)


@given(DATA)
def test_variance_range(values):
    X, y, gamma, signal, noise, Z = values
    variance = gp.fit(X, y, gamma, signal, noise).variance(np.vstack([X, Z]))
    assert np.all((variance >= 0) & (variance <= signal))

    X = np.c_[X, np.arange(len(X)) / np.sqrt(gamma)]  # without noise the rows must be apart
    exact, gram = gp.fit(X, y, gamma, signal, 0), kernel.rbf(X, X, gamma)
    assert_equal(exact.mean(X), y, inverted=gram)
    assert np.all(exact.variance(X) >= 0)
    assert_at_most(exact.variance(X), 0, signal, inverted=gram)
