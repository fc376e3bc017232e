"""Decides which targets a pytest run asks for. The suite is imported only if there is one."""

import os
from collections.abc import Generator

import pytest

from mlcanon.conformance.pytest_plugin._lines import NOTES, absolute, read_lines


class Selection:
    def __init__(self, config: pytest.Config) -> None:
        self._here = config.invocation_params.dir
        self._given: list[str] = config.getoption("mlcanon")
        home = config.inipath.parent if config.inipath else self._here
        texts = self._given or config.getini("mlcanon")
        self._lines = read_lines(texts, self._here if self._given else home)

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
        folders = [absolute(self._here, one) for one in others if os.path.isdir(self._here / one)]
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
