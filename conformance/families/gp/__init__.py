"""Gaussian processes need case builders, and a factorisation to judge a large fit."""
