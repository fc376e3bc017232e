"""How much more memory the process can have, so that a call too large for it refuses at once.

Allocating is no test: Linux grants more than there is, and kills the process when it is touched.
What other processes hold is not counted, since they may give it back, and nor is swap.
"""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

# Asking the system takes a fraction of a millisecond, so up to this many bytes are just granted.
SMALL = 1 << 25

_OWN_GROUPS, _CGROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


def _cgroup_limits() -> Iterator[int]:
    """Those of the process's group and of every group above it, in either version of cgroups."""
    for line in os.fsdecode(_OWN_GROUPS.read_bytes()).splitlines():
        _, controllers, path = line.split(":", 2)
        if controllers and "memory" not in controllers.split(","):
            continue
        name = "memory.limit_in_bytes" if controllers else "memory.max"
        group = Path(path.lstrip("/"))
        for folder in group, *group.parents:
            # A container sees only part of the path, and "max" stands for no limit.
            with suppress(OSError, ValueError):
                yield int((_CGROUPS / controllers / folder / name).read_text())


def available() -> int:
    """The bytes of the tightest limit, less on Linux what the process holds."""
    import psutil  # a small call never needs it

    room = psutil.virtual_memory().total
    if sys.platform == "linux":
        process = psutil.Process()
        used = process.memory_info()
        with suppress(FileNotFoundError):  # a kernel without cgroups
            room = min([room, *_cgroup_limits()])
        room -= used.rss - used.shared  # pages of files can be dropped
        addresses, _ = process.rlimit(psutil.RLIMIT_AS)
        if addresses != psutil.RLIM_INFINITY:
            room = min(room, addresses - used.vms)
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
