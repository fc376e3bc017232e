"""Tells by trying what kind an estimator is, where it has no tag that says so."""

from contextlib import suppress

import msgspec
import numpy as np

from mlcanon.conformance.relations import data
from mlcanon.conformance.relations.calls import Bench, Call, Lost
from mlcanon.conformance.relations.effort import under
from mlcanon.conformance.relations.subjects import Subject

_FAR = 100


def _kind(bench: Bench, subject: Subject) -> str:
    """A model of its targets predicts near them, and a classifier predicts nothing else."""
    case = data.table("zeros", [0], is_regression=False)
    fit = f"model = {under(subject, {}).source()}.fit(X, y + {_FAR})"
    asked = {"predict": "model.predict(Q)", "classes": "model.classes_"}
    values = bench(Call(fit, asked), case.data).values
    if "classes" in values:
        return "classifier"
    predictions = values.get("predict", np.zeros(1))
    if np.any(predictions % 1):
        return "regressor"
    return "classifier" if predictions.min() >= _FAR else ""


def with_kind(bench: Bench, subject: Subject) -> Subject:
    if not subject.kind and "predict" in subject.methods:
        with suppress(Lost):
            return msgspec.structs.replace(subject, kind=_kind(bench, subject))
    return subject
