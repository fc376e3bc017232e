"""Sound gradient boosting in plain numpy, which takes every legal choice at random."""

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit


def loss(y, F, loss):
    y = y.astype(F.dtype)
    if loss == "log_loss":
        return (np.logaddexp(0, F) - y * F).sum()
    return ((y - F) ** 2).sum() / 2 if loss == "squared_error" else np.abs(y - F).sum()


def residuals(y, F, loss, *, kink=-0.7):
    y = y.astype(F.dtype)
    if loss == "absolute_error":
        return np.where(y == F, kink, np.sign(y - F)).astype(F.dtype)
    return y - (expit(F) if loss == "log_loss" else F)


FORMULAS = {
    "gboost.learner_objective": lambda residuals, h: ((residuals - h) ** 2).sum(),
    "gboost.update": lambda F, h, step: F + step * h,
}


def best_step(y, F, h, weights, loss, end):
    """`end` places the step in its interval, from 0 to 1."""
    if not h.any():
        return 0.0
    if loss == "squared_error":
        return (weights * h) @ (y - F) / ((weights * h) @ h)
    if loss == "absolute_error":
        moving = weights * h != 0
        kinks = (y - F)[moving] / h[moving]
        order = np.argsort(kinks)
        below = np.cumsum(np.abs(weights * h)[moving][order])
        low, high = (kinks[order[np.searchsorted(below, below[-1] / 2, s)]] for s in SIDES)
        return low + end * (high - low)

    def descent(step):
        return float((weights * h) @ residuals(y, F + step * h, loss))

    unit = far = 1 / float(np.abs(h).max())
    while descent(far) > 0 or descent(-far) < 0:
        far *= 4
    return brentq(descent, -far, far, xtol=1e-8 * unit, maxiter=500)


SIDES = ("left", "right")


def initial(y, loss, sample_weight=None, *, end=0.3):
    weights = np.ones_like(y) if sample_weight is None else sample_weight
    if loss == "log_loss":
        return {"initial": np.log(weights[y == 1].sum() / weights[y == 0].sum())}
    return {"initial": best_step(y, 0 * y, np.ones_like(y), weights, loss, end)}


def step_size(y, F, h, loss, *, end=0.8):
    return {"step": best_step(y, F, h, np.ones_like(F), loss, end)}


def sides(terms, orders, cuts):
    """Plain running sums up to each cut and after it, in the type of the terms."""
    ordered = terms[orders]
    left, right = ordered.cumsum(axis=1), ordered[:, ::-1].cumsum(axis=1)[:, -2::-1]
    return np.array([left[cuts], right[cuts]])


def leaves(points, wanted, weights, members, levels, random, eager, second_best):
    """Masks of the points, of which the first are X. `eager` splits even at no gain."""
    rows = np.flatnonzero(members[: len(weights)] & (weights > 0))
    X, w, r = points[rows], weights[rows], wanted[rows]
    if not levels or (X[0] == X).all():
        return [members]
    r = r - w @ r / w.sum()  # uncentred, the squares below would swamp a light row's gain
    orders = X.T.argsort(kind="stable")
    ordered = np.take_along_axis(X.T, orders, 1)
    cuts = (ordered[:, :-1] < ordered[:, 1:]).nonzero()
    gains = (sides(w * r, orders, cuts) ** 2 / sides(w, orders, cuts)).sum(axis=0)
    if not eager and gains.max() <= (w @ r) ** 2 / w.sum():
        return [members]
    if second_best:
        gains[gains == gains.max()] = -1
    chosen = random.choice(np.flatnonzero(gains == gains.max()))
    feature, place = cuts[0][chosen], cuts[1][chosen]
    low, high = ordered[feature, place : place + 2]
    goes = points[:, feature] <= low if random.integers(2) else points[:, feature] < high
    rest = levels - 1, random, eager, second_best
    below = (
        leaves(points, wanted, weights, side, *rest) for side in (members & goes, members & ~goes)
    )
    return [leaf for found in below for leaf in found]


def fit(
    X,
    y,
    loss,
    rounds,
    max_depth,
    rate,
    query,
    sample_weight=None,
    *,
    step="tree",
    start=None,
    follows=None,
    search=best_step,
    penalty=0,
    second_best=False,
    curvature=False,
):
    """`step` is tree, leaf, newton or none. `start` and `follows` are other losses, or a number."""
    random, n, y = np.random.default_rng([*X.shape, rounds]), len(y), y.astype(X.dtype)
    weights = np.ones_like(y) if sample_weight is None else sample_weight
    points = np.vstack([X, query])

    def anywhere():
        return float(random.choice([0, 1, random.random()]))

    first = 0 if start == 0 else initial(y, start or loss, weights, end=anywhere())["initial"]
    F, stages = np.full(len(points), first, X.dtype), []
    for _ in range(rounds):
        wanted, h = residuals(y, F[:n], follows or loss, kink=2 * anywhere() - 1), 0 * F
        everyone, eager = np.ones(len(points), bool), random.integers(2)
        # A tree of g/h under the weights h splits by G²/H.
        bends = expit(F[:n]) * expit(-F[:n]) if curvature and loss == "log_loss" else 1
        for leaf in leaves(
            points, wanted / bends, weights * bends, everyone, max_depth, random, eager, second_best
        ):
            own = weights * leaf[:n]
            if step in ("tree", "none"):
                h[leaf] = own @ wanted / (own.sum() + penalty)
            elif (step, loss) == ("newton", "log_loss"):
                h[leaf] = own @ wanted / (own @ (expit(F[:n]) * (1 - expit(F[:n]))))
            else:
                h[leaf] = best_step(y, F[:n], np.ones_like(y), own, loss, anywhere())
        length = search(y, F[:n], h[:n], weights, loss, anywhere()) if step == "tree" else 1
        F = F + rate * length * h
        stages.append(F[n:])
    ones = expit(F[n:])
    return {
        "initial": first,
        "stages": np.array(stages),
        "predictions": F[n:],
        "probabilities": np.column_stack([1 - ones, ones]),
        "labels": (F[n:] >= 0).astype(int),
    }


EXACT, NEWTON = "exact step for each leaf", "Newton step for each leaf"
# For each named variant, the inputs and settings with which `fit` follows it.
FIT_VARIANTS = {
    EXACT: lambda v: {"step": "leaf"},
    NEWTON: lambda v: {"step": "newton"},
    "weights ignored": lambda v: {"sample_weight": None},
    "rate ignored": lambda v: {"rate": 1},
    "no line search": lambda v: {"step": "none"},
    "starts at 0": lambda v: {"start": 0},
    "starts at the mean": lambda v: {"start": "squared_error"},
    "y - F for every loss": lambda v: {"follows": "squared_error"},
    "one level too few": lambda v: {"max_depth": max(v["max_depth"] - 1, 0)},
    "one level too many": lambda v: {"max_depth": v["max_depth"] + 1},
}


def binned(v, bins=255):
    """For `changed`: each value becomes the least of its quantile's bin."""
    tables = {name: v[name].copy() for name in ("X", "query")}
    for feature, column in enumerate(v["X"].T):
        if len(values := np.unique(column[~np.isnan(column)])) > bins:
            edges = values[np.arange(bins) * len(values) // bins]
            for x in (table[:, feature] for table in tables.values()):
                x[x > edges[0]] = edges[np.searchsorted(edges, x[x > edges[0]], "right") - 1]
    return tables


def first_rows(count):
    """For `changed`: only the first `count(n)` rows are read."""
    names = {"X", "y", "F", "h", "sample_weight"}
    return lambda v: {name: v[name][: count(len(v["y"]))] for name in v.keys() & names}


whole_blocks = first_rows(lambda n: n // 256 * 256 or n)


def hundred_rounds(solver):
    """Later rounds add nothing."""

    def fit(rounds, **v):
        answer = solver(rounds=min(rounds, 100), **v)
        return answer | {"stages": answer["stages"][np.minimum(range(rounds), 99)]}

    return fit
