"""Keeps an earlier run's report from passing for that of a run which gave none."""

import argparse
import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from mlcanon.conformance.reporting.text import printable

# How our JSON, JUnit XML and HTML begin. `--html adapter.py` is a slip, and must move nothing.
_REPORT = re.compile(
    rb'"passed": \w+,\s+"mlcanon": |<testsuites name="mlcanon"|\xc2\xb7 mlcanon</title>'
)
_HEAD = 4096


def report_files(words: list[str]) -> list[Path]:
    """Those that the arguments of `check` name, even where its own parser refuses them."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    for flag in ("--json", "--junit", "--html", "--replay"):
        parser.add_argument(flag, nargs="?")
    given = vars(parser.parse_known_args(words)[0])
    replayed = os.path.realpath(given.pop("replay") or "")
    return [Path(path) for path in given.values() if path and os.path.realpath(path) != replayed]


def _is_report(path: Path) -> bool:
    if not path.is_file():  # to open a pipe would wait for its writer
        return False
    with path.open("rb") as file:
        return bool(_REPORT.search(file.read(_HEAD)))


def _moved_away(path: Path) -> Path:
    real = path.resolve() if path.is_symlink() else path
    place = Path(f"{real}.old")
    while place.exists() and not _is_report(place):
        place = Path(f"{place}.old")
    return real.replace(place)


@contextmanager
def set_aside_on_exit_2(paths: Iterable[Path]) -> Iterator[None]:
    """Such a report is renamed, which loses nothing and works on a full disk too."""
    earlier = {}
    for path in paths:
        with suppress(OSError):
            if _is_report(path):
                earlier[path] = path.stat()
    try:
        yield
    except SystemExit as stop:
        for path, then in earlier.items() if stop.code == 2 else ():
            try:
                if not os.path.samestat(then, path.stat()):  # this run has replaced it
                    continue
                fate = f"is now {_moved_away(path)}"
            except OSError as error:
                fate = f"cannot be moved away: {error.strerror}"
            print(
                printable(f"mlcanon: {path} is an earlier run's report, and {fate}"),
                file=sys.stderr,
            )
        raise
