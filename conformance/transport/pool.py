"""Calls a function in processes of our own, which end with this one however it ends."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from contextlib import contextmanager
from multiprocessing.connection import Connection, wait
from typing import TypeVar

from mlcanon.conformance.transport.garbage import collect_seldom
from mlcanon.conformance.transport.limits import EXIT_SECONDS

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

SPAWN = multiprocessing.get_context("spawn")
# A worker that ended while it sent an outcome would leave the executor waiting for the rest.
_between_calls = threading.Lock()


def usual_jobs() -> int:
    """One for each core, up to four."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, 4)


def _hold_interrupts(held: bool) -> None:
    """A process inherits this, so Ctrl-C cannot break into a worker's imports."""
    if sys.platform != "win32":
        signal.pthread_sigmask(signal.SIG_BLOCK if held else signal.SIG_UNBLOCK, [signal.SIGINT])


def _end_with(lifeline: Connection) -> None:
    wait([lifeline])
    _between_calls.acquire(timeout=EXIT_SECONDS)
    os._exit(1)  # a target then ends too, as it does whenever its session's process dies


def _start(lifeline: Connection, prepare: Callable[[], object] | None) -> None:
    signal.signal(signal.SIGINT, lambda *_: None)  # the parent answers Ctrl-C
    _hold_interrupts(False)
    collect_seldom()
    _between_calls.acquire()
    threading.Thread(target=_end_with, args=(lifeline,), daemon=True).start()
    if prepare:
        prepare()


def _call(function: Callable[[Item], Outcome], item: Item) -> Outcome:
    _between_calls.release()
    try:
        return function(item)
    finally:
        _between_calls.acquire()


@contextmanager
def running(
    function: Callable[[Item], Outcome],
    items: Sequence[Item],
    jobs: int,
    prepare: Callable[[], object] | None = None,
) -> Iterator[list[Future[Outcome]]]:
    """A future for each item. Each worker calls `prepare` first. Leaving cuts every call short."""
    lifeline, our_end = SPAWN.Pipe(duplex=False)
    with lifeline, ProcessPoolExecutor(jobs, SPAWN, _start, (lifeline, prepare)) as pool, our_end:
        try:
            _hold_interrupts(True)
            futures = [pool.submit(_call, function, item) for item in items]
        finally:
            _hold_interrupts(False)
        yield futures


def mapped(function: Callable[[str], Outcome], ids: Sequence[str], jobs: int) -> Iterator[Outcome]:
    """In the order of the ids. With fewer than two jobs, no process is started."""
    if jobs < 2:
        yield from map(function, ids)
        return
    with running(function, ids, jobs) as futures:
        yield from map(Future.result, futures)
