"""Predictions that bear on the truth, classes that are absent, and shares that are just reached."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from mlcanon.conformance.families import Builders, Filters, Ladders
from mlcanon.conformance.families.ladders import usual
from mlcanon.spec.language.domains import reals
from mlcanon.spec.language.draw import Draw
from mlcanon.spec.language.values import Values
from mlcanon.spec.metric.inputs import weighing
from mlcanon.spec.metric.labels import f1, precision, recall
from mlcanon.spec.metric.partitions import silhouette

Builder = Callable[[dict[str, Any], Draw], None]

# Enough for a product of four counts to pass 2³², and few enough to show in a report.
_MANY_ROWS = 600
# Below every usual clip, yet a normal float32, and exact in 15 digits.
_ALL_BUT_IMPOSSIBLE = 2.0**-113


def _weighed(values: dict[str, Any], draw: Draw) -> None:
    """No metric but the confusion matrix depends on the weights' unit."""
    if "sample_weight" not in values:
        return
    if "large_counts" in draw.traits:
        values["sample_weight"] = values["sample_weight"] * 2.0**draw.depth
    if "tails" in draw.traits and draw.integer(0, 2):
        values["sample_weight"] = values["sample_weight"] * 4.0**-draw.depth


def _copied(values: dict[str, Any], draw: Draw) -> None:
    """Where there are no weights, it takes rows to make counts large."""
    if "large_counts" in draw.traits and "sample_weight" not in values:
        rows = draw.sizes["n"]
        copies = draw.fill((rows,), lambda: draw.integer(_MANY_ROWS, 2 * _MANY_ROWS) // rows)
        values.update({name: np.repeat(values[name], copies) for name in ("y", "predicted")})


def _mostly_right(values: dict[str, Any], draw: Draw) -> None:
    if values.get("average") == "binary":
        values.update({name: values[name] % 2 for name in ("y", "predicted")})
    is_right = draw.fill(values["y"].shape, lambda: draw.integer(0, 2)) == 0
    values["predicted"] = np.where(is_right, values["y"], values["predicted"])


def _absent(name: str, other: str, values: dict[str, Any], draw: Draw) -> None:
    """A class, and most often the last, is in the other vector alone."""
    if "empty_group" in draw.traits:
        last = int(values[name].max())
        gone = draw.pick([last, draw.integer(0, last)])
        values[name] = np.where(values[name] == gone, (gone + 1) % (last + 1), values[name])
        if other in values:
            values[other][draw.integer(0, len(values[other]) - 1)] = gone


_untrue = partial(_absent, "y", "predicted")
_unpredicted = partial(_absent, "predicted", "y")


def _either_absent(values: dict[str, Any], draw: Draw) -> None:
    draw.pick([_untrue, _unpredicted])(values, draw)


def _skipping(values: dict[str, Any], draw: Draw) -> None:
    """A cluster's number is only a name."""
    if "empty_group" in draw.traits:
        names = values["predicted"]
        names[names >= draw.integer(0, int(names.max()))] += draw.integer(1, 2)


def _weightless_top(values: dict[str, Any], draw: Draw) -> None:
    """The first threshold then lets no weight pass."""
    if "zero_weights" in draw.traits and draw.integer(0, 1):
        values["sample_weight"][values["score"] == values["score"].max()] = 0


def _telling(values: dict[str, Any], draw: Draw) -> None:
    """Many scores favour class 1. Raw ones come in steps, as those of a forest do."""
    if "large" in draw.traits:
        score = values["score"] / 4 + values["y"] * draw.number(0.25, 1)
        values["score"] = np.floor(score * 64) / 64 if "many_raw_rows" in draw.traits else score


def _confident(values: dict[str, Any], draw: Draw) -> None:
    """Zeros go to other classes than the row's own, and one row is as good as ruled out.

    That row is of class 1, so code for two classes that reads only its column loses nothing.
    """
    if "zeros" not in draw.traits:
        return
    y, p = values["y"], values["probabilities"]
    for row, label in zip(p, y, strict=True):
        if not row[label]:
            row[:] = np.roll(row, label - row.argmax())
    row = p[(y == 1).argmax()]
    row[0], row[1] = row[0] + row[1], _ALL_BUT_IMPOSSIBLE


def _close(values: dict[str, Any], draw: Draw) -> None:
    if "close_fit" in draw.traits:
        shared = reals.draw(draw, values["y"].shape) * 2.0**draw.depth
        values.update({name: values[name] + shared for name in ("y", "predicted")})


def _just_reached(values: dict[str, Any], draw: Draw) -> None:
    """On half the cases. It is exact on an ordinary one, and else as near as rounding allows."""
    order = np.argsort(values["values"], kind="stable")
    weights = values.get("sample_weight", np.ones(len(order)))
    if "zero_weights" in draw.traits and draw.integer(0, 2):
        end = draw.integer(0, 1)
        weights[values["values"] == values["values"][order[-end]]] = 0
        values["share"] = np.array(float(end))
    elif weights.any() and draw.integer(0, 1):
        reached = np.cumsum(weights[order])
        shares = (reached / reached[-1])[:-1].tolist()
        exact = [one for one in shares if "full_mantissa" in draw.traits or one % 2**-6 == 0]
        values["share"] = np.array(draw.pick(exact)) if exact else values["share"]


def _built(*steps: Builder) -> Builder:
    def build(values: dict[str, Any], draw: Draw) -> None:
        for step in (_weighed, *steps):
            step(values, draw)

    return build


def _either_is_positive(*names: str) -> Callable[[Values], bool]:
    return lambda v: v["average"] != "binary" or weighing(v, *names) == {0, 1}


BUILD: Builders = {
    "metric.accuracy": _built(_mostly_right, _either_absent),
    "metric.confusion_matrix": _built(_mostly_right, _either_absent),
    "metric.matthews": _built(_mostly_right, _either_absent, _copied),
    "metric.precision": _built(_mostly_right, _untrue),
    "metric.recall": _built(_mostly_right, _unpredicted),
    "metric.f1": _built(_mostly_right, _either_absent),
    "metric.roc_auc": _built(_telling, _weightless_top),
    "metric.average_precision": _built(_telling, _weightless_top),
    "metric.log_loss": _built(_untrue, _confident),
    "metric.brier": _built(_untrue),
    "metric.mean_squared_error": _built(_close),
    "metric.mean_absolute_error": _built(_close),
    "metric.r2": _built(_close),
    "metric.quantile": _built(_just_reached),
    "metric.adjusted_rand": _built(_mostly_right, _skipping, _copied),
}
# These keep 0/0 out of the conventions too.
SUITS: Filters = {
    "metric.precision": _either_is_positive("predicted"),
    "metric.recall": _either_is_positive("y"),
    "metric.f1": _either_is_positive("y", "predicted"),
    "metric.r2": lambda v: np.ptp(v["predicted"][v["sample_weight"] > 0]) > 0,
}
# Only these averages tell the classes apart.
_BY_CLASS = {"average": "macro"}, {"average": "weighted"}
LADDERS: Ladders = {
    one.id: {"many_classes": replace(usual(one)["many_classes"], words=_BY_CLASS)}
    for one in (precision, recall, f1)
} | {
    silhouette.id: {
        "many_classes": replace(
            usual(silhouette)["many_classes"], beside=lambda count: {"n": 3 * count}
        )
    }
}
