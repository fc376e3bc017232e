"""Offers each estimator and metric that a target names."""

from __future__ import annotations

import contextlib
import sys
from typing import Any, Callable

from mlcanon.conformance.adapter import describe, implements

from . import finding
from .describing import call, description
from .running import run
from .source import Source


def _answerer(found: finding.Found, source: Source) -> Callable[..., object]:
    def answer(code: Any = None, asked: str = "", **data: Any) -> object:
        if code is None:
            return description(found, source)
        return run(code, asked.splitlines(), {**source.names, **data})

    return answer


def offer(target: str, is_pickle: bool, like: str | None) -> None:
    every = finding.pickled(target) if is_pickle else finding.named(target)
    for found in every:
        source = Source()
        name, arguments = call(found, source)
        given = ", ".join(f"{key}={text}" for key, text in arguments.items())
        label = f"{name}({given})" if given else name
        implements("relation", label=label)(_answerer(found, source))
    with contextlib.suppress(AttributeError, KeyError):
        package = (every[0].module or every[0].thing.__module__).partition(".")[0]
        describe(every[0].name if is_pickle else target, sys.modules[package].__version__)
