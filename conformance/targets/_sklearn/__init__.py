"""The implementations of the `sklearn` target, by kind of model.

Each takes the library as its first argument, so a namesake's class can stand in for scikit-learn's.
They run from Python 3.8 on, and import neither the library nor more of mlcanon than the adapter.
"""

from __future__ import annotations

import contextlib
from importlib import import_module
from pkgutil import iter_modules
from typing import TYPE_CHECKING, Any, Callable, Dict, NamedTuple, TypeVar

import numpy as np

from mlcanon.conformance.adapter import Unsupported

if TYPE_CHECKING:
    Array = np.ndarray[Any, Any]
else:
    Array = np.ndarray
Outputs = Dict[str, Any]
_Function = TypeVar("_Function", bound=Callable[..., object])


class Implementation(NamedTuple):
    id: str
    function: Callable[..., object]
    classes: tuple[str, ...]
    """The estimators that answer it. Their namesakes get it too."""
    exact: tuple[str, ...]
    """Parameters that elsewhere only tune a solver, and here state the problem."""
    options: dict[str, Any]
    """The keywords of `implements`."""


_TABLE: list[Implementation] = []


def offers(
    id: str, *classes: str, exact: tuple[str, ...] = (), **options: Any
) -> Callable[[_Function], _Function]:
    def listed(function: _Function) -> _Function:
        _TABLE.append(Implementation(id, function, classes, exact, options))
        return function

    return listed


def implementations() -> list[Implementation]:
    for part in iter_modules(__path__):
        import_module(f"{__name__}.{part.name}")
    return _TABLE


def available(**readers: Callable[[], object]) -> Outputs:
    """The outputs that a model has. Only a namesake raises Unsupported, for what it lacks."""
    outputs = {}
    for name, read in readers.items():
        with contextlib.suppress(Unsupported):
            outputs[name] = read()
    return outputs


def is_sparse(table: Any) -> bool:
    return hasattr(table, "toarray")


def classified(model: Any, query: Array) -> dict[str, Callable[[], object]]:
    return {
        "probabilities": lambda: model.predict_proba(query),
        "labels": lambda: model.predict(query),
    }
