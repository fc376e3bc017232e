"""k-means clustering: its objective, its two steps, and Lloyd's iteration of them."""

from mlcanon.reference.kmeans._fit import Model, fit, train
from mlcanon.reference.kmeans._formulas import assign, objective, update

__all__ = ["Model", "assign", "fit", "objective", "train", "update"]
