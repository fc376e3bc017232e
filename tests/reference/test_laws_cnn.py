"""The laws of convolutional layers, as properties of the reference."""

import numpy as np
from hypothesis import given

from mlcanon.reference import cnn
from mlcanon.spec import entries
from mlcanon.spec.cnn.formulas import W, X, b, padding, stride
from support.laws import assert_equal, inputs
from support.strategies import cases


@given(inputs(X, W, b))
def test_layer_is_flipped_convolution(values):
    X, W, b = values
    (height, width, channels), (tall, wide) = X.shape, W.shape[:2]
    output = cnn.layer(X, W, b, 1, 0)
    for k, bias in enumerate(b):
        full = sum(cnn.convolve(X[:, :, r], W[::-1, ::-1, r, k]) for r in range(channels))
        assert_equal(output[:, :, k], full[tall - 1 : height, wide - 1 : width] + bias)


@given(cases(entries["cnn.output_size"]))
def test_output_size_counts_windows(case):
    side = case["input_size"] + 2 * case["padding"]
    ends = [start + case["filter_size"] for start in range(0, side, case["stride"])]
    assert cnn.output_size(**case) == sum(end <= side for end in ends)


@given(inputs(X, W, b, stride, padding))
def test_shift_equivariance(values):
    X, W, b, stride, padding = values
    X = np.pad(X, [(0, 3 * stride), (0, 3 * stride), (0, 0)], mode="symmetric")
    output = cnn.layer(X, W, b, stride, padding)
    for axis in (0, 1):
        moved = cnn.layer(np.roll(X, stride, axis), W, b, stride, padding)
        starts = stride * np.arange(output.shape[axis]) - padding
        (clear,) = np.nonzero((starts >= 0) & (starts + stride + W.shape[axis] <= X.shape[axis]))
        assert len(clear)
        assert_equal(moved.take(clear + 1, axis), output.take(clear, axis))
