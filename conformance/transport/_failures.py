"""Says why a target gave no usable message, from what it wrote and how it ended."""

import contextlib
import signal
from collections.abc import Callable
from typing import TypeAlias

from mlcanon.conformance.base.errors import UsageError
from mlcanon.conformance.transport._framing import Unreadable
from mlcanon.conformance.transport._process import Ended, Flooded, LineTooLong, Process, TimedOut
from mlcanon.conformance.transport._values import clip
from mlcanon.conformance.transport.protocol import Reply

FAILURES = (Ended, Flooded, LineTooLong, TimedOut, Unreadable)

_Read: TypeAlias = Callable[[bytes], object]

_QUOTED_CHARACTERS = 200
_PIPE_BYTES = 2**16
_FLUSH_SECONDS = 0.5


def explain(
    error: Exception, process: Process, what: str, seconds: float, read: _Read, *, flushes: bool
) -> Reply:
    """Stop the process, and explain. `flushes` says that the target is known to write in time."""
    # A line that the target's end has cut short is the lesser half of the news.
    if isinstance(error, Ended) or (isinstance(error, Unreadable) and process.ended_in_a_line):
        process.stop(patient=True)
        if isinstance(error, Ended) or process.last_line.rstrip()[-1:] != "}":
            return Reply("crashed", message=_ending(process, what))
    if isinstance(error, TimedOut):
        last, advice = process.last_line, "raise --timeout if it is slow"
        if _holds_message(bytes(process.unfinished), read):
            last, advice = "", f"its {what} lacks the newline that ends it"
        elif not flushes:
            advice = _flush_advice(process, read)
        process.stop()
        problem = f"the target sent no {what} within {seconds:g} s: {advice}"
        return Reply("hung", message=problem + _evidence(process, what, last))
    process.stop()
    if isinstance(error, Flooded):
        problem = f"the target wrote more than {error} MiB and no {what}"
        return Reply("hung", message=problem + _evidence(process, what, process.last_line))
    place = f"line {process.line_number:,} of the output"
    place += " for this request" if what == "reply" else ""
    if isinstance(error, LineTooLong):
        problem = f"the target wrote a line of more than {error} MiB"
        return Reply("garbled", message=f"{problem} in place of a {what}, on {place}")
    return Reply("garbled", message=f"the {what} on {place} cannot be read: {clip(str(error))}")


def _exit(code: int | None) -> str:
    if code is None:
        return "closed its standard output"
    if code >= 0:
        return f"exited with code {code}"
    try:
        return f"was killed by signal {-code} ({signal.Signals(-code).name})"
    except ValueError:
        return f"was killed by signal {-code}"


def _ending(process: Process, what: str) -> str:
    code = process.exit_code
    problem = f"the target {_exit(code)} before its {what}"
    if what == "handshake" and code == 0:
        problem += (
            ". An adapter in Node, R or C must end by calling serve, "
            "and one in Python needs no command: `mlcanon check FILE.py`"
        )
    if process.ended_in_a_line:
        problem += f". Its output stops inside a line, after {process.output_bytes:,} bytes"
    if process.output_bytes >= _PIPE_BYTES and code is not None and code >= 0:
        problem += (
            f". In Node, process.exit drops what a pipe of {_PIPE_BYTES:,} bytes has not taken: "
            "let the program end by itself"
        )
    return problem + _evidence(process, what, process.last_line)


def _flush_advice(process: Process, read: _Read) -> str:
    """Tell a missing flush from slowness. Most programs flush when their input ends."""
    process.close_input()
    with contextlib.suppress(*FAILURES):
        if any(_holds_message(line, read) for line in process.lines(_FLUSH_SECONDS)):
            return (
                "it came as soon as the input was closed. Read one line at a time, "
                "and flush the output after each message"
            )
    return (
        "raise --timeout if it is slow. "
        "It must flush its output after each message, which is one whole line"
    )


def _holds_message(line: bytes, read: _Read) -> bool:
    with contextlib.suppress(Unreadable, UsageError):
        return read(line) is not None
    return False


def _evidence(process: Process, what: str, last_line: str) -> str:
    text = ""
    if last_line:
        text += f"\nIts last output, which is no {what}: {clip(last_line, _QUOTED_CHARACTERS)}"
        text += "\nA message is one JSON object on one line, in UTF-8, with double quotes."
    if process.error_tail:
        text += f"\nIts standard error ends with:\n{process.error_tail}"
    return text
