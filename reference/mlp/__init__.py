"""Multilayer perceptrons: the equations of backpropagation, and gradient descent.

A layer's weights are out×in. Every function raises ValueError for an argument of the wrong shape or
outside its domain, and for a weighted input or a result that overflows float64.
"""

from mlcanon.reference.mlp._fit import fit, train
from mlcanon.reference.mlp._formulas import (
    activate,
    activation_derivative,
    bias_gradient,
    hidden_delta,
    layer,
    output_delta,
    parameter_count,
    weight_gradient,
)
from mlcanon.reference.mlp._model import Model, PenalisedModel
from mlcanon.reference.mlp._penalised import fit_lbfgs, fit_stochastic, glorot_start
from mlcanon.reference.mlp._training import (
    adam_step,
    batch_gradient,
    loss_delta,
    momentum_step,
    sample_loss,
)

__all__ = [
    "Model",
    "PenalisedModel",
    "activate",
    "activation_derivative",
    "adam_step",
    "batch_gradient",
    "bias_gradient",
    "fit",
    "fit_lbfgs",
    "fit_stochastic",
    "glorot_start",
    "hidden_delta",
    "layer",
    "loss_delta",
    "momentum_step",
    "output_delta",
    "parameter_count",
    "sample_loss",
    "train",
    "weight_gradient",
]
