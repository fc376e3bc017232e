"""The time and the memory of a call."""

import ctypes
import gc
import math
import re
import time
import tracemalloc
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")

# A library's idle threads spin for a while after a call, and would slow the next library's.
_SETTLE = 0.12
# A call is repeated within a round until this has passed, and its best time counts.
_LEAST_TIME = 0.1


def timed(call: Callable[[], T]) -> tuple[T, float]:
    start = time.perf_counter()
    return call(), time.perf_counter() - start


def best_times(calls: Sequence[Callable[[], object]], rounds: int) -> list[float]:
    """The calls take turns, so that a slow spell of the machine meets them all."""
    best = [math.inf] * len(calls)
    for _ in range(rounds):
        for index, call in enumerate(calls):
            time.sleep(_SETTLE)
            enough = time.perf_counter() + _LEAST_TIME
            while (start := time.perf_counter()) < enough:
                call()
                best[index] = min(best[index], time.perf_counter() - start)
    return best


def _kilobytes(field: str) -> int:
    return int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0])


def resident_peak(call: Callable[[], object]) -> float | None:
    """The bytes by which the call raises the process's resident memory. None but on Linux."""
    gc.collect()
    with suppress(OSError, AttributeError, TypeError):
        ctypes.CDLL(None).malloc_trim(0)  # or freed memory would serve again, unseen
    try:
        Path("/proc/self/clear_refs").write_text("5")  # resets the high-water mark
    except OSError:
        return None
    before = _kilobytes("VmRSS")
    call()
    return 1024.0 * max(0, _kilobytes("VmHWM") - before)


def allocated_peak(call: Callable[[], object]) -> float:
    """The most bytes that Python, numpy and numba hold for the call. It is exact, unlike pages."""
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
