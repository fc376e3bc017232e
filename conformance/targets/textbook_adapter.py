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

# The code is written to be read. It declines more than these, unless its id or family has others.
USUAL = {"n": 5_000, "m": 5_000, "d": 100, "K": 100, "C": 10_000}
MOST = {
    "adaboost": {"n": 1_000},
    "bayes": {"d": 300, "K": 300},
    "dbscan": {"n": 2_500},
    "forest": {"n": 200},
    "gboost.fit": {"n": 2_000},
    "gboost.fit_newton": {"n": 2_000},
    "gp": {"n": 1_000, "d": 300},
    "lda": {"d": 300, "K": 300},
    "linear.fit_ridge": {"n": 200},
    "logistic.fit_multinomial": {"n": 1_000},
    "svm": {"n": 400},
    "svm.fit_squared_hinge": {"C": 1_000_000},
    "tree": {"n": 1_000},
    "tsne": {"n": 400},
}


def with_defaults(problem: Problem, function: Callable[..., object], /, **inputs: object) -> object:
    """Textbook code takes every input, the optional ones included."""
    values = bind(problem.inputs, inputs) | inputs
    family = problem.id.split(".")[0]
    for name, most in (USUAL | MOST.get(problem.id, MOST.get(family, {}))).items():
        if values.get(name, 0) > most:
            raise Unsupported(f"it is too slow for {name} above {most:,}")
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
