"""Networks in plain numpy, written otherwise than the spec and the reference, and their slips."""

import numpy as np

ACTIVATIONS = {
    "relu": (lambda z: np.maximum(z, 0), lambda z: (z >= 0).astype(z.dtype)),
    "sigmoid": (lambda z: np.exp(-np.logaddexp(0, -z)), lambda z: 0.25 / np.cosh(z / 2) ** 2),
    "tanh": (np.tanh, lambda z: 1 / np.cosh(z) ** 2),
    "identity": (lambda z: z, np.ones_like),
}


def network(slip=None):
    """Descent with one sample in each column. `slip` names a convention or a fault."""

    def fit(X, Y, weights, biases, activation, loss, rate, steps, query):
        activate, slope = ACTIVATIONS[activation]
        squared, (rows, outputs) = loss == "squared_error", Y.shape
        finish = ACTIVATIONS["identity" if squared else "sigmoid"][0]
        Ws, bs = [W.copy() for W in weights], [b[:, None].copy() for b in biases]
        scale = {
            "sum over rows": rows,
            "mean over outputs": 1 / outputs,
            "squared error not halved": 2 if squared else 1,
        }.get(slip, 1) / rows

        def forward(data):
            a, z = [data.T], []
            for W, b in zip(Ws, bs, strict=True):
                z.append(b + W @ a[-1])
                a.append(activate(z[-1]))
            return a, z

        by_biases = [0] * len(bs)
        for _ in range(steps - (slip == "one step too few")):
            a, z = forward(X)
            delta = finish(z[-1]) - Y.T
            if slip == "clipped deltas":
                delta = delta.clip(-5, 5)
            for at in reversed(range(len(Ws))):
                old, Ws[at] = Ws[at], Ws[at] - rate * scale * (delta @ a[at].T)
                stale = by_biases[at] if slip == "gradients never reset" else 0
                by_biases[at] = stale + delta.sum(axis=1, keepdims=True)
                if slip != "biases not trained":
                    bs[at] -= rate * scale * by_biases[at]
                if at:
                    through = Ws[at] if slip == "deltas through the updated weights" else old
                    slopes = slope(z[at - 1])
                    if slip == "slope taken at the activation" and activation != "relu":
                        slopes = slope(a[at])
                    elif slip == "the sigmoid's slope for all":
                        slopes = a[at] * (1 - a[at])
                    elif slip == "deltas stop after one hidden layer" and at < len(Ws) - 1:
                        slopes = 0
                    delta = through.T @ delta * slopes
        scores = (z if slip == "cost before the last step" else forward(X)[1])[-1].T
        if squared:
            cost = ((scores - Y) ** 2).sum() / 2
            cost /= outputs if slip == "squared error reported per output" else 1
        else:
            scores = scores.clip(-36, 36) if slip == "clipped probabilities" else scores
            cost = (np.logaddexp(0, scores) - Y * scores).sum()
        return {
            "weights": Ws,
            "biases": [b[:, 0] for b in bs],
            "cost": scale * cost,
            "predictions": finish(forward(query)[1][-1]).T,
        }

    return fit


def _taps(W, stride, down, across):
    """Each place in the filter, and the pixels of the padded image that it meets."""
    for u, v in np.ndindex(W.shape[:2]):
        yield (u, v), np.s_[u : u + stride * down : stride, v : v + stride * across : stride]


def _padded(X, padding):
    return np.pad(X, [(padding, padding), (padding, padding), (0, 0)])


def layer(X, W, b, stride, padding):
    image = _padded(X, padding)
    down, across = (len(range(0, image.shape[k] - W.shape[k] + 1, stride)) for k in (0, 1))
    return sum((image[pixels] @ W[tap] for tap, pixels in _taps(W, stride, down, across)), b)


def backward(X, W, stride, padding, upstream):
    image = _padded(X, padding)
    by_image, by_filters = np.zeros_like(image), np.zeros_like(W)
    for tap, pixels in _taps(W, stride, *upstream.shape[:2]):
        by_image[pixels] += upstream @ W[tap].T
        by_filters[tap] = np.einsum("ijc,ijf->cf", image[pixels], upstream)
    return {
        "X_gradient": by_image[padding : padding + X.shape[0], padding : padding + X.shape[1]],
        "W_gradient": by_filters,
        "b_gradient": upstream.sum(axis=(0, 1)),
    }


def max_pool(X, pool_size, stride):
    windows = np.lib.stride_tricks.sliding_window_view(X, (pool_size, pool_size), axis=(0, 1))
    return windows[::stride, ::stride].max(axis=(3, 4))


def _uneven(count):
    return np.arange(1, count + 1) / (count * (count + 1) / 2)


def max_pool_backward(X, pool_size, stride, upstream, share=_uneven):
    """`share(count)` divides a window's gradient among its maxima."""
    gradient = np.zeros_like(X)
    for i, j, c in reversed(list(np.ndindex(upstream.shape))):
        window = np.s_[stride * i : stride * i + pool_size, stride * j : stride * j + pool_size, c]
        best = X[window] == X[window].max()
        gradient[window][best] += upstream[i, j, c] * np.asarray(share(best.sum()), X.dtype)
    return gradient
