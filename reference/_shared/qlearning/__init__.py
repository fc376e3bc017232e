"""Processes and environments, under `qlearning` and `reinforce`."""
