"""Discrete AdaBoost, with the labels −1 and +1."""
