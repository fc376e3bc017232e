"""Isotonic regression needs its pools, and targets that give it many."""
