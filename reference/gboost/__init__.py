"""Gradient boosting: losses, their exact minimisers, and trees of gradients or Newton steps."""

from mlcanon.reference.gboost._fit import Model, fit
from mlcanon.reference.gboost._losses import learner_objective, loss, residuals, update
from mlcanon.reference.gboost._newton import NewtonModel, fit_newton
from mlcanon.reference.gboost._objectives import huber_step, softmax_step
from mlcanon.reference.gboost._search import Start, Step, initial, step_size
from mlcanon.reference.gboost._train import TrainedModel, train

__all__ = [
    "Model",
    "NewtonModel",
    "Start",
    "Step",
    "TrainedModel",
    "fit",
    "fit_newton",
    "huber_step",
    "initial",
    "learner_objective",
    "loss",
    "residuals",
    "softmax_step",
    "step_size",
    "train",
    "update",
]
