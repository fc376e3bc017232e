"""Discrete AdaBoost for the labels −1 and +1: its recurrences, and a fit that boosts stumps."""

from mlcanon.reference.adaboost._fit import Model, fit
from mlcanon.reference.adaboost._formulas import (
    alpha,
    classify,
    error,
    exponential_loss,
    initial_weights,
    reweight,
)

__all__ = [
    "Model",
    "alpha",
    "classify",
    "error",
    "exponential_loss",
    "fit",
    "initial_weights",
    "reweight",
]
