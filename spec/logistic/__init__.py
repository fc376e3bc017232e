"""Logistic regression for two classes."""
