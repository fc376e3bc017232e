"""How a forest combines its trees, and how much of the data each tree sees."""

from dataclasses import replace

import numpy as np
from sympy import exp, floor, sqrt

from mlcanon.spec.catalogue.entries import Formula
from mlcanon.spec.language.domains import groups, tallies, targets, whole
from mlcanon.spec.language.draw import Draw, Numbers, Shape
from mlcanon.spec.language.nodes import ArgMax, Each, Indicator, Is, Max, MaxOver, Named, Sum, half
from mlcanon.spec.language.symbols import Extent, K, d, index, j, k, m, n, q, size
from mlcanon.spec.language.variables import Matrix, Size

trees, t = size("trees", Extent("trees", 1, 7)), index("t")


def _count(draw: Draw, shape: Shape) -> Numbers:
    """The least counts, those on either side of a square, and large ones."""
    near_a_square = draw.integer(2, draw.pick([8, 1000])) ** 2 + draw.integer(-1, 1)
    return np.array(draw.pick([draw.integer(1, 3), draw.integer(4, 100), near_a_square]))


def _ballots(draw: Draw, shape: Shape) -> Numbers:
    return groups(K).draw(draw, (shape[0] * shape[1],)).reshape(shape)


def _copies(draw: Draw, shape: Shape) -> Numbers:
    drawn = draw.fill(shape, lambda: draw.integer(0, 2))
    for row in range(shape[1]):
        drawn[draw.integer(0, shape[0] - 1), row] = 0
    return drawn


counts = replace(whole(1, drawn=(1, 100)), draw=_count)
ballots = replace(groups(K), draw=_ballots, repair=lambda value: value)

# votes[t, q] is what tree t gives row q.
votes = Matrix("votes", trees, m, domain=targets)
labels = votes.within(ballots)

average = Formula(
    "forest.average",
    "A regression forest's prediction: the mean over trees",
    inputs=[votes],
    value=Each(Sum(votes[t, q], t < trees) / trees, q < m),
    mistakes={
        "not divided": Sum(votes[t, q], t < trees),
        "divided by the number of rows": Sum(votes[t, q], t < trees) / m,
    },
)

vote = Formula(
    "forest.vote",
    "A classification forest's label: the mode over trees",
    inputs=[labels],
    value=Each(ArgMax(Sum(Is(labels[t, q], k), t < trees), k < K), q < m),
    mistakes={
        "rounded mean": floor(Sum(labels[t, q], t < trees) / trees + half),
        "largest label": MaxOver(labels[t, q], t < trees),
    },
)

_sometimes_out = replace(
    whole(0, drawn=(0, 2)),
    text="whole, from 0, with a 0 in each column",
    draw=_copies,
    contains=lambda value: bool((value.min(axis=0) == 0).all()),
)
copies = Matrix("copies", trees, m, domain=_sometimes_out)
_out = Is(copies[t, q], 0)
_by_strangers = Sum(_out * votes[t, q], t < trees)

out_of_bag_average = Formula(
    "forest.out_of_bag_average",
    "The mean of a row's votes from the trees that did not draw it",
    inputs=[votes, copies],
    value=Each(_by_strangers / Sum(_out, t < trees), q < m),
    mistakes={
        "divided by all trees": _by_strangers / trees,
        "every tree votes": Sum(votes[t, q], t < trees) / trees,
    },
)

gains = Matrix("gains", trees, d, domain=tallies)
_gained = Named("G", Each(Sum(gains[t, j], j < d), t < trees))
_splits = Indicator(_gained[t] > 0)
_shares = Sum(_splits * gains[t, j] / _gained[t], t < trees)

importances = Formula(
    "forest.importances",
    "Each feature's mean share of a tree's gains, over the trees that gain",
    inputs=[gains],
    value=Each(_shares / Sum(_splits, t < trees), j < d),
    conventions={"pooled": Sum(gains[t, j], t < trees) / Sum(_gained[t], t < trees)},
    mistakes={"divided by all trees": _shares / trees},
)

features_classification = Formula(
    "forest.features_classification",
    "How many of d features each split of a classification tree looks at",
    inputs=[Size(d, domain=counts)],
    value=Max(1, floor(sqrt(d))),
    conventions={"rounded up": floor(sqrt(d - 1)) + 1, "rounded to nearest": floor(sqrt(d) + half)},
    mistakes={"not rounded": sqrt(d)},
)

features_regression = Formula(
    "forest.features_regression",
    "How many of d features each split of a regression tree looks at",
    inputs=[Size(d, domain=counts)],
    value=Max(1, floor(d / 3)),
    conventions={
        "rounded up": floor((d + 2) / 3),
        "rounded to nearest": Max(1, floor((d + 1) / 3)),
    },
    mistakes={"not rounded": d / 3, "may be zero": floor(d / 3)},
)

in_bag_probability = Formula(
    "forest.in_bag_probability",
    "The chance that a bootstrap sample of n rows holds a given row",
    inputs=[Size(n, domain=counts)],
    value=1 - (1 - 1 / n) ** n,
    mistakes={"out of bag": (1 - 1 / n) ** n, "the limit for every n": 1 - exp(-1)},
)
