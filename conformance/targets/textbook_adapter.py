"""The textbook files as a target. The problem `family.name` is `name` in `family.textbook`."""

import importlib
import inspect
from collections.abc import Callable
from importlib.metadata import version
from importlib.util import find_spec

from mlcanon.conformance.adapter import describe, implements
from mlcanon.spec import Problem, entries
from mlcanon.spec.language.variables import bind


def solver(problem: Problem, function: Callable[..., object]) -> Callable[..., object]:
    """It asks for the inputs that the function names, and fills in the spec's defaults."""
    signature = inspect.signature(function)

    def solve(**inputs: object) -> object:
        values = bind(problem.inputs, inputs) | inputs
        return function(**{name: values[name] for name in signature.parameters})

    optional = [one.replace(default=None) for one in signature.parameters.values()]
    vars(solve)["__signature__"] = signature.replace(parameters=optional)
    return solve


def solvers() -> dict[str, Callable[..., object]]:
    found = {}
    for id, entry in entries.items():
        family, name = id.split(".")
        path = f"mlcanon.reference.{family}.textbook"
        if not isinstance(entry, Problem) or not find_spec(path):
            continue
        if function := getattr(importlib.import_module(path), name, None):
            found[id] = solver(entry, function)
    return found


describe("mlcanon's textbook code", version("mlcanon"))
for _id, _solve in solvers().items():
    implements(_id)(_solve)
