"""Gaussian mixtures need only case builders, and a filter of runs that would collapse."""
