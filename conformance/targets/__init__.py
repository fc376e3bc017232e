"""The bundled targets, and the command that runs any target.

The target NAME is the adapter NAME_adapter.py here, with the baseline NAME_baseline.json if any.
"""

import os
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from mlcanon.conformance.base.errors import UsageError
from mlcanon.conformance.transport.session import python_command
from mlcanon.spec.language.variables import suggestion

_HERE = Path(__file__).parent
_INTERPRETERS = {".js": "node", ".mjs": "node", ".cjs": "node", ".r": "Rscript"}


@dataclass(frozen=True)
class Target:
    name: str
    command: list[str]
    baseline: Path | None = None
    timeout: float = 10
    """The default for one case, in seconds."""


def bundled() -> list[str]:
    return sorted(path.name.removesuffix("_adapter.py") for path in _HERE.glob("*_adapter.py"))


def resolve(target: str | os.PathLike[str] | Sequence[str], python: str | None) -> Target:
    if not isinstance(target, str | os.PathLike):
        if python is not None:
            raise UsageError("--python is for adapter files: a command names its own interpreter")
        return Target(shlex.join(target), list(target))
    if isinstance(target, str) and target in bundled():
        baseline = _HERE / f"{target}_baseline.json"
        command = python_command(_HERE / f"{target}_adapter.py", python)
        # Any case may be the first to reach a kernel, which is then compiled.
        return Target(target, command, baseline if baseline.exists() else None, timeout=120)
    name = os.fspath(target)
    if interpreter := _INTERPRETERS.get(Path(name).suffix.lower()):
        raise UsageError(
            f"{name!r} is not Python, so give its whole command: "
            f"`mlcanon check -- {shlex.join([interpreter, name])}`"
        )
    if not name.endswith(".py"):
        raise UsageError(
            f"{name!r} is no target.{suggestion(name, bundled())} Give one of "
            f"{', '.join(bundled())}, a Python adapter FILE.py, or a program after --."
        )
    return Target(name, python_command(Path(name), python))
