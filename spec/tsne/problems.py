"""The search for the bandwidths, and the embedding."""

import math
from dataclasses import replace

import numpy as np
from sympy import Expr, S, Symbol

from mlcanon.spec.catalogue.entries import Problem
from mlcanon.spec.catalogue.fitting import X
from mlcanon.spec.catalogue.judged import Cost, Requirement, Variant
from mlcanon.spec.catalogue.statement import Condition, Statement, equals
from mlcanon.spec.language.domains import positive, whole
from mlcanon.spec.language.nodes import Each, Named
from mlcanon.spec.language.rewrite import substitute
from mlcanon.spec.language.statements import Eq, ForAll, Scaled
from mlcanon.spec.language.symbols import d, i, n
from mlcanon.spec.language.variables import Matrix, Scalar, Vector
from mlcanon.spec.tsne import formulas
from mlcanon.spec.tsne.formulas import FREEDOM, divergence, given, joint, overall

# Well-separated clusters: their least size, the least ratio of a distance between them to one
# within them, and the least share of each row's probabilities that stays in its own.
LEAST_ROWS, SEPARATION, KEPT = 3, 3, 0.9

UNSQUARED = "distances not squared"

perplexity = Scalar("perplexity", domain=positive)
dimensions = Scalar(
    "dimensions",
    domain=replace(whole(1, (1, 3)), draw=lambda draw, _: np.array(draw.pick([2, 2, 2, 3, 3, 1]))),
)
P = Matrix("P", n, n)
embedding = Matrix("embedding", n, dimensions.symbol)
cost = Scalar("cost")

attainable = Requirement(
    "the perplexity is below n − 1, and above each row's number of tied nearest neighbours"
)


def neighbour_probabilities(squared: bool) -> Expr:
    entry = formulas.conditional
    return Named("p", entry.value if squared else entry.form(UNSQUARED))


def _has_the_perplexity(p: Expr) -> Expr:
    """The equation that fixes sigma."""
    reached = formulas.perplexity.of(conditional=p)[i]
    return ForAll(i < n, Scaled(Eq(reached, perplexity), perplexity))


def _joint(p: Expr) -> Condition:
    text = "P is tsne.joint of the rows that have that perplexity"
    return equals("P", text, joint.of(conditional=p))


def _bandwidths(squared: bool = True) -> Statement:
    p = neighbour_probabilities(squared)
    conditions = [
        Condition("sigma", "each row has that perplexity", _has_the_perplexity(p)),
        equals("conditional", "each row is Gaussian, with that perplexity", p),
        _joint(p),
    ]
    return Statement(conditions)


def _fit(squared: bool = True, free: bool = False, by_row: bool = False) -> Statement:
    p, kernel = neighbour_probabilities(squared), formulas.w_free if free else formulas.w
    w = substitute(kernel, {formulas.Y.symbol: embedding.symbol, d: dimensions.symbol})
    q = Named("q", overall(w))
    objective = Named("KL", divergence(P, q))
    even = Each(1 / (n * (n - 1)), *formulas.pairs)
    reported = divergence(given, formulas.by_row(w)) if by_row else objective
    usually = "on most cases of well-separated clusters in two dimensions or more"
    conditions = [
        _joint(p),
        equals("cost", "the cost is that of the returned embedding", reported),
        Condition("cost_sign", "the cost is not negative", Scaled(cost.symbol >= 0, 1), S.One),
        Condition(
            "descent",
            f"{usually}, the embedding costs less than all points equal",
            objective < divergence(P, even),
        ),
        Condition(
            "neighbours",
            f"{usually}, each point's nearest neighbour is in its own cluster",
            detail=f"Clusters are well separated if each has {LEAST_ROWS} rows or more, distances "
            f"between them are at least {SEPARATION} times those within, and each row keeps "
            f"{KEPT:.0%} of its probabilities in its own. This and `descent` fail only where most "
            "of a run's such cases miss them, beyond chance.",
        ),
    ]
    widths = [_has_the_perplexity(p)]
    return Statement(
        conditions,
        minimise=objective,
        over=[embedding],
        subject_to=widths,
        textbook=formulas.as_ratio(P, q) | formulas.as_ratio(P, even),
    )


def _with_exponent(exponent: float) -> Variant:
    """A search for a perplexity beyond n − 1 ends at uniform rows."""
    return Variant(inputs=lambda v: {"perplexity": min(v["perplexity"] ** exponent, v["n"] - 1)})


_MISTAKES = {
    UNSQUARED: Variant({"squared": False}),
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
        X.with_traits("unbalanced", "uneven_clusters"),
        perplexity.within(replace(positive, traits=frozenset({"domain_edge"}))),
    ],
    outputs=[Vector("sigma", n), Matrix("conditional", n, n), P],
    statement=_bandwidths,
    iterative=True,
    requires=[attainable],
    mistakes={
        **_MISTAKES,
        "no factor 2": Variant(outputs={"sigma": lambda sigma, _: sigma / math.sqrt(2)}),
        "variance for sigma": Variant(outputs={"sigma": lambda sigma, _: np.sqrt(np.abs(sigma))}),
    },
    assumptions=[_NEIGHBOURS],
    cost=Cost(
        time=n**2 * (d + steps),
        space=n**2 + n * d,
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
    outputs=[P, embedding, cost],
    statement=_fit,
    iterative=True,
    requires=[attainable],
    conventions={FREEDOM: Variant({"free": True})},
    mistakes={**_MISTAKES, "sum of the rows' divergences": Variant({"by_row": True})},
    assumptions=[
        _NEIGHBOURS,
        "Only neighbourhoods matter: the sizes of clusters and the gaps between them are not kept.",
    ],
    cost=Cost(
        time=n**2 * (d + steps * dimensions),
        space=n**2 + n * d,
        prediction=n**2 * (d + steps * dimensions),
        parameters=n * dimensions,
        where="T is the number of steps; there is no map for a new row, which takes a new fit",
    ),
    letters={
        "sigma": "the width of each row's Gaussian, which the perplexity alone fixes; see "
        "tsne.bandwidths",
    },
    note="Any local minimum is right. Cases have a dozen rows or so, for which a learning rate of "
    "about n/4 suits, and the usual 200 is far too large.",
)
