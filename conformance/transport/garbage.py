"""The garbage collector's setting for processes of our own. Standard library only, Python 3.7."""

import gc


def collect_seldom() -> None:
    """sympy and numba keep a great many small objects, which the default searches far too often."""
    gc.set_threshold(50_000, 20)
