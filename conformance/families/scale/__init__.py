"""Scaling needs case builders, and a way to tell constant columns in a large table."""
