"""Regression with a fixed RBF kernel: the formulas, with that kernel put in."""

import numpy as np
from sympy import Expr, S

from mlcanon.spec.catalogue.entries import Problem
from mlcanon.spec.catalogue.fitting import X, query
from mlcanon.spec.catalogue.judged import Cost, Requirement, Variant
from mlcanon.spec.catalogue.statement import Statement, equals
from mlcanon.spec.gp import formulas
from mlcanon.spec.gp.formulas import cross, gram, noise_variance, prior_variance, y
from mlcanon.spec.kernel.formulas import gamma, rbf
from mlcanon.spec.language.domains import positive
from mlcanon.spec.language.nodes import Each, Named, Sum
from mlcanon.spec.language.rewrite import substitute
from mlcanon.spec.language.symbols import d, i, m, n, q, r
from mlcanon.spec.language.variables import Scalar, Vector

rows = X.with_traits("wide_kernel", "large_exponents")
targets = y.with_traits("long_product")
signal_variance = Scalar("signal_variance", domain=positive.measured(2, "targets"))

distinct_rows = Requirement(
    "noise_variance is positive, or the rows of X are distinct",
    lambda v: v["noise_variance"] > 0 or len(np.unique(v["X"], axis=0)) == v["n"],
)

KERNEL = {
    gram.symbol: Named("K", Each(signal_variance * rbf.of(Z=X.whole)[i, r], i < n, r < n)),
    cross.symbol: Named("C", Each(signal_variance * rbf.of(Z=query.whole)[i, q], i < n, q < m)),
    prior_variance.symbol: Each(signal_variance, q < m),
}


def _fit(
    prior_mean: Expr = S.Zero,
    variance: Expr = formulas.variance.value,
    evidence: Expr = formulas.log_marginal_likelihood.value,
) -> Statement:
    given = {**KERNEL, y.symbol: Each(y[i] - prior_mean, i < n)} if prior_mean else KERNEL
    mean = Each(prior_mean + substitute(formulas.mean.value, given)[q], q < m)
    left = substitute(variance, given)
    conditions = [
        equals("mean", "the posterior mean, from a prior mean of 0", mean),
        equals("variance", "the posterior variance of f", left, own_size=True),
        equals("log_marginal_likelihood", "ln N(y; 0, A)", substitute(evidence, given)),
    ]
    return Statement(conditions)


def _of_variance(name: str) -> Variant:
    return Variant({"variance": formulas.variance.form(name)})


def _of_evidence(name: str) -> Variant:
    return Variant({"evidence": formulas.log_marginal_likelihood.form(name)})


fit = Problem(
    "gp.fit",
    "Gaussian process regression with a fixed RBF kernel",
    inputs=[rows, targets, gamma, signal_variance, noise_variance, query],
    outputs=[Vector("mean", m), Vector("variance", m), Scalar("log_marginal_likelihood")],
    statement=_fit,
    requires=[distinct_rows],
    conventions={
        "noise included": _of_variance("noise included"),
        "constant left out": _of_evidence("constant left out"),
    },
    mistakes={
        "targets centred": Variant({"prior_mean": Sum(y[r], r < n) / n}),
        "standard deviation": _of_variance("standard deviation"),
        "negated": _of_evidence("negated"),
        "noise squared": Variant(inputs=lambda v: {"noise_variance": v["noise_variance"] ** 2}),
        "signal variance ignored": Variant(inputs=lambda v: {"signal_variance": 1.0}),
        "gamma halved": Variant(inputs=lambda v: {"gamma": v["gamma"] / 2}),
    },
    assumptions=[
        "The function is drawn from a Gaussian process with mean 0 and the given kernel.",
        "The noise is Gaussian, independent, and of one variance.",
    ],
    cost=Cost(time=n**3 + n**2 * d, space=n**2 + n * d, prediction=n**2 + n * d, parameters=n * d),
    note="The mean alone costs O(nd) for a query. Its variance needs the n².",
)
