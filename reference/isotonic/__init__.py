"""Isotonic regression: the least-squares fit that never falls."""

from mlcanon.reference.isotonic._fit import Model, fit
from mlcanon.reference.isotonic._formulas import interpolate, rank_correlation

__all__ = ["Model", "fit", "interpolate", "rank_correlation"]
