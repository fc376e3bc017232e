"""Writes an estimator as the Python source that makes it."""

from __future__ import annotations

import contextlib
import inspect
import math
import sys
from copy import deepcopy
from typing import Any

import numpy as np

_LONGEST = 1500  # the protocol clips longer text


def is_estimator(thing: Any) -> bool:
    return not inspect.isclass(thing) and (hasattr(thing, "get_params") or hasattr(thing, "fit"))


def parameters(thing: Any, deep: bool = False) -> dict[str, Any]:
    """An estimator's settings, or the defaults of a function's options."""
    if hasattr(thing, "get_params"):
        return dict(thing.get_params(deep=deep))
    if is_estimator(thing):
        names = inspect.signature(type(thing)).parameters
        return {name: getattr(thing, name) for name in names if hasattr(thing, name)}
    options = list(inspect.signature(thing).parameters.values())[2:]
    return {one.name: one.default for one in options if one.default is not one.empty}


def _defaults(kind: type) -> dict[str, Any]:
    with contextlib.suppress(Exception):
        return parameters(kind())
    return {name: one.default for name, one in inspect.signature(kind).parameters.items()}


class Source:
    """The names that its source uses, with their objects and the lines that import them."""

    def __init__(self) -> None:
        self.names: dict[str, Any] = {"np": np}
        self.imports: dict[str, str] = {}

    def name(self, thing: Any, module: str = "", name: str = "") -> str:
        """Binds a name to it. A script imports it from the outermost module that has it."""
        name = name or getattr(thing, "__name__", "")
        name = name if name.isidentifier() else "setting"
        while self.names.setdefault(name, thing) is not thing:
            name += "_"
        parts = (getattr(thing, "__module__", None) or "").split(".")
        homes = [module, *(".".join(parts[:end]) for end in range(1, len(parts) + 1))]
        home = next(
            (one for one in homes if getattr(sys.modules.get(one), name, None) is thing), ""
        )
        line = f"from {home} import {name}" if home else f"# Define {name} as your program does."
        if not all(part.isidentifier() for part in (home or "none").split(".")):
            line = f"{name} = __import__({home!r}).{name}"
        self.imports.setdefault(name, line)
        return name

    def arguments(self, estimator: Any) -> dict[str, str]:
        """The settings that differ from the defaults."""
        defaults = _defaults(type(estimator))
        return {
            name: self._brief(value)
            for name, value in parameters(estimator).items()
            if name not in defaults or repr(value) != repr(defaults[name])
        }

    def _brief(self, value: Any) -> str:
        text = self.of(value)
        return text if len(text) < _LONGEST else f"{self.name(deepcopy)}({self.name(value)})"

    def of(self, value: Any) -> str:
        if isinstance(value, np.generic):
            return self.of(value.item())
        if isinstance(value, float) and not math.isfinite(value):
            return f"float('{value}')"
        if value is None or type(value) in (bool, int, float, str, slice, range):
            return repr(value)
        if isinstance(value, np.ndarray):
            return f"np.array({self.of(value.tolist())})"
        if type(value) in (list, tuple):
            items = ", ".join(map(self.of, value))
            return f"[{items}]" if type(value) is list else f"({items}{',' * (len(value) == 1)})"
        if isinstance(value, dict):
            return "{" + ", ".join(f"{self.of(k)}: {self.of(v)}" for k, v in value.items()) + "}"
        if is_estimator(value):
            given = ", ".join(f"{name}={text}" for name, text in self.arguments(value).items())
            return f"{self.name(type(value))}({given})"
        return self.name(value)
