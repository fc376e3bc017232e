"""Gaussian process regression with a zero prior mean."""
