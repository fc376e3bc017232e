"""Chooses the cases that may suit a subject."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from mlcanon.conformance.relations import data
from mlcanon.conformance.relations.calls import Bench, Lost
from mlcanon.conformance.relations.subjects import Model, Subject
from mlcanon.conformance.relations.trials import MIXED, Trial
from mlcanon.conformance.relations.trying import candidates_of, works

_CLASSES = ("zeros", "uneven_weights", "plain", "ties", "wide", MIXED)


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
            replace(first, outputs=(*candidates_of(first),)).call(words), first.case.data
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
