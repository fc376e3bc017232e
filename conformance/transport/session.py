"""Ask a target for answers, so that a crash or a hang costs one case."""

import os
import shlex
import shutil
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Self, TypeVar

import numpy as np

from mlcanon.conformance.base.errors import UsageError
from mlcanon.conformance.transport._arrays import STUB
from mlcanon.conformance.transport._failures import FAILURES, explain
from mlcanon.conformance.transport._process import Process
from mlcanon.conformance.transport.limits import (
    MAX_VALUES,
    RAW_NUMBERS_PER_SECOND,
    START_SECONDS,
    TEXT_NUMBERS_PER_SECOND,
    VALUES_PER_NUMBER,
)
from mlcanon.conformance.transport.protocol import (
    Handshake,
    Offer,
    Reply,
    read_handshake,
    read_reply,
    with_arrays,
    write_request,
)

__all__ = ["Session", "python_command"]

_T = TypeVar("_T")
_WORKER = str(Path(__file__).resolve().with_name("worker.py"))


def python_command(adapter: Path, python: str | None = None) -> list[str]:
    """The command that serves an adapter file, with this interpreter or the one named."""
    if not os.path.isfile(adapter):
        problem = "is not a file" if os.path.exists(adapter) else "does not exist"
        raise UsageError(f"the adapter {adapter} {problem}: give the path of a Python file")
    interpreter = sys.executable if python is None else shutil.which(os.path.expanduser(python))
    if not interpreter:
        raise UsageError(
            f"cannot find the Python interpreter {python}: "
            "give --python an executable, such as .venv/bin/python"
        )
    # A virtual environment's interpreter is a link, and following it would leave the environment.
    return [os.path.abspath(interpreter), _WORKER, os.path.realpath(adapter)]


class _NoMessage(Exception):
    """The target gave no usable message, and has been stopped."""

    def __init__(self, reply: Reply) -> None:
        super().__init__(reply.message)
        self.reply = reply


class Session:
    """A running target. Creating one starts it, or raises UsageError; leaving `with` ends it.

    A request gets `timeout` seconds. The first for each offer and form in each process, which may
    have to compile, gets at least `first_timeout`, until that offer has hung once.
    """

    def __init__(
        self, command: Sequence[str], timeout: float, first_timeout: float | None = None
    ) -> None:
        if not command or not command[0]:
            raise UsageError("the target's command is empty: give the program to run")
        self._command = list(command)
        self._is_worker = _WORKER in command
        self._timeout = _seconds(timeout)
        self._first_timeout = 0.0 if first_timeout is None else _seconds(first_timeout)
        self._number = 0
        self._warm: set[tuple[str, ...]] = set()
        self._hung: set[tuple[str, str]] = set()
        self._process: Process | None = None
        self.handshake: Handshake = self._start()[1]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        self.close(patient=kind is None)

    def close(self, *, patient: bool = True) -> None:
        """End the target and all of its children. If patient, let it exit by itself first."""
        if self._process is not None:
            self._process.stop(patient=patient)
            self._process = None

    def ask(
        self,
        offer: Offer,
        inputs: Mapping[str, object],
        timeout: float | None = None,
        room: int = 0,
        forms: Mapping[str, str] | None = None,
        transcribe: bool = False,
    ) -> Reply:
        """Send one case. Whatever the target does, the result is a Reply.

        `room` is the most numbers in a right answer to a large case. `forms` says how the
        target is to hold some of the inputs. `transcribe` asks a Python worker for its `calls`.
        """
        seconds = self._timeout if timeout is None else _seconds(timeout)
        key = offer.id, offer.label
        number = self._number = self._number + 1
        limit = MAX_VALUES + room * VALUES_PER_NUMBER
        arrays: list[memoryview] = []
        more = {key: one for key, one in (("forms", forms), ("transcribe", transcribe)) if one}
        if self._is_worker:
            request = write_request(number, offer, inputs, arrays, limit=limit, **more)
        else:
            request = write_request(number, offer, inputs, None, **more)
        try:
            process = self._process or self._start()[0]
        except UsageError as error:
            return Reply("crashed", message=f"the target could not be restarted: {error}")
        kind = *key, *set((forms or {}).values())
        if kind not in self._warm and key not in self._hung:
            seconds = max(seconds, self._first_timeout)
        self._warm.add(kind)
        carried = room and room + sum(getattr(one, "size", 0) for one in inputs.values())
        grace = carried / (RAW_NUMBERS_PER_SECOND if self._is_worker else TEXT_NUMBERS_PER_SECOND)

        def read(line: bytes) -> Reply | None:
            reply = read_reply(line, number, limit)
            if reply and self._is_worker:  # it always listens for warnings
                reply = replace(reply, warning=reply.warning or "")
            if (
                reply
                and reply.kind == "answer"
                and self._is_worker
                and f'"{STUB}":'.encode() in line
            ):
                return _with_bytes(reply, process, seconds + grace)
            return reply

        process.send(request, *arrays)
        try:
            return self._await(process, "reply", seconds, read, room, grace)
        except _NoMessage as failure:
            if failure.reply.kind == "hung":
                self._hung.add(key)
            return failure.reply

    def _start(self) -> tuple[Process, Handshake]:
        self._warm.clear()
        try:
            process = self._process = Process(self._command)
        except (OSError, ValueError) as error:
            raise self._cannot_start(str(error)) from None
        seconds = max(START_SECONDS, self._timeout)
        try:
            return process, self._await(process, "handshake", seconds, read_handshake)
        except _NoMessage as failure:
            if process.start_error:
                raise self._cannot_start(process.start_error) from None
            raise UsageError(str(failure)) from None

    def _cannot_start(self, why: str) -> UsageError:
        return UsageError(
            f"cannot start {shlex.quote(self._command[0])}: {why}. "
            "Check that it is installed, executable and on PATH"
        )

    def _await(
        self,
        process: Process,
        what: str,
        seconds: float,
        read: Callable[[bytes], _T | None],
        room: int = 0,
        grace: float = 0,
    ) -> _T:
        """Read until `read` finds its message. On any other outcome the process is stopped."""
        lines, message = process.lines(seconds + grace, room), None
        try:
            while message is None:
                message = read(next(lines))
            return message
        except FAILURES as error:
            reply = explain(error, process, what, seconds, read, flushes=self._is_worker)
            raise _NoMessage(reply) from None
        finally:
            if message is None:
                self.close(patient=False)


def _with_bytes(reply: Reply, process: Process, seconds: float) -> Reply:
    """The worker has kept to the limit on values."""
    arrays = []

    def make(shape: Any) -> object:
        arrays.append(np.empty(shape))
        return arrays[-1]

    answer = with_arrays(reply.answer, make)
    if arrays:
        process.send(b"\n")
        process.fill([one.data.cast("B") for one in arrays], seconds)
    return replace(reply, answer=answer)


def _seconds(timeout: float) -> float:
    if not timeout > 0:
        raise UsageError(f"a timeout must be a positive number of seconds, not {timeout}")
    return timeout
