"""What a long fit prints under ``progress=True``.

rich's displays write nothing to a log until they close, and a log is where a long fit is watched.
"""

import sys
import threading
import time

# Seconds between reports. A terminal's line is redrawn, whereas a log keeps every line.
TERMINAL_INTERVAL = 0.1
LOG_INTERVAL = 5.0


class Progress:
    """Reports on standard error: the first update, the last, and some in between.

    with Progress("svm.fit", enabled=progress, total=steps) as report:
        report.update(step, f"violation {violation:.1e}")
    """

    def __init__(self, name: str, *, enabled: bool, total: int | None = None) -> None:
        self._name = name
        self._enabled = enabled and sys.stderr is not None
        self._total = "" if total is None else f"/{total}"
        self._terminal = self._enabled and sys.stderr.isatty()
        self._lock = threading.Lock()
        self._due = float("-inf")
        self._latest = self._shown = ""

    def __enter__(self) -> "Progress":
        return self

    def update(self, done: int, note: str = "") -> None:
        """Record that `done` steps are finished. Any thread may call this."""
        if not self._enabled:
            return
        with self._lock:
            self._latest = f"{self._name}: {done}{self._total}  {note}".rstrip()
            now = time.monotonic()
            if now >= self._due:
                self._due = now + (TERMINAL_INTERVAL if self._terminal else LOG_INTERVAL)
                self._show()

    def __exit__(self, *exception: object) -> None:
        if self._latest != self._shown:
            self._show()
        if self._terminal and self._shown:
            print(file=sys.stderr, flush=True)

    def _show(self) -> None:
        padded = self._latest.ljust(len(self._shown))
        text = f"\r{padded}" if self._terminal else f"{self._latest}\n"
        print(text, end="", file=sys.stderr, flush=True)
        self._shown = self._latest
