"""Judges by the links that are sure, and by those that rounding leaves possible.

Where the two are the same, as they nearly always are, just the right answers pass.
"""

from collections.abc import Callable, Iterator

import numpy as np

from mlcanon.conformance.conditions import choice
from mlcanon.conformance.conditions.evidence import HELD, OPEN, Check, Evidence, Outcome
from mlcanon.conformance.conditions.regions import Region, around
from mlcanon.conformance.families import Checks
from mlcanon.conformance.families.dbscan.graph import Graph, are_cores, links
from mlcanon.spec.catalogue.statement import Condition, Statement
from mlcanon.spec.language.draw import Numbers
from mlcanon.spec.language.values import Array, Mask


def _right_answer(graph: Graph) -> Numbers:
    (rows, cores), first = graph.to_cores, np.full(len(graph.core), len(graph.core))
    np.minimum.at(first, rows, graph.components[cores])
    return np.where(graph.member, np.searchsorted(np.unique(first[graph.member]), first), -1)


# Each gives the rows that break its condition.


def _noise(got: Array, sure: Graph, possible: Graph) -> Mask:
    return np.where(got == -1, sure.member, ~possible.member | (got < 0) | (got % 1 != 0))


def _linked(got: Array, sure: Graph, possible: Graph) -> Mask:
    rows, cores = sure.to_cores
    return sure.core & sure.marked(rows[got[rows] != got[cores]])


def _separate(got: Array, sure: Graph, possible: Graph) -> Mask:
    rows = np.flatnonzero(possible.core & (got >= 0))
    _, firsts, cluster = np.unique(got[rows], return_index=True, return_inverse=True)
    components = possible.components[rows]
    return possible.marked(rows[components != components[firsts][cluster]])


def _border(got: Array, sure: Graph, possible: Graph) -> Mask:
    rows, cores = possible.to_cores
    return (got >= 0) & possible.member & ~possible.marked(rows[got[rows] == got[cores]])


def _fit(
    statement: Statement, strict: bool = False, counts_itself: bool = True, borders: bool = True
) -> Iterator[Check]:
    def graph(evidence: Evidence, side: int, step: int, tolerance: float) -> Graph:
        """`side` is the way in which a distance and a weight may be rounded."""
        near = links(evidence, side, step, tolerance, strict)
        return Graph(near, are_cores(evidence, near, side, tolerance, counts_itself), borders)

    def graphs(evidence: Evidence) -> Iterator[tuple[Graph, Graph]]:
        """What is sure and what is possible, as the allowance grows."""
        for step in 0, 1:
            sure, possible = (
                evidence.once(graph, side, step, evidence.precision.tolerance) for side in (-1, 1)
            )
            yield sure, possible

    def cores(evidence: Evidence) -> Iterator[Mask]:
        return (np.column_stack([~sure.core, may.core]) for sure, may in graphs(evidence))

    def region(evidence: Evidence) -> Region:
        *_, (_, possible) = graphs(evidence)
        return around(np.where(possible.member, 0, -1), np.where(possible.member, np.inf, 0))

    def check(condition: Condition, faults: Callable[[Array, Graph, Graph], Mask]) -> Check:
        def test(evidence: Evidence) -> Outcome:
            got, said = evidence.answer["assignment"], evidence.answer.get("core")
            for sure, possible in graphs(evidence):
                is_open = not sure.core.any() and possible.core.all()
                if said is not None and ((said == sure.core) | (said == possible.core)).all():
                    sure, possible = (one.with_cores(said == 1) for one in (sure, possible))
                if not (rows := np.flatnonzero(faults(got, sure, possible))).size:
                    return OPEN if is_open else HELD
            note = f"It fails at row {rows[0]}. The expected clusters may have any numbers."
            right = _right_answer(evidence.once(graph, 0, 0, 0.0))
            return choice.mislabelled(got, right, note)

        own = region if faults is _noise else None
        return Check(condition, ("assignment",), test, discrete=True, region=own)

    yield choice.among_the_right(statement["core"], ("core",), cores)
    yield from map(check, statement.conditions[1:], (_noise, _linked, _separate, _border))


CHECKS: Checks = {"dbscan.fit": _fit}
