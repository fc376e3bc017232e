"""The search for the bandwidths, and the embedding."""

import math
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from sympy import Symbol

from mlcanon.spec.catalogue.conditions import Condition
from mlcanon.spec.catalogue.entries import Problem
from mlcanon.spec.catalogue.fitting import X
from mlcanon.spec.catalogue.judged import Cost, Requirement, Variant
from mlcanon.spec.language.domains import positions, positive, whole
from mlcanon.spec.language.draw import Draw
from mlcanon.spec.language.symbols import d, n
from mlcanon.spec.language.values import Array, Values
from mlcanon.spec.language.variables import Matrix, Scalar, Vector
from mlcanon.spec.tsne import affinities, embeddings
from mlcanon.spec.tsne.formulas import FREEDOM
from mlcanon.spec.tsne.search import rows_of

# Perplexities are drawn on this grid, and stay this far inside their range.
_STEP = 0.125
# In an ordinary case the nearest neighbour's weight is at least e⁻³⁰, which float32 can hold.
_ORDINARY_EXPONENT = 30
_NEARLY_TIED = 2.0**-10
# With these traits one cluster is 2^depth times as wide as another.
_UNEVEN, _ORDINARY_DEPTH = frozenset({"unbalanced", "uneven_clusters"}), 6

perplexity = Scalar("perplexity", domain=positive)
dimensions = Scalar(
    "dimensions",
    domain=replace(whole(1, (1, 3)), draw=lambda draw, _: np.array(draw.pick([2, 2, 2, 3, 3, 1]))),
)
P = Matrix("P", n, n)

attainable = Requirement(
    "the perplexity is below n − 1, and above each row's number of tied nearest neighbours",
    lambda v: bool(
        1 < v["perplexity"] < v["n"] - 1 and rows_of(v["X"]).ties.max() < v["perplexity"]
    ),
)


def _suits(values: Values) -> bool:
    """No search has to part neighbours whose distances rounding may merge."""
    rows = rows_of(values["X"])
    close = (rows.gaps <= _NEARLY_TIED * rows.nearest[:, None]).sum(axis=1) - 1
    return bool(close.max() + _STEP <= values["perplexity"] <= values["n"] - 1 - _STEP)


def _choose_perplexity(values: dict[str, Any], draw: Draw, cluster: float = math.inf) -> None:
    """Below the size of a cluster, if that can be had."""
    rows, others = rows_of(values["X"]), len(values["X"]) - 1
    if "domain_edge" in draw.traits:
        values["perplexity"] = np.array(rows.ties.max() + _STEP)
        return
    steepest = _ORDINARY_EXPONENT / np.maximum(rows.nearest, 1e-200)
    # The margin keeps a last bit of exp from deciding the case.
    low = _STEP * (math.floor(rows.perplexities(steepest).max() / _STEP + 1e-6) + 1)
    high = cluster - 1 if low <= cluster - 1 < others else others - 2 * _STEP
    if cluster > others and draw.integer(0, 1):
        high = min(high, low + 1)  # in practice it is far below n
    values["perplexity"] = np.array(draw.number(low, max(low, high), _STEP))


def _build_search(values: dict[str, Any], draw: Draw) -> None:
    """A small, sparse cluster beside a dense one needs bandwidths of another order."""
    if draw.traits.isdisjoint(_UNEVEN):
        _choose_perplexity(values, draw)
        return
    sparse = positions.draw(draw, (draw.integer(4, 6), values["X"].shape[1]))
    data = np.vstack([values["X"], (sparse + 32) * 2.0 ** (draw.depth or _ORDINARY_DEPTH)])
    values["X"] = data[draw.shuffled(range(len(data)))]
    _choose_perplexity(values, draw, len(sparse))


def _clusters(data: Array) -> tuple[Array, int]:
    """The rows in clusters along their widest direction, and the least cluster's size.

    Rows move only within their own span, so constant and collinear columns stay so.
    """
    if len(data) < 8:
        data = np.vstack([data, 2 * data[0] - data])
    count = 3 if len(data) >= 12 else 2
    differences = (data[:, None] - data).reshape(-1, data.shape[1])
    widest = differences[np.argmax([sum(row) for row in (differences**2).tolist()])]
    cluster = np.arange(len(data)) % count
    return (data + 5 * (cluster[:, None] - 1) * widest) / 8, len(data) // count


def _build(values: dict[str, Any], draw: Draw) -> None:
    rows, features = values["X"].shape
    if values["dimensions"] == 1 or rows <= features:
        _choose_perplexity(values, draw)
        return
    data, least = _clusters(values["X"])
    values["X"] = data[draw.shuffled(range(len(data)))]
    _choose_perplexity(values, draw, least)


def _probabilities(output: str, statement: str, squared: bool) -> Condition:
    test = partial(affinities.probabilities, output, squared)
    return Condition(output, statement, (output,), test, sharp=True)


def _joint(squared: bool) -> Condition:
    return _probabilities("P", "P is tsne.joint of the rows that have that perplexity", squared)


def _search_conditions(squared: bool = True) -> list[Condition]:
    widths = partial(affinities.bandwidths, squared)
    return [
        Condition("sigma", "each row has that perplexity", ("sigma",), widths, sharp=True),
        _probabilities("conditional", "each row is Gaussian, with that perplexity", squared),
        _joint(squared),
    ]


def _fit_conditions(
    squared: bool = True, free: bool = False, by_row: bool = False
) -> list[Condition]:
    usually = "on most cases of well-separated clusters in two dimensions or more"
    return [
        _joint(squared),
        Condition(
            "cost",
            "the cost is that of the returned embedding",
            ("cost", "embedding"),
            partial(embeddings.cost, squared, free, by_row),
            sharp=True,
        ),
        Condition(
            "cost_sign",
            "the cost is not negative",
            ("cost",),
            embeddings.not_negative,
            ("embedding",),
        ),
        Condition(
            "descent",
            f"{usually}, the embedding costs less than all points equal",
            ("embedding",),
            partial(embeddings.descends, squared, free),
            mostly=True,
        ),
        Condition(
            "neighbours",
            f"{usually}, each point's nearest neighbour is in its own cluster",
            ("embedding",),
            partial(embeddings.keeps_neighbours, squared),
            mostly=True,
        ),
    ]


def _with_exponent(exponent: float) -> Variant:
    """A search for a perplexity beyond n − 1 ends at uniform rows."""
    return Variant(inputs=lambda v: {"perplexity": min(v["perplexity"] ** exponent, v["n"] - 1)})


_MISTAKES = {
    affinities.UNSQUARED: Variant({"squared": False}),
    "2 to the entropy in nats": _with_exponent(1 / math.log(2)),
    "e to the entropy in bits": _with_exponent(math.log(2)),
    "P not divided by n": Variant(outputs={"P": lambda P, v: P / v["n"]}),
}
_NEIGHBOURS = (
    "Euclidean distance tells which rows are alike, so the features have comparable scales."
)
steps = Symbol("T", positive=True)

bandwidths = Problem(
    "tsne.bandwidths",
    "The bandwidth at which each row has a given perplexity",
    inputs=[
        X.within(replace(positions, traits=positions.traits | _UNEVEN)),
        perplexity.within(replace(positive, traits=frozenset({"domain_edge"}))),
    ],
    outputs=[Vector("sigma", n), Matrix("conditional", n, n), P],
    conditions=_search_conditions,
    iterative=True,
    requires=[attainable],
    build=_build_search,
    suits=_suits,
    mistakes={
        **_MISTAKES,
        "no factor 2": Variant(outputs={"sigma": lambda sigma, _: sigma / math.sqrt(2)}),
        "variance for sigma": Variant(outputs={"sigma": lambda sigma, _: np.sqrt(np.abs(sigma))}),
    },
    assumptions=[_NEIGHBOURS],
    cost=Cost(
        time=n**2 * (d + steps),
        space=n**2,
        prediction=n * (d + steps),
        parameters=n,
        where="T is the number of steps of the search; a prediction is one more row's bandwidth",
    ),
    note="The tolerance is on each row's perplexity, relatively, which is on its entropy in nats.",
)

fit = Problem(
    "tsne.fit",
    "An embedding whose similarities follow the data's neighbour probabilities",
    inputs=[X, perplexity, dimensions, Scalar("seed", domain=whole(0, drawn=(0, 9999)))],
    outputs=[P, Matrix("embedding", n, dimensions.symbol), Scalar("cost")],
    conditions=_fit_conditions,
    iterative=True,
    requires=[attainable],
    build=_build,
    suits=_suits,
    conventions={FREEDOM: Variant({"free": True})},
    mistakes={**_MISTAKES, "sum of the rows' divergences": Variant({"by_row": True})},
    assumptions=[
        _NEIGHBOURS,
        "Only neighbourhoods matter: the sizes of clusters and the gaps between them are not kept.",
    ],
    cost=Cost(
        time=n**2 * (d + steps * dimensions),
        space=n**2,
        prediction=n**2 * (d + steps * dimensions),
        parameters=n * dimensions,
        where="T is the number of steps; there is no map for a new row, which takes a new fit",
    ),
    note=f"Clusters are well separated if each has {embeddings.LEAST_ROWS} rows or more, distances "
    f"between them are at least {embeddings.SEPARATION} times those within, and each row keeps "
    f"{embeddings.KEPT:.0%} of its probabilities in its own. Cases have a dozen rows or so, for "
    "which a learning rate of about n/4 suits, and the usual 200 is far too large.",
)
