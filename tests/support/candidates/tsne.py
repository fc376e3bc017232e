"""t-SNE."""

from functools import partial

import numpy as np

from support import tsne
from support.candidate import Faulty, FaultyAtSize, Following, Sound, changed

SEARCH, FIT, FREEDOM = "tsne.bandwidths", "tsne.fit", "dimensions-1 degrees of freedom"
SKLEARN = "https://github.com/scikit-learn/scikit-learn/issues/"


def any_descent(X, perplexity, dimensions, seed):
    return tsne.fit(X, perplexity, dimensions, seed, exaggeration=(1, 4)[seed % 2])


def two_exchanged(Y, inputs):
    """The first row and the one that is farthest from it."""
    farthest, exchanged = tsne.squares(Y)[0].argmax(), Y.copy()
    exchanged[[0, farthest]] = Y[[farthest, 0]]
    return exchanged


def search_mistakes(id, solver):
    def to_the(exponent):
        return changed(solver, lambda v: {"perplexity": v["perplexity"] ** exponent})

    mistakes = {
        "distances not squared": partial(solver, power=1),
        "2 to the entropy in nats": to_the(1 / np.log(2)),
        "e to the entropy in bits": to_the(np.log(2)),
        "P not divided by n": changed(solver, P=lambda P, v: P * len(P)),
    }
    return [Following(id, name, function, 4) for name, function in mistakes.items()]


def costing(cost):
    def solver(**v):
        answer = tsne.fit(**v)
        return answer | {"cost": cost(answer["P"], answer["embedding"], v)}

    return solver


def cost_by_row(P, Y, v):
    weights, rows = tsne.kernel(Y), tsne.bandwidths(v["X"], v["perplexity"])["conditional"]
    return tsne.divergence(rows, weights / weights.sum(axis=1, keepdims=True))


def freedom_misplaced(P, Y, v):
    """The kernel is a power of (1 + d²)/ν, where it should be one of 1 + d²/ν."""
    weights = tsne.kernel(Y) ** (max(Y.shape[1], 2) / 2)
    return tsne.divergence(P, weights / weights.sum())


def earlier_cost(P, Y, v):
    return tsne.cost(P, tsne.descend(P, v["dimensions"], v["seed"], steps=10))


def truncated(rows, v):
    """Only three times as many neighbours as the perplexity are kept."""
    kept = rows * (np.argsort(np.argsort(-rows)) < 3 * v["perplexity"])
    return kept / kept.sum(axis=1, keepdims=True)


def bounded_sigma(sigma, v):
    """Twenty doublings or halvings of β from 1."""
    return np.clip(sigma, 2.0**-10.5, 2.0**9.5)


def near_the_median(sigma, v):
    """All rows share one range of search, about a typical bandwidth."""
    return np.clip(sigma, np.median(sigma) / 2**16, np.median(sigma) * 2**16)


def textbook_conditional(X, sigma):
    weights = np.exp(-tsne.squares(X) / (2 * sigma[:, None] ** 2)) * (1 - np.eye(len(X)))
    return weights / weights.sum(axis=1, keepdims=True)


def no_steps(X, perplexity, dimensions, seed):
    return {"embedding": np.random.default_rng(seed).normal(0, 1e-4, (len(X), dimensions))}


def sparse_among_many(rows, v):
    return truncated(rows, v) if len(rows) > 256 else rows


def fifty_components(v):
    centred = v["X"] - v["X"].mean(axis=0)
    return {"X": centred @ np.linalg.svd(centred)[2][:50].T} if centred.shape[1] > 50 else {}


def cost_of_whole_blocks(P, Y, v):
    rows = slice(len(P) // 128 * 128 or None)
    return tsne.divergence(P[rows], tsne.similarities(Y)[rows])


CANDIDATES = [
    Sound(SEARCH, "bisection that stops at the tolerance", tsne.bandwidths),
    Sound(
        FIT,
        "a short descent",
        any_descent,
        slips={"embedding": two_exchanged},
        company={"cost": ["embedding"]},
    ),
    Sound("tsne.conditional", "from the nearest neighbour", tsne.conditional),
    Sound("tsne.gradient", "by matrix products", tsne.gradient),
    *search_mistakes(SEARCH, tsne.bandwidths),
    *search_mistakes(FIT, partial(tsne.fit, steps=0)),
    Following(SEARCH, "no factor 2", changed(tsne.bandwidths, sigma=lambda s, v: s * 2**0.5), 4),
    Following(SEARCH, "variance for sigma", changed(tsne.bandwidths, sigma=lambda s, v: s**2), 4),
    Following(FIT, "sum of the rows' divergences", costing(cost_by_row), 4),
    Following(FIT, FREEDOM, partial(tsne.fit, free=True), 9),
    Faulty(SEARCH, "a search that stops early", partial(tsne.bandwidths, stop=0.05), "sigma"),
    Faulty(
        SEARCH,
        "weights that underflow",
        lambda X, perplexity: tsne.bandwidths(X.astype(np.float32), perplexity, shifted=False),
        "P",
        keep=["P"],
        report=SKLEARN + "19471",
    ),
    Faulty(
        SEARCH,
        "a bounded search",
        changed(tsne.bandwidths, sigma=bounded_sigma),
        "sigma",
        "unstable",
        ["sigma"],
    ),
    Faulty(
        SEARCH,
        "one range of search for all rows",
        changed(tsne.bandwidths, sigma=near_the_median),
        "sigma",
        "unstable",
        ["sigma"],
    ),
    Faulty(
        SEARCH,
        "near neighbours only",
        changed(tsne.bandwidths, conditional=truncated),
        "conditional",
        keep=["conditional"],
    ),
    Faulty(
        SEARCH,
        "one bandwidth for all rows",
        changed(tsne.bandwidths, sigma=lambda sigma, v: np.full_like(sigma, sigma.mean())),
        "sigma",
    ),
    Faulty(FIT, "P left exaggerated", costing(lambda P, Y, v: tsne.cost(4 * P, Y)), "cost"),
    Faulty(
        FIT, "the cost of the first phase", costing(earlier_cost), "cost", report=SKLEARN + "6507"
    ),
    Faulty(
        FIT,
        "right for two dimensions only",
        costing(freedom_misplaced),
        "cost",
        "unstable",
        options={"conventions": (FREEDOM,)},
        report=SKLEARN + "9711",
    ),
    Faulty(FIT, "stops at its start", no_steps, "descent"),
    Faulty("tsne.conditional", "a row that underflows", textbook_conditional, "value", "unstable"),
    Faulty(
        "tsne.cost",
        "no zeros only",
        lambda P, Y: (P * np.log(P / tsne.similarities(Y)))[~np.eye(len(P), dtype=bool)].sum(),
        "value",
    ),
    FaultyAtSize(
        SEARCH,
        "near neighbours only, among many rows",
        changed(tsne.bandwidths, conditional=sparse_among_many),
        "many_rows",
    ),
    FaultyAtSize(
        SEARCH, "fifty components", changed(tsne.bandwidths, fifty_components), "many_columns"
    ),
    FaultyAtSize(FIT, "fifty components", changed(tsne.fit, fifty_components), "many_columns"),
    FaultyAtSize(FIT, "the last block dropped", costing(cost_of_whole_blocks), "many_rows"),
]
