"""Convolution and pooling."""

import numpy as np

from support.candidate import Faulty, FaultyAtSize, Following, Sound, changed
from support.networks import backward, layer, max_pool, max_pool_backward

BACKWARD, POOLED, GITHUB = "cnn.backward", "cnn.max_pool_backward", "https://github.com/"


def flipped(v):
    return {"W": v["W"][::-1, ::-1]}


def mean(value, v):
    return value / v["upstream"][:, :, 0].size


def solver(b, **v):
    return backward(**v)


def whole_blocks(v):
    """Positions go 64 at a time, and a last few are left out."""
    rows = v["upstream"].reshape(-1, len(v["b"])).copy()
    rows[len(rows) // 64 * 64 if len(rows) > 256 else len(rows) :] = 0
    return {"upstream": rows.reshape(v["upstream"].shape)}


def cropped_from_the_corner(b, X, padding, **v):
    image = np.pad(X, [(padding, padding), (padding, padding), (0, 0)])
    whole = backward(X=image, padding=0, **v)
    return whole | {"X_gradient": whole["X_gradient"][: X.shape[0], : X.shape[1]]}


def padded_with_edges(X, W, b, stride, padding):
    return layer(
        np.pad(X, [(padding, padding), (padding, padding), (0, 0)], "edge"), W, b, stride, 0
    )


def centred(X, W, b, stride, padding):
    """What the last window leaves over is shared between both ends."""
    image = np.pad(X, [(padding, padding), (padding, padding), (0, 0)])
    top, left = ((image.shape[k] - W.shape[k]) % stride // 2 for k in (0, 1))
    return layer(image[top:, left:], W, b, stride, 0)


def convolve(f, g):
    margins = [(side - 1, side - 1) for side in g.shape]
    return layer(np.pad(f, margins)[..., None], g[::-1, ::-1, None, None], 0, 1, 0)[..., 0]


def within_the_image(f, g):
    """The taps of a filter beyond the image's own size are dropped."""
    kept = np.zeros_like(g)
    kept[: f.shape[0], : f.shape[1]] = g[: f.shape[0], : f.shape[1]]
    return convolve(f, kept)


def overwriting(X, pool_size, stride, upstream):
    gradient = np.zeros_like(X)
    for i, j, c in np.ndindex(upstream.shape):
        window = X[stride * i :, stride * j :, c][:pool_size, :pool_size]
        u, v = divmod(window.argmax(), pool_size)
        gradient[stride * i + u, stride * j + v, c] = upstream[i, j, c]
    return gradient


def sharing(share):
    return lambda **v: max_pool_backward(**v, share=share)


CANDIDATES = [
    Sound(BACKWARD, "tap by tap", solver),
    Sound("cnn.layer", "tap by tap", layer),
    Sound(POOLED, "uneven shares for ties", max_pool_backward),
    Following(
        BACKWARD,
        "filter flipped",
        changed(solver, flipped, W_gradient=lambda value, v: value[::-1, ::-1]),
        cases=12,
    ),
    Following(BACKWARD, "filter flipped for X alone", changed(solver, flipped), cases=12),
    Following(
        BACKWARD, "mean over positions", changed(solver, W_gradient=mean, b_gradient=mean), cases=12
    ),
    Faulty(
        BACKWARD,
        "stride 1 only",
        changed(solver, lambda v: {"stride": 1}),
        "W_gradient",
        report=GITHUB + "enggen/Deep-Learning-Coursera/issues/7",
    ),
    FaultyAtSize(BACKWARD, "a last block dropped", changed(solver, whole_blocks), "many_rows"),
    FaultyAtSize(
        BACKWARD,
        "an 8-bit filter",
        changed(solver, lambda v: {"W": v["W"][..., np.arange(len(v["b"])) % 256]}),
        "large_arrays",
    ),
    Faulty(BACKWARD, "no padding only", cropped_from_the_corner, "X_gradient", "unstable"),
    Faulty(
        BACKWARD,
        "one filter only",
        changed(solver, b_gradient=lambda value, v: 0 * value + value.sum()),
        "b_gradient",
    ),
    Faulty("cnn.layer", "padded with the edges", padded_with_edges, "value"),
    Faulty("cnn.layer", "windows centred in the image", centred, "value"),
    Faulty(
        "cnn.layer",
        "square filters only",
        lambda W, **v: layer(W=W.swapaxes(0, 1).reshape(W.shape), **v),
        "value",
    ),
    Faulty("cnn.convolve", "filters within the image only", within_the_image, "value", "unstable"),
    Faulty(
        "cnn.max_pool",
        "a running maximum that starts at −10⁹",
        lambda **v: np.maximum(max_pool(**v), -1e9),
        "value",
        "unstable",
    ),
    Faulty(
        "cnn.max_pool",
        "the largest in size",
        lambda X, **v: max_pool(np.abs(X), **v),
        "value",
    ),
    Faulty(
        POOLED,
        "overlapping windows overwrite",
        overwriting,
        "value",
        report=GITHUB + "0809zheng/CS231n-assignment2019/issues/19",
    ),
    Faulty(POOLED, "no ties only", sharing(np.ones), "value"),
    Faulty(POOLED, "nothing for a tie", sharing(lambda count: count == 1), "value"),
    Faulty(
        POOLED,
        "maxima found in float32",
        lambda X, **v: max_pool_backward(X.astype(np.float32).astype(float), **v),
        "value",
        "unstable",
    ),
    Faulty(
        "cnn.output_size",
        "divided term by term",
        lambda input_size, filter_size, padding, stride: (
            (input_size - filter_size) // stride + 2 * padding // stride + 1
        ),
        "value",
        "unstable",
    ),
]
