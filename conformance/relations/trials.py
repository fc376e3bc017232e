"""A model on a case: which outputs it has there, found by trying, and how to call for them."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from mlcanon.conformance.relations import data
from mlcanon.conformance.relations.calls import Bench, Call, Lost
from mlcanon.conformance.relations.data import Array, Case
from mlcanon.conformance.relations.subjects import Model, Subject

Spelling = Mapping[str, str]
"""For some of a case's arrays, the source that stands in their place."""

MIXED = "mixed_scales"
SCORES = ("predict_proba", "decision_function")
_OF_QUERIES = {
    **{name: f"model.{name}({{Q}})" for name in ("predict", *SCORES, "transform")},
    **{name: f"model.{name}({{Q}})" for name in ("score_samples", "mahalanobis")},
    "kneighbors": "model.kneighbors({Q})[0]",
    "return_std": "model.predict({Q}, return_std=True)[1]",
    "inverse_transform": "model.inverse_transform(model.transform({Q}))",
}
_OF_ROWS = ("labels_", "embedding_", "negative_outlier_factor_")
_OF_THE_FIT = ("covariance_", "explained_variance_", "explained_variance_ratio_", "inertia_")
_MAY_DRAW = ("predict", "predict_proba", "score_samples")
_AXES = "n_(components|clusters|estimators|factors|topics)|k|rank|dim(ension)?s?"
_FOLDS = "from sklearn.model_selection import PredefinedSplit"
_CLASSES = ("zeros", "uneven_weights", "plain", "ties", "wide", MIXED)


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


def _candidates(trial: Trial) -> Iterator[Output]:
    if trial.kind == "metric":
        yield Output("value", "{metric}", "fit")
        return
    is_unsupervised = trial.kind not in ("classifier", "regressor", "outlier_detector")
    has_axes = trial.model.has(_AXES)
    for name, source in _OF_QUERIES.items():
        is_free = has_axes and (
            name == "transform" or (name == "predict_proba" and is_unsupervised)
        )
        are_clusters = name == "predict" and is_unsupervised
        yield Output(
            name, source, "query", up_to="names" if are_clusters else "axes" if is_free else None
        )
    for name, up_to in zip(_OF_ROWS, ("names", "axes", None), strict=True):
        yield Output(name, f"model.{name}", "row", up_to=up_to)  # type: ignore[arg-type]
    # Where the scales are mixed, predictions hide the coefficients of the small columns.
    for name in (*_OF_THE_FIT, *["coef_"] * (trial.case.input_class == MIXED)):
        yield Output(name, f"model.{name}", "fit")


def _shaped(output: Output, value: Array, trial: Trial) -> Output | None:
    """A case has another number of rows than of queries or columns, so a length tells."""
    lengths, rows = (*value.shape, 0, 0), len(trial.case)
    per: Literal["query", "row", "fit"] = output.per
    if trial.kind == "metric":
        per = "query" if lengths[0] == data.QUERIES else "row" if lengths[0] == rows else "fit"
    is_whole = per == "fit" or lengths[0] == (data.QUERIES if per == "query" else rows)
    if not (is_whole and np.isfinite(value).any()):
        return None
    return replace(output, per=per, row_columns=lengths[1] == rows and not output.up_to)


def _tried(bench: Bench, trial: Trial) -> Trial | str:
    """With its outputs, or why it has none."""
    candidates = tuple(_candidates(trial))
    call = replace(trial, outputs=candidates).call()
    probes = {name: f"model.{name}(Q * 1.000001)" for name in ("predict", *SCORES)}
    probes = {f"near {name}": source for name, source in probes.items()}
    probes |= {f"twice {name}": f"model.{name}(Q[[0] * 24])" for name in _MAY_DRAW}
    probes["is none"] = "model is None"
    asked = call.asked if trial.kind == "metric" else {**call.asked, **probes}
    side = bench(replace(call, asked=asked), trial.case.data)
    values = side.values
    found = (_shaped(one, values[one.name], trial) for one in candidates if one.name in values)
    outputs = tuple(filter(None, found))
    if not outputs:
        if side.has_run and values.get("is none"):
            return "its fit must return the estimator, and returns None"
        is_missing = side.has_run and re.match(r"AttributeError|$", side.refusal)
        return "it has no finite output that the relations know" if is_missing else side.refusal
    trial = replace(
        trial,
        outputs=outputs,
        is_stepwise=all(
            np.array_equal(values[o.name], values.get(f"near {o.name}", ())) for o in outputs
        ),
        draws=any(
            not np.allclose(v, v[0], equal_nan=True) for k, v in values.items() if "twice" in k
        ),
    )
    if trial.model.has("cv"):
        folded = replace(trial, takes_folds=True)
        return folded if bench(folded.call({"folds": "folds"}), trial.case.data).values else trial
    return trial


def works(bench: Bench, trial: Trial) -> bool:
    """On the case as it is."""
    try:
        return isinstance(_tried(bench, trial), Trial)
    except Lost:
        return False


def taken(bench: Bench, trial: Trial) -> Trial | str:
    """On the first form of the case that the model takes, or why it takes none."""
    reasons = []
    for case in data.adapted(trial.case):
        if isinstance(found := _tried(bench, replace(trial, case=case)), Trial):
            return found
        reasons.append(found)
    return reasons[0]


def _roles(model: Model, seed: Sequence[int]) -> dict[str, list[Trial]]:
    labelled = {"labels": ("y", "p"), "scores": ("y",), "values": ()}
    return {
        role: [Trial(model, case, ("y", "p"), names) for case in data.predictions(role, seed)]
        for role, names in labelled.items()
    }


def _of_metric(bench: Bench, model: Model, seed: Sequence[int]) -> list[Trial]:
    """What a metric's arguments hold shows in what it refuses."""
    roles = _roles(model, seed)
    first = roles["labels"][0]
    words = first.each("np.array(['a', 'b'])[{}]", "y", "p")
    with suppress(Lost):
        if bench(
            replace(first, outputs=(*_candidates(first),)).call(words), first.case.data
        ).values:
            return roles["labels"]
    if works(bench, roles["values"][0]):
        return roles["values"]
    takes_scores = any(works(bench, one) for one in roles["scores"])
    return roles["scores" if takes_scores else "labels"]


def _of_tables(subject: Subject, model: Model, seed: Sequence[int]) -> list[Trial]:
    is_pairwise = subject.kind == "metric" and subject.inputs[1] == "Y"
    has_labels = subject.kind == "classifier" or (subject.kind == "metric" and not is_pairwise)
    takes_y, names = subject.inputs[1:] not in ([], ["sample_weight"]), list(_CLASSES)
    if subject.takes_nan:  # without any, an imputer does nothing
        names.insert(len(names) if subject.kind in ("classifier", "regressor") else 1, "missing")
    return [
        Trial(
            model,
            data.table(name, seed, is_regression=subject.kind == "regressor"),
            ("Q", "X") if is_pairwise else ("X", "y")[: 1 + takes_y],
            ("y",) if has_labels else (),
        )
        for name in names
    ]


def untried(bench: Bench, model: Model, seed: Sequence[int]) -> list[Trial]:
    """One for each input class that may suit the subject, the most telling first."""
    subject = model.subject
    on_tables = subject.kind != "metric" or subject.inputs[0] == "X"
    trials = _of_tables(subject, model, seed) if on_tables else _of_metric(bench, model, seed)
    if subject.inputs[1:] == ["Y"] and subject.name.startswith("paired"):  # row by row
        trials = _roles(model, seed)["values"]
    return [one for one in trials if subject.weight_keywords or "w" not in one.case.data]
