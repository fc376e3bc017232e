"""The statements' conditions, each at the splits or the nodes that a search finds for it."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np
from sympy import Expr

from mlcanon.conformance.conditions import choice
from mlcanon.conformance.conditions.evidence import Check, Evidence, Outcome
from mlcanon.conformance.conditions.regions import Option, Region, between, one_of
from mlcanon.conformance.conditions.values import accepted, compare
from mlcanon.conformance.families import Checks
from mlcanon.conformance.families.tree import growth, large, large_leaves
from mlcanon.conformance.families.tree.leaves import Output
from mlcanon.conformance.families.tree.search import is_large
from mlcanon.conformance.families.tree.splits import root
from mlcanon.spec.catalogue.statement import Condition, Statement
from mlcanon.spec.evaluation.tolerance import Expected
from mlcanon.spec.language.nodes import ArgMax, Each, MaxOver
from mlcanon.spec.language.rewrite import parts
from mlcanon.spec.language.statements import Equals
from mlcanon.spec.language.values import Mask
from mlcanon.spec.tree.problems import ARRAYS


def _or_large(check: Check, test: Callable[[Evidence], Outcome]) -> Check:
    """With another test for a large case, which has no region."""
    region = check.region
    return replace(
        check,
        test=lambda evidence: (test if is_large(evidence) else check.test)(evidence),
        region=region and (lambda evidence: None if is_large(evidence) else region(evidence)),
    )


def _best_split(statement: Statement) -> Iterator[Check]:
    gain = statement.maximise

    def is_best(evidence: Evidence) -> Outcome:
        split = {name: value for name, value in evidence.answer.items() if name != "gain"}
        return root(evidence, gain).judge(evidence.precision.tolerance, **split)

    def features(evidence: Evidence) -> Region:
        *_, best = root(evidence, gain).best_splits(evidence.precision.tolerance)
        return one_of([[Option(split.feature, 0.0) for split in best]], ())

    def thresholds(evidence: Evidence) -> Region | None:
        *_, best = root(evidence, gain).best_splits(evidence.precision.tolerance)
        if not np.isfinite([(split.low, split.high) for split in best]).all():
            return None
        gaps = (between(split.low, split.high) for split in best)
        options = [Option(float(gap.expected), float(gap.allowance)) for gap in gaps]
        return replace(one_of([options], ()), has_intervals=True)

    def sides(evidence: Evidence) -> Iterator[Mask]:
        for best in root(evidence, gain).best_splits(evidence.precision.tolerance):
            yield np.isin([0, 1], [side for split in best for side in split.missing_left])

    def most(evidence: Evidence) -> tuple[Expected, float]:
        return root(evidence, gain).over_splits(MaxOver), evidence.precision.tolerance

    of_split = partial(Check, statement["best_split"], test=is_best, discrete=True)
    alone = choice.among_the_right(statement["best_split"], ("missing_left",), sides)
    for check in (
        of_split(("feature",), also=("threshold", "missing_left"), region=features),
        of_split(("threshold",), unless=("feature",), also=("missing_left",), region=thresholds),
        replace(alone, unless=("feature", "threshold")),
    ):
        yield _or_large(check, large.root_split)
    of_gain = Check(
        statement["gain"],
        ("gain",),
        lambda evidence: compare(evidence.answer["gain"], *most(evidence)),
        sharp=True,
        region=lambda evidence: accepted(*most(evidence)),
    )
    yield _or_large(of_gain, large.root_gain)


def _value(condition: Condition) -> Expr:
    """What the claim gives its output, or the scores that it chooses by."""
    (definition,) = parts(condition.claim, Equals)
    value = definition.value
    return Each(*value.args) if isinstance(value, ArgMax) else value


def _fit(statement: Statement) -> Iterator[Check]:
    gain = statement.maximise
    yield Check(
        statement["structure"], ARRAYS, growth.structure, discrete=True, also=("missing_left",)
    )
    yield Check(statement["max_depth"], ARRAYS, growth.depth, discrete=True)
    for name, rule, of_many in (
        ("best_split", growth.best_split, large.every_split),
        ("missing_split", growth.no_missing_split, large.no_missing_split),
    ):
        test = partial(growth.at_each_node, rule, gain)
        check = Check(statement[name], ARRAYS, test, discrete=True, also=("missing_left",))
        yield _or_large(check, of_many)
    of_node = partial(growth.impurity, _value(statement["impurity"]))
    test = partial(growth.at_each_node, of_node, gain)
    check = Check(statement["impurity"], (*ARRAYS, "impurity"), test, sharp=True)
    yield _or_large(check, large.impurity)
    for name in "labels", "probabilities", "predictions":
        own, discrete = Output(name, gain, _value(statement[name])), name == "labels"
        check = Check(statement[name], (name,), own.test, discrete=discrete, region=own.region)
        yield _or_large(check, partial(large_leaves.test, name))


CHECKS: Checks = {"tree.best_split": _best_split, "tree.fit": _fit}
