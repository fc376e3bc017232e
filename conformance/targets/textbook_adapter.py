"""The textbook files as a target. The problem `family.name` is `name` in `family.textbook`."""

import importlib
from collections.abc import Callable
from functools import partial
from importlib.metadata import version
from importlib.util import find_spec
from typing import Any

import numpy as np

from mlcanon.conformance.adapter import _LAYOUTS, Unsupported, describe, implements
from mlcanon.conformance.targets.signatures import naming_every_input
from mlcanon.spec import Problem, entries
from mlcanon.spec.language.variables import bind

_NEWTON, _LOOPS = {"d": 100, "K": 100}, {"n": 1_500, "d": 100, "K": 100}
# The largest sizes that the code finishes in a moment. By id, or else by family.
MOST = {
    "adaboost.fit": _LOOPS,
    "adaboost.fit_multiclass": _LOOPS | {"rounds": 50},
    "dbscan": {"n": 2_500, "d": 100},
    "forest": _LOOPS | {"n": 400},
    "gboost.fit": _LOOPS,
    "gboost.fit_newton": _LOOPS,
    "glm": _NEWTON,
    "gp": {"n": 1_000},
    "isotonic": {"n": 5_000},
    "knn": {"n": 5_000},
    "linear.fit": {"d": 400},
    "linear.fit_elastic_net": _NEWTON,
    "linear.fit_ridge": {"n": 200, "d": 100},
    "logistic.fit": _NEWTON | {"n": 5_000},
    "logistic.fit_multinomial": _NEWTON | {"n": 1_000},
    "pca": {"n": 5_000, "d": 300},
    "svm": {"n": 400},
    "svm.fit_squared_hinge": _NEWTON,
    "tree.best_split": {"n": 5_000},
    "tree.fit": _LOOPS,
    "tsne": {"n": 400},
}


def with_defaults(problem: Problem, function: Callable[..., object], /, **inputs: object) -> object:
    """Textbook code takes every input, the optional ones included."""
    values: dict[str, Any] = bind(problem.inputs, inputs) | inputs
    for name, most in MOST.get(problem.id, MOST.get(problem.id.split(".")[0], {})).items():
        if values.get(name, 0) > most:
            raise Unsupported(f"it is too slow for {name} above {most:,}")
    if problem.id in ("svm.fit", "svm.fit_regression"):
        spread, height = np.ptp(values["X"], axis=0).max(), np.ptp(values["y"])
        if values["C"] * min(1, spread**2) > 1_000 * max(1, height):
            raise Unsupported("SMO is too slow for a C so large beside the data's units")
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
