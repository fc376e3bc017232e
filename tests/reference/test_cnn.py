"""Convolution and pooling: values derived by hand, plain loops, and a network that reads digits."""

import math
import pickle

import numpy as np
import pytest
from scipy.signal import convolve2d

from mlcanon.reference import cnn, mlp
from mlcanon.reference.cnn import _convolution

pytestmark = pytest.mark.filterwarnings("error")

IMAGE = np.arange(1.0, 10).reshape(3, 3, 1)
FILTER = np.array([[1.0, 2], [0, -1]]).reshape(2, 2, 1, 1)


def whole_numbers(seed, *shapes):
    """Every sum and product of these is exact, so results can be compared for equality."""
    random = np.random.default_rng(seed)
    return [random.integers(-9, 10, shape).astype(float) for shape in shapes]


def test_sizes_by_hand():
    assert cnn.output_size(8, 3, 0, 2) == 3
    assert cnn.output_size(227, 11, 0, 4) == 55
    assert cnn.output_size(1, 5, 2, 3) == 1
    assert cnn.output_size(2**60, 1, 2**60, 1) == 3 * 2**60
    assert cnn.parameter_count(5, 3, 8) == 608
    assert type(cnn.output_size(8, 3)) is type(cnn.parameter_count(1, 1, 1)) is int


def test_convolution_flips_and_the_layer_does_not():
    assert cnn.convolve([[1, 2], [3, 4]], [[1, 10]]).tolist() == [[1, 12, 20], [3, 34, 40]]
    assert cnn.layer(IMAGE, FILTER, [10])[..., 0].tolist() == [[10, 12], [16, 18]]
    assert cnn.layer(IMAGE, FILTER, [0], 2, 1)[..., 0].tolist() == [[-1, -3], [1, 8]]


def test_convolution_agrees_with_scipy_and_keeps_small_entries():
    f, g = whole_numbers(0, (2, 7), (4, 3))
    assert np.array_equal(cnn.convolve(f, g), convolve2d(f, g))
    assert np.array_equal(cnn.convolve(g, f), convolve2d(f, g))
    assert cnn.convolve([[1e200, 0, 1e-200]], [[1, 2]]).tolist() == [[1e200, 2e200, 1e-200, 2e-200]]


def test_backward_by_hand():
    gradients = cnn.backward(IMAGE, FILTER, [0], 1, 0, [[[1], [0]], [[0], [2]]])
    for one in (gradients, pickle.loads(pickle.dumps(gradients))):
        assert isinstance(one, cnn.Gradients)
        assert one.X_gradient[..., 0].tolist() == [[1, 2, 0], [0, 1, 4], [0, 0, -2]]
        assert one.W_gradient[..., 0, 0].tolist() == [[11, 14], [20, 23]]
        assert one.b_gradient.tolist() == [3]
        assert not one.X_gradient.flags.writeable


@pytest.mark.parametrize("block_size", [1, 60, 1 << 16])
@pytest.mark.parametrize(("stride", "padding"), [(1, 0), (2, 1), (4, 0), (3, 5), (99, 2)])
def test_the_layer_and_its_gradients_match_plain_loops(stride, padding, block_size, monkeypatch):
    monkeypatch.setattr(_convolution, "BLOCK_SIZE", block_size)
    shape = ((3 + 2 * padding) // stride + 1, (4 + 2 * padding) // stride + 1, 4)
    X, W, b, upstream = whole_numbers(1, (5, 7, 2), (2, 3, 2, 4), 4, shape)
    output, by_X, by_W = np.zeros(shape) + b, np.zeros(X.shape), np.zeros(W.shape)
    for i, j, u, v in np.ndindex(*shape[:2], *W.shape[:2]):
        row, column = stride * i + u - padding, stride * j + v - padding
        if 0 <= row < X.shape[0] and 0 <= column < X.shape[1]:
            output[i, j] += X[row, column] @ W[u, v]
            by_X[row, column] += W[u, v] @ upstream[i, j]
            by_W[u, v] += np.outer(X[row, column], upstream[i, j])
    assert np.array_equal(cnn.layer(X, W, b, stride, padding), output)
    gradients = cnn.backward(X, W, b, stride, padding, upstream)
    assert np.array_equal(gradients.X_gradient, by_X)
    assert np.array_equal(gradients.W_gradient, by_W)
    assert np.array_equal(gradients.b_gradient, upstream.sum(axis=(0, 1)))


def test_a_tied_window_gives_its_gradient_to_the_first_maximum():
    X = np.array([[-3, -1, -2], [-1, -1, -1]])[..., None]
    assert cnn.max_pool(X, 2, 1).tolist() == [[[-1], [-1]]]
    by_X = cnn.max_pool_backward(X, 2, 1, [[[2], [5]]])
    assert by_X[..., 0].tolist() == [[0, 7, 0], [0, 0, 0]]


@pytest.mark.parametrize(("size", "stride"), [(1, 1), (2, 2), (3, 1), (2, 3), (5, 9)])
def test_pooling_matches_plain_loops(size, stride):
    shape = ((5 - size) // stride + 1, (8 - size) // stride + 1, 3)
    X, upstream = whole_numbers(2, (5, 8, 3), shape)
    pooled, by_X = np.empty(shape), np.zeros(X.shape)
    for i, j, c in np.ndindex(shape):
        window = X[i * stride :, j * stride :, c][:size, :size]
        u, v = divmod(window.argmax(), size)
        pooled[i, j, c] = window.max()
        by_X[i * stride + u, j * stride + v, c] += upstream[i, j, c]
    assert np.array_equal(cnn.max_pool(X, size, stride), pooled)
    assert np.array_equal(cnn.max_pool_backward(X, size, stride, upstream), by_X)


@pytest.mark.parametrize(
    ("function", "arguments", "message"),
    [
        (cnn.output_size, (3, 6, 1, 2), "filter_size must be at most .* 5, but is 6"),
        (cnn.output_size, (3, 2, -1, 1), "padding must be at least 0"),
        (cnn.output_size, (3, 2, 0, 0), "stride must be at least 1"),
        (cnn.output_size, (3, 2, 2**62, 1), "padding must be at most"),
        (cnn.parameter_count, (3, 1.5, 1), "channels must be a whole number"),
        (cnn.parameter_count, (2**32, 1, 1), "the limit is"),
        (cnn.convolve, ([1], [[1]]), "f must be 2-dimensional"),
        (cnn.convolve, ([[1e200]], [[1e200]]), "overflows"),
        (cnn.layer, (IMAGE[..., 0], FILTER, [0]), "X must be 3-dimensional"),
        (cnn.layer, (np.ones((3, 3, 2)), FILTER, [0]), r"W must have shape \(2, 2, 2, 1\)"),
        (cnn.layer, (IMAGE, FILTER, [0, 0]), "b must have shape"),
        (cnn.layer, (IMAGE[:, :1], FILTER, [0], 5), "W must fit in X"),
        (cnn.layer, (IMAGE * 1e200, FILTER * 1e200, [0]), "overflows"),
        (cnn.backward, (IMAGE, FILTER, [0], 1, 0, IMAGE), r"upstream must have shape \(2, 2, 1\)"),
        (cnn.backward, (IMAGE * 1e200, FILTER, [0], 2, 0, [[[1e200]]]), "W_gradient overflows"),
        (cnn.max_pool, (IMAGE[:1], 2, 1), "pool_size must fit in X"),
        (cnn.max_pool, (IMAGE * math.nan, 2, 1), "X must be finite"),
        (cnn.max_pool_backward, (IMAGE, 2, 2, IMAGE), "upstream must have shape"),
        (cnn.max_pool_backward, (IMAGE, 0, 1, IMAGE), "pool_size must be at"),
    ],
)
def test_bad_input_is_named(function, arguments, message):
    with pytest.raises(ValueError, match=message):
        function(*arguments)


def test_a_network_of_these_parts_reads_held_out_digits():
    digits = pytest.importorskip("sklearn.datasets").load_digits()
    images, targets = digits.images[..., None] / 16, np.eye(10)[digits.target]
    random = np.random.default_rng(0)
    held_out, training = np.split(random.permutation(len(images)), [450])
    filters, shifts = random.normal(scale=0.3, size=(3, 3, 1, 12)), np.zeros(12)
    W, b = random.normal(scale=0.05, size=(10, 4 * 4 * 12)), np.zeros(10)

    def forward(image):
        z = cnn.layer(image, filters, shifts, 1, 1)
        pooled = cnn.max_pool(z, 2, 2)
        features = mlp.activate(pooled.reshape(-1), "relu")
        return z, pooled, features, mlp.layer(W, features, b, "sigmoid")

    for rate in (0.03, 0.03, 0.01):
        for i in random.permutation(training):
            z, pooled, features, output = forward(images[i])
            delta = output - targets[i]
            by_pooled = mlp.hidden_delta(W, delta, pooled.reshape(-1), "relu")
            by_z = cnn.max_pool_backward(z, 2, 2, by_pooled.reshape(pooled.shape))
            gradients = cnn.backward(images[i], filters, shifts, 1, 1, by_z)
            W -= rate * mlp.weight_gradient(delta, features)
            b -= rate * mlp.bias_gradient(delta)
            filters -= rate * gradients.W_gradient
            shifts -= rate * gradients.b_gradient

    labels = [forward(image)[-1].argmax() for image in images[held_out]]
    assert np.mean(labels == digits.target[held_out]) > 0.95
