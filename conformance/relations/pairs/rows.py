"""Pairs that differ in their rows: weights, and order."""

from dataclasses import replace

import numpy as np

from mlcanon.conformance.relations.calls import Call
from mlcanon.conformance.relations.data import ROWWISE
from mlcanon.conformance.relations.pairs.pair import Checks, Pair, is_telling
from mlcanon.conformance.relations.trials import Output, Spelling, Trial


def _call(trial: Trial, spelt: Spelling, back: str, before: str = "") -> Call:
    """`back` is the index that takes an output for each row to the other side's rows."""

    def ask(output: Output, source: str) -> str | None:
        if not is_telling(trial, output):
            return None
        source += f"[{back}]" * bool(back and output.per == "row")
        return source + f"[:, {back}]" * bool(back and output.row_columns)

    return trial.call({"folds": "folds", **spelt}, before=before, ask=ask)


def _keeps_folds(trial: Trial) -> bool:
    return trial.takes_folds or not trial.model.has("cv")


def _samples_rows(trial: Trial) -> bool:
    """A bootstrap, a subsample or a part held out, whose size follows the number of rows."""
    shares = trial.model.values("subsample|max_samples|bagging_fraction").values()
    is_part = any(one == "auto" or (isinstance(one, float) and one < 1) for one in shares)
    return is_part or trial.model.has("bootstrap|early_stopping", True)


def _repeats(trial: Trial, times: str) -> Pair:
    repeated = trial.each(f"{{}}.repeat({times}, axis=0)", "X", "y", "p", "folds")
    back = f"np.cumsum({times}) - 1"
    return Pair(_call(trial, repeated, back), _call(trial, {"w": times}, ""))


def _weighs(trial: Trial) -> bool:
    is_free = bool(trial.model.subject.weight_keywords) and "w" not in trial.case.data
    return is_free and _keeps_folds(trial) and not _samples_rows(trial)


def _with_size(trial: Trial, pair: Pair) -> Pair:
    return replace(pair, sized=_repeats(trial, "np.full(len(y), 3)"))


def _repeated_rows(trial: Trial) -> Pair | None:
    return _with_size(trial, _repeats(trial, "times")) if _weighs(trial) else None


def _dropped_rows(trial: Trial) -> Pair | None:
    if not _weighs(trial):
        return None
    dropped = _call(trial, trial.each("{}[kept > 0]", "X", "y", "p", "folds"), "")
    return _with_size(trial, Pair(dropped, _call(trial, {"w": "kept"}, "kept > 0")))


def _class_weights(trial: Trial) -> Pair | None:
    y = trial.case.data["y"]
    if not (_weighs(trial) and trial.model.values("class_weight") == {"class_weight": None}):
        return None
    # A class's weight bears on a fit, and need not bear on the scores of its folds.
    if y.ndim > 1 or trial.kind != "classifier" or trial.model.has("cv"):
        return None
    weights = {label: 3 if label == 1 else 1 for label in np.unique(y).tolist()}
    if trial.model.has("gamma", "scale"):  # a class's weight prices its errors, and is no data
        trial = replace(trial, model=trial.model.pin("gamma", 0.2))
    weighted = replace(trial, model=trial.model.pin("class_weight", weights))
    first = _call(trial, {"w": "times * np.where(y == 1, 3, 1)"}, "")
    return _with_size(trial, Pair(first, _call(weighted, {"w": "times"}, "")))


def _reordered(trial: Trial, order: str) -> Pair | None:
    is_pairwise = trial.arguments == ("Q", "X")  # without a column for each row, it may name rows
    if not _keeps_folds(trial) or (is_pairwise and not trial.outputs[0].row_columns):
        return None
    moved = _call(trial, trial.each("{}[order]", *ROWWISE), "np.argsort(order)", f"order = {order}")
    return Pair(_call(trial, {}, ""), moved, orders_rows=True)


def _sorted(trial: Trial) -> Pair | None:
    is_supervised = "X" not in trial.case.data or trial.kind in ("classifier", "regressor")
    key = "y" + "[:, 0]" * (trial.case.data["y"].ndim - 1) if is_supervised else "X[:, 0]"
    return _reordered(trial, f"np.argsort({key}, kind='stable')")


WEIGHTS: Checks = {
    "repeated_rows": _repeated_rows,
    "dropped_rows": _dropped_rows,
    "class_weights": _class_weights,
}
ROW_ORDER: Checks = {
    "reversed": lambda trial: _reordered(trial, "np.arange(len(y))[::-1]"),
    "sorted": _sorted,
}
