"""A model on a case: its outputs there, and how to call for them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Literal

from mlcanon.conformance.relations.calls import Call
from mlcanon.conformance.relations.data import Case
from mlcanon.conformance.relations.subjects import Model

Spelling = Mapping[str, str]
"""For some of a case's arrays, the source that stands in their place."""

MIXED = "mixed_scales"
SCORES = ("predict_proba", "decision_function")
_FOLDS = "from sklearn.model_selection import PredefinedSplit"


@dataclass(frozen=True)
class Output:
    name: str
    source: str
    """With {Q} for the queries, or {metric} for the metric's call."""
    per: Literal["query", "row", "fit"]
    row_columns: bool = False
    """It has a column for each fitted row."""
    up_to: Literal["names", "axes"] | None = None
    """What is arbitrary: the names of clusters, or the order, signs and rotation of columns."""


@dataclass(frozen=True)
class Trial:
    model: Model
    case: Case
    arguments: tuple[str, ...]
    """The arrays that `fit` or the metric takes."""
    labelled: tuple[str, ...]
    """Those that hold labels."""
    outputs: tuple[Output, ...] = ()
    takes_folds: bool = False
    is_stepwise: bool = False
    """Its predictions are constant near the queries, as a tree's are."""
    draws: bool = False
    """One query, asked twice in one call, may get two answers."""

    @property
    def kind(self) -> str:
        return self.model.subject.kind

    def gives(self, *names: str) -> bool:
        return any(output.name in names for output in self.outputs)

    def each(self, template: str, *names: str) -> dict[str, str]:
        return {name: template.format(name) for name in names if name in self.case.data}

    def given(self, spelt: Spelling | None = None) -> str:
        """The arguments of `fit` or of the metric."""
        spelt = {**{name: name for name in self.case.data}, **(spelt or {})}
        keywords = self.model.subject.weight_keywords if "w" in spelt else ()
        weights = [f"{keyword}={spelt['w']}" for keyword in keywords]
        if self.model.has(r"copy(_[Xx])?", False) and spelt["X"] == "X":
            spelt["X"] = "X.copy()"
        return ", ".join([*(spelt[name] for name in self.arguments), *weights])

    def call(
        self,
        spelt: Spelling | None = None,
        *,
        model: Model | None = None,
        before: str = "",
        after: str = "",
        ask: Callable[[Output, str], str | None] = lambda output, source: source,
    ) -> Call:
        """`ask` rewrites the source of an output, or leaves the output out."""
        spelt, model = spelt or {}, model or self.model
        if "folds" in spelt and self.takes_folds:
            model = model.pin("cv", f"PredefinedSplit({spelt['folds']})")
            before = f"{_FOLDS}\n{before}"
        fit = "" if self.kind == "metric" else f"model = {model.source()}.fit({self.given(spelt)})"
        parts = {"Q": spelt.get("Q", "Q"), "metric": model.source(self.given(spelt))}
        asked = {one.name: ask(one, one.source.format(**parts)) for one in self.outputs}
        code = "\n".join(filter(None, [before.strip(), fit, after]))
        return Call(code, {name: source for name, source in asked.items() if source})
