"""Regression with a fixed RBF kernel: the formulas, with that kernel put in."""

from sympy import Expr, S

from mlcanon.spec.catalogue.conditions import Condition, equals
from mlcanon.spec.catalogue.entries import Problem
from mlcanon.spec.catalogue.fitting import X, query
from mlcanon.spec.catalogue.judged import Cost, Variant
from mlcanon.spec.evaluation.oracle import evaluate
from mlcanon.spec.gp import cases, formulas
from mlcanon.spec.gp.formulas import by_its_own_size, cross, gram, noise_variance, prior_variance, y
from mlcanon.spec.kernel.formulas import gamma, rbf
from mlcanon.spec.language.domains import positive
from mlcanon.spec.language.nodes import Each, Inverse, MaxOver, Named, Sum
from mlcanon.spec.language.rewrite import substitute
from mlcanon.spec.language.symbols import d, i, m, n, q, r
from mlcanon.spec.language.values import Values
from mlcanon.spec.language.variables import Scalar, Vector

rows = X.with_traits("wide_kernel", "large_exponents")
signal_variance = Scalar("signal_variance", domain=positive.measured(2, "targets"))

# With noise, "near_singular" goes further. Without it, float32 must be able to factorise A too.
_MOST_CONDITION, _MOST_WITHOUT_NOISE = 2.0**42, 2.0**12

KERNEL = {
    gram.symbol: Named("K", Each(signal_variance * rbf.of(Z=X.whole)[i, r], i < n, r < n)),
    cross.symbol: Named("C", Each(signal_variance * rbf.of(Z=query.whole)[i, q], i < n, q < m)),
    prior_variance.symbol: Each(signal_variance, q < m),
}
_condition_number = substitute(signal_variance * MaxOver(Inverse(formulas.A)[i, i], i < n), KERNEL)


def _can_be_factorised(values: Values) -> bool:
    if noise := values["noise_variance"]:
        return bool(values["signal_variance"] <= _MOST_CONDITION * noise)
    return bool(evaluate(_condition_number, values) <= _MOST_WITHOUT_NOISE)


def _conditions(
    prior_mean: Expr = S.Zero,
    variance: Expr = formulas.variance.value,
    evidence: Expr = formulas.log_marginal_likelihood.value,
) -> list[Condition]:
    given = {**KERNEL, y.symbol: Each(y[i] - prior_mean, i < n)} if prior_mean else KERNEL
    mean = Each(prior_mean + substitute(formulas.mean.value, given)[q], q < m)
    return [
        equals("mean", "the posterior mean, from a prior mean of 0", mean),
        by_its_own_size("variance", "the posterior variance of f", substitute(variance, given)),
        equals("log_marginal_likelihood", "ln N(y; 0, A)", substitute(evidence, given)),
    ]


def _of_variance(name: str) -> Variant:
    return Variant({"variance": formulas.variance.variant(name).settings["value"]})


def _of_evidence(name: str) -> Variant:
    return Variant({"evidence": formulas.log_marginal_likelihood.variant(name).settings["value"]})


fit = Problem(
    "gp.fit",
    "Gaussian process regression with a fixed RBF kernel",
    inputs=[rows, y.within(cases.evidence), gamma, signal_variance, noise_variance, query],
    outputs=[Vector("mean", m), Vector("variance", m), Scalar("log_marginal_likelihood")],
    conditions=_conditions,
    requires=[cases.distinct_rows],
    build=cases.within_reach,
    suits=_can_be_factorised,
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
