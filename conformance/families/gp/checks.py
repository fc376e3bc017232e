"""A large fit, by one factorisation, with the tolerance rule's allowance to first order.

Each entry of A moves by the reach times its diagonal, as in any sound factorisation. Such moves add
up as errors of both signs do, so uᵀAv moves by that times ‖u‖·‖v‖. The factorisation here errs by
about a thousandth of that.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import scipy
from sympy import Expr, S, Symbol

from mlcanon.conformance.conditions.evidence import Check, Evidence, Outcome
from mlcanon.conformance.conditions.judges import evaluated
from mlcanon.conformance.conditions.regions import Region
from mlcanon.conformance.conditions.values import accepted, compare
from mlcanon.conformance.families import Checks
from mlcanon.conformance.families.ladders import SMALL_ROWS
from mlcanon.spec.catalogue.statement import Condition, Statement
from mlcanon.spec.evaluation.arithmetic import Undecided
from mlcanon.spec.evaluation.array_oracle import growth
from mlcanon.spec.evaluation.tolerance import Expected
from mlcanon.spec.gp import formulas
from mlcanon.spec.gp.problems import KERNEL, fit
from mlcanon.spec.language.nodes import Each
from mlcanon.spec.language.rewrite import substitute
from mlcanon.spec.language.symbols import array, m, q
from mlcanon.spec.language.values import Array, Values

_CELLS = 2**20
_SOLVED = {
    formulas.explained: array("explained")[q],
    formulas.misfit: Symbol("misfit"),
    formulas.volume: Symbol("volume"),
}


def _kernel(inputs: Values, Z: Array) -> Array:
    """A row for each of Z. Below e⁻³⁰⁰ it is 0, as products of such numbers are slow."""
    exponents = scipy.spatial.distance.cdist(Z, inputs["X"], "sqeuclidean")
    exponents *= -inputs["gamma"]
    found = np.exp(exponents, out=np.zeros_like(exponents), where=exponents > -300)
    found *= inputs["signal_variance"]
    return np.asarray(found)


def _factor(inputs: Values, diagonal: float) -> tuple[Array, float]:
    """A's Cholesky factor, and about its least eigenvalue, or less."""
    A = _kernel(inputs, inputs["X"])
    np.fill_diagonal(A, diagonal)
    lower, failed = scipy.linalg.lapack.dpotrf(A.T, lower=True, overwrite_a=True, clean=False)
    if failed:
        raise Undecided("the covariance is singular in float64")
    estimate = scipy.linalg.lapack.dpocon(lower, 1.0, "L")[0]
    return lower, max(float(inputs["noise_variance"]), float(estimate))


def _solved(evidence: Evidence, prior_mean: Expr) -> tuple[dict[str, Array], dict[str, Array]]:
    """What takes a solve, and how far rounding moves each output through it."""
    inputs, precision, norm = evidence.inputs, evidence.precision, partial(np.linalg.norm, axis=0)
    X, query, n = inputs["X"], inputs["query"], inputs["n"]
    signal, y = inputs["signal_variance"], inputs["y"] - evidence.expect(prior_mean).value
    diagonal = signal + inputs["noise_variance"]
    lower, least = _factor(inputs, diagonal)
    # Rounding the rows moves the kernel by its slope times their length.
    steepness = np.hypot(1, np.sqrt(inputs["gamma"]) * norm(X.T).max())
    entry = np.hypot(diagonal * growth(n), steepness * signal)
    if not precision.reach / precision.units * diagonal * np.sqrt(n) < least:
        raise Undecided("rounding may make the covariance singular")
    solve = partial(scipy.linalg.cho_solve, (lower, True), check_finite=False)
    a, parts, step = solve(y), [], 1 + _CELLS // n
    for start in range(0, len(query), step):
        C = _kernel(inputs, query[start : start + step]).T
        h = solve(C)
        nearest = np.clip(C.max(axis=0) / signal, 1e-300, 1)
        tail = steepness * (1 - np.log(nearest))  # an exponent's error is relative
        for weights, length in (a[:, None], norm(a)), (h, norm(h)):
            terms = C * weights
            moved = entry * norm(h) * length + tail * norm(terms) + np.abs(terms).sum(axis=0)
            parts.append([terms.sum(axis=0), moved])
    (mean, mean_moved), (explained, variance_moved) = np.hstack(parts[::2]), np.hstack(parts[1::2])
    logs = 2 * np.log(lower.diagonal())
    sums = np.abs(y) @ np.abs(a) + np.abs(logs).sum()
    moves = {
        "mean": mean_moved + np.exp(-300) * signal * np.abs(a).sum() / precision.reach,
        "variance": variance_moved,
        "log_marginal_likelihood": (entry * (a @ a + np.sqrt(n) / least) + growth(n) * sums) / 2,
    }
    found = {"solved_mean": mean, "explained": explained, "misfit": y @ a, "volume": logs.sum()}
    return found, {name: precision.reach * moved for name, moved in moves.items()}


def _at_any_size(condition: Condition, value: Expr, prior_mean: Expr) -> Check:
    """`value` is the condition's, in terms of what is solved."""
    exact, name = evaluated(fit, condition), condition.name

    def is_small(evidence: Evidence) -> bool:
        inputs = evidence.inputs
        return bool(max(inputs["n"], inputs["d"], inputs["m"] / 2) <= SMALL_ROWS)

    def wanted(evidence: Evidence) -> tuple[Expected, float, Array]:
        found, moves = evidence.once(_solved, prior_mean)
        expected, tolerance = evidence.expect(value, **found), evidence.precision.tolerance
        if condition.own_size:
            return expected, 0.0, moves[name] + tolerance * expected.magnitude
        return expected, tolerance, moves[name]

    def test(evidence: Evidence) -> Outcome:
        if is_small(evidence):
            return exact.test(evidence)
        return compare(evidence.answer[name], *wanted(evidence))

    def region(evidence: Evidence) -> Region | None:
        assert exact.region
        return exact.region(evidence) if is_small(evidence) else accepted(*wanted(evidence))

    return replace(exact, test=test, region=region)


def _fit(
    statement: Statement,
    prior_mean: Expr = S.Zero,
    variance: Expr = formulas.variance.value,
    evidence: Expr = formulas.log_marginal_likelihood.value,
) -> Iterator[Check]:
    mean = Each(prior_mean + array("solved_mean")[q], q < m)
    for condition, value in zip(statement.conditions, (mean, variance, evidence), strict=True):
        yield _at_any_size(condition, substitute(value.xreplace(_SOLVED), KERNEL), prior_mean)


CHECKS: Checks = {"gp.fit": _fit}
