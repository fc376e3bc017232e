"""Finds by trying which form of a case a model takes, and which outputs it has there."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Literal

import numpy as np

from mlcanon.conformance.relations import data
from mlcanon.conformance.relations.calls import Bench, Lost
from mlcanon.conformance.relations.data import Array
from mlcanon.conformance.relations.trials import MIXED, SCORES, Output, Trial

_OF_QUERIES = {
    **{name: f"model.{name}({{Q}})" for name in ("predict", *SCORES, "transform")},
    **{name: f"model.{name}({{Q}})" for name in ("score_samples", "mahalanobis")},
    "kneighbors": "model.kneighbors({Q})[0]",
    "return_std": "model.predict({Q}, return_std=True)[1]",
    "inverse_transform": "model.inverse_transform(model.transform({Q}))",
}
_OF_THE_FIT = ("covariance_", "explained_variance_", "explained_variance_ratio_", "inertia_")
_MAY_DRAW = ("predict", "predict_proba", "score_samples")
_AXES = "n_(components|clusters|estimators|factors|topics)|k|rank|dim(ension)?s?"


def candidates_of(trial: Trial) -> Iterator[Output]:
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
    yield Output("labels_", "model.labels_", "row", up_to="names")
    yield Output("embedding_", "model.embedding_", "row", up_to="axes")
    yield Output("negative_outlier_factor_", "model.negative_outlier_factor_", "row")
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
    candidates = tuple(candidates_of(trial))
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
