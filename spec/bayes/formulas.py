"""Bayes' rule for independent features, and the likelihood of one feature in three models."""

from sympy import Expr, S, exp, log, pi, sqrt

from mlcanon.spec.catalogue.entries import Formula
from mlcanon.spec.catalogue.judged import Requirement
from mlcanon.spec.language import frequencies
from mlcanon.spec.language.domains import positions, positive, positive_or_zero, simplex
from mlcanon.spec.language.nodes import Each, Indicator, MinOver, Named, Product, Sum
from mlcanon.spec.language.symbols import K, d, j, k, r, u
from mlcanon.spec.language.values import Values
from mlcanon.spec.language.variables import Matrix, Scalar, Vector

priors = Vector("priors", K, domain=simplex)
likelihoods = Matrix("likelihoods", K, d, domain=frequencies.likelihoods)
x = Vector("x", d, domain=positions)
mean = Vector("mean", d, domain=positions)
variance = Vector("variance", d, domain=positive.measured(2))
counts = Matrix("counts", K, d, domain=frequencies.counts)
alpha = Scalar("alpha", domain=positive_or_zero)
p = Vector("p", d, domain=frequencies.chances)
counted, present = x.within(frequencies.counts), x.within(frequencies.presences)


def normalized(weight: Expr) -> Expr:
    return Each(weight[k] / Sum(weight[r], r < K), k < K)


# Πⱼ P(xⱼ | c), written in logarithms as sound code computes it, so that their rounding is allowed.
_has_no_zero = Indicator(MinOver(likelihoods[k, j], j < d) > 0)
_by_logarithms = exp(Sum(log(likelihoods[k, j]), j < d))
product = _has_no_zero * _by_logarithms
joint = Named("J", Each(priors[k] * product, k < K))


def _some_class_is_possible(values: Values) -> bool:
    return bool(values["likelihoods"][values["priors"] > 0].all(axis=1).any())


posterior = Formula(
    "bayes.posterior",
    "Probability of each class, from its prior and the likelihood of each feature",
    inputs=[priors, likelihoods],
    value=normalized(joint),
    mistakes={
        "not normalised": Each(joint[k], k < K),
        "priors left out": normalized(Each(product, k < K)),
        "likelihoods added": normalized(Each(priors[k] * Sum(likelihoods[k, j], j < d), k < K)),
    },
    requires=[Requirement("some class has a positive product", _some_class_is_possible)],
    textbook={_has_no_zero: S.One, _by_logarithms: Product(likelihoods[k, j], j < d)},
)


square = (x[j] - mean[j]) ** 2

gaussian = Formula(
    "bayes.gaussian",
    "Normal density of each feature",
    inputs=[x.with_traits("large_exponents"), mean, variance],
    value=Each(exp(-square / (2 * variance[j])) / sqrt(2 * pi * variance[j]), j < d),
    mistakes={
        "variance taken for the deviation": exp(-square / (2 * variance[j] ** 2))
        / (sqrt(2 * pi) * variance[j]),
        "variance outside the root": exp(-square / (2 * variance[j]))
        / (sqrt(2 * pi) * variance[j]),
        "no half": exp(-square / variance[j]) / sqrt(2 * pi * variance[j]),
        "not normalised": exp(-square / (2 * variance[j])),
    },
)

N = Named("N", Each(Sum(counts[k, u], u < d), k < K))

multinomial = Formula(
    "bayes.multinomial",
    "Smoothed probability of each of d words in each class",
    inputs=[counts, alpha],
    value=Each((counts[k, j] + alpha) / (N[k] + alpha * d), k < K, j < d),
    mistakes={
        "alpha once in the divisor": (counts[k, j] + alpha) / (N[k] + alpha),
        "alpha is always 1": (counts[k, j] + 1) / (N[k] + d),
    },
    requires=[
        Requirement(
            "alpha is positive, or every class has a count",
            lambda v: v["alpha"] > 0 or bool(v["counts"].any(axis=1).all()),
        )
    ],
)

multinomial_likelihood = Formula(
    "bayes.multinomial_likelihood",
    "Factor that each word's count gives the likelihood",
    inputs=[counted, p],
    value=Each(p[j] ** counted[j], j < d),
    mistakes={
        "not raised to the count": p[j],
        "presence only": p[j] ** Indicator(counted[j] > 0),
        "times the count": p[j] * counted[j],
    },
    note="0⁰ is 1.",
)

bernoulli = Formula(
    "bayes.bernoulli",
    "Likelihood of each feature that is present or absent",
    inputs=[present, p],
    value=Each(p[j] ** present[j] * (1 - p[j]) ** (1 - present[j]), j < d),
    mistakes={"absent features ignored": p[j] ** present[j]},
    note="0⁰ is 1.",
)
