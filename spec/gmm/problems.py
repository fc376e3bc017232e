"""Fitting a mixture by a given number of EM steps."""

import numpy as np
from sympy import Expr, S, exp, log, pi

from mlcanon.spec.catalogue.entries import Problem
from mlcanon.spec.catalogue.fitting import X, labels, labels_follow_probabilities, query
from mlcanon.spec.catalogue.judged import Cost, Requirement, Variant
from mlcanon.spec.catalogue.statement import Statement, equals
from mlcanon.spec.gmm import formulas as gmm
from mlcanon.spec.gmm.formulas import G, covariances, means, weights
from mlcanon.spec.language.domains import one_of, open_simplex, whole
from mlcanon.spec.language.nodes import ArgMax, Cases, Each, Is, Named, Sum, half
from mlcanon.spec.language.rank import varies_freely
from mlcanon.spec.language.rewrite import substitute, with_known
from mlcanon.spec.language.statements import Becomes, For
from mlcanon.spec.language.symbols import d, i, index, j, k, m, n, scalar, u
from mlcanon.spec.language.values import Values
from mlcanon.spec.language.variables import Matrix, Scalar, Tensor, Vector

steps = Scalar("steps", domain=whole(1, drawn=(1, 3)))
covariance_type = Scalar("covariance_type", domain=one_of("full", "diagonal"))
is_diagonal = covariance_type.says("diagonal")

gamma = Matrix("gamma", n, G)

# With diagonal covariances nothing is inverted, which spares d² terms for each row.
_variance = covariances[k, j, j]
_exponent = Sum((X[i, j] - means[k, j]) ** 2 / _variance + log(2 * pi * _variance), j < d)
_density = Cases(covariance_type, full=gmm.component, diagonal=exp(-half * _exponent))
phi = Named("phi", Each(_density, i < n, k < G))


def _in_run(formula: Expr) -> Expr:
    return substitute(with_known(formula, phi=phi), {gmm.gamma.symbol: gamma.symbol})


def _at_query(formula: Expr) -> Expr:
    return substitute(_in_run(formula), {X.symbol: query.symbol, n: m})


def _fit(centre: Expr = gmm.mu, fixed_weights: bool = False, stale: bool = False) -> Statement:
    Sigma = Named("S", Each(gmm.scatter(centre) / gmm.N[k], k < G, j < d, u < d))
    kept = Cases(covariance_type, full=Sigma[k, j, u], diagonal=Is(j, u) * Sigma[k, j, u])
    likelihood = _in_run(gmm.log_likelihood.value)
    shares = [] if fixed_weights else [Becomes("weights", _in_run(gmm.update_weights.value))]
    moments = [
        Becomes("means", _in_run(gmm.update_means.value)),
        Becomes("covariances", _in_run(Each(kept, k < G, j < d, u < d))),
    ]
    step = [
        *([Becomes("L", likelihood)] if stale else []),
        Becomes("gamma", _in_run(gmm.responsibilities.value)),
        *shares,
        *(moments if centre == gmm.mu else reversed(moments)),
    ]
    likeliest = Each(ArgMax(log(weights[k] * gmm.phi[i, k]), k < G), i < n)
    conditions = [
        equals("weights", "the weights after the steps", weights.whole, floor=S.One),
        equals("means", "the means after the steps", means.whole),
        equals("covariances", "the covariances after the steps", covariances.whole),
        equals(
            "log_likelihood",
            "the sum over the rows, at the new parameters",
            scalar("L") if stale else likelihood,
        ),
        equals(
            "probabilities",
            "the responsibilities for each query",
            _at_query(gmm.responsibilities.value),
            floor=S.One,
        ),
        equals("labels", "a likeliest component", _at_query(likeliest)),
        labels_follow_probabilities(G),
    ]
    textbook = gmm.textbook | {_at_query(x): _at_query(y) for x, y in gmm.textbook.items()}
    return Statement(conditions, steps=[For(index("t") < steps.symbol, *step)], textbook=textbook)


def _start_matches(values: Values) -> bool:
    off_diagonal = ~np.eye(values["d"], dtype=bool)
    return not (is_diagonal(values) and values["covariances"][:, off_diagonal].any())


def _stays_definite(values: Values) -> bool:
    """No exact responsibility is 0, so a covariance is singular just where that of X is."""
    X = values["X"]
    if is_diagonal(values):
        return bool(np.any(X[0] != X, axis=0).all())
    return varies_freely(X, np.zeros(len(X), np.int64))


fit = Problem(
    "gmm.fit",
    "A Gaussian mixture after a given number of EM steps, with no regularisation",
    inputs=[
        X.with_traits("uneven_clusters"),
        weights.within(open_simplex),
        means,
        covariances,
        steps,
        query,
        covariance_type.optional(lambda v: "full"),
    ],
    outputs=[
        Vector("weights", G),
        Matrix("means", G, d),
        Tensor("covariances", G, d, d),
        Scalar("log_likelihood"),
        Matrix("probabilities", m, G),
        labels,
    ],
    statement=_fit,
    requires=[
        Requirement("a diagonal run has a diagonal start", _start_matches),
        Requirement("the covariances stay positive definite", _stays_definite),
    ],
    conventions={
        "mean log-likelihood": Variant(outputs={"log_likelihood": lambda got, v: got * v["n"]})
    },
    mistakes={
        "covariances about the old means": Variant({"centre": means.symbol}),
        "weights not updated": Variant({"fixed_weights": True}),
        "log-likelihood before the last step": Variant({"stale": True}),
        "one step short": Variant(inputs=lambda v: {"steps": v["steps"] - 1}),
        "covariance type ignored": Variant(inputs=lambda v: {"covariance_type": "full"}),
    },
    assumptions=["Rows are independent.", "Each row comes from one of G Gaussians."],
    cost=Cost(
        time=steps * G * (n * d**2 + d**3),
        space=n * (d + G) + G * d**2,
        prediction=G * d**2,
        parameters=G * d**2,
    ),
    letters={
        "gamma": "the responsibility of each component for each row",
    },
    note="The inputs `weights`, `means` and `covariances` are the start. Where all three are "
    "returned and form a mixture, the other outputs are judged at that one.",
)
