"""Estimates from data, the Gaussian decision rule, and Fisher's criterion."""

from dataclasses import replace

from sympy import S, exp, log

from mlcanon.spec.catalogue.entries import Formula
from mlcanon.spec.catalogue.fitting import X
from mlcanon.spec.catalogue.judged import Requirement
from mlcanon.spec.evaluation.oracle import evaluate
from mlcanon.spec.language import domains
from mlcanon.spec.language.domains import open_simplex, positions, reals
from mlcanon.spec.language.draw import Draw, Numbers, Shape
from mlcanon.spec.language.nodes import ArgMax, Each, Inverse, Is, Max, MaxOver, Named, Sum, half
from mlcanon.spec.language.processes import fraction
from mlcanon.spec.language.rank import varies_freely
from mlcanon.spec.language.symbols import K, d, i, j, k, n, r, u
from mlcanon.spec.language.variables import Matrix, Scalar, Vector


def _centres(draw: Draw, shape: Shape) -> Numbers:
    """A class that is far away must not blur the decision among the others."""
    rows = positions.draw(draw, shape)
    if "outlier" in draw.traits:
        rows[draw.integer(0, len(rows) - 1)] *= 2.0**draw.depth
    return rows


centres = replace(positions, draw=_centres, traits=positions.traits | {"outlier"})

grouped = X.with_traits("close_fit")
y = Vector("y", n, domain=domains.classes(K))
two = y.within(domains.two_classes)
w = Vector("w", d, domain=reals.measured(-1))
means = Matrix("means", K, d, domain=centres)
covariance = Matrix("covariance", d, d, domain=domains.definite.measured(2))
priors = Vector("priors", K, domain=open_simplex)
two_means = Matrix("means", 2, d, domain=positions)
two_priors = Vector("priors", 2, domain=open_simplex)

# Estimates


N = Named("N", Each(Sum(Is(y[i], k), i < n), k < K))

class_means = Formula(
    "lda.class_means",
    "Mean of each class",
    inputs=[X.with_traits("uneven_clusters"), y],
    value=Each(Sum(Is(y[i], k) * X[i, j], i < n) / N[k], k < K, j < d),
    mistakes={"divided by n": Sum(Is(y[i], k) * X[i, j], i < n) / n},
)

class_priors = Formula(
    "lda.priors",
    "Share of each class",
    inputs=[y],
    value=Each(N[k] / n, k < K),
    mistakes={"uniform": 1 / K},
)

mu = Named("mu", class_means.value)
deviation = Named("R", Each(X[i, j] - mu[y[i], j], i < n, j < d))
spread = deviation[i, j] * deviation[i, u]
overall = Named("c", Each(X[i, j] - Sum(X[r, j], r < n) / n, i < n, j < d))
total_scatter = Sum(overall[i, j] * overall[i, u], i < n)

within_scatter = Formula(
    "lda.within_scatter",
    "Scatter of the rows about their class means",
    inputs=[grouped, y],
    value=Each(Sum(spread, i < n), j < d, u < d),
    mistakes={
        "about the overall mean": total_scatter,
        "sum of class covariances": Sum(spread / N[y[i]], i < n),
    },
)

S_W = Named("S_W", within_scatter.value)

pooled_covariance = Formula(
    "lda.pooled_covariance",
    "The covariance that the classes share",
    inputs=[grouped, y],
    value=Each(S_W[j, u] / (n - K), j < d, u < d),
    conventions={"divisor n": S_W[j, u] / n, "divisor n-1": S_W[j, u] / (n - 1)},
    mistakes={
        "two classes only": S_W[j, u] / (n - 2),
        "about the overall mean": total_scatter / (n - K),
    },
    requires=[Requirement("there are more rows than classes", lambda v: v["n"] > v["K"])],
)

# Shrinkage

covariances = Named("C", Each(total_scatter / n, j < d, u < d))
level = Sum(covariances[r, r], r < d) / d
shrinkage = Scalar("shrinkage", domain=fraction(1 / 8, 7 / 8, edges=(0.0, 1.0)))
_kept = (1 - shrinkage.symbol) * covariances[j, u]

shrunk_covariance = Formula(
    "lda.shrunk_covariance",
    "The covariance of one class's rows, drawn toward a sphere of the same total variance",
    inputs=[X, shrinkage],
    value=Each(_kept + shrinkage.symbol * level * Is(j, u), j < d, u < d),
    mistakes={"toward the identity": _kept + shrinkage.symbol * Is(j, u)},
)

_fourth = Sum(Sum(overall[i, j] ** 2, j < d) ** 2, i < n) / n
noise = Named("b", (_fourth - Sum(covariances[j, u] ** 2, j < d, u < d)) / n)
distance = Named("a", Sum((covariances[j, u] - level * Is(j, u)) ** 2, j < d, u < d))

ledoit_wolf = Formula(
    "lda.ledoit_wolf",
    "Ledoit and Wolf's shrinkage: the covariance's noise over its squared distance from the sphere",
    inputs=[X],
    value=noise / Max(noise, distance),
    mistakes={"noise counted twice": noise / (noise + distance)},
    requires=[
        Requirement(
            "there are two columns or more, and two rows differ",
            lambda v: v["d"] > 1 and bool((v["X"] != v["X"][0]).any()),
        )
    ],
    floor=S.One,
)

# The decision rule

precision = Inverse(covariance.whole)
A = Named("A", Each(Sum(precision[j, u] * means[k, u], u < d), k < K, j < d))
linear_part = Sum(X[i, j] * A[k, j], j < d)
constant_part = Sum(means[k, j] * A[k, j], j < d)
without_priors = linear_part - half * constant_part

discriminant = Formula(
    "lda.discriminant",
    "Linear discriminant of each row and class",
    inputs=[X, means, covariance, priors],
    value=Each(without_priors + log(priors[k]), i < n, k < K),
    mistakes={
        "priors left out": without_priors,
        "priors without the logarithm": without_priors + priors[k],
        "no half": linear_part - constant_part + log(priors[k]),
    },
)

delta = Named("delta", discriminant.value)
# The row's largest discriminant cancels. Taking it off keeps the oracle's exponentials in range.
_largest = MaxOver(delta[i, r], r < K)
odds = Named("E", Each(exp(delta[i, k] - _largest), i < n, k < K))

posterior = Formula(
    "lda.posterior",
    "Probability of each class: the softmax of the discriminants",
    inputs=[X, means, covariance, priors],
    value=Each(odds[i, k] / Sum(odds[i, r], r < K), i < n, k < K),
    mistakes={"priors left out": odds[i, k] / priors[k] / Sum(odds[i, r] / priors[r], r < K)},
    textbook={_largest: S.Zero},
)

classify = Formula(
    "lda.classify",
    "A class with the largest discriminant",
    inputs=[X, means, covariance, priors],
    value=Each(ArgMax(delta[i, k], k < K), i < n),
    mistakes={"priors left out": ArgMax(without_priors, k < K)},
)

boundary_normal = Formula(
    "lda.boundary_normal",
    "Normal of the boundary between two classes, toward class 1",
    inputs=[two_means, covariance],
    value=Each(Sum(precision[j, u] * (means[1, u] - means[0, u]), u < d), j < d),
    mistakes={
        "classes swapped": Sum(precision[j, u] * (means[0, u] - means[1, u]), u < d),
        "not inverted": Sum(covariance[j, u] * (means[1, u] - means[0, u]), u < d),
    },
)

normal = Named("w", boundary_normal.value)
at_midpoint = half * Sum(normal[j] * (means[1, j] + means[0, j]), j < d)

boundary_offset = Formula(
    "lda.boundary_offset",
    "Offset of the boundary between two classes",
    inputs=[two_means, covariance, two_priors],
    value=-at_midpoint + log(priors[1] / priors[0]),
    mistakes={
        "priors left out": -at_midpoint,
        "priors swapped": -at_midpoint + log(priors[0] / priors[1]),
    },
)

# Fisher's view

projected_means = Formula(
    "lda.projected_means",
    "Mean of each class along w",
    inputs=[X, y, w],
    value=Each(Sum(w[j] * mu[k, j], j < d), k < K),
)

centre = Named("m", projected_means.value)
scatter = Sum(Is(y[i], k) * (Sum(w[j] * X[i, j], j < d) - centre[k]) ** 2, i < n)

projected_scatters = Formula(
    "lda.projected_scatters",
    "Scatter of each class along w",
    inputs=[grouped, y, w],
    value=Each(scatter, k < K),
    mistakes={"variances": scatter / N[k]},
)

mu2 = Named("mu", class_means.of(K=2))
gap = Named("g", Each(mu2[1, j] - mu2[0, j], j < d))

between_scatter = Formula(
    "lda.between_scatter",
    "Scatter between two class means",
    inputs=[X, two],
    value=Each(gap[j] * gap[u], j < d, u < d),
    conventions={
        "weighted by class size": gap[j] * gap[u] * Sum(y[i], i < n) * Sum(1 - y[i], i < n) / n
    },
)

m2 = Named("m", projected_means.of(K=2))
s2 = Named("s", projected_scatters.of(K=2))

fisher_criterion = Formula(
    "lda.fisher_criterion",
    "Separation of two classes along w",
    inputs=[grouped, two, w.within(domains.nonzero.measured(-1))],
    value=(m2[1] - m2[0]) ** 2 / (s2[0] + s2[1]),
    mistakes={
        "variances": (m2[1] - m2[0]) ** 2
        / (s2[0] / Sum(1 - y[i], i < n) + s2[1] / Sum(y[i], i < n))
    },
    requires=[Requirement("a class has scatter along w", lambda v: bool(evaluate(s2, v).any()))],
)


invertible_scatter = Requirement(
    "the within-class scatter is invertible", lambda v: varies_freely(v["X"], v["y"])
)
S2 = Named("S_W", within_scatter.of(K=2))

fisher_direction = Formula(
    "lda.fisher_direction",
    "The direction that separates two classes best; every non-zero multiple is right",
    inputs=[X, two],
    value=Each(Sum(Inverse(S2)[j, u] * gap[u], u < d), j < d),
    up_to_scale=True,
    mistakes={"scatter ignored": gap, "not inverted": Sum(S2[j, u] * gap[u], u < d)},
    requires=[
        invertible_scatter,
        Requirement("the class means differ", lambda v: bool(evaluate(gap, v).any())),
    ],
)
