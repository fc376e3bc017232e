"""Runs a target's offers in several processes, each with a copy of the target.

A result depends on its offer and the seed alone, so it is the same with any number of jobs.
"""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, as_completed
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING

from mlcanon.conformance.base.errors import UsageError
from mlcanon.conformance.checking.plan import Plan
from mlcanon.conformance.judging.declared import entry_for
from mlcanon.conformance.judging.results import Result
from mlcanon.conformance.transport.pool import SPAWN, running
from mlcanon.conformance.transport.protocol import Offer
from mlcanon.conformance.transport.session import Session

if TYPE_CHECKING:
    from multiprocessing.sharedctypes import Synchronized


# How many offers the jobs have taken. Only a worker's start can hand it shared memory.
_taken: "Synchronized[int]"


def _share(taken: "Synchronized[int]") -> None:
    global _taken
    _taken = taken


def _untaken(offers: Sequence[Offer], taken: "Synchronized[int]") -> Iterator[Offer]:
    while True:
        with taken.get_lock():
            index = taken.value
            taken.value += 1
        if index >= len(offers):
            return
        yield offers[index]


def _work(plan: Plan, offers: Sequence[Offer], first: Offer) -> list[Result]:
    with plan.start() as session:
        return [plan.result(session, one) for one in chain([first], _untaken(offers, _taken))]


def results(
    plan: Plan, session: Session, offers: Sequence[Offer], jobs: int, done: Callable[[int], object]
) -> list[Result]:
    """In no order. This process, with `session`, is one job. `done` is told how many there are."""
    found, others = [], min(jobs, len(offers)) - 1
    if others < 1:
        for offer in offers:
            found.append(plan.result(session, offer))
            done(len(found))
        return found
    # A long one that started last would keep the other jobs waiting.
    offers = sorted(offers, key=lambda offer: entry_for(offer).kind != "problem")
    work, taken = partial(_work, plan, offers), SPAWN.Value("i", others)
    try:
        with running(work, offers[:others], others, partial(_share, taken)) as futures:
            for offer in _untaken(offers, taken):
                found.append(plan.result(session, offer))
                done(taken.value - others)
                if any(future.done() and future.exception() for future in futures):
                    break
            return found + [one for future in as_completed(futures) for one in future.result()]
    except BrokenExecutor:
        raise UsageError("a job's process ended early: try --jobs 1") from None
