"""Fitting a linear model by least squares."""

from dataclasses import replace
from functools import partial

import numpy as np
from flint import fmpq_mat

from mlcanon.spec.catalogue.conditions import Condition, Evidence, Outcome, compare
from mlcanon.spec.catalogue.entries import Problem
from mlcanon.spec.catalogue.fitting import predictions, query, sample_weight, weights_ignored
from mlcanon.spec.catalogue.judged import Cost, Variant
from mlcanon.spec.evaluation.tolerance import IMPRECISE
from mlcanon.spec.language.symbols import d, n
from mlcanon.spec.language.values import Array
from mlcanon.spec.linear import cases
from mlcanon.spec.linear.exact import exact, rounded, selection, with_ones
from mlcanon.spec.linear.formulas import coef, intercept, predict, y
from mlcanon.spec.linear.least_squares import Solution, solve
from mlcanon.spec.linear.minimisers import extends, parameter_rows, returned_parameters

at_queries = predict.of(X=query)


def _training(evidence: Evidence) -> tuple[Array, Array, Array]:
    inputs = evidence.inputs
    kept = inputs["sample_weight"] > 0
    return with_ones(inputs["X"][kept]), inputs["y"][kept], inputs["sample_weight"][kept]


def exact_solution(evidence: Evidence, ones: int) -> Solution:
    rows, targets, weights = _training(evidence)
    rows[:, 0] = ones
    solution = solve(rows, targets, weights)
    if ones:
        return solution
    # The first null vector is that of the column of zeros. Without it the intercept must be 0.
    null = solution.minimisers.null
    others = null * selection(range(1, null.ncols()), null.ncols())
    return replace(solution, minimisers=replace(solution.minimisers, null=others))


def tolerance_scale(evidence: Evidence, ones: int, forms: fmpq_mat) -> Array:
    """The size that a tolerance refers to: a form's value if each feature's range moved y fully."""
    rows, targets, _ = _training(evidence)
    ranges = np.ptp(rows, axis=0) if ones else np.abs(rows).max(axis=0)
    terms = ranges * evidence.once(exact_solution, ones).minimisers.sizes
    level = max(np.abs(targets - evidence.offsets.get("y", 0)).max(), terms.max())
    # About the first row, so that an offset in the features does not count.
    shift = np.eye(len(ranges))
    shift[0, 1:] = -ones * rows[0, 1:]
    per_unit = np.divide(1, ranges, out=np.zeros(len(ranges)), where=ranges > 0)
    per_unit[0] = 1
    return np.asarray(level * (np.abs(rounded(forms * exact(shift))) @ per_unit))


def _judge(evidence: Evidence, ones: int, rows: Array, got: Array, most: float = np.inf) -> Outcome:
    """The answer's own coefficients may widen the allowance, by `most` of the scale at most."""
    solution, precision = evidence.once(exact_solution, ones), evidence.precision
    minimisers = solution.minimisers

    def allowed(forms: fmpq_mat) -> Array:
        rounding = solution.rounding(forms, minimisers.sizes, precision.reach)
        if minimisers.unique and not precision.tolerance:
            return rounding
        scale = tolerance_scale(evidence, ones, forms)
        own = solution.rounding(forms, minimisers.sizes_in(evidence.answer), precision.reach)
        return np.asarray(np.fmin(own, rounding + most * scale) + precision.tolerance * scale)

    return extends(evidence, minimisers, rows, got, minimisers.sizes, allowed)


def _judge_values(evidence: Evidence, ones: int, rows: Array, got: Array) -> Outcome:
    """A solver that misses a deficient rank has huge coefficients. They excuse no wrong value."""
    return _judge(evidence, ones, rows, got, IMPRECISE[evidence.precision.dtype])


def _parameter(name: str, ones: int, evidence: Evidence) -> Outcome:
    rows = parameter_rows(name, evidence.inputs["d"])
    return _judge(evidence, ones, rows, evidence.answer[name])


def _fitted_values(ones: int, evidence: Evidence) -> Outcome:
    """Errors that are each allowed in an ill-conditioned fit must still cancel on the data."""
    rows = _training(evidence)[0]
    fitted = rounded(exact(rows) * exact(returned_parameters(evidence.answer)))[:, 0]
    return _judge_values(evidence, ones, rows, fitted)


def _predictions(ones: int, evidence: Evidence) -> Outcome:
    rows = with_ones(evidence.inputs["query"])
    return _judge_values(evidence, ones, rows, evidence.answer["predictions"])


def _agreement(ones: int, evidence: Evidence) -> Outcome:
    """Beside one of the parameters, the predictions must come from the same minimiser."""
    answer, inputs = evidence.answer, evidence.inputs
    name = "coef" if "coef" in answer else "intercept"
    rows = np.vstack([parameter_rows(name, inputs["d"]), with_ones(inputs["query"])])
    return _judge(evidence, ones, rows, np.append(answer[name], answer["predictions"]))


def _same_model(evidence: Evidence) -> Outcome:
    # A solver may predict about the data's centre, or as a projection of y.
    rows, targets, _ = _training(evidence)
    terms = np.abs(rows).max(axis=0) @ np.abs(returned_parameters(evidence.answer))
    floor = evidence.precision.reach * (terms + np.abs(targets).max())
    expected = evidence.expect(at_queries)
    return compare(evidence.answer["predictions"], expected, evidence.precision.tolerance, floor)


def _conditions(ones: int = 1) -> list[Condition]:
    def belongs(name: str, statement: str) -> Condition:
        return Condition(name, statement, (name,), partial(_parameter, name, ones), sharp=True)

    both, one_model = ("coef", "intercept"), "the outputs come from one minimiser"
    agreement = partial(_agreement, ones)
    return [
        belongs("coef", "the coefficients are a minimiser's"),
        belongs("intercept", "the intercept is a minimiser's"),
        Condition(
            "fitted_values",
            "on the rows with weight, intercept + X·coef is the projection of y",
            both,
            partial(_fitted_values, ones),
            sharp=True,
        ),
        Condition(
            "predictions",
            "the predictions are a minimiser's",
            ("predictions",),
            partial(_predictions, ones),
            sharp=True,
        ),
        Condition("agreement", one_model, (*both, "predictions"), _same_model),
        Condition("agreement", one_model, ("coef", "predictions"), agreement, ("intercept",)),
        Condition("agreement", one_model, ("intercept", "predictions"), agreement, ("coef",)),
    ]


fit = Problem(
    "linear.fit",
    "Least squares with an intercept",
    inputs=[cases.X, y, query, sample_weight],
    outputs=[coef, intercept, predictions],
    conditions=_conditions,
    build=cases.build,
    mistakes={
        "no intercept": Variant({"ones": 0}),
        "weights ignored": weights_ignored,
        "weights squared": Variant(inputs=lambda v: {"sample_weight": v["sample_weight"] ** 2}),
        "roots of the weights": Variant(
            inputs=lambda v: {"sample_weight": np.sqrt(v["sample_weight"])}
        ),
    },
    assumptions=[
        "The mean of y is linear in the features.",
        "For the least variance, the errors are uncorrelated, with variances ∝ 1/weight.",
    ],
    cost=Cost(time=n * d**2, space=n * d, prediction=d, parameters=d + 1),
    note="With deficient rank every minimiser is right. A step of gradient descent costs O(nd).",
)
