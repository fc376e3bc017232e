"""Arguments and options that several commands take."""

from typing import Annotated

import typer

Glob = Annotated[str | None, typer.Argument(metavar="[GLOB]", help="Such as 'svm.*' or svm.")]
Id = Annotated[str, typer.Argument(metavar="ID", help="Such as tree.gini.")]


def option(metavar: str, help: str, *names: str) -> object:
    return typer.Option(*names, metavar=metavar, help=help)
