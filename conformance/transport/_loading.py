"""Import an adapter file, and explain its exceptions. Standard library only, Python 3.7."""

from __future__ import annotations

import os
import re
import sys
import traceback
from importlib import machinery, util
from typing import TYPE_CHECKING

from .. import adapter

if TYPE_CHECKING:
    from types import ModuleType

_ADAPTER_MODULE = "mlcanon.conformance.adapter"
_PARENTS = ("mlcanon", "mlcanon.conformance")
_TRANSPORT_FOLDER = os.path.dirname(__file__)


class _AdapterModuleFinder:
    """Gives the worker's own adapter module, whose registrations are the ones that it reads."""

    def find_spec(self, name: str, *_: object) -> machinery.ModuleSpec | None:
        return machinery.ModuleSpec(name, self) if name == _ADAPTER_MODULE else None  # type: ignore[arg-type]

    def create_module(self, spec: machinery.ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[_ADAPTER_MODULE] = adapter


class _EmptyParentFinder:
    """Stands in for the packages above the adapter module where mlcanon is not installed."""

    def find_spec(self, name: str, *_: object) -> machinery.ModuleSpec | None:
        return machinery.ModuleSpec(name, None, is_package=True) if name in _PARENTS else None


def provide_adapter_module() -> None:
    """Make `mlcanon.conformance.adapter` importable, with or without mlcanon."""
    sys.meta_path.insert(0, _AdapterModuleFinder())
    # An older Python may see mlcanon through PYTHONPATH, but cannot run it.
    can_run_mlcanon = sys.version_info >= (3, 11)
    sys.meta_path.insert(len(sys.meta_path) if can_run_mlcanon else 0, _EmptyParentFinder())


class _NeighbourFinder(machinery.FileFinder):
    """Finds every module in the adapter's folder but the adapter."""

    def __init__(self, path: str) -> None:
        super().__init__(
            os.path.dirname(path),
            (machinery.ExtensionFileLoader, machinery.EXTENSION_SUFFIXES),
            (machinery.SourceFileLoader, machinery.SOURCE_SUFFIXES),
            (machinery.SourcelessFileLoader, machinery.BYTECODE_SUFFIXES),
        )
        self._hidden = path

    def find_spec(self, name: str, target: ModuleType | None = None) -> machinery.ModuleSpec | None:
        spec = super().find_spec(name, target)
        return None if spec is not None and spec.origin == self._hidden else spec


def load(path: str) -> None:
    """Run the adapter as a module, with its folder first on sys.path, as a script's would be."""
    with open(path, "rb") as file:
        source = file.read()
    # Compiled afresh, because cached bytecode misses an edit made within the same second.
    code = compile(source, path, "exec", dont_inherit=True)

    folder, filename = os.path.split(path)
    name = os.path.splitext(filename)[0]
    sys.argv[:2] = [path]
    sys.path.insert(0, folder)
    sys.path_importer_cache[folder] = _NeighbourFinder(path)
    if _names_a_library(name, source):
        name = "_mlcanon_adapter"

    spec = util.spec_from_file_location(name, path, loader=machinery.SourceFileLoader(name, path))
    assert spec is not None
    module = sys.modules[name] = util.module_from_spec(spec)
    exec(code, vars(module))


def _names_a_library(name: str, source: bytes) -> bool:
    """Whether the file is called like something else, as sklearn.py is, installed or not.

    Any other adapter keeps its own name, by which pickle and numba's cache find its functions.
    """
    if not name.isidentifier() or name in sys.modules or util.find_spec(name) is not None:
        return True
    statement = rb"^\s*(?:from\s+|import\s+(?:[\w. ]+,\s*)*)" + name.encode() + rb"\b"
    return re.search(statement, source, re.MULTILINE) is not None


def explain(error: BaseException, path: str) -> str:
    """Give "Type: text (file:line)", at the adapter's last line if the traceback has one."""
    frames = _frames(error)
    ours = [frame for frame in frames if frame[0] == path] or frames[:1]
    return _summary(error) + (f" ({_place(*ours[-1])})" if ours else "")


def explain_import(error: BaseException, path: str) -> str:
    """Say why the adapter could not be imported, and what to do."""
    if isinstance(error, SyntaxError) and error.filename and error.lineno:
        place = _place(error.filename, error.lineno)
        return f"{type(error).__name__}: {error.msg} ({place})"
    message = explain(error, path)
    if isinstance(error, ModuleNotFoundError) and error.name:
        return (
            f"{message}. {sys.executable} cannot find {error.name}: install it there, "
            "or use --python to choose an interpreter that has it"
        )
    frames = _frames(error)
    if len(frames) > 1 and frames[-1][0] != path:
        message += f", raised at {frames[-1][0]}:{frames[-1][1]}"
    return message


def text_of(error: BaseException) -> str:
    try:
        return str(error)
    except Exception:
        return "its text cannot be shown"


def _summary(error: BaseException) -> str:
    text = text_of(error)
    return f"{type(error).__name__}: {text}" if text else type(error).__name__


def _place(filename: str, line: int) -> str:
    return f"{os.path.basename(filename)}:{line}"


def _frames(error: BaseException) -> list[tuple[str, int]]:
    """The traceback's files and lines, without those of the worker and the import system."""
    frames = []
    for frame, line in traceback.walk_tb(error.__traceback__):
        filename = frame.f_code.co_filename
        ours = filename == adapter.__file__ or os.path.dirname(filename) == _TRANSPORT_FOLDER
        if not ours and not filename.startswith("<frozen "):
            frames.append((filename, line))
    return frames
