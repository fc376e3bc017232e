"""How a fit warns that it stopped short.

To catch a warning and give it anew would swap the filters of the whole process, and fits on several
threads would then lose each other's warnings. So the caller's context says what a warning becomes.
"""

import inspect
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from mlcanon.reference import ConvergenceWarning

# A warning points at the nearest line outside these. scikit-learn wraps the estimators' methods.
_LIBRARIES = ("mlcanon.reference.", "sklearn.")


def emit(message: str, category: type[Warning] = ConvergenceWarning) -> None:
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").startswith(_LIBRARIES):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


_receiver: ContextVar[Callable[[str], None]] = ContextVar("receiver", default=emit)


def warn(message: str) -> None:
    """Give a ConvergenceWarning, from the line that called the library."""
    _receiver.get()(message)


@contextmanager
def sent_to(receiver: Callable[[str], None]) -> Iterator[None]:
    """In this block, and on this thread alone, `warn` hands its message to `receiver`."""
    token = _receiver.set(receiver)
    try:
        yield
    finally:
        _receiver.reset(token)
