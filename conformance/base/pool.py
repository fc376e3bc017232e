"""Maps a function over ids on several cores."""

import multiprocessing
import signal
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from mlcanon.conformance.checking.jobs import interrupts_held
from mlcanon.conformance.transport.garbage import collect_seldom

Outcome = TypeVar("Outcome")


def _prepare() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C
    collect_seldom()


def mapped(function: Callable[[str], Outcome], ids: Sequence[str], jobs: int) -> Iterator[Outcome]:
    """In the order of the ids. With fewer than two jobs, no process is started."""
    if jobs < 2:
        yield from map(function, ids)
        return
    with interrupts_held():
        pool = multiprocessing.get_context("spawn").Pool(jobs, _prepare)
    with pool:
        yield from pool.imap(function, ids)
