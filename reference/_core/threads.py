"""A thread pool for kernels that survives a fork.

numba's own ``parallel=True`` kills a forked child or aborts under two callers, depending on its
threading layer, so kernels release the GIL and run on Python's threads. The pool has only
locks that are written in C: Ctrl-C can leave ThreadPoolExecutor's held, and the exit then hangs.
"""

from __future__ import annotations

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import partial
from queue import SimpleQueue
from typing import TypeVar

from numba.core import config

from mlcanon.reference._core import convergence

T = TypeVar("T")
R = TypeVar("R")

# Arithmetic operations in a block. Waking a thread costs about as much as 100,000 of them.
BLOCK_WORK = 1 << 20
# More blocks than this would balance the load no better, and each may hold a partial result.
MAX_BLOCKS = 64

_jobs: SimpleQueue[Callable[[], None]] = SimpleQueue()
_workers: list[threading.Thread] = []
_lock = threading.Lock()
_limit: ContextVar[int | None] = ContextVar("limit", default=None)


def _forget_pool() -> None:
    """A forked child inherits the pool without its threads, and perhaps a held lock."""
    global _jobs, _workers, _lock
    _jobs, _workers, _lock = SimpleQueue(), [], threading.Lock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_pool)


def count() -> int:
    """The number of threads: NUMBA_NUM_THREADS, or else the cores that the process may use."""
    most = int(vars(config)["NUMBA_NUM_THREADS"])
    return min(most, _limit.get() or most)


@contextmanager
def limited(most: int | None) -> Iterator[None]:
    """In this block, the caller shares each job among so many threads at most."""
    token = _limit.set(most)
    try:
        yield
    finally:
        _limit.reset(token)


def _serve() -> None:
    while True:
        _jobs.get()()


def _submit(job: Callable[[], None]) -> None:
    with _lock:
        if len(_workers) < count() - 1:
            worker = threading.Thread(target=_serve, name=f"mlcanon_{len(_workers)}", daemon=True)
            worker.start()
            _workers.append(worker)
    _jobs.put(job)


def run(function: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """``[function(item) for item in items]``, on several threads.

    The caller works too and never waits for a helper that has not begun, so calls may nest. After
    an exception or an interrupt no further item is begun. The caller gives the helpers' warnings.
    """
    # A helper that never began stays in the pool's queue, so `work` must end up holding no data.
    pending = deque(enumerate(partial(function, item) for item in items))
    spare = min(count(), len(pending)) - 1
    if spare <= 0:
        return [call() for _, call in pending]
    results: dict[int, R] = {}

    def work() -> None:
        try:
            while True:
                try:
                    index, call = pending.popleft()
                except IndexError:
                    return
                results[index] = call()
        finally:
            pending.clear()

    def assist(turn: threading.Lock) -> None:
        with turn, convergence.sent_to(messages.append), limited(limit):
            try:
                work()
            except BaseException as error:
                errors.append(error)

    def wait() -> None:
        for turn in turns:
            with turn:
                pass

    # A helper holds its lock while it works. One that begins late finds nothing to do.
    turns = [threading.Lock() for _ in range(spare)]
    limit = _limit.get() and 1  # under a limit, helpers call no helpers of their own
    messages: list[str] = []
    errors: list[BaseException] = []
    try:
        with suppress(RuntimeError):  # no thread can start while the interpreter shuts down
            for turn in turns:
                _submit(partial(assist, turn))
        work()
        wait()
    finally:
        pending.clear()
        wait()  # also if the first wait was interrupted, so that no work outlives the call
    if errors:
        raise errors[0]
    for message in messages:
        convergence.warn(message)
    return [results.pop(index) for index in range(len(results))]


def fold(function: Callable[[T], R], items: Iterable[T], take: Callable[[T, R], None]) -> None:
    """``take(item, function(item))`` for each item, with `function` on several threads.

    The results are taken one at a time and in order, and each is held only until its turn.
    """
    waiting, lock = deque(enumerate(items)), threading.Lock()
    ready: dict[int, R] = {}

    def work(entry: tuple[int, T]) -> None:
        result = function(entry[1])
        with lock:
            ready[entry[0]] = result
            while waiting and waiting[0][0] in ready:
                index, item = waiting.popleft()
                take(item, ready.pop(index))

    run(work, list(waiting))


def chunks(start: int, stop: int, size: int) -> list[slice]:
    """``range(start, stop)`` in parts of this size, of which the last may be shorter."""
    return [slice(first, min(first + size, stop)) for first in range(start, stop, size)]


def even_parts(n: int, count: int) -> list[slice]:
    """``range(n)`` in this many parts, whose sizes differ by 1 at most."""
    return [slice(n * part // count, n * (part + 1) // count) for part in range(count)]


def shares(n: int, work: int, most: int = MAX_BLOCKS) -> list[slice]:
    """Even parts of ``range(n)`` for a job of so much work: one, or else up to `most`."""
    return even_parts(n, max(1, min(n, most, MAX_BLOCKS, work // BLOCK_WORK)))


def over_blocks(function: Callable[[int, int], R], n: int, work_per_item: int) -> list[R]:
    """Call ``function(start, stop)`` on blocks that cover ``range(n)``; list the results in order.

    The blocks do not depend on the number of threads, so neither does a sum of the results. A
    small job is one block, on the caller's thread.
    """
    if n * work_per_item < 2 * BLOCK_WORK:
        return [function(0, n)]
    return run(lambda part: function(part.start, part.stop), shares(n, n * work_per_item))
