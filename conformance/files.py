"""JSON files that users keep: read with the place of any fault, and replaced atomically."""

import json
import os
import shutil
from pathlib import Path

from mlcanon.conformance.errors import UsageError


def read_json(path: Path, what: str) -> object:
    """An empty file reads as None. json finds the encoding, with or without a byte-order mark."""
    try:
        data = path.read_bytes()
        return json.loads(data) if data.strip(b" \t\r\n\xef\xbb\xbf") else None
    except OSError as error:
        raise UsageError(f"cannot read the {what} {path}: {error.strerror}") from None
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise UsageError(f"the {what} {path} is not JSON at {place}: {error.msg}") from None
    except (ValueError, RecursionError) as error:
        raise UsageError(f"the {what} {path} is not JSON in UTF-8: {error}") from None


def require_writable(path: Path, what: str) -> None:
    """Refuse before a run, not after it."""
    if path.is_dir() or not path.absolute().parent.is_dir():
        problem = "it is a folder" if path.is_dir() else f"create the folder {path.parent} first"
        raise UsageError(f"cannot write the {what} {path}: {problem}")


def write_json(path: Path, data: object, what: str) -> None:
    text = json.dumps(data, indent=2, ensure_ascii=False, allow_nan=False) + "\n"
    content = text.encode(errors="backslashreplace")  # a lone surrogate becomes its JSON escape
    final = Path(os.path.realpath(path))
    draft = final.with_name(f".{final.name}.{os.getpid()}.tmp")
    try:
        if path.exists() and not path.is_file():  # a pipe or a device must not be replaced
            path.write_bytes(content)
            return
        try:
            draft.write_bytes(content)
            if final.exists():
                shutil.copymode(final, draft)
            os.replace(draft, final)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise UsageError(f"cannot write the {what} {path}: {error.strerror}") from None
