"""Runs a target's offers in several processes, each with a copy of the target.

A result depends on its offer and the seed alone, so it is the same with any number of jobs.
"""

import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection
from queue import SimpleQueue

from mlcanon.conformance.base.errors import UsageError
from mlcanon.conformance.checking.replay import Stored
from mlcanon.conformance.judging.declared import entry_for
from mlcanon.conformance.judging.results import Result
from mlcanon.conformance.judging.run import cases_for, run
from mlcanon.conformance.reporting.baseline import Baseline
from mlcanon.conformance.transport.garbage import collect_seldom
from mlcanon.conformance.transport.protocol import Offer
from mlcanon.conformance.transport.session import Session

_Outcome = Result | UsageError
_FIRST_CASE = 5  # times the timeout, since it may have to compile


@dataclass(frozen=True)
class Plan:
    command: list[str]
    timeout: float
    seed: int
    cases: int | None
    known: Baseline
    stored: Mapping[tuple[str, str], Stored]
    """The findings to replay, by id and label."""
    measuring: bool = False
    """Whether results carry the readings that the HTML report draws."""

    def start(self) -> Session:
        return Session(self.command, self.timeout, _FIRST_CASE * self.timeout)

    def result(self, session: Session, offer: Offer) -> Result:
        own_cases = self.known.has_cases(self.seed, self.cases)
        mark = partial(self.known.mark, offer.id, offer.label, own_cases)
        ask, stored = partial(session.ask, offer), self.stored.get((offer.id, offer.label))
        if stored and not stored.is_offered(session.handshake):
            return run(offer, ask, [])
        if stored and not stored.obstacle(offer):
            return stored.replay(offer, ask, mark, measuring=self.measuring)
        cases = cases_for(offer, self.seed, self.cases)
        return run(offer, ask, cases, mark, measuring=self.measuring)


def usual_jobs() -> int:
    """One for each core, up to four."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, 4)


def _end_with_the_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)  # the target then ends too, as it does whenever its session's process dies


def _work(pipe: Connection) -> None:
    signal.signal(signal.SIGINT, lambda *_: None)  # the parent answers Ctrl-C
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # leaves the `with`, and ends the target
    if sys.platform != "win32":
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGINT])  # the target would inherit it
    collect_seldom()
    threading.Thread(target=_end_with_the_parent, daemon=True).start()
    try:
        plan: Plan = pipe.recv()
        with plan.start() as session:
            while offer := pipe.recv():
                pipe.send(plan.result(session, offer))
    except UsageError as error:
        pipe.send(error)
    except (EOFError, BrokenPipeError):
        return  # the parent has gone


@contextmanager
def interrupts_held() -> Iterator[None]:
    """A process started here inherits the mask, so Ctrl-C cannot break into its imports."""
    if sys.platform == "win32":
        yield
        return
    resource_tracker.ensure_running()  # starting it would lift the mask
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _take(waiting: deque[Offer]) -> Offer | None:
    try:
        return waiting.popleft()
    except IndexError:
        return None


def _feed(
    pipe: Connection,
    plan: Plan,
    offer: Offer | None,
    waiting: deque[Offer],
    done: SimpleQueue[_Outcome],
) -> None:
    """Keeps one worker busy while the parent is at an offer of its own."""
    with pipe:
        try:
            pipe.send(plan)  # as an argument, a large one would hold up the worker's start
            pipe.send(offer)
            while offer:
                outcome, offer = pipe.recv(), _take(waiting)
                done.put(outcome)
                pipe.send(offer)
        except (EOFError, OSError):
            done.put(UsageError("a job's process ended early: try --jobs 1"))


def finishing(
    plan: Plan, session: Session, offers: Sequence[Offer], jobs: int
) -> Generator[Result, None, None]:
    """The results in the order in which they finish. This process, with `session`, is one job.

    Closing the iterator ends every other.
    """
    others = min(jobs, len(offers)) - 1
    if others:  # a long one that started last would keep the other jobs waiting
        offers = sorted(offers, key=lambda offer: entry_for(offer).kind != "problem")
    context, waiting = multiprocessing.get_context("spawn"), deque(offers[others:])
    done: SimpleQueue[_Outcome] = SimpleQueue()
    workers = []
    try:
        for first in offers[:others]:
            ours, theirs = context.Pipe()
            worker = context.Process(target=_work, args=(theirs,), daemon=True)
            with interrupts_held(), theirs:
                worker.start()
                workers.append(worker)
            threading.Thread(
                target=_feed, args=(ours, plan, first, waiting, done), daemon=True
            ).start()
        for _ in offers:
            if done.empty() and (offer := _take(waiting)):
                yield plan.result(session, offer)
            elif isinstance(outcome := done.get(), UsageError):
                raise outcome
            else:
                yield outcome
        for worker in workers:
            worker.join()
    finally:
        for worker in workers:
            worker.terminate()
            worker.join()
