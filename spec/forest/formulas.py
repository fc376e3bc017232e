"""How a forest combines its trees, and how much of the data each tree sees."""

from dataclasses import replace

import numpy as np
from sympy import exp, floor, sqrt

from mlcanon.spec.catalogue.entries import Formula
from mlcanon.spec.language.domains import groups, targets, whole
from mlcanon.spec.language.draw import Draw, Numbers, Shape
from mlcanon.spec.language.nodes import ArgMax, Each, Is, Max, MaxOver, Sum, half
from mlcanon.spec.language.symbols import Extent, K, d, index, k, m, n, q, size
from mlcanon.spec.language.variables import Matrix, Size

trees, t = size("trees", Extent("trees", 1, 7)), index("t")


def _count(draw: Draw, shape: Shape) -> Numbers:
    """The least counts, those on either side of a square, and large ones."""
    near_a_square = draw.integer(2, draw.pick([8, 1000])) ** 2 + draw.integer(-1, 1)
    return np.array(draw.pick([draw.integer(1, 3), draw.integer(4, 100), near_a_square]))


def _ballots(draw: Draw, shape: Shape) -> Numbers:
    return groups(K).draw(draw, (shape[0] * shape[1],)).reshape(shape)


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
