"""Decides which targets a pytest run asks for. The suite is imported only if there is one."""

import os
import shlex
from collections.abc import Generator
from dataclasses import dataclass, field
from pathlib import Path

import pytest

NOTES = "mlcanon notes"


@dataclass
class Line:
    """One target, with its options."""

    name: str
    """What its node ids start with."""
    words: list[str]
    folder: Path
    """What its paths are relative to, and where the target runs."""
    whole: bool = False
    tests: list[str] = field(default_factory=list)
    """Those that were asked for by node id."""

    def is_named(self, name: str, here: Path) -> bool:
        return name == self.name or _absolute(here, name) == _absolute(self.folder, self.name)

    def lies_in(self, folder: Path) -> bool:
        paths = (_absolute(self.folder, word) for word in (".", *self.words))
        return any(path.is_relative_to(folder) and os.path.exists(path) for path in paths)


def _absolute(folder: Path, name: str) -> Path:
    return Path(os.path.abspath(folder / name))


def _lines(texts: list[str], folder: Path) -> list[Line]:
    lines: list[Line] = []
    for text in dict.fromkeys(texts):
        try:
            words = shlex.split(text)
        except ValueError as error:
            raise pytest.UsageError(f"mlcanon: cannot read {text!r}: {error}") from None
        target = words[words.index("--") + 1 :] if "--" in words else words[:1]
        if not target or target[0].startswith("-"):
            raise pytest.UsageError(
                f"mlcanon: {text!r} should start with a target such as sklearn or FILE.py, "
                "or end with -- COMMAND"
            )
        name = " ".join(target)
        taken = any(line.name == name for line in lines)
        lines.append(Line(f"{name} #{len(lines) + 1}" if taken else name, words, folder))
    return lines


class Selection:
    def __init__(self, config: pytest.Config) -> None:
        self._here = config.invocation_params.dir
        self._given: list[str] = config.getoption("mlcanon")
        home = config.inipath.parent if config.inipath else self._here
        texts = self._given or config.getini("mlcanon")
        self._lines = _lines(texts, self._here if self._given else home)

    @pytest.hookimpl(wrapper=True)
    def pytest_collection(self, session: pytest.Session) -> Generator[None, object, object]:
        """Take our node ids out of the arguments: pytest would import an adapter as a test file."""
        config, others = session.config, []
        everything = self._given or config.args_source != config.ArgsSource.ARGS
        for argument in config.args:
            name, _, test = argument.partition("::")
            if line := next((one for one in self._lines if one.is_named(name, self._here)), None):
                line.tests += [test] if test else []
                line.whole |= not test
            if not line or (self._here / name).is_dir():  # a folder may be called sklearn
                others.append(argument)
        folders = [_absolute(self._here, one) for one in others if os.path.isdir(self._here / one)]
        for line in self._lines:
            line.whole |= bool(everything and not line.tests) or any(map(line.lies_in, folders))
        config.args[:] = others
        return (yield)

    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report(
        self, collector: pytest.Collector
    ) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
        report = yield
        wanted = [line for line in self._lines if line.whole or line.tests]
        if isinstance(collector, pytest.Session) and wanted:
            from mlcanon.conformance.pytest_plugin._nodes import Target

            report.result += [Target.of(collector, line) for line in wanted]
        return report

    def pytest_terminal_summary(self, terminalreporter: "pytest.TerminalReporter") -> None:
        """Notes travel in the tests' reports, and so arrive from xdist's workers too."""
        notes = dict.fromkeys(
            note
            for reports in terminalreporter.stats.values()
            for report in reports
            for title, text in getattr(report, "sections", ())
            if NOTES in title
            for note in text.splitlines()
        )
        if notes:
            terminalreporter.section(NOTES)
            for note in notes:
                terminalreporter.line(note)
