"""A target as a pytest collector, and each of its implementations as a test."""

from collections.abc import Iterator
from contextlib import chdir
from pathlib import Path
from typing import Any, Self

import pytest
import typer

from mlcanon.conformance.base.errors import UsageError
from mlcanon.conformance.checking.leads import examined
from mlcanon.conformance.checking.plan import prepare
from mlcanon.conformance.checking.run import choose, report_on
from mlcanon.conformance.cli.check import check, one_target
from mlcanon.conformance.pytest_plugin._lines import NOTES, Line
from mlcanon.conformance.reporting import commands, gaps, phrases, terminal
from mlcanon.conformance.reporting.text import printable
from mlcanon.conformance.transport.protocol import Offer
from mlcanon.spec.language.variables import suggestion

_NOT_HERE = {
    "jobs": "--jobs does not apply under pytest: use pytest-xdist's -n",
    "junit_file": "--junit does not apply under pytest: use its --junitxml",
    "json_file": "--json does not apply under pytest: run `mlcanon check` for a report",
    "html_file": "--html does not apply under pytest: run `mlcanon check` for a report",
    "update_baseline": "--update-baseline does not apply under pytest: run `mlcanon check` with it",
    "replay": "--replay does not apply under pytest: use its --last-failed",
    "everything": "--all does not apply under pytest: each test shows its findings",
    "input_of": "--input does not apply under pytest: run `mlcanon check` with it",
    "script_of": "--script does not apply under pytest: run `mlcanon check` with it",
}


def _parse(words: list[str]) -> tuple[str | list[str], dict[str, Any]]:
    """The target and its options, by the command's own parser."""
    split = words.index("--") if "--" in words else len(words)
    app = typer.Typer(add_completion=False)
    app.command(add_help_option=False)(check)
    try:
        options = dict(typer.main.get_command(app).make_context("check", words[:split]).params)
    except Exception as error:  # its class is click's or typer's own, by typer's version
        if not hasattr(error, "format_message"):
            raise
        raise UsageError(error.format_message()) from None
    for name, advice in _NOT_HERE.items():
        if options[name]:
            raise UsageError(advice)
    for name in _NOT_HERE.keys() - {"update_baseline", "replay"}:
        del options[name]
    return one_target(options.pop("target"), words[split + 1 :]), options


def _name(offer: Offer) -> str:
    label = printable(offer.label).replace("\n", r"\n")
    return offer.id if offer.label == "default" else f"{offer.id}[{label}]"


class Target(pytest.Collector):
    """The process that gives the handshake also serves the tests, and ends with pytest."""

    line: Line

    @classmethod
    def of(cls, session: pytest.Session, line: Line) -> Self:
        path = line.folder / line.name
        target = cls.from_parent(session, name=line.name, nodeid=line.name, path=path)
        target.line = line
        target.add_marker("mlcanon")
        return target

    def collect(self) -> Iterator["Implementation"]:
        try:
            with chdir(self.line.folder):
                target, options = _parse(self.line.words)
                self.again = commands.rerun(target, options)
                self.plan = prepare(target, **options)
                self.process = self.plan.start()
            self.config.add_cleanup(self.process.close)
            self.chosen, self.left_out = choose(self.plan, self.process.handshake)
            offers = {_name(offer): offer for offer in self.chosen}
            for name in self.line.tests:
                if name not in offers:
                    raise UsageError(f"{self.name} has no test {name}.{suggestion(name, offers)}")
        except UsageError as error:
            raise self.CollectError(f"mlcanon: {printable(str(error))}") from None
        for name, offer in offers.items():
            if self.line.whole or name in self.line.tests:
                yield Implementation.from_parent(self, name=name, target=self, offer=offer)


class Implementation(pytest.Item):
    def __init__(self, *, target: Target, offer: Offer, **node: Any) -> None:
        super().__init__(**node)
        self._target, self._offer = target, offer

    def runtest(self) -> None:
        target = self._target
        try:
            with chdir(target.line.folder):  # a target that crashes is started again
                results = target.plan.results(target.process, self._offer)
                results = examined(target.plan, target.process, results)
        except UsageError as error:
            raise pytest.fail.Exception(f"mlcanon: {printable(str(error))}", False) from None
        if not results:
            pytest.skip("the relation does not apply")
        report = report_on(target.plan, target.process.handshake, results, target.left_out)
        outcomes = [terminal.as_test(report, result, target.again) for result in results]
        notes = [*report.notes, *(f"Gone: {phrases.gone(one)}" for one in report.gone)]
        for result in results:
            if unchecked := "; ".join(f"{lead}: {text}" for lead, text in gaps.of_result(result)):
                notes.append(f"Not checked in {phrases.title(result)}: {unchecked}")
        notes.append(gaps.left_out(report, [offer.id for offer in target.chosen]))
        self.add_report_section("call", NOTES, printable("\n".join(filter(None, notes))))
        outcome = min(
            outcomes, key=lambda one: ("failed", "known", "passed", "skipped").index(one.state)
        )
        text = "\n".join(one.text for one in outcomes)
        if outcome.state == "failed":
            pytest.fail(f"{outcome.headline}\n\n{text}", pytrace=False)
        self.add_report_section("call", "mlcanon", text)
        if outcome.state == "known":
            pytest.xfail(outcome.headline)
        if outcome.state == "skipped":
            pytest.skip(outcome.headline)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, f"{self._target.name}: {self.name}"
