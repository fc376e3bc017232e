"""The `mlcanon` command. Exit 0: conforms. 1: a failing verdict or law. 2: usage or set-up."""

import json
import sys
from importlib.metadata import version
from typing import Annotated

import typer

from mlcanon.conformance.base.errors import UsageError
from mlcanon.conformance.base.lookup import entry_named, matching
from mlcanon.conformance.cli.arguments import Glob, Id
from mlcanon.conformance.cli.check import check
from mlcanon.conformance.cli.handbook import handbook
from mlcanon.conformance.cli.init import init
from mlcanon.conformance.cli.listing import listing, record
from mlcanon.conformance.cli.proving import proofs
from mlcanon.conformance.cli.stale import report_files, set_aside_on_exit_2
from mlcanon.conformance.cli.vectors import vectors
from mlcanon.conformance.reporting.text import Page, printable
from mlcanon.conformance.transport.garbage import collect_seldom
from mlcanon.conformance.transport.protocol import to_json
from mlcanon.spec import Formula, Law, entries

app = typer.Typer(
    help="Does this code compute what the textbook says?",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"mlcanon {version('mlcanon')}")
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Holds the options that come before a command."""


# `check` refuses surplus arguments itself, with advice.
app.command(context_settings={"allow_extra_args": True})(check)
app.command()(init)
app.command()(vectors)
app.command()(handbook)


@app.command("list")
def list_entries(
    glob: Glob = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print a JSON array.")] = False,
) -> None:
    """List the formulas, problems, laws and relations."""
    chosen = [entries[id] for id in matching(entries, [glob] if glob else [], "the ids")]
    if as_json:
        print(json.dumps([record(entry) for entry in chosen], indent=2))
    else:
        listing(Page(), chosen)


@app.command()
def show(
    id: Id,
    witnesses: Annotated[
        bool,
        typer.Option("--witnesses", help="Add an input that shows each convention and mistake."),
    ] = False,
) -> None:
    """Show one entry: its formula or conditions, inputs, conventions and known mistakes."""
    from mlcanon.conformance.cli import pages  # it loads parts of the handbook

    pages.show(Page(), entry_named(id), witnesses=witnesses)


def _assignment(text: str) -> tuple[str, object]:
    name, equals, value = text.partition("=")
    if not equals:
        raise UsageError(f"{text!r} is not NAME=JSON: write, for example, 'p=[0.5, 0.5]' in quotes")
    try:
        return name, json.loads(value)
    except (ValueError, RecursionError) as error:
        if value.isidentifier():  # a shell strips the quotes from a word
            return name, value
        raise UsageError(f"the value of {name} is not JSON: {error}") from None


@app.command("eval")
def evaluate(
    id: Id,
    inputs: Annotated[
        list[str] | None, typer.Argument(metavar="NAME=JSON...", help="Such as 'p=[0.5, 0.5]'.")
    ] = None,
) -> None:
    """Print a formula's value, as JSON.

    It is correctly rounded up to a million steps of arithmetic. Beyond that, its error is below
    1e-6 of its largest element.
    """
    entry = entry_named(id)
    if not isinstance(entry, Formula):
        raise UsageError(f"{id} is a {entry.kind}, and has no one value: see `mlcanon show {id}`")
    given = [_assignment(text) for text in inputs or []]
    if len(dict(given)) < len(given):
        raise UsageError("an input is given twice: give each once")
    try:
        print(json.dumps(to_json(entry.evaluate(**dict(given)))))
    except ValueError as error:
        raise UsageError(str(error)) from None


@app.command()
def prove(glob: Glob = None) -> None:
    """Prove or check the laws, and reject the false twin of each."""
    laws = [id for id, entry in entries.items() if isinstance(entry, Law)]
    ids = matching(laws, [glob] if glob else [], "the laws")
    page, width, failed = Page(), max(map(len, ids)), 0
    for id, proof in zip(ids, proofs(ids), strict=True):
        if proof.holds and proof.twin_rejected:
            word = "checked" if proof.label == "numerical" else "proved"
            page.line((f"{word:<8}", "bold green"), f"{id:<{width}}  ", (proof.label, "dim"))
        else:
            failed += 1
            page.line(("FAILED  ", "bold red"), f"{id:<{width}}  {proof.detail}")
    page.line()
    page.line(f"{len(ids) - failed} of {len(ids)} laws hold, with their false twins rejected.")
    raise typer.Exit(1 if failed else 0)


def main() -> None:
    collect_seldom()
    arguments, command, reports = sys.argv[1:], None, []
    if arguments[:1] == ["check"]:
        # The parser would drop the --, and then a program could not be told from a target's name.
        if "--" in arguments:
            split = arguments.index("--")
            arguments, command = arguments[:split], arguments[split + 1 :]
        reports = report_files(arguments[1:])
    with set_aside_on_exit_2(reports):
        try:
            app(arguments, prog_name="mlcanon", obj=command)
        except UsageError as error:
            print(f"mlcanon: {printable(str(error))}", file=sys.stderr)
            sys.exit(2)
