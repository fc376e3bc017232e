"""A running target as a source of lines, bounded in time and memory."""

import contextlib
import os
import queue
import socket
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO

from mlcanon.conformance.transport.limits import (
    BYTES_PER_NUMBER,
    EXIT_SECONDS,
    MAX_LINE_BYTES,
    MAX_OUTPUT_BYTES,
    MAX_TEXT_CHARACTERS,
)

_GUARDIAN = Path(__file__).with_name("_guardian.py")
_CHUNK_BYTES = 2**16
_QUEUED_CHUNKS = 16
_POLL_SECONDS = 0.1


class Ended(Exception):
    """The target's standard output has closed."""


class TimedOut(Exception):
    """The time is up."""


class Flooded(Exception):
    """The target has written more than it may. The argument is that limit, in MiB."""


class LineTooLong(Exception):
    """A line has passed its limit, which is the argument, in MiB."""


class Process:
    """One run of a command. Each pipe has a thread, so none can block the caller."""

    def __init__(self, command: Sequence[str]) -> None:
        self._control, self._child = _launch(command)
        self._outgoing: queue.SimpleQueue[bytes | memoryview | None] = queue.SimpleQueue()
        self._incoming: queue.Queue[bytes] = queue.Queue(_QUEUED_CHUNKS)
        self._lines: deque[tuple[int, bytes]] = deque()
        self._lines_split = self._lines_before = self._current = 0
        self._last_output = self._error_tail = b""
        self._output_ended = False
        self._error_bytes = 0
        self._stopping = threading.Event()
        self.output_bytes = 0  # on standard output, since `lines` was called
        self.unfinished = bytearray()  # what has come since the last newline
        self.ended_in_a_line = False  # whether standard output closed without a last newline
        self.start_error: str | None = None  # after `stop`: why the command could not be run
        self.exit_code: int | None = None  # after `stop`, if it exited; negative for a signal
        self._threads = [
            threading.Thread(target=pump, args=(pipe,), name="mlcanon-pipe", daemon=True)
            for pump, pipe in [
                (self._write_input, self._child.stdin),
                (self._read_output, self._child.stdout),
                (self._read_errors, self._child.stderr),
            ]
        ]
        for thread in self._threads:
            thread.start()

    def send(self, *parts: bytes | memoryview) -> None:
        for part in parts:
            self._outgoing.put(part)

    def close_input(self) -> None:
        self._outgoing.put(None)

    def lines(self, timeout: float, room: int = 0) -> Iterator[bytes]:
        """Yield each line that may hold a message, until one of this module's exceptions.

        The limits grow by what `room` numbers take.
        """
        more = room * BYTES_PER_NUMBER
        deadline = time.monotonic() + timeout
        errors_before, self.output_bytes = self._error_bytes, 0
        self._last_output = b""
        self._lines_before = self._current
        expired = False
        while True:
            while self._lines:
                self._current, line = self._lines.popleft()
                yield line
            if self._output_ended:
                raise Ended
            if self.output_bytes + self._error_bytes - errors_before > MAX_OUTPUT_BYTES + more:
                raise Flooded(MAX_OUTPUT_BYTES + more >> 20)
            if expired:
                raise TimedOut
            # One more look after the deadline, in case it was this process that was held up.
            remaining = deadline - time.monotonic()
            expired = remaining <= 0
            with contextlib.suppress(queue.Empty):
                chunk = self._incoming.get(timeout=min(max(remaining, 0), _POLL_SECONDS))
                self.output_bytes += len(chunk)
                self._output_ended = not chunk
                self.ended_in_a_line = not chunk and bool(self.unfinished.strip())
                self._split(chunk or b"\n", MAX_LINE_BYTES + more)

    def fill(self, buffers: Sequence[memoryview], timeout: float) -> None:
        """Read bytes that are no lines. The target must stop at their end."""
        chunk = b""
        for buffer in buffers:
            filled = 0
            while filled < len(buffer):
                try:
                    chunk = chunk or self._incoming.get(timeout=timeout)
                except queue.Empty:
                    raise TimedOut from None
                if not chunk:
                    self._output_ended = True
                    raise Ended
                count = min(len(chunk), len(buffer) - filled)
                buffer[filled : filled + count] = chunk[:count]
                filled, chunk = filled + count, chunk[count:]

    def _split(self, chunk: bytes, longest: int) -> None:
        if len(self.unfinished) + len(chunk.partition(b"\n")[0]) > longest:
            self._current = self._lines_split + 1
            raise LineTooLong(longest >> 20)
        head, newline, rest = chunk.rpartition(b"\n")
        if newline:
            whole = bytes(self.unfinished) + head
            self.unfinished.clear()
            self._last_output = whole.rstrip() or self._last_output
            # Looking at each line of a flood would take minutes.
            if b"{" in whole:
                numbered = enumerate(whole.split(b"\n"), self._lines_split + 1)
                self._lines.extend(pair for pair in numbered if b"{" in pair[1])
            self._lines_split += whole.count(b"\n") + 1
        self.unfinished += rest

    def stop(self, *, patient: bool = False) -> None:
        """End the target and its children. If patient, close its input and let it exit first."""
        if self._child.returncode is not None and self._stopping.is_set():
            return
        self._stopping.set()
        self.close_input()
        try:
            if patient:
                with contextlib.suppress(subprocess.TimeoutExpired):
                    self._child.wait(EXIT_SECONDS)
        finally:
            self._kill()
        # Only a process that escaped the guardian can keep a pipe open beyond this.
        for thread in self._threads:
            thread.join(EXIT_SECONDS)

    def _kill(self) -> None:
        if self._control is None:
            self.exit_code = self._child.poll()
            self._child.kill()
            self._child.wait()
            return
        with self._control:
            with contextlib.suppress(OSError):
                self._control.shutdown(socket.SHUT_WR)
            guardian_code = self._child.wait()
            report = ""
            with contextlib.suppress(OSError):
                report = self._control.recv(4096, socket.MSG_DONTWAIT).decode(errors="replace")
        word, _, detail = report.partition("\n")[0].partition(" ")
        if word == "error":
            self.start_error = detail
        else:
            self.exit_code = int(detail) if word == "exit" else guardian_code or None

    @property
    def error_tail(self) -> str:
        return self._error_tail.decode(errors="replace").strip()

    @property
    def line_number(self) -> int:
        """Of the line last yielded or refused, counted from the one after the last message."""
        return self._current - self._lines_before

    @property
    def last_line(self) -> str:
        """The last line, finished or not, that `lines` has seen since it was called."""
        output = self.unfinished.strip() or self._last_output
        return output.rpartition(b"\n")[2].decode(errors="replace")

    def _write_input(self, pipe: IO[bytes]) -> None:
        with contextlib.suppress(OSError), pipe:
            while (line := self._outgoing.get()) is not None:
                unsent = memoryview(line)
                while unsent:
                    unsent = unsent[os.write(pipe.fileno(), unsent) :]

    def _read_output(self, pipe: IO[bytes]) -> None:
        with pipe:
            while chunk := pipe.read(_CHUNK_BYTES):
                self._deliver(chunk)
        self._deliver(b"")

    def _deliver(self, chunk: bytes) -> None:
        # A full queue holds the target back. Once nobody listens, its output is dropped.
        while not self._stopping.is_set():
            with contextlib.suppress(queue.Full):
                self._incoming.put(chunk, timeout=_POLL_SECONDS)
                return

    def _read_errors(self, pipe: IO[bytes]) -> None:
        with pipe:
            while chunk := pipe.read(_CHUNK_BYTES):
                self._error_bytes += len(chunk)
                self._error_tail = (self._error_tail + chunk)[-MAX_TEXT_CHARACTERS:]


def _launch(command: Sequence[str]) -> tuple[socket.socket | None, subprocess.Popen[bytes]]:
    """Start the command: on POSIX under a guardian, with the socket that leads to it."""
    pipe = subprocess.PIPE
    if os.name != "posix":
        return None, subprocess.Popen(command, bufsize=0, stdin=pipe, stdout=pipe, stderr=pipe)
    ours, theirs = socket.socketpair()
    guardian = [sys.executable, "-I", "-S", str(_GUARDIAN), str(theirs.fileno()), str(os.getpid())]
    with theirs:
        try:
            return ours, subprocess.Popen(
                [*guardian, *command],
                bufsize=0,
                stdin=pipe,
                stdout=pipe,
                stderr=pipe,
                pass_fds=[theirs.fileno()],
                # A signal to the suite's whole process group must leave the guardian standing.
                start_new_session=True,
            )
        except BaseException:
            ours.close()
            raise
