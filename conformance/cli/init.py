"""`mlcanon init`."""

import contextlib
import os
import shlex
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from importlib import resources
from pathlib import Path
from typing import Annotated

import typer

from mlcanon.conformance.base.errors import UsageError
from mlcanon.conformance.reporting.text import Page, printable
from mlcanon.spec.language.variables import suggestion


@dataclass(frozen=True)
class _Template:
    """The first of `files` is the user's to edit. `command` gets the paths of `files` and `built`.

    `built` are the files that the command makes, and would overwrite.
    """

    files: tuple[str, ...]
    command: Callable[..., str]
    built: tuple[str, ...] = ()


_TEMPLATES = {
    "python": _Template(("adapter.py",), lambda adapter: f"mlcanon check {adapter}"),
    "node": _Template(
        ("adapter.mjs", "mlcanon.mjs"), lambda adapter, _: f"mlcanon check -- node {adapter}"
    ),
    "r": _Template(
        ("adapter.R", "mlcanon.R"), lambda adapter, _: f"mlcanon check -- Rscript {adapter}"
    ),
    "c": _Template(
        ("adapter.c", "mlcanon.c", "mlcanon.h"),
        lambda adapter, plumbing, _, program: (
            f"cc -o {program} {adapter} {plumbing} -lm && mlcanon check -- {program}"
        ),
        built=("adapter",),
    ),
}


def init(
    language: Annotated[
        str, typer.Argument(metavar="python|node|r|c", help="The adapter's language.")
    ],
    folder: Annotated[
        Path, typer.Argument(metavar="[DIR]", help="Where to write; created if missing.")
    ] = Path(),
) -> None:
    """Write a small working adapter, and print the command that checks it."""
    name = language.lower()
    if name not in _TEMPLATES:
        raise UsageError(
            f"there is no template for {language!r}.{suggestion(name, _TEMPLATES)} "
            f"Choose one of {', '.join(_TEMPLATES)}."
        )
    if "\n" in str(folder) or printable(str(folder)) != str(folder):
        raise UsageError(
            f"a command with the folder {str(folder)!r} cannot be printed: "
            "go there, and leave DIR out"
        )
    template = _TEMPLATES[name]
    paths = [folder / file for file in template.files + template.built]
    taken = [str(path) for path in paths if os.path.lexists(path)]
    if taken:
        raise UsageError(
            f"{', '.join(taken)} {'is' if len(taken) == 1 else 'are'} in the way, so nothing was "
            "written: give another DIR"
        )
    source = resources.files("mlcanon.conformance") / "templates" / name
    _create(folder, {folder / file: (source / file).read_bytes() for file in template.files})
    page = Page()
    page.line(f"Wrote {', '.join(str(folder / file) for file in template.files)}.")
    page.line(f"Call your library in {paths[0]}. It passes as it stands; check it with")
    page.line()
    page.line("  ", (template.command(*map(_argument, paths)), "bold"))


def _argument(path: Path) -> str:
    """The leading ./ keeps a path from being read as an option, a home folder or a name on PATH."""
    return shlex.quote(os.path.join(os.curdir, path))


def _create(folder: Path, files: Mapping[Path, bytes]) -> None:
    """Write every file, or leave nothing behind."""
    try:
        with contextlib.ExitStack() as undo:
            for part in reversed([folder, *folder.parents]):
                if not part.is_dir():
                    if os.path.lexists(part):
                        raise UsageError(f"{part} is not a folder: give another DIR")
                    part.mkdir()
                    undo.callback(part.rmdir)
            for path, content in files.items():
                with path.open("xb") as file:  # refuses a file that has appeared meanwhile
                    undo.callback(path.unlink)
                    file.write(content)
            undo.pop_all()
    except OSError as error:
        raise UsageError(f"cannot write {error.filename or folder}: {error.strerror}") from None
