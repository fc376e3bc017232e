"""Gradient boosting: three losses, their exact minimisers, and boosted regression trees."""

from mlcanon.reference.gboost._fit import Model, fit
from mlcanon.reference.gboost._losses import learner_objective, loss, residuals, update
from mlcanon.reference.gboost._search import Start, Step, initial, step_size

__all__ = [
    "Model",
    "Start",
    "Step",
    "fit",
    "initial",
    "learner_objective",
    "loss",
    "residuals",
    "step_size",
    "update",
]
