"""The impurity of a node with class shares p, and what a split gains."""

from dataclasses import replace

from sympy import Expr, log

from mlcanon.spec.catalogue.entries import Formula
from mlcanon.spec.catalogue.judged import Requirement
from mlcanon.spec.language.domains import groups, simplex, tallies, targets
from mlcanon.spec.language.draw import Draw, Numbers, Shape
from mlcanon.spec.language.nodes import Each, Indicator, Is, MaxOver, MinOver, Named, Sum, XLogY
from mlcanon.spec.language.symbols import Extent, K, i, k, n, size, v
from mlcanon.spec.language.variables import Matrix, Vector

V = size("V", Extent("children", 2, 4, least=2))
_groups = groups(V)


def _children(draw: Draw, shape: Shape) -> Numbers:
    """An empty child is a number that is skipped."""
    drawn = _groups.draw(draw, shape)
    if "empty_group" in draw.traits:
        drawn[drawn >= draw.integer(0, int(drawn.max()))] += draw.integer(1, 2)
    return drawn


children = replace(_groups, draw=_children, traits=_groups.traits | {"empty_group"})

p = Vector("p", K, domain=simplex)
counts = Matrix("counts", V, K, domain=tallies)
y = Vector("y", n, domain=targets)
child = Vector("child", n, domain=children)

# Impurity

nats = -Sum(XLogY(p[k], p[k]), k < K)

entropy = Formula(
    "tree.entropy",
    "Entropy of a node, in bits",
    inputs=[p],
    value=nats / log(2),
    conventions={"nats": nats},
    mistakes={
        "sign lost": -nats / log(2),
        "two classes only": -(XLogY(p[0], p[0]) + XLogY(1 - p[0], 1 - p[0])) / log(2),
    },
)

gini = Formula(
    "tree.gini",
    "Gini impurity of a node",
    inputs=[p],
    value=1 - Sum(p[k] ** 2, k < K),
    mistakes={
        "two classes only": 2 * p[0] * (1 - p[0]),
        "purity, not impurity": Sum(p[k] ** 2, k < K),
        "halved": (1 - Sum(p[k] ** 2, k < K)) / 2,
    },
)

misclassification = Formula(
    "tree.misclassification",
    "Error rate of a node that predicts its mode",
    inputs=[p],
    value=1 - MaxOver(p[k], k < K),
    mistakes={"two classes only": MinOver(p[k], k < K)},
)

# Gain. counts[v, k] is the number of rows of class k in child v.

sizes = Named("N", Each(Sum(counts[v, k], k < K), v < V))
total = Named("T", Sum(sizes[v], v < V))
parent = Named("P", Each(Sum(counts[v, k], v < V) / total, k < K))
shares = Named("p", Each(counts[v, k] / sizes[v], k < K))


def reduction(impurity: Formula, share: Expr = sizes[v] / total) -> Expr:
    """The parent's impurity less the children's, each weighted by its share."""
    children = Sum(Indicator(sizes[v] > 0) * share * impurity.of(p=shares), v < V)
    return impurity.of(p=parent) - children


def parent_less_children(impurity: Formula, letter: str) -> dict[Expr, Expr]:
    """Its reductions, with that letter for the impurity of a node."""
    above, below = Named(f"{letter}_P", impurity.of(p=parent)), Named(letter, impurity.of(p=shares))
    return {
        reduction(impurity, share): above - Sum(Indicator(sizes[v] > 0) * share * below, v < V)
        for share in (sizes[v] / total, 1 / V)
    }


in_entropies, in_ginis = parent_less_children(entropy, "H"), parent_less_children(gini, "g")

information_gain = Formula(
    "tree.information_gain",
    "Entropy that a split removes, in bits; a child may be empty",
    inputs=[counts],
    value=reduction(entropy),
    conventions={"nats": reduction(entropy) * log(2)},
    mistakes={"children not weighted": reduction(entropy, 1 / V)},
    textbook=in_entropies,
)

gini_reduction = Formula(
    "tree.gini_reduction",
    "Gini impurity that a split removes; a child may be empty",
    inputs=[counts],
    value=reduction(gini),
    conventions={"times n": reduction(gini) * total},
    mistakes={"children not weighted": reduction(gini, 1 / V)},
    textbook=in_ginis,
)

evenness = entropy.of(p=Named("s", Each(sizes[v] / total, v < V)))

split_information = Formula(
    "tree.split_information",
    "Entropy of the children's shares, in bits",
    inputs=[counts],
    value=evenness,
    conventions={"nats": evenness * log(2)},
)

gain = Named("G", information_gain.value)

gain_ratio = Formula(
    "tree.gain_ratio",
    "Information gain for each bit of split information",
    inputs=[counts],
    value=gain / Named("I", evenness),
    textbook=in_entropies,
    mistakes={
        "divided by the parent's entropy": gain / entropy.of(p=parent),
        "bits over nats": gain / (evenness * log(2)),
    },
    requires=[
        Requirement(
            "two children or more are non-empty", lambda v: v["counts"].any(axis=1).sum() > 1
        )
    ],
)

rows = Named("N", Each(Sum(Is(child[i], v), i < n), v < V))
child_mean = Named("mu", Each(Sum(Is(child[i], v) * y[i], i < n) / rows[v], v < V))
about_mean = Sum((y[i] - Named("c", Sum(y[i], i < n) / n)) ** 2, i < n)
about_child_means = Sum((y[i] - child_mean[child[i]]) ** 2, i < n)

variance_reduction = Formula(
    "tree.variance_reduction",
    "Variance that a split removes, with divisor n; child[i] is the child of row i",
    inputs=[y, child],
    value=about_mean / n - about_child_means / n,
    conventions={"times n": about_mean - about_child_means},
    mistakes={
        "children not weighted": about_mean / n
        - Sum((y[i] - child_mean[child[i]]) ** 2 / rows[child[i]], i < n) / V
    },
)
