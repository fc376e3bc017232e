"""How much more memory the process can have, so that a call too large for it refuses at once.

Allocating is no test: Linux grants more than there is, and kills the process when it is touched.
What other processes hold is not counted, since they may give it back, and nor is swap.
"""

import math
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

# Asking the system takes a fraction of a millisecond, so up to this many bytes are just granted.
SMALL = 1 << 25

_PROCESS, _CGROUPS = Path("/proc/self"), Path("/sys/fs/cgroup")


def _physical() -> float:
    if sys.platform == "win32":
        import ctypes

        # MEMORYSTATUSEX is eight words. The first holds its length, and the second the total.
        status = (ctypes.c_uint64 * 8)(64)
        ctypes.windll.kernel32.GlobalMemoryStatusEx(status)
        return status[1] or math.inf
    with suppress(ValueError, OSError):
        if (pages := os.sysconf("SC_PHYS_PAGES")) > 0:
            return pages * os.sysconf("SC_PAGE_SIZE")
    return math.inf


def _cgroup_limits() -> Iterator[int]:
    """Those of the process's group and of every group above it, in either version of cgroups."""
    for line in os.fsdecode((_PROCESS / "cgroup").read_bytes()).splitlines():
        _, controllers, path = line.split(":", 2)
        if controllers and "memory" not in controllers.split(","):
            continue
        name = "memory.limit_in_bytes" if controllers else "memory.max"
        group = Path(path.lstrip("/"))
        for folder in group, *group.parents:
            # A container sees only part of the path, and "max" stands for no limit.
            with suppress(OSError, ValueError):
                yield int((_CGROUPS / controllers / folder / name).read_text())


def available() -> float:
    """The bytes of the tightest limit, less what the process holds. Infinite if none is known."""
    room = _physical()
    if sys.platform == "linux":
        import resource

        mapped = held = 0
        with suppress(OSError, ValueError):
            mapped, resident, of_files = map(int, (_PROCESS / "statm").read_text().split()[:3])
            held = resident - of_files
        with suppress(OSError, ValueError):
            room = min([room, *_cgroup_limits()])
        room -= held * resource.getpagesize()
        addresses, _ = resource.getrlimit(resource.RLIMIT_AS)
        if addresses != resource.RLIM_INFINITY:
            room = min(room, addresses - mapped * resource.getpagesize())
    return max(room, 0)


def _amount(size: float) -> str:
    for unit, scale in ("TB", 1e12), ("GB", 1e9):
        if size >= scale:
            return f"{size / scale:,.1f} {unit}"
    return f"{size / 1e6:.0f} MB"


def require(call: str, subject: str, floats: int, advice: str) -> None:
    """Raise MemoryError unless the process has room for this many more float64 numbers.

    memory.require("gp.fit", f"{n:,} rows", n * n, "fit a sample of the rows")
    """
    size = 8 * floats
    if size > SMALL and size > (room := available()):
        raise MemoryError(
            f"{call} needs {_amount(size)} of memory for {subject}, but this process can have "
            f"only {_amount(room)} more: {advice}"
        )
