"""How the pickles of every release map to today's classes. Paths are below `mlcanon.reference`.

A pickle names a public class by its public path, and carries the number of its format. Those of
format 0 carry none, and name each class by the private module that defined it.

- To change what a class stores, add a function to the last step of `STEPS`, or to a new step if
  that one is released. Then write the format's fixtures, as `tests/fixtures/pickles` describes.
- To move or rename a private class, change its place in `PLACES`.
- To remove a module that format 0 names, list its classes in `MOVED`. A module that stays must
  keep their names, by importing them.
"""

import pickle
import pkgutil
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, TypeAlias

import numpy as np

PACKAGE = "mlcanon.reference."
State: TypeAlias = dict[str, Any]

# The name under which a private class is stored, which never changes, and where it is today.
PLACES = {
    "estimators.AgainstRest": "estimators._retired.AgainstRest",
    "estimators.Units": "estimators._units.Units",
    "gmm.Mixture": "gmm._mixture.Mixture",
    "lda.Rule": "lda._rule.Rule",
    "linear.Plane": "_shared.linear.design.Plane",
    "qlearning.Space": "_shared.qlearning.environment.Space",
    "svm.Expansion": "svm._rules.Expansion",
    "svm.Monomials": "svm._rules.Monomials",
    "svm.Plane": "svm._rules.Plane",
    "tree.Limits": "_shared.tree.limits.Limits",
    "tree.Tree": "_shared.tree.nodes.Tree",
}

# A module that is gone, and the stored name of each class that format 0 looks for in it.
MOVED = {
    "estimators._boosting": {
        name: f"estimators.{name}"
        for name in (
            "AdaBoostClassifier",
            "GradientBoostingClassifier",
            "GradientBoostingRegressor",
        )
    },
    "linear._design": {"Plane": "linear.Plane"},
    "qlearning._environment": {"Space": "qlearning.Space"},
    "tree._nodes": {"Tree": "tree.Tree"},
}


def _forest_without_shares(state: State) -> None:
    """Each leaf then counts wholly for its vote, so an estimator predicts what it did."""
    state["_mixed"] = ((np.empty(0, dtype=np.int64), np.empty(0)),) * len(state["_trees"])


def _against_rest(method: str, log_odds_per_score: float, state: State) -> None:
    """A classifier of format 0 has a model, or a network's output, for each class."""
    if "model_" not in state:
        return
    models, units = state["model_"], state.pop("_inputs", None)
    if units:  # under the squared error, a network has no sigmoid to saturate at its output
        models = replace(models, loss="squared_error")
    models = models if isinstance(models, tuple) else (models,)
    state["_retired"] = named("estimators.AgainstRest")(models, method, log_odds_per_score, units)


def _standardising(state: State) -> None:
    """A network of format 0 works in units of X and of y."""
    if "model_" in state:
        state["_retired"] = state.pop("_inputs"), state.pop("_outputs")


# STEPS[n] takes format n to n + 1. By stored name, a function edits an object's attributes in
# place, after the objects among them have been brought up to date. An estimator may be unfitted.
STEPS: list[dict[str, Callable[[State], None]]] = [
    {
        "bayes.DiscreteModel": lambda state: state.update(_counts=None),
        "estimators.AdaBoostClassifier": partial(_against_rest, "decision", 2.0),
        "estimators.GradientBoostingClassifier": partial(_against_rest, "predictions", 1.0),
        "estimators.LogisticRegression": partial(_against_rest, "decision", 1.0),
        "estimators.MLPClassifier": partial(_against_rest, "predictions", 1.0),
        "estimators.MLPRegressor": _standardising,
        "estimators.SVC": lambda state: state.update(break_ties=True),
        "forest.Model": _forest_without_shares,
        "gmm.Model": lambda state: state.pop("covariances"),
        "tree.Split": lambda state: state.update(missing_left=False),
        "tree.Tree": lambda state: state.update(missing_left=None, risk=None, scale=1.0),
    },
]


def named(name: str) -> type:
    module, _, attribute = PLACES.get(name, name).rpartition(".")
    found: type = pkgutil.resolve_name(f"{PACKAGE}{module}:{attribute}")
    return found


def blank(kind: str | type, version: int) -> object:
    """An object that awaits its state. This runs before any of that state is read."""
    if version > len(STEPS):
        raise pickle.UnpicklingError(
            f"this {kind if isinstance(kind, str) else kind.__name__} was pickled by a newer "
            f"mlcanon, in format {version}, and this one reads formats up to "
            f"{len(STEPS)}: upgrade mlcanon"
        )
    found: object = object.__new__(named(kind) if isinstance(kind, str) else kind)
    # Not in the state, which a subclass's `__getstate__` may build by itself.
    vars(found)["_format"] = version
    return found
