"""Run a command, and leave none of its processes behind: `_guardian.py SOCKET SUITE COMMAND...`.

A suite that is killed cannot clean up, and a target stuck in C code cannot notice, so this process
stands between them. It ends the target and its descendants when the target exits, when the suite
asks through the socket, or when the suite is gone. Then it reports on the socket, in a line:
"exit CODE" (negative for a signal) or "error WHY" (the command could not start). POSIX only.
"""

import contextlib
import os
import select
import signal
import sys
import time

# From <linux/prctl.h>.
_PR_SET_PDEATHSIG = 1
_PR_SET_CHILD_SUBREAPER = 36

_POLL_MILLISECONDS = 500
_SWEEP_SECONDS = 5


def _main(control: int, suite: int, command: list[str]) -> None:
    os.set_inheritable(control, False)
    signals, wake = os.pipe()
    os.set_blocking(wake, False)
    signal.set_wakeup_fd(wake)
    for number in (signal.SIGCHLD, signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
        signal.signal(number, lambda *_: None)
    # Orphans then become our children, so even one that leaves the process group can be found.
    _prctl(_PR_SET_CHILD_SUBREAPER, 1)

    target = _start(command, control)
    try:
        # The suite must see the pipes close when the target closes them.
        nothing = os.open(os.devnull, os.O_RDWR)
        for descriptor in (0, 1, 2):
            os.dup2(nothing, descriptor)
        status = _watch(target, suite, control, signals)
    finally:
        _sweep(target)
    if status is not None:
        _report(control, f"exit {os.waitstatus_to_exitcode(status)}")


def _prctl(option: int, value: int) -> None:
    if sys.platform == "linux":
        # Without it the process group is still killed.
        with contextlib.suppress(ImportError, OSError, AttributeError):
            import ctypes

            ctypes.CDLL(None).prctl(option, *map(ctypes.c_ulong, (value, 0, 0, 0)))


def _start(command: list[str], control: int) -> int:
    target = os.fork()
    if target:
        # Both sides set the group, so it exists whichever runs first.
        with contextlib.suppress(OSError):
            os.setpgid(target, target)
        return target
    try:
        os.setpgid(0, 0)
        _prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
        # Python ignores these two, and the command would inherit that.
        for number in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(number, signal.SIG_DFL)
        os.execvp(command[0], command)
    except OSError as error:
        _report(control, f"error {error.strerror}")
    finally:
        os._exit(127)


def _watch(target: int, suite: int, control: int, signals: int) -> int | None:
    """Wait for the target's status, or for a reason to stop it."""
    poller = select.poll()
    poller.register(control, select.POLLIN)
    poller.register(signals, select.POLLIN)
    # A fork of the suite may hold the socket open after the suite itself has gone.
    while os.getppid() == suite:
        ready = dict(poller.poll(_POLL_MILLISECONDS))
        received = set(os.read(signals, 4096)) if signals in ready else set()
        while (child := os.waitpid(-1, os.WNOHANG))[0]:
            if child[0] == target:
                return child[1]
        if control in ready or received - {signal.SIGCHLD}:
            break
    return None


def _sweep(target: int) -> None:
    with contextlib.suppress(OSError):
        os.killpg(target, signal.SIGKILL)
    deadline = time.monotonic() + _SWEEP_SECONDS
    with contextlib.suppress(ChildProcessError):
        while time.monotonic() < deadline:
            if not os.waitpid(-1, os.WNOHANG)[0]:
                for child in _children():
                    with contextlib.suppress(OSError):
                        os.kill(child, signal.SIGKILL)
                time.sleep(0.002)


def _children() -> list[int]:
    """This process's children, where /proc tells. Until we reap one, its id cannot be reused."""
    found = []
    with contextlib.suppress(OSError):
        for name in filter(str.isdigit, os.listdir("/proc")):
            with contextlib.suppress(OSError, IndexError), open(f"/proc/{name}/stat", "rb") as file:
                parent = file.read().rpartition(b")")[2].split()[1]
                if int(parent) == os.getpid():
                    found.append(int(name))
    return found


def _report(control: int, line: str) -> None:
    with contextlib.suppress(OSError):
        os.write(control, f"{line}\n".encode())


if __name__ == "__main__":
    _main(int(sys.argv[1]), int(sys.argv[2]), sys.argv[3:])
