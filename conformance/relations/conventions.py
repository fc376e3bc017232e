"""How to recognise each convention that the spec names for a relation.

Most are recognised by a change of settings or data that takes the definition out of play: the
check must then hold. The others have no such setting, and go by the class that documents them.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from mlcanon.conformance.relations.trials import SCORES, Trial

_MINIMA = "min_(samples_leaf|child_samples|data_in_leaf)"


@dataclass(frozen=True)
class Convention:
    applies: Callable[[Trial], bool]
    without: Callable[[Trial], Trial] | None = None
    checks: tuple[str, ...] = ()
    """Those that it can explain; none is all."""
    spells_out: bool = False
    """`without` only spells the definition out, so the side that follows it must not change."""


def _pinned(pattern: str, now: tuple[object, ...], source: object, *checks: str) -> Convention:
    """The definition is in play while a parameter has one of these values, or any if none."""
    return Convention(
        lambda trial: trial.model.has(pattern, *now),
        lambda trial: replace(trial, model=trial.model.pin(pattern, source)),
        checks,
    )


def _of_class(pattern: str, *checks: str) -> Convention:
    return Convention(lambda trial: trial.model.is_a(pattern), None, checks)


def _fixed_class_weights(trial: Trial) -> Trial:
    names, counts = np.unique(trial.case.data["y"], return_counts=True)
    weights = dict(
        zip(names.tolist(), (counts.sum() / (len(counts) * counts)).tolist(), strict=True)
    )
    return replace(trial, model=trial.model.pin("class_weight", weights))


def _without_minima(trial: Trial) -> Trial:
    """LightGBM estimates a leaf's rows from its weight, and has a minimum outside its signature."""
    model = trial.model.pin(_MINIMA, 1)
    if model.is_a("^LGBM"):
        model = model.pin(_MINIMA, 0).setting({"min_data_in_bin": 1})
    return replace(trial, model=model)


def _is_one_against_the_rest(trial: Trial) -> bool:
    is_liblinear = trial.model.has("solver", "liblinear") or trial.model.has("multi_class", "ovr")
    return is_liblinear and trial.case.data["y"].max() > 1


def _unseen_rows_are_copies(trial: Trial) -> Trial:
    X, is_kept = trial.case.data["X"].copy(), trial.case.data["kept"] > 0
    X[~is_kept] = np.resize(X[is_kept], X[~is_kept].shape)
    return replace(trial, case=trial.case.but(X=X))


def _without_zeros(trial: Trial) -> Trial:
    arrays = {name: trial.case.data[name] for name in ("X", "Q")}
    filled = {name: np.where(array == 0, 0.0625, array) for name, array in arrays.items()}
    return replace(trial, case=trial.case.but(**filled))


def _is_calibrated(trial: Trial) -> bool:
    return trial.model.has("probability", True)


def _is_online(trial: Trial) -> bool:
    return trial.model.has("shuffle", False) or trial.model.is_a("Birch|RBM|IncrementalPCA")


CONVENTIONS: Mapping[str, Mapping[str, Convention]] = {
    "relation.weights": {
        "gamma ignores weights": _pinned("gamma", ("scale",), 0.2),
        "class weights ignore sample weights": Convention(
            lambda trial: trial.model.has("class_weight", "balanced", "balanced_subsample"),
            _fixed_class_weights,
            spells_out=True,
        ),
        "minimum counts rows": Convention(lambda trial: trial.model.has(_MINIMA), _without_minima),
        "bandwidth counts rows": _pinned("bandwidth", ("scott", "silverman"), 0.7),
        "path counts rows": _pinned("min_alpha_ratio", (None,), 1e-4),
        "class weights act once": Convention(_is_one_against_the_rest, None, ("class_weights",)),
        "weights only set the draws": _of_class("BaseBagging"),
        "rows are taken in order": Convention(_is_online),
        "probabilities are calibrated apart": Convention(_is_calibrated),
        "weightless rows are seen": Convention(
            lambda trial: trial.model.has("min_categories|max_bins?|subsample_for_bin"),
            _unseen_rows_are_copies,
            ("dropped_rows",),
        ),
    },
    "relation.row_order": {
        "rows are taken in order": Convention(_is_online),
        "ties go by row order": _of_class("DBSCAN|OPTICS"),
    },
    "relation.sparse": {
        "absent entries are missing": Convention(
            lambda trial: trial.model.has("ignore_implicit_zeros", True) or trial.model.is_a("XGB"),
            _without_zeros,
        ),
        "fewer components by default": Convention(
            lambda trial: trial.model.is_a("^PCA$") and trial.model.has("n_components", None),
            lambda trial: replace(trial, model=trial.model.pin("n_components", 1)),
        ),
        "slower intercept": Convention(
            lambda trial: trial.model.is_a("BaseSGD") and trial.model.has("fit_intercept", True),
            lambda trial: replace(trial, model=trial.model.pin("fit_intercept", False)),
        ),
    },
    "relation.refit": {
        "pieces take their own steps": Convention(lambda trial: False, None, ("partial_fit",)),
    },
    "relation.agreement": {
        "probabilities are calibrated apart": Convention(_is_calibrated, None, ("predict_proba",)),
        "votes decide": _pinned("break_ties", (False,), True, "decision_function"),
        "another threshold": _of_class("Threshold(ed)?Classifier", *SCORES),
        "training rows have their own method": _of_class(
            "TargetEncoder|LocallyLinear|DictionaryLearning|NMF|MeanShift",
            "fit_transform",
            "fit_predict",
        ),
    },
}
