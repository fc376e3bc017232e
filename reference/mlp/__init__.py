"""Multilayer perceptrons: the equations of backpropagation, and gradient descent.

A layer's weights are out×in. Every function raises ValueError for an argument of the wrong shape or
outside its domain, and for a weighted input or a result that overflows float64.
"""

from mlcanon.reference.mlp._fit import Model, fit, train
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

__all__ = [
    "Model",
    "activate",
    "activation_derivative",
    "bias_gradient",
    "fit",
    "hidden_delta",
    "layer",
    "output_delta",
    "parameter_count",
    "train",
    "weight_gradient",
]
