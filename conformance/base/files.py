"""Files that users keep: read as JSON of a known format, and replaced atomically."""

import json
import os
import shutil
import signal
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from mlcanon.conformance.base.errors import UsageError


def _without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    """json would keep a repeated key's last value, and an update would then lose the first."""
    made = dict(pairs)
    if len(made) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        start = json.dumps(made, ensure_ascii=False)[:120]
        raise ValueError(f"keep one of the two keys {key!r} in the object that starts {start}")
    return made


def read_json(path: Path, what: str) -> object:
    """An empty file reads as None. json finds the encoding, with or without a byte-order mark."""
    try:
        return json.loads(path.read_bytes(), object_pairs_hook=_without_repeats)
    except OSError as error:
        raise UsageError(f"cannot read the {what} {path}: {error.strerror}") from None
    except json.JSONDecodeError as error:
        if not error.doc.strip():
            return None
        near = error.doc[max(0, error.pos - 20) : error.pos + 20]
        problem = f"is not JSON: {error}, near {near!r}"
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        problem = f"is not valid {error.encoding.upper()} at line {line}: save it as UTF-8"
    except RecursionError:
        problem = "cannot be used: it is nested too deeply"
    except ValueError as error:
        problem = f"cannot be used: {error}"
    raise UsageError(f"the {what} {path} {problem}")


def require_schema(data: object, schema: int, example: str) -> dict[str, Any]:
    """A stored file's outer object, of this format or an earlier one. Raises ValueError."""
    if not isinstance(data, dict):
        raise ValueError(f'it should be an object such as {{"schema": {schema}, {example}}}')
    found = data.get("schema")
    if type(found) is int and found > schema:
        raise ValueError(f"its format is {found}, and this mlcanon reads {schema}: upgrade mlcanon")
    if type(found) is not int or found < 1:
        instead = f", not {json.dumps(found):.40}" if "schema" in data else ""
        raise ValueError(f'it should have "schema": {schema}{instead}')
    return data


def _is_stream(path: Path) -> bool:
    """It must not be replaced. /dev/stdout is one even where it leads to a log file."""
    named = path.absolute().parent in (Path("/dev"), Path("/dev/fd"))
    return path.exists() and (named or not path.is_file())


def require_writable(path: Path, what: str) -> None:
    """Refuse before a run, not after it."""
    folder = Path(os.path.realpath(path)).parent
    try:
        if path.is_dir():
            problem = "it is a folder"
        elif _is_stream(path) or (folder.is_dir() and os.access(folder, os.W_OK)):
            return
        elif folder.is_dir():
            problem = f"the folder {folder} is read-only"
        else:
            problem = f"create the folder {folder} first"
    except OSError as error:
        problem = str(error.strerror)
    raise UsageError(f"cannot write the {what} {path}: {problem}")


@contextmanager
def _termination_deferred() -> Iterator[None]:
    """SIGTERM and SIGHUP end Python without running `finally`, so they wait for this block."""
    numbers = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    may = threading.current_thread() is threading.main_thread()
    held = [number for number in numbers if may and signal.getsignal(number) == signal.SIG_DFL]
    received: list[int] = []
    try:
        for number in held:
            signal.signal(number, lambda number, _: received.append(number))
        yield
    finally:
        for number in held:
            signal.signal(number, signal.SIG_DFL)
        for number in received:
            signal.raise_signal(number)


def _replace(final: Path, content: bytes) -> None:
    draft = final.with_name(f".mlcanon-{os.urandom(6).hex()}.tmp")
    with _termination_deferred():
        try:
            with draft.open("xb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())  # some file systems tell only now that the disk is full
            if final.exists():
                shutil.copymode(final, draft)
            os.replace(draft, final)
        finally:
            draft.unlink(missing_ok=True)


def write_bytes(path: Path, content: bytes, what: str) -> None:
    """Whatever happens, the file is the old one or the new one, whole."""
    try:
        if _is_stream(path):
            with path.open("ab") as stream:
                stream.write(content)
        else:
            _replace(Path(os.path.realpath(path)), content)
    except OSError as error:
        raise UsageError(f"cannot write the {what} {path}: {error.strerror}") from None


def write_json(path: Path, data: object, what: str) -> None:
    text = json.dumps(data, indent=2, ensure_ascii=False, allow_nan=False) + "\n"
    # A lone surrogate becomes its JSON escape.
    write_bytes(path, text.encode(errors="backslashreplace"), what)
