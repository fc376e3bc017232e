"""Sound penalised linear models in plain numpy and their inputs' dtype, by one proximal Newton.

Each takes `**how` for `minimise`. A loss gives its slopes (n × K) and their derivatives at scores.
"""

import numpy as np
from scipy.linalg.lapack import get_lapack_funcs
from scipy.special import expit, softmax, xlogy


def _lowest(H, g, start, l1, positive):
    """The minimum of a parabola plus Σ l1·|x|, by active sets. The damping settles a flat one."""
    eps = np.finfo(H.dtype).eps
    units = np.sqrt(np.where(H.diagonal() > 0, H.diagonal(), 1))
    H = H / units / units[:, None] + 4 * len(H) * eps * np.eye(len(H), dtype=H.dtype)
    g, start, l1, corners = g / units, start * units, l1 / units, (l1 > 0) | positive
    x, sides, gesv = start.copy(), np.sign(start), get_lapack_funcs("gesv", [H])
    for _ in range(20 * len(x)):
        on, move = ~corners | (sides != 0), np.zeros_like(x)
        if on.any():
            move[on] = gesv(H[on][:, on], -(g + H @ (x - start) + l1 * sides)[on])[2]
        if (crossing := corners & (sides * (x + move) < 0)).any():
            reaches = np.divide(-x, move, out=np.full_like(x, np.inf), where=crossing)
            first = reaches == reaches.min()
            x += reaches.min() * move
            x[first] = sides[first] = 0
            continue
        x += move
        pull, noise = -g - H @ (x - start), 4 * eps * (abs(g) + abs(H) @ abs(x - start))
        excess = np.where(on, 0, np.where(positive, pull, abs(pull)) - l1 - noise)
        if excess.max() <= 0:
            break
        entering = np.argsort(-excess, kind="stable")[: 1 + len(x) // 64 * on.sum() // 8]
        sides[entering] += np.sign(pull[entering]) * (excess[entering] > 0)
    return x / units


def _hessian(A, weights, bends):
    """The bends are n × K × K, or for a softmax of many classes its n × K probabilities."""
    (n, p), K = A.shape, bends.shape[1]
    bent = (A[:, :, None] * bends.reshape(n, 1, -1)).reshape(n, -1)
    H = (A.T * weights @ bent).reshape(p, p, K, -1)
    if bends.ndim == 3:
        return H.swapaxes(1, 2).reshape(p * K, -1)
    own = H * np.eye(K, dtype=A.dtype)
    return own.swapaxes(1, 2).reshape(p * K, -1) - bent.T * weights @ bent


def minimise(
    X, loss, weights, l1, l2, fit_intercept, query, start, unit=1, positive=0, penalised=0,
    residue=0, steps=100, stop=0, safe=0.5,
):  # fmt: skip
    """The coefficients, the intercepts, and the scores of the rows and of the queries.

    `start` holds the first intercepts. `penalised` gives them that share of the penalty. `residue`
    is the share of a unit of score that a coefficient keeps in place of 0. A step that moves no
    score by more than `safe` is never shortened, and one within `stop` is the last.
    """
    kind, count = X.dtype.type, len(start)
    first, centred = X[weights.argmax()], fit_intercept and not penalised
    centre = kind(centred) * (first + np.average(X - first, axis=0, weights=weights))
    A, Q = (np.column_stack([np.full(len(M), fit_intercept, kind), M - centre]) for M in (X, query))
    heavy = A * (weights > 0)[:, None]
    shares = np.append(kind(penalised), np.ones_like(centre)).repeat(count)
    lasso, ridge = kind(l1) * shares, kind(l2) * shares
    bounded = (np.arange(len(shares)) >= count) & bool(positive)

    def scores(theta, rows=heavy):
        return rows @ theta.reshape(-1, count)

    def gradient(theta):
        return (heavy.T @ (weights[:, None] * loss(scores(theta))[0])).ravel() + ridge * theta

    theta = np.append(kind(start) * kind(fit_intercept), np.zeros(len(centre) * count, kind))
    for _ in range(steps):
        H = _hessian(heavy, weights, loss(scores(theta))[1])
        target = _lowest(H + np.diag(ridge), gradient(theta), theta, lasso, bounded)
        step, rise = target - theta, lasso @ (abs(target) - abs(theta))
        moves = scores(step)
        change = np.abs(moves - (count > 1) * moves[:, :1]).max() / unit
        if change <= max(stop, np.finfo(kind).eps ** 0.5 / 16):
            theta = target
            break
        share = min(1, safe * (16 + abs(scores(theta)).max()) / change) if safe else 1
        while share * change > safe and gradient(theta + share * step) @ step + rise > 0:
            share /= 2
        theta = theta + share * step
    if residue:
        radii = np.maximum(abs(heavy).max(axis=0).repeat(count), lasso / weights.sum() / unit)
        theta = np.where((theta == 0) & (lasso > 0), kind(residue * unit) / radii, theta)
    level, coef = theta[:count], theta[count:].reshape(-1, count).T
    return coef, level - coef @ centre, scores(theta), scores(theta, Q)


def weights_of(X, sample_weight, y=None, class_weight="none"):
    weights = np.ones(len(X)) if sample_weight is None else sample_weight
    if class_weight == "balanced":
        totals = np.bincount(y, weights)
        weights = weights * totals.mean() / totals[y]
    return weights.astype(X.dtype)


def elastic_net(X, y, l1, l2, query, sample_weight=None, fit_intercept=1, positive=0, **how):
    weights = weights_of(X, sample_weight)
    level = y[weights.argmax()] * fit_intercept
    rest, bends = (y - level)[:, None], np.ones_like(y)[:, None, None]
    unit = abs(rest[weights > 0]).max() or 1
    how = {"unit": unit, "positive": positive, "safe": np.inf} | how
    coef, intercept, _, s = minimise(
        X, lambda z: (z - rest, bends), weights, l1, l2, fit_intercept, query, [0], **how
    )
    return {"coef": coef[0], "intercept": intercept[0] + level, "predictions": s[:, 0] + level}


def _two_classes(is_own):
    signs = 2 * is_own - 1

    def loss(z):
        # The floor under the curvature brings back a row that is far on the wrong side.
        wrong = expit(-signs * z)
        bends = wrong * np.maximum(expit(signs * z), np.finfo(z.dtype).eps)
        return -signs * wrong, bends[:, :, None] * np.eye(z.shape[1], dtype=z.dtype)

    return loss


def logistic(
    X, y, l2, query, sample_weight=None, l1=0, fit_intercept=1, class_weight="none", **how
):
    weights = weights_of(X, sample_weight, y, class_weight)
    loss = _two_classes(y[:, None].astype(X.dtype))
    coef, intercept, _, s = minimise(X, loss, weights, l1, l2, fit_intercept, query, [0], **how)
    answer = {"coef": coef[0], "intercept": intercept[0], "labels": (s[:, 0] >= 0).astype(int)}
    return answer | {"probabilities": expit(np.hstack([-s, s]))}


def multinomial(
    X, y, l2, query, l1=0, sample_weight=None, class_weight="none", fit_intercept=1,
    shift=0, each_alone=False, **how,
):  # fmt: skip
    """`shift` is added to intercepts that are free."""
    weights, eye = weights_of(X, sample_weight, y, class_weight), np.eye(y.max() + 1, dtype=X.dtype)

    def together(z):
        p = softmax(z, axis=1)
        others = p @ (1 - eye)  # 1 − p, with no subtraction
        bends = p if len(eye) > 64 else p[:, :, None] * np.where(eye, others[:, None], -p[:, None])
        return np.where(eye[y], -others, p), bends

    loss = _two_classes(eye[y]) if each_alone else together
    coef, intercept, _, s = minimise(
        X, loss, weights, l1, l2, fit_intercept, query, 0 * eye[0], **how
    )
    shares = expit(s) / expit(s).sum(1, keepdims=True) if each_alone else softmax(s, axis=1)
    answer = {"coef": coef, "intercept": intercept + shift * fit_intercept}
    return answer | {"probabilities": shares, "labels": y.max() - s[:, ::-1].argmax(axis=1)}


def deviance(y, predicted, power, sample_weight=None):
    p, mu = float(power), predicted
    if p == 1:
        halves = xlogy(y, y / mu) - y + mu
    elif p == 2:
        halves = np.log(mu / y) + y / mu - 1
    else:
        halves = y ** (2 - p) / (1 - p) / (2 - p) + mu ** (2 - p) * (1 / (2 - p) - y / mu / (1 - p))
    return 2 * weights_of(y, sample_weight) @ halves


def glm(X, y, power, l2, query, l1=0, sample_weight=None, exposure=None, fit_intercept=1, **how):
    weights, spans, p = weights_of(X, sample_weight), weights_of(X, exposure), float(power)

    def loss(z):
        mu = spans * np.exp(z[:, 0])
        slopes, bends = np.array([mu - y, (2 - p) * mu + (p - 1) * y]) * mu ** (1 - p)
        return slopes[:, None], bends[:, None, None]

    start = [np.log(weights @ y / (weights @ spans))]
    coef, intercept, z, s = minimise(X, loss, weights, l1, l2, fit_intercept, query, start, **how)
    answer = {"coef": coef[0], "intercept": intercept[0], "predictions": np.exp(s[:, 0])}
    means = np.maximum(spans * np.exp(z[:, 0]), np.finfo(X.dtype).tiny)
    return answer | {"deviance": deviance(y, means, p, weights)}


def squared_hinge(X, y, C, query, sample_weight=None, fit_intercept=1, **how):
    weights, signs = C * weights_of(X, sample_weight), y[:, None].astype(X.dtype)

    def loss(z):
        slack = np.maximum(0, 1 - signs * z)
        return -2 * signs * slack, 2 * np.sign(slack)[:, :, None]

    how = {"safe": 0, "steps": 1000} | how
    w, b, _, s = minimise(X, loss, weights.astype(X.dtype), 0, 1, fit_intercept, query, [0], **how)
    return {"w": w[0], "b": b[0], "decision": s[:, 0], "labels": np.where(s[:, 0] >= 0, 1, -1)}
