"""How to recognise each convention that the spec names for a relation.

Most are recognised by a change of settings or data that takes the definition out of play: the
check must then hold. The others have no such setting, and go by the class that documents them.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from mlcanon.conformance.relations.trials import Trial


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
    counts = np.bincount(trial.case.data["y"].ravel())
    weights = dict(enumerate((counts.sum() / (len(counts) * counts)).tolist()))
    return replace(trial, model=trial.model.pin("class_weight", weights))


CONVENTIONS: Mapping[str, Mapping[str, Convention]] = {
    "relation.weights": {
        "gamma ignores weights": _pinned("gamma", ("scale",), 0.2),
        "class weights ignore sample weights": Convention(
            lambda trial: trial.model.has("class_weight", "balanced", "balanced_subsample"),
            _fixed_class_weights,
            spells_out=True,
        ),
        "minimum counts rows": _pinned("min_(samples_leaf|child_samples|data_in_leaf)", (), 1),
    },
}
