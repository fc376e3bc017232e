"""The textbook files as a target. The problem `family.name` is `name` in `family.textbook`."""

import importlib
from collections.abc import Callable
from functools import partial
from importlib.metadata import version
from importlib.util import find_spec

from mlcanon.conformance.adapter import _LAYOUTS, Unsupported, describe, implements
from mlcanon.conformance.targets.signatures import naming_every_input
from mlcanon.spec import Problem, entries
from mlcanon.spec.language.variables import bind


def with_defaults(problem: Problem, function: Callable[..., object], /, **inputs: object) -> object:
    """Textbook code takes every input, the optional ones included."""
    values = bind(problem.inputs, inputs) | inputs
    if problem.id == "pca.fit" and values["d"] > 300:
        raise Unsupported("Jacobi's method is too slow for over 300 features")
    return function(**{one.name: values[one.name] for one in problem.inputs})


def solvers() -> dict[str, Callable[..., object]]:
    found = {}
    for id, entry in entries.items():
        family, name = id.split(".")
        path = f"mlcanon.reference.{family}.textbook"
        if not isinstance(entry, Problem) or not find_spec(path):
            continue
        if function := getattr(importlib.import_module(path), name, None):
            found[id] = naming_every_input(entry, partial(with_defaults, entry, function))
    return found


describe("mlcanon's textbook code", version("mlcanon"))
for _id, _solve in solvers().items():
    implements(_id, forms=_LAYOUTS)(_solve)
