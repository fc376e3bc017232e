"""The bundled targets, and the command that runs any target.

The target NAME is the adapter NAME_adapter.py here, with the baseline NAME_baseline.json if any.
"""

import json
import os
import pickle
import re
import shlex
import sys
import tempfile
import weakref
from dataclasses import dataclass, field, replace
from pathlib import Path

from mlcanon.conformance.base.errors import UsageError
from mlcanon.conformance.transport.session import python_command
from mlcanon.spec.language.variables import suggestion

_HERE = Path(__file__).parent
_SUBJECTS = re.compile(r"(.+\.py|\w[\w.]*):([\w*?\[\]]+)")
_INTERPRETERS = {".js": "node", ".mjs": "node", ".cjs": "node", ".r": "Rscript"}


@dataclass(frozen=True)
class Target:
    name: str
    command: list[str]
    baseline: Path | None = None
    timeout: float = 10
    """The default for one case, in seconds."""
    subjects: str = ""
    """For estimators and metrics, their name or glob."""
    adapter: tuple[str, ...] = ()
    """For a Python target that outlasts the run, its adapter's path and arguments."""
    rows: int | None = None
    """The default for `--rows`, where it is not the usual one."""
    lifetime: set[None] = field(default_factory=set, compare=False)
    """Its copies share this, and its temporary file goes when the last of them does."""


def bundled() -> list[str]:
    return sorted(path.name.removesuffix("_adapter.py") for path in _HERE.glob("*_adapter.py"))


def _of_subjects(target: str, name: str, python: str | None, **given: object) -> Target:
    command = python_command(_HERE / "estimators.py", python)
    # Any call may be the first with its types, for which a library may have to compile.
    command.append(json.dumps({"target": target, **given}))
    return Target(target, command, None, 60, name, () if given["is_pickle"] else (*command[2:],))


def _of_object(thing: object, python: str | None, like: str | None) -> Target:
    """It travels in a file, by value if its class cannot be imported."""
    import cloudpickle

    if python is not None:
        raise UsageError("an object lives in this Python: for another, give MODULE:NAME")
    try:
        content = pickle.dumps(sys.path) + cloudpickle.dumps(thing)
    except Exception as error:
        raise UsageError(f"cannot pickle the object: {error}. Give MODULE:NAME instead") from None
    with tempfile.NamedTemporaryFile(suffix=".pickle", delete=False) as file:
        file.write(content)
    name = getattr(thing, "__name__", type(thing).__name__)
    target = replace(_of_subjects(file.name, name, None, is_pickle=True, like=like), name=name)
    weakref.finalize(target.lifetime, os.remove, file.name)
    return target


def resolve(target: object, python: str | None, like: str | None = None) -> Target:
    if callable(target) or hasattr(target, "fit"):
        return _of_object(target, python, like)
    if isinstance(target, str) and (found := _SUBJECTS.fullmatch(target)):
        if found[1].endswith(".py") and not os.path.isfile(found[1]):
            raise UsageError(f"there is no file {found[1]}")
        return _of_subjects(target, found[2], python, is_pickle=False, like=like)
    if not isinstance(target, str | os.PathLike | list | tuple):
        raise UsageError(
            f"a {type(target).__name__} is no target: give an estimator, which has `fit`, "
            "a metric, a name, a path or a command"
        )
    if not isinstance(target, str | os.PathLike):
        if python is not None:
            raise UsageError("--python is for adapter files: a command names its own interpreter")
        return Target(shlex.join(target), list(target))
    if isinstance(target, str) and target in bundled():
        baseline = _HERE / f"{target}_baseline.json"
        command = python_command(_HERE / f"{target}_adapter.py", python)
        known = baseline if baseline.exists() else None
        rows = 401 if target == "textbook" else None  # its code is the same at every size
        # Any case may be the first to reach a kernel, which is then compiled.
        return Target(target, command, known, timeout=120, adapter=(command[2],), rows=rows)
    name = os.fspath(target)
    if interpreter := _INTERPRETERS.get(Path(name).suffix.lower()):
        raise UsageError(
            f"{name!r} is not Python, so give its whole command: "
            f"`mlcanon check -- {shlex.join([interpreter, name])}`"
        )
    if not name.endswith(".py"):
        raise UsageError(
            f"{name!r} is no target.{suggestion(name, bundled())} Give one of "
            f"{', '.join(bundled())}, an estimator MODULE:NAME, an adapter FILE.py, "
            "or a program after --."
        )
    command = python_command(Path(name), python)
    return Target(name, command, adapter=(command[2],))
