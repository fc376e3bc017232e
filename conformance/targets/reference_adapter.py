"""The reference as a target. Every formula and problem is found by its id."""

import importlib
import inspect
import re
from collections.abc import Callable
from importlib.metadata import version

from mlcanon.conformance.adapter import _DENSE, _FORMS, describe, implements
from mlcanon.conformance.targets.signatures import naming_every_input
from mlcanon.spec import Formula, Problem, entries
from mlcanon.spec.language.variables import applicable, bind

_TAKES_SPARSE = re.compile(
    r"(glm|linear|logistic)\.fit|bayes.fit_(multinomial|bernoulli)|svm.fit_squared_hinge"
)
# These take the rounding of a narrow type for noise, so float32 arrays have a path of their own.
_READS_TYPES = ("lda.fit", "linear.fit", "linear.normal_equation", "logistic.fit")
# With its least cache, 2,003 rows outgrow it. `svm.fit` has the same solver, and keeps the default.
_SETTINGS = {"svm.fit_regression": {"cache_megabytes": 0.01}}


def solver(entry: Formula | Problem) -> Callable[..., object]:
    family, name = entry.id.split(".")

    def solve(**inputs: object) -> object:
        function = getattr(importlib.import_module(f"mlcanon.reference.{family}"), name)
        if isinstance(entry, Formula):
            return function(**inputs)
        dense = {key: x.toarray() if hasattr(x, "toarray") else x for key, x in inputs.items()}
        outputs = applicable(entry.outputs, bind(entry.inputs, dense))
        # A costly output is asked for by a flag of its name.
        known = inspect.signature(function).parameters.values()
        flags = {one.name for one in known if one.annotation in (bool, "bool")}
        costly = {one.name: True for one in outputs if one.name in flags}
        given = {key: x for key, x in inputs.items() if key != "query"}
        result = function(**given, **costly, **_SETTINGS.get(entry.id, {}))
        parts = {output.name: getattr(result, output.name) for output in outputs}
        return {
            key: part(inputs["query"]) if callable(part) else part for key, part in parts.items()
        }

    return naming_every_input(entry, solve)


describe("mlcanon.reference", version("mlcanon"))
for _entry in entries.values():
    if isinstance(_entry, Formula | Problem):
        _forms = _FORMS if _TAKES_SPARSE.match(_entry.id) else _DENSE
        implements(_entry.id, forms=_forms)(solver(_entry))
        if _entry.id in _READS_TYPES:
            implements(_entry.id, label="float32", dtype="float32", forms=_forms)(solver(_entry))
