"""`mlcanon handbook`."""

from pathlib import Path
from typing import Annotated

from mlcanon.conformance.cli.arguments import option
from mlcanon.conformance.reporting.text import Page


def handbook(
    folder: Annotated[Path, option("DIR", "Where to write the site.", "-o", "--output")],
) -> None:
    """Write the handbook: a static site with a page for each entry, which works offline."""
    # No other command should wait for these.
    from rich.progress import track

    from mlcanon.conformance.handbook import folder as disk
    from mlcanon.conformance.handbook import site

    names, console = site.names(), Page(stderr=True).console
    disk.claim(folder, names)  # refuse before the work, not after it
    made = track(
        site.files(),
        "Working the examples",
        len(names),
        console=console,
        transient=True,
        disable=not console.is_terminal,
    )
    disk.write(folder, dict(made))
    count = sum(name.endswith(".html") for name in names)
    Page().line(f"Wrote {count} pages. Open {(folder / 'index.html').absolute().as_uri()}")
