"""Numerical ideas that know no model, each written once."""
