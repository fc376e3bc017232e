"""Fitting naive Bayes: the estimates, then Bayes' rule in logarithms."""

from collections.abc import Callable
from dataclasses import replace

from sympy import Expr, Mul, S, exp, log, pi, sqrt

from mlcanon.spec.bayes import formulas
from mlcanon.spec.bayes.formulas import alpha, multinomial
from mlcanon.spec.catalogue import fitting
from mlcanon.spec.catalogue.entries import Problem
from mlcanon.spec.catalogue.fitting import labels, probabilities, sample_weight, weighted_classes
from mlcanon.spec.catalogue.judged import Cost, Requirement, Variant
from mlcanon.spec.catalogue.statement import Condition, Statement, equals
from mlcanon.spec.language import frequencies
from mlcanon.spec.language.domains import Domain, classes
from mlcanon.spec.language.nodes import ArgMax, Each, Indicator, Is, Named, Product, Sum, half
from mlcanon.spec.language.rewrite import substitute
from mlcanon.spec.language.symbols import K, d, i, j, k, m, n, q, r
from mlcanon.spec.language.values import Array, Values
from mlcanon.spec.language.variables import Matrix, Variable, Vector

y = Vector("y", n, domain=classes(K))


def _data_and_query(domain: Domain) -> tuple[Variable, Variable]:
    X = fitting.X.within(domain).with_traits("samples", "long_product")
    return X, fitting.query.within(domain).with_traits("samples", "query", "square_query")


points, point_query = _data_and_query(fitting.X.domain)
counts, count_query = _data_and_query(frequencies.counts)
presences, presence_query = _data_and_query(frequencies.presences)


def _weighted_rows(values: Values) -> list[Array]:
    """For each class, its rows of X that have weight."""
    weighs = values["sample_weight"] > 0
    return [values["X"][weighs & (values["y"] == label)] for label in range(values["K"])]


positive_variances = Requirement(
    "every feature varies within every class",
    lambda v: all(len(rows) and (rows != rows[0]).any(axis=0).all() for rows in _weighted_rows(v)),
)
something_counted = Requirement(
    "alpha is positive, or every class has a count",
    lambda v: v["alpha"] > 0 or all(rows.any() for rows in _weighted_rows(v)),
)


def in_class(term: Expr) -> Expr:
    """The weighted sum over the rows of class k."""
    return Sum(Is(y[i], k) * sample_weight[i] * term, i < n)


W = Named("W", Each(in_class(S.One), k < K))
share = W[k] / Sum(W[r], r < K)
priors = Vector("priors", K)
cost = Cost(time=n * d, space=(n + K) * d, prediction=K * d, parameters=K * d)
INDEPENDENT = "Within a class, the features are independent."
MISTAKES = {"uniform priors": Variant({"prior": 1 / K}), "weights ignored": fitting.weights_ignored}


def _joint(element: Expr) -> Expr:
    return Named("J", Each(element, q < m, k < K))


def _posterior(joint: Expr) -> Expr:
    odds = _joint(joint)
    return Named("P", Each(odds[q, k] / Sum(odds[q, r], r < K), q < m, k < K))


def _decisions(posterior: Expr, score: Expr) -> list[Condition]:
    return [
        equals("probabilities", "the posterior of each query", posterior, floor=S.One),
        equals("labels", "a most probable class", Each(ArgMax(score[q, k], k < K), q < m)),
        fitting.labels_follow_probabilities(),
    ]


def _priors(prior: Expr) -> Condition:
    return equals("priors", "each class's share of the weight, unsmoothed", Each(prior, k < K))


# Gaussian features


def _gaussian(
    prior: Expr = share,
    divisor: Expr = W[k],
    used: Callable[[Expr], Expr] = lambda variance: variance,
    constant: Expr = half,
) -> Statement:
    X, query = points, point_query
    mu = Named("mu", Each(in_class(X[i, j]) / W[k], k < K, j < d))
    squares = Named("S", Each(in_class((X[i, j] - mu[k, j]) ** 2), k < K, j < d))
    variances = Named("v", Each(squares[k, j] / divisor, k < K, j < d))
    v = used(variances[k, j])
    log_density = -constant * log(2 * pi * v) - (query[q, j] - mu[k, j]) ** 2 / (2 * v)
    score = Named("s", Each(log(prior) + Sum(log_density, j < d), q < m, k < K))
    conditions = [
        _priors(prior),
        equals("means", "the mean of each class", mu),
        equals("variances", "the variance within each class, with divisor nₖ", variances),
        *_decisions(_posterior(exp(score[q, k])), score),
    ]
    density = exp(-((query[q, j] - mu[k, j]) ** 2) / (2 * v)) / (2 * pi * v) ** constant
    joint = prior * Product(density, j < d)
    likeliest = ArgMax(_joint(joint)[q, k], k < K)
    textbook = {exp(score[q, k]): joint, ArgMax(score[q, k], k < K): likeliest}
    return Statement(conditions, textbook=textbook)


fit_gaussian = Problem(
    "bayes.fit_gaussian",
    "Gaussian naive Bayes",
    inputs=[points.with_traits("close_fit"), y, point_query, sample_weight],
    outputs=[priors, Matrix("means", K, d), Matrix("variances", K, d), probabilities, labels],
    statement=_gaussian,
    requires=[weighted_classes, positive_variances],
    conventions={"divisor n-1": Variant({"divisor": W[k] - 1})},
    mistakes={
        **MISTAKES,
        "deviation taken for the variance": Variant({"used": sqrt}),
        "density not normalised": Variant({"constant": S.Zero}),
    },
    assumptions=[INDEPENDENT, "Within a class, each feature is Gaussian."],
    cost=cost,
)

# Discrete features


def _discrete(prior: Expr, p: Expr, *factors: tuple[Expr, Expr, Expr]) -> Statement:
    """Each factor of the likelihood is a chance, its numerator, and the power that it is raised to.

    A chance of 0 rules its class out, unless its power is 0 too.
    """
    logs, clashes = S.Zero, S.Zero
    for chance, numerator, power in factors:
        possible = Named("c", Each(Indicator(numerator > 0), k < K, j < d))
        occurs = Named("o", Each(Indicator(power > 0), q < m, j < d))
        logarithm = Named("L", Each(Is(possible[k, j], 1) * log(chance), k < K, j < d))
        logs += Sum(power * logarithm[k, j], j < d)
        clashes += Sum(occurs[q, j] * (1 - possible[k, j]), j < d)
    vetoes = Named("vetoes", Each(clashes, q < m, k < K))
    joint = Is(vetoes[q, k], 0) * exp(log(prior) + logs)
    posterior = _posterior(joint)
    conditions = [
        _priors(prior),
        equals("feature_probabilities", "the smoothed frequency of each feature in each class", p),
        *_decisions(posterior, posterior),
    ]
    likelihood = Product(Mul(*(chance**power for chance, _, power in factors)), j < d)
    return Statement(conditions, textbook={joint: prior * likelihood})


def _multinomial(
    prior: Expr = share, power: Expr = count_query[q, j], value: Expr = multinomial.value
) -> Statement:
    totals = Named("C", Each(in_class(counts[i, j]), k < K, j < d))
    p = Named("p", substitute(value, {formulas.counts.symbol: totals}))
    return _discrete(prior, p, (p[k, j], totals[k, j] + alpha, power))


def _bernoulli(prior: Expr = share, outcomes: Expr = 2, absent: bool = True) -> Statement:
    X, x = presences, presence_query[q, j]
    ones = Named("C", Each(in_class(X[i, j]), k < K, j < d))
    p = Named("p", Each((ones[k, j] + alpha) / (W[k] + outcomes * alpha), k < K, j < d))
    zeros = Named("Z", Each(in_class(1 - X[i, j]), k < K, j < d))
    factors = [(p[k, j], ones[k, j] + alpha, x), (1 - p[k, j], zeros[k, j] + alpha, 1 - x)]
    return _discrete(prior, p, *(factors if absent else factors[:1]))


DISCRETE_OUTPUTS = [
    priors,
    Matrix("feature_probabilities", K, d),
    replace(probabilities, padded=True),
    replace(labels, padded=True),
]
DISCRETE_CONVENTIONS = {
    "smoothed priors": Variant({"prior": (W[k] + alpha) / (Sum(W[r], r < K) + K * alpha)})
}
DISCRETE_MISTAKES = {**MISTAKES, "alpha is always 1": Variant(inputs=lambda v: {"alpha": 1.0})}
AT_ZERO = (
    "0⁰ is 1. alpha = 0 is a hard input, and is judged on the query rows that some class allows."
)

fit_multinomial = Problem(
    "bayes.fit_multinomial",
    "Multinomial naive Bayes",
    inputs=[counts, y, alpha, count_query, sample_weight],
    outputs=DISCRETE_OUTPUTS,
    statement=_multinomial,
    requires=[weighted_classes, something_counted],
    conventions=DISCRETE_CONVENTIONS,
    mistakes={
        **DISCRETE_MISTAKES,
        "not raised to the count": Variant({"power": S.One}),
        "presence only": Variant({"power": Indicator(count_query[q, j] > 0)}),
        "alpha once in the divisor": multinomial.variant("alpha once in the divisor"),
    },
    assumptions=["Within a class, a row counts independent draws from one distribution of words."],
    cost=cost,
    note=AT_ZERO,
)

fit_bernoulli = Problem(
    "bayes.fit_bernoulli",
    "Bernoulli naive Bayes",
    inputs=[presences, y, alpha, presence_query, sample_weight],
    outputs=DISCRETE_OUTPUTS,
    statement=_bernoulli,
    requires=[weighted_classes],
    conventions=DISCRETE_CONVENTIONS,
    mistakes={
        **DISCRETE_MISTAKES,
        "absent features ignored": Variant({"absent": False}),
        "alpha times d in the divisor": Variant({"outcomes": d}),
    },
    assumptions=[INDEPENDENT, "Each feature is present or absent."],
    cost=cost,
    note=AT_ZERO,
)
