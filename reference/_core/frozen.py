"""Read-only arrays, and the base class of fitted models."""

from typing import TypeVar

import numpy as np

S = TypeVar("S", bound=np.generic)


def readonly(
    array: np.ndarray[tuple[int, ...], np.dtype[S]],
) -> np.ndarray[tuple[int, ...], np.dtype[S]]:
    """A read-only view, which has the same numba type as a validated argument."""
    view = array.view()
    view.flags.writeable = False
    return view


def _freeze(value: object) -> object:
    if isinstance(value, tuple):
        return tuple(map(_freeze, value))
    if not isinstance(value, np.ndarray):
        return value
    # Validation returns views, so an array that owns its memory cannot be the caller's.
    array = value if value.flags.owndata else value.copy(order="K")
    array.flags.writeable = False
    return array


class Frozen:
    """The base of a ``@dataclass(frozen=True, eq=False)`` that holds arrays, or tuples of them.

    The arrays are read-only and share no memory with the caller's, also after unpickling.
    """

    def __post_init__(self) -> None:
        self.__setstate__(dict(vars(self)))

    def __setstate__(self, state: dict[str, object]) -> None:
        vars(self).update({name: _freeze(value) for name, value in state.items()})
