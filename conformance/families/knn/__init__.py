"""Nearest neighbours need a search over the rows that are tied for the last places.

distances  those of chosen pairs of rows, and how far rounding may move them
means      what each right set of neighbours gives
"""
