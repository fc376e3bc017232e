"""The pytest plugin. Every pytest run loads this module, so it imports nothing until asked."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pytest

__all__: list[str] = []


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("mlcanon").addoption(
        "--mlcanon",
        action="append",
        default=[],
        metavar="ARGUMENTS",
        help="Add a test for each id that a target implements. Takes the arguments of `mlcanon "
        "check`, such as 'adapter.py --baseline known.json'. Repeatable; replaces the setting.",
    )
    parser.addini("mlcanon", "The arguments of `mlcanon check`, a line for each target", "linelist")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "mlcanon: a conformance test that mlcanon adds")
    if config.getoption("mlcanon") or config.getini("mlcanon"):
        from mlcanon.conformance.pytest_plugin._selection import Selection

        config.pluginmanager.register(Selection(config), "mlcanon-selection")
