"""Runs a target's offers in several processes, each with a copy of the target.

A result depends on its offer and the seed alone, so it is the same with any number of jobs.
"""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Generator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from multiprocessing.connection import Connection, wait

from mlcanon.conformance.baseline import Baseline
from mlcanon.conformance.errors import UsageError
from mlcanon.conformance.judging.run import cases_for, run
from mlcanon.conformance.replay import Stored
from mlcanon.conformance.report import Result
from mlcanon.conformance.transport.protocol import Offer
from mlcanon.conformance.transport.session import Session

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

    def start(self) -> Session:
        return Session(self.command, self.timeout, _FIRST_CASE * self.timeout)

    def result(self, session: Session, offer: Offer) -> Result:
        mark = partial(self.known.mark, offer.id, offer.label)
        ask, stored = partial(session.ask, offer), self.stored.get((offer.id, offer.label))
        if stored and not stored.is_offered(session.handshake):
            return run(offer, ask, [])
        if stored and not stored.obstacle(offer):
            return stored.replay(offer, ask, mark)
        return run(offer, ask, cases_for(offer, self.seed, self.cases), mark)


def _end_with_the_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)  # the target then ends too, as it does whenever its session's process dies


def _work(plan: Plan, pipe: Connection) -> None:
    signal.signal(signal.SIGINT, lambda *_: None)  # the parent answers Ctrl-C
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # leaves the `with`, and ends the target
    threading.Thread(target=_end_with_the_parent, daemon=True).start()
    try:
        with plan.start() as session:
            while offer := pipe.recv():
                pipe.send(plan.result(session, offer))
    except UsageError as error:
        pipe.send(error)
    except (EOFError, BrokenPipeError):
        return  # the parent has gone


def in_parallel(plan: Plan, offers: Sequence[Offer], jobs: int) -> Generator[Result, None, None]:
    """The results in the order in which they finish. Closing the iterator ends every process."""
    context, waiting = multiprocessing.get_context("spawn"), list(reversed(offers))
    workers, busy = [], []
    try:
        for _ in range(min(jobs, len(offers))):
            ours, theirs = context.Pipe()
            worker = context.Process(target=_work, args=(plan, theirs), daemon=True)
            worker.start()
            workers.append(worker)
            theirs.close()
            ours.send(waiting.pop())
            busy.append(ours)
        while busy:
            ready = wait(busy)
            for pipe in [one for one in busy if one in ready]:
                try:
                    result = pipe.recv()
                except (EOFError, ConnectionError):
                    raise UsageError("a job's process ended early: try --jobs 1") from None
                if isinstance(result, UsageError):
                    raise result
                if not waiting:
                    busy.remove(pipe)
                pipe.send(waiting.pop() if waiting else None)
                yield result
        for worker in workers:
            worker.join()
    finally:
        for worker in workers:
            worker.terminate()
            worker.join()
