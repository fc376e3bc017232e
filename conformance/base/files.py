"""Files that users keep: read with the place of any fault, and replaced atomically."""

import json
import os
import re
import shutil
import signal
import threading
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from mlcanon.conformance.base.errors import UsageError
from mlcanon.spec.language.variables import suggestion

_TOKENS = re.compile(r'"(?:[^"\\]++|\\.)*+"|[{}\n]')
_TYPE_NAMES = {
    str: "text",
    int: "a whole number",
    float: "a number",
    bool: "true or false",
    list: "an array",
    dict: "an object",
    type(None): "null",
}


class _Object(dict[str, Any]):
    line: int


class _RepeatedKey(Exception):
    """json would keep the last value, and an update would then lose the first."""


def _first_lines(text: str) -> Iterator[int]:
    """Where each object starts, in the order in which they end, as the parser builds them."""
    line, started = 1, []
    for token in _TOKENS.finditer(text):
        if token[0] == "\n":
            line += 1
        elif token[0] == "{":
            started.append(line)
        elif token[0] == "}":
            yield started.pop()


class _Decoder(json.JSONDecoder):
    def decode(self, s: str, *_: object) -> object:
        lines = _first_lines(s)

        def placed(pairs: list[tuple[str, Any]]) -> _Object:
            made = _Object(pairs)
            made.line = next(lines)
            if len(made) < len(pairs):
                [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
                raise _RepeatedKey(f"the object at line {made.line} has the key {key!r} twice")
            return made

        return json.loads(s, object_pairs_hook=placed) if s.strip() else None


def read_json(path: Path, what: str) -> object:
    """An empty file reads as None. json finds the encoding, with or without a byte-order mark."""
    try:
        return json.loads(path.read_bytes(), cls=_Decoder)
    except OSError as error:
        raise UsageError(f"cannot read the {what} {path}: {error.strerror}") from None
    except json.JSONDecodeError as error:
        problem = f"is not JSON at line {error.lineno}, column {error.colno}: {_cause(error)}"
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        problem = f"is not valid {error.encoding.upper()} at line {line}: save it as UTF-8"
    except _RepeatedKey as error:
        problem = f"cannot be used: {error}: keep one of the two"
    except RecursionError:
        problem = "cannot be used: it is nested too deeply"
    except ValueError as error:
        problem = f"cannot be used: {error}"
    raise UsageError(f"the {what} {path} {problem}")


def _cause(error: json.JSONDecodeError) -> str:
    """The parser says what it expected. For the usual slips, say what it met."""
    before, after = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    if after.startswith("<<<<<<<"):
        return "a merge conflict is not resolved"
    if after.startswith(("//", "/*", "#")):
        return "JSON has no comments"
    if before.endswith(",") and after.startswith(("]", "}")):
        return "remove the comma before this bracket"
    return error.msg.removesuffix(" at") if after else "the file ends too early"


def _brief(value: object) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= 40 else f"{text[:40]}…"


def require_schema(data: object, schema: int, example: str) -> dict[str, Any]:
    """A stored file's outer object, of this format or an earlier one. Raises ValueError."""
    if not isinstance(data, dict):
        raise ValueError(f'it should be an object such as {{"schema": {schema}, {example}}}')
    found = data.get("schema")
    if type(found) is int and found > schema:
        raise ValueError(f"its format is {found}, and this mlcanon reads {schema}: upgrade mlcanon")
    if type(found) is not int or found < 1:
        instead = f", not {_brief(found)}" if "schema" in data else ""
        raise ValueError(f'it should have "schema": {schema}{instead}')
    return data


def place(name: str, data: object) -> str:
    """A name for a value from `read_json`, with its line where that is known."""
    return f"{name} (line {data.line})" if isinstance(data, _Object) else name


def require_fields(
    data: object,
    where: str,
    types: Mapping[str, tuple[type, ...]],
    required: Collection[str] = (),
    *,
    closed: bool = True,
) -> dict[str, Any]:
    """Those of an object's fields that `types` names. Raises ValueError.

    Unless the object is `closed`, another key is refused only if it looks like a misspelling.
    """
    if not isinstance(data, dict):
        raise ValueError(f"{where} should be an object")
    absent = [name for name in types if name not in data]
    for name, value in data.items():
        if name not in types:
            if (hint := suggestion(name, types if closed else absent)) or closed:
                hint = hint or f" Its keys are {', '.join(types)}."
                raise ValueError(f"{where} has the unknown key {name!r}.{hint}")
        elif (dict if isinstance(value, dict) else type(value)) not in types[name]:
            wanted = " or ".join(_TYPE_NAMES[kind] for kind in types[name])
            raise ValueError(f'"{name}" of {where} should be {wanted}, not {_brief(value)}')
    for name in required:
        if name in absent:
            raise ValueError(f'{where} lacks "{name}"')
    return {name: data[name] for name in types if name in data}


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
