"""Files that other packages ship, and that pages carry."""

import importlib.util
from pathlib import Path

from mlcanon.conformance.base.errors import UsageError


def shipped(package: str, file: str) -> bytes:
    found = importlib.util.find_spec(package)  # not imported: none of its Python is used
    path = Path(found.origin).parent / file if found and found.origin else None
    if path is None or not path.is_file():
        raise UsageError(f"{Path(file).name} is missing: install mlcanon again, with {package}")
    return path.read_bytes()
