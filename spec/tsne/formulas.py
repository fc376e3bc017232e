"""Neighbour probabilities of the data X, similarities of an embedding Y, and their divergence."""

from collections.abc import Callable

from sympy import Expr, Ne, S, exp, log, sqrt

from mlcanon.spec.catalogue.entries import Formula
from mlcanon.spec.catalogue.fitting import X
from mlcanon.spec.catalogue.judged import Requirement
from mlcanon.spec.language import neighbours
from mlcanon.spec.language.domains import positions
from mlcanon.spec.language.nodes import Each, Indicator, Max, Named, Sum, XLogY
from mlcanon.spec.language.symbols import d, i, j, k, n, u
from mlcanon.spec.language.variables import Matrix, Variable, Vector

sigma = Vector("sigma", n, domain=neighbours.widths)
given = Matrix("conditional", n, n, domain=neighbours.conditionals)
P = Matrix("P", n, n, domain=neighbours.joints)
Y = Matrix("Y", n, d, domain=positions)

pairs = (i < n, j < n)
apart = Indicator(Ne(i, j))
two_rows = Requirement("there are two rows or more", lambda values: bool(values["n"] > 1))
FREEDOM = "dimensions-1 degrees of freedom"


def _squares(name: str, points: Variable) -> Expr:
    return Named(name, Each(Sum((points[i, k] - points[j, k]) ** 2, k < d), *pairs))


def by_row(weights: Expr) -> Expr:
    return Each(weights[i, j] / Sum(weights[i, u], u < n), *pairs)


def _gaussian(exponent: Expr, mask: Expr = apart) -> Expr:
    return by_row(Each(mask * exp(-exponent), *pairs))


D = _squares("D", X)
g = Named("g", Each(apart * exp(-D[i, j] / (2 * sigma[i] ** 2)), *pairs))

conditional = Formula(
    "tsne.conditional",
    "Probability that row i picks row j as its neighbour",
    inputs=[X, sigma],
    value=by_row(g),
    mistakes={
        "distances not squared": _gaussian(sqrt(D[i, j]) / (2 * sigma[i] ** 2)),
        "no factor 2": _gaussian(D[i, j] / sigma[i] ** 2),
        "sigma not squared": _gaussian(D[i, j] / (2 * sigma[i])),
        "the neighbour's sigma": _gaussian(D[i, j] / (2 * sigma[j] ** 2)),
        "diagonal included": _gaussian(D[i, j] / (2 * sigma[i] ** 2), S.One),
    },
    requires=[two_rows],
)

nats = -Sum(XLogY(given[i, j], given[i, j]), j < n)

perplexity = Formula(
    "tsne.perplexity",
    "Effective number of neighbours of each row",
    inputs=[given],
    value=Each(exp(nats), i < n),
    mistakes={
        "2 to the entropy in nats": exp(nats * log(2)),
        "e to the entropy in bits": exp(nats / log(2)),
    },
    textbook={
        exp(nats): 2 ** Named("H", Each(nats / log(2), i < n))[i],
        exp(nats * log(2)): 2 ** Named("H", Each(nats, i < n))[i],
        exp(nats / log(2)): exp(Named("H", Each(nats / log(2), i < n))[i]),
    },
    note="e to the entropy in nats is 2 to the entropy in bits.",
)

joint = Formula(
    "tsne.joint",
    "Symmetric probability of each pair",
    inputs=[given],
    value=Each((given[i, j] + given[j, i]) / (2 * n), *pairs),
    mistakes={
        "not divided by n": (given[i, j] + given[j, i]) / 2,
        "not halved": (given[i, j] + given[j, i]) / n,
        "not symmetrised": given[i, j] / n,
    },
)

E = _squares("E", Y)
freedom = Max(d - 1, 1)
w = Named("w", Each(apart / (1 + E[i, j]), *pairs))
w_free = Named("w", Each(apart * (1 + E[i, j] / freedom) ** (-(freedom + 1) / 2), *pairs))


def total(weights: Expr) -> Expr:
    return Named("Z", Sum(weights[i, j], *pairs))


def overall(weights: Expr) -> Expr:
    return Each(weights[i, j] / total(weights), *pairs)


similarities = Formula(
    "tsne.similarities",
    "Student-t similarity of each pair of embedded points",
    inputs=[Y],
    value=overall(w),
    conventions={FREEDOM: overall(w_free)},
    mistakes={
        "Gaussian kernel": overall(Each(apart * exp(-E[i, j]), *pairs)),
        "distances not squared": overall(Each(apart / (1 + sqrt(E[i, j])), *pairs)),
        "diagonal included": overall(Each(1 / (1 + E[i, j]), *pairs)),
        "normalised by row": by_row(w),
    },
    requires=[two_rows],
    note="With a Gaussian kernel the method is symmetric SNE, and not t-SNE.",
)

Q, Q_free = Named("q", similarities.value), Named("q", overall(w_free))


def divergence(p: Expr | Variable, q: Expr) -> Expr:
    return Sum(apart * (XLogY(p[i, j], p[i, j]) - XLogY(p[i, j], q[i, j])), *pairs)


def as_ratio(p: Expr | Variable, q: Expr) -> dict[Expr, Expr]:
    return {divergence(p, q): Sum(apart * XLogY(p[i, j], p[i, j] / q[i, j]), *pairs)}


_row_shares = Each(Indicator(P[i, j] > 0) * P[i, j] / Sum(P[i, u], u < n), *pairs)

cost = Formula(
    "tsne.cost",
    "Kullback-Leibler divergence of the similarities from P",
    inputs=[P, Y],
    value=divergence(P, Q),
    textbook=as_ratio(P, Q) | as_ratio(P, Q_free) | as_ratio(_row_shares, by_row(w)),
    conventions={FREEDOM: divergence(P, Q_free)},
    mistakes={
        "sum of the rows' divergences": divergence(_row_shares, by_row(w)),
        "each pair once": divergence(P, Q) / 2,
        "cross-entropy": -Sum(apart * XLogY(P[i, j], Q[i, j]), *pairs),
    },
)


def _forces(strength: Callable[[Expr], Expr], q: Expr = Q) -> Expr:
    force = strength(E[i, j]) * (P[i, j] - q[i, j]) * (Y[i, u] - Y[j, u])
    return Each(Sum(force, j < n), i < n, u < d)


gradient = Formula(
    "tsne.gradient",
    "Derivative of the cost by each coordinate of the embedding",
    inputs=[P, Y],
    value=_forces(lambda square: 4 / (1 + square)),
    conventions={
        FREEDOM: _forces(lambda square: 2 * (freedom + 1) / (freedom + square), Q_free),
        "no factor 4": _forces(lambda square: 1 / (1 + square)),
    },
    mistakes={
        "factor 2": _forces(lambda square: 2 / (1 + square)),
        "negated": _forces(lambda square: -4 / (1 + square)),
        "kernel left out": _forces(lambda _: S(4)),
    },
)
