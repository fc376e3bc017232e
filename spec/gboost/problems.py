"""The best constant, the best step along a direction, and a whole fit."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from sympy import Integer, Symbol, log

from mlcanon.spec.catalogue.conditions import HELD, OPEN, Condition, Evidence, Outcome, broken
from mlcanon.spec.catalogue.entries import Problem
from mlcanon.spec.catalogue.fitting import (
    labels,
    predictions,
    sample_weight,
    weighted_classes,
    weights_ignored,
)
from mlcanon.spec.catalogue.judged import Cost, Requirement, Variant
from mlcanon.spec.gboost.formulas import by_task, classifies, h, scored, word, y
from mlcanon.spec.gboost.objective import Objective
from mlcanon.spec.gboost.rounds import (
    Rule,
    agrees_with,
    follows_the_rounds,
    initial_is_best,
    is_not_far_off,
)
from mlcanon.spec.gboost.spans import exactly
from mlcanon.spec.language.domains import positive, reals, two_classes, whole
from mlcanon.spec.language.draw import Draw
from mlcanon.spec.language.symbols import d, m, n
from mlcanon.spec.language.values import Values
from mlcanon.spec.language.variables import Matrix, Scalar
from mlcanon.spec.tree import domains

always_squared = Variant(inputs=lambda v: {"loss": "squared_error"})

# The best constant


def _initial(rule: Rule) -> Condition:
    statement = "no constant has less loss: the mean, a median or the log-odds"
    return Condition("initial", statement, ("initial",), partial(initial_is_best, rule), sharp=True)


initial = Problem(
    "gboost.initial",
    "The constant score with the least loss",
    inputs=[*by_task(y, y.within(two_classes)), word, sample_weight],
    outputs=[Scalar("initial")],
    conditions=lambda: [_initial(Rule())],
    requires=[weighted_classes],
    mistakes={"weights ignored": weights_ignored, "mean for every loss": always_squared},
    assumptions=["The loss is convex in the score."],
    cost=Cost(time=n, space=n, prediction=Integer(1), parameters=Integer(1)),
    note="Where the weight divides evenly, every value between the two middle ones is a median.",
)

# The best step


def _step_is_best(evidence: Evidence) -> Outcome:
    got, objective, inputs = evidence.answer["step"], Objective.of(evidence), evidence.inputs
    longest = np.abs(inputs["h"]).max()
    if not longest:
        return OPEN
    steps = objective.best_steps(objective.rounded(exactly(inputs["F"])), exactly(inputs["h"]))
    scale = objective.size / longest + np.abs(np.clip(0, steps.low, steps.high))
    if (steps.widened(evidence.precision.tolerance * scale) & exactly(got)).empty:
        return broken(got, steps.shown(scale))
    return HELD if steps.width <= scale else OPEN


def _has_a_best_step(values: Values) -> bool:
    helps = (2 * values["y"] - 1) * values["h"] if classifies(values) else np.zeros(1)
    return bool((helps > 0).any() == (helps < 0).any())


step_size = Problem(
    "gboost.step_size",
    "The step along h with the least loss",
    inputs=[*scored, *by_task(h, h.within(reals)), word],
    outputs=[Scalar("step")],
    conditions=lambda: [
        Condition("step", "no real step has less loss", ("step",), _step_is_best, sharp=True)
    ],
    iterative=True,
    requires=[Requirement("some finite step is best", _has_a_best_step)],
    suits=lambda values: bool(values["h"].any()),
    mistakes={
        "sign lost": Variant(outputs={"step": lambda step, _: -step}),
        "least squares for every loss": always_squared,
    },
    assumptions=["The loss is convex in the score."],
    cost=Cost(
        time=n,
        space=n,
        prediction=Integer(1),
        parameters=Integer(1),
        where="for log_loss the time is that of one iteration",
    ),
    note="The step may be negative. For absolute_error a whole interval may be right.",
)

# A whole fit

rounds = Scalar("rounds", domain=whole(1, drawn=(1, 3)))
rates = replace(positive, draw=lambda draw, _: np.array(min(draw.number(0.25, 1, 0.25), 1)))
# Generated classes are never separated, so these do not count as labels that can be.
overlapping = replace(two_classes, traits=frozenset({"unbalanced"}))
depth = Symbol("max_depth", positive=True)
_MOST_POINTS = 6


def _overlap(values: dict[str, Any], draw: Draw) -> None:
    """Repeat each point with both labels. Then no leaf is pure, and every step is finite."""
    rows, outcomes = [], []
    for row, label in enumerate(values["y"][:_MOST_POINTS]):
        own = [1 - label] + [label] * draw.integer(1, 4)
        rows += [row] * len(own)
        outcomes += own
    values["X"], values["y"] = values["X"][rows], np.array(outcomes)
    if "sample_weight" in values:
        factors = draw.fill((len(rows),), lambda: draw.pick([0.5, 1, 1, 2]))
        values["sample_weight"] = values["sample_weight"][rows] * factors


def _one_round(values: dict[str, Any], draw: Draw) -> None:
    """One shallow round from a single median. Its kinks leave later rounds open without stages."""
    values["rounds"] = np.array(1)
    values["max_depth"] = np.array(draw.integer(1, 2)) * np.sign(values["max_depth"])
    odd = (len(values["y"]) - 1) | 1
    for name in values.keys() & {"X", "y", "sample_weight"}:
        values[name] = values[name][:odd]


def _build(values: dict[str, Any], draw: Draw) -> None:
    if classifies(values):
        _overlap(values, draw)
    elif values["loss"] == "absolute_error" and draw.integer(0, 1):
        _one_round(values, draw)


def _classes_overlap(values: Values) -> bool:
    if not classifies(values):
        return True
    kept = (values["X"][(values["sample_weight"] > 0) & (values["y"] == k)] for k in (0, 1))
    zeros, ones = ({*map(tuple, points.tolist())} for points in kept)
    return zeros == ones


_STATEMENTS = {
    "stages": "each round adds rate × the best step × a squared_error tree of the residuals",
    "predictions": "F after the last round, which adds rate × the best step × a right tree",
    "probabilities": "1 − σ(F) and σ(F), after the last round",
    "labels": "1 where the last F is positive, and 0 where it is negative",
}


def _fit_conditions(**settings: Any) -> list[Condition]:
    """The finest output that is returned is held to the rounds, and the others to it."""
    rule, outputs = Rule(**settings), tuple(_STATEMENTS)
    conditions = [_initial(rule)]
    for place, (output, statement) in enumerate(_STATEMENTS.items()):
        make = partial(Condition, output, statement, discrete=output == "labels")
        test = partial(follows_the_rounds, rule, output)
        conditions.append(make((output,), test, outputs[:place]))
        test = partial(is_not_far_off, rule, output)
        conditions.append(make((output,), test, outputs[:place], discrete=True))
        for earlier, finer in enumerate(outputs[:place]):
            test = partial(agrees_with, finer, output)
            conditions.append(make((output, finer), test, outputs[:earlier]))
    return conditions


fit = Problem(
    "gboost.fit",
    "Regression trees, each fitted to the residuals that the earlier ones leave",
    inputs=[
        domains.rows(),
        *by_task(y, y.within(overlapping)),
        word,
        rounds,
        domains.max_depth(3),
        Scalar("rate", domain=rates),
        domains.query,
        sample_weight,
    ],
    outputs=[
        Scalar("initial"),
        # After an infinite step these need not be finite.
        *(
            replace(output, padded=True)
            for output in (
                Matrix("stages", rounds, m),
                predictions,
                Matrix("probabilities", m, 2).only(classifies),
                labels.only(classifies),
            )
        ),
    ],
    conditions=_fit_conditions,
    iterative=classifies,
    requires=[weighted_classes],
    build=_build,
    suits=_classes_overlap,
    conventions={
        "exact step for each leaf": Variant({"step": "leaf"}),
        "Newton step for each leaf": Variant({"step": "newton"}),
        "no line search": Variant({"step": "none"}),
    },
    mistakes={
        "weights ignored": weights_ignored,
        "rate ignored": Variant(inputs=lambda v: {"rate": 1.0}),
        "starts at 0": Variant({"start": "zero"}),
        "starts at the mean": Variant({"start": "mean"}),
        "y - F for every loss": Variant({"residual": "gap"}),
        "one level too few": Variant(inputs=lambda v: {"max_depth": max(v["max_depth"] - 1, 0)}),
        "one level too many": Variant(inputs=lambda v: {"max_depth": v["max_depth"] + 1}),
    },
    assumptions=[
        "The loss is convex in the score, and has a derivative or a subgradient.",
        "The best score is nearly a sum of functions of at most max_depth features each.",
    ],
    cost=Cost(
        time=d * n * (log(n) + rounds * depth),
        space=n * d + rounds * 2**depth,
        prediction=rounds * depth,
        parameters=rounds * 2**depth,
        where="the features are sorted once, for all rounds",
    ),
    note="Where a tie or an infinite step leaves the rest open, the rest is not judged. Return "
    "initial and stages to have each round judged from the one before. absolute_error has no "
    "Newton step, so under that convention its leaves take their exact step, a median.",
)
