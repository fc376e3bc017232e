"""Runs a target's offers in several processes, each with a copy of the target.

A result depends on its offer and the seed alone, so it is the same with any number of jobs.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, as_completed
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING

from threadpoolctl import threadpool_limits

from mlcanon.conformance.base.errors import UsageError
from mlcanon.conformance.checking.plan import Plan
from mlcanon.conformance.judging.results import Result, is_relation
from mlcanon.conformance.transport.pool import SPAWN, running
from mlcanon.conformance.transport.protocol import Offer
from mlcanon.conformance.transport.session import Session
from mlcanon.spec import entries

if TYPE_CHECKING:
    from multiprocessing.sharedctypes import Synchronized

Batch = Sequence[Offer]
_ENTRIES_FOR_A_JOB = 4

# How many batches the jobs have taken. Only a worker's start can hand it shared memory.
_taken: "Synchronized[int]"


def _share(taken: "Synchronized[int]") -> None:
    global _taken
    _taken = taken
    threadpool_limits(1)


def _untaken(batches: Sequence[Batch], taken: "Synchronized[int]") -> Iterator[Batch]:
    while True:
        with taken.get_lock():
            index = taken.value
            taken.value += 1
        if index >= len(batches):
            return
        yield batches[index]


def _judged(plan: Plan, session: Session, batch: Batch) -> list[Result]:
    return [result for offer in batch for result in plan.results(session, offer)]


def _work(plan: Plan, batches: Sequence[Batch], first: Batch) -> list[Result]:
    with plan.start() as session:
        own = chain([first], _untaken(batches, _taken))
        return [result for batch in own for result in _judged(plan, session, batch)]


def _batches(offers: Sequence[Offer], jobs: int) -> list[Batch]:
    """Among several subjects, the relations of one stay together, since they share its fits.

    Among many entries, so do the labels of one, which share its cases and their right values.
    """
    are_many = len({offer.id for offer in offers}) >= _ENTRIES_FOR_A_JOB * jobs
    subjects = {offer.label for offer in offers if is_relation(offer.id)}
    batches = defaultdict(list)
    for offer in offers:
        if is_relation(offer.id):
            batches["" if len(subjects) > 1 else offer.id, offer.label].append(offer)
        else:
            batches[offer.id, "" if are_many else offer.label].append(offer)
    # A long one that started last would keep the other jobs waiting.
    return sorted(
        batches.values(),
        key=lambda batch: -len(batch) if entries[batch[0].id].kind == "problem" else 0,
    )


def results(
    plan: Plan,
    session: Session,
    offers: Sequence[Offer],
    jobs: int,
    done: Callable[[int, int], object],
) -> list[Result]:
    """In no order. This process, with `session`, is one job. `done` is told how far they are."""
    found, batches = [], _batches(offers, jobs)
    others = min(jobs, len(batches)) - 1
    if others < 1:
        for count, batch in enumerate(batches, start=1):
            found += _judged(plan, session, batch)
            done(count, len(batches))
        return found
    work, taken = partial(_work, plan, batches), SPAWN.Value("i", others)
    try:
        with (
            threadpool_limits(1),  # or BLAS's idle threads would spin against the other jobs
            running(work, batches[:others], others, partial(_share, taken)) as futures,
        ):
            for batch in _untaken(batches, taken):
                found += _judged(plan, session, batch)
                done(taken.value - others, len(batches))
                if any(future.done() and future.exception() for future in futures):
                    break
            return found + [one for future in as_completed(futures) for one in future.result()]
    except BrokenExecutor:
        raise UsageError("a job's process ended early: try --jobs 1") from None
