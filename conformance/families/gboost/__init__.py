"""Gradient boosting: the rounds are followed in intervals, which hold every right tie and kink."""
