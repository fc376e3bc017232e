"""Runs each task in a fork of this process, which inherits whatever is loaded."""

import gc
import os
import pickle
import signal
import tempfile
import traceback
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import IO, Generic, NoReturn, TypeVar

T = TypeVar("T")
R = TypeVar("R")


@dataclass(frozen=True)
class Ending(Generic[R]):
    result: R | None
    """None if the task raised, or the fork died."""
    traceback: str
    signal: int | None
    seconds: float
    """Of CPU time."""


def _child(work: Callable[[T, Callable[[R], NoReturn]], R], task: T, file: IO[bytes]) -> NoReturn:
    def finish(result: R | None, trace: str = "") -> NoReturn:
        file.write(pickle.dumps((result, trace)))
        file.flush()
        os._exit(0)

    try:
        nothing = os.open(os.devnull, os.O_WRONLY)
        for stream in (1, 2):  # LAPACK prints its complaints
            os.dup2(nothing, stream)
        finish(work(task, finish))
    except Exception:
        finish(None, traceback.format_exc())
    finally:
        os._exit(1)


def each(
    work: Callable[[T, Callable[[R], NoReturn]], R], tasks: Iterable[T], jobs: int
) -> Iterator[tuple[T, Ending[R]]]:
    """In the order in which they end. `work` may end early by calling its second argument."""
    running: dict[int, tuple[T, IO[bytes]]] = {}

    def collect() -> tuple[T, Ending[R]]:
        pid, status, usage = os.wait4(-1, 0)
        task, file = running.pop(pid)
        with file:
            file.seek(0)
            result, trace = pickle.load(file) if status == 0 else (None, "")
        killer = os.WTERMSIG(status) if os.WIFSIGNALED(status) else None
        return task, Ending(result, trace, killer, usage.ru_utime + usage.ru_stime)

    try:
        for task in tasks:
            gc.freeze()  # a collection in the fork would copy every page
            file = tempfile.TemporaryFile()  # noqa: SIM115  `collect` closes it
            if not (pid := os.fork()):
                _child(work, task, file)
            running[pid] = task, file
            if len(running) >= jobs:
                yield collect()
        while running:
            yield collect()
    finally:
        for pid in running:
            os.kill(pid, signal.SIGKILL)
            os.waitpid(pid, 0)
