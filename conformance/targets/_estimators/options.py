"""The words and flags that an estimator or a function takes."""

from __future__ import annotations

import contextlib
import inspect
import re
import typing
from typing import Any, Iterator

from .source import is_estimator, parameters


def _declared(constraints: Any) -> Iterator[Any]:
    """scikit-learn's `_parameter_constraints` for one parameter."""
    for one in constraints if isinstance(constraints, list) else ():
        if isinstance(one, str) and one == "boolean":
            yield from (False, True)
        elif hasattr(one, "options"):
            yield from sorted(one.options - one.deprecated, key=repr)


def _hinted(hint: Any) -> Iterator[Any]:
    if hint is bool:
        yield from (False, True)
    for part in typing.get_args(hint):
        yield from [part] if typing.get_origin(hint) is typing.Literal else _hinted(part)


def _documented(text: str, name: str) -> list[str]:
    """From a line such as `solver : {'auto', 'svd'}`. Older releases say it nowhere else."""
    listed = re.search(rf"^\s*{re.escape(name)} ?: [^\n{{]*{{([^}}]*)}}", text, re.MULTILINE)
    return re.findall(r"""['"]([\w+-]+)['"]""", listed.group(1)) if listed else []


def options(thing: Any) -> dict[str, list[Any]]:
    """For each parameter, its other values."""
    declared = getattr(thing, "_parameter_constraints", None)
    declared = declared or getattr(thing, "_skl_parameter_constraints", {})
    hints = {}
    with contextlib.suppress(Exception):  # a hint may name what only type checkers import
        hints = typing.get_type_hints(type(thing).__init__ if is_estimator(thing) else thing)
    found = {}
    for name, now in parameters(thing).items():
        values = [*_declared(declared.get(name)), *_hinted(hints.get(name))]
        values = values or _documented(inspect.getdoc(thing) or "", name)
        values += [not now] if isinstance(now, bool) else []
        values += ["balanced"] if name == "class_weight" else []
        words = [one for one in values if isinstance(one, (bool, str)) and repr(one) != repr(now)]
        found[name] = list(dict.fromkeys(words))
    return found
