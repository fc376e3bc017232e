"""A random forest, judged by what holds for every seed and by statistical tests."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from sympy import Symbol, log

from mlcanon.spec.catalogue.conditions import (
    OPEN,
    Condition,
    Evidence,
    Outcome,
    Test,
    labels_follow_probabilities,
)
from mlcanon.spec.catalogue.entries import Problem
from mlcanon.spec.catalogue.fitting import labels, predictions, probabilities
from mlcanon.spec.catalogue.judged import Cost, Variant
from mlcanon.spec.forest import bootstrap, voting
from mlcanon.spec.forest.chance import LEVEL
from mlcanon.spec.forest.formulas import trees
from mlcanon.spec.language.domains import classes, one_of, targets, whole
from mlcanon.spec.language.draw import Draw
from mlcanon.spec.language.symbols import K, d, m, n
from mlcanon.spec.language.values import Values
from mlcanon.spec.language.variables import Matrix, Scalar, Size, Vector
from mlcanon.spec.tree import domains

# With this many trees a row that is never drawn fails the test, as does a wrong label on a row
# that has this many copies. Trees take time, so most cases have only a few.
MANY_TREES, COPIES = 40, 4


def _classifies(values: Values) -> bool:
    return bool(values["task"] == "classification")


def _regresses(values: Values) -> bool:
    return not _classifies(values)


def _separated(values: Values) -> bool:
    """Whether along some feature the classes are at most 2 wide and at least 1 apart."""
    X, y = values["X"], values["y"]
    distances, mates = np.abs(X[:, None] - X), (y[:, None] == y)[..., None]
    return bool(np.where(mates, distances <= 2, distances >= 1).all(axis=(0, 1)).any())


def _build(values: dict[str, Any], draw: Draw) -> None:
    domains.checkerboard(values, draw)
    rows, features = values["X"].shape
    if _classifies(values) and rows > features and _separated(values):
        cores = np.unique(values["y"], return_index=True)[1].repeat(COPIES - 1)
        order = draw.shuffled([*range(rows), *cores])
        values.update(X=values["X"][order], y=values["y"][order], trees=np.array(MANY_TREES))
    elif rows >= 20 or "checkerboard" in draw.traits or draw.integer(0, 39) == 0:
        values["trees"] = np.array(MANY_TREES)


def _agreement(evidence: Evidence) -> Outcome:
    """Two outputs that agree may both be wrong, so this earns no credit."""
    outcome = labels_follow_probabilities.test(evidence)
    return outcome if outcome.state == "broken" else OPEN


def _conditions(soft: bool = False) -> list[Condition]:
    def on_samples(name: str, statement: str, test: Test) -> Condition:
        return Condition(name, statement, ("samples",), test, discrete=True)

    def on(output: str, statement: str, test: Test) -> Condition:
        return Condition(output, statement, (output,), test, discrete=output == "labels")

    grown = "each tree gives y to the rows that it drew, unless an equal row has another y"
    return [
        on_samples("samples", "each tree draws n rows, numbered from 0", bootstrap.valid),
        on_samples("uniform", "every row is as likely as any other", bootstrap.uniform),
        on_samples("replacement", "rows are drawn with replacement", bootstrap.with_replacement),
        on_samples("independent", "each tree draws its own sample", bootstrap.independent),
        Condition("fully_grown", grown, ("votes",), voting.fully_grown),
        on("labels", "a mode of the votes", partial(voting.labels, soft)),
        on("probabilities", "the shares of the votes", partial(voting.probabilities, soft)),
        on("predictions", "the mean of the votes", voting.predictions),
        replace(labels_follow_probabilities, test=_agreement),
    ]


depth = Symbol("h", positive=True)

fit = Problem(
    "forest.fit",
    "Fully grown trees on bootstrap samples",
    inputs=[
        domains.rows("checkerboard"),
        Vector("y", n, domain=classes(K)).only(_classifies),
        Vector("y", n, domain=targets).only(_regresses),
        Scalar("task", domain=one_of("classification", "regression")),
        Size(trees, domain=whole(1, drawn=(1, 4))),
        Scalar("seed", domain=whole(0, drawn=(0, 9999))),
        domains.query,
    ],
    outputs=[
        Matrix("samples", trees, n),
        Matrix("votes", trees, m),
        labels.only(_classifies),
        probabilities.only(_classifies),
        predictions.only(_regresses),
    ],
    conditions=_conditions,
    build=_build,
    conventions={"soft voting": Variant({"soft": True})},
    mistakes={"rows numbered from 1": Variant(outputs={"samples": lambda rows, _: rows - 1})},
    assumptions=[
        "The target is nearly constant on boxes with sides along the features.",
        "The trees' errors are not all alike. The features need not be independent.",
    ],
    cost=Cost(
        time=d * n * log(n) + trees * d * n * depth,
        space=n * d + trees * n,
        prediction=trees * depth,
        parameters=trees * n,
        where="h is the depth: about log n for a balanced tree, and at worst n",
    ),
    note="A tree's samples may come in any order. Soft voting averages the leaves' class shares, "
    "which differs only where equal rows have different labels. Without votes, labels and "
    "probabilities are judged on the training rows that most trees must have drawn. A right "
    f"forest fails a statistical test with a chance below {6 * LEVEL:g} for each case.",
)
