"""What an adapter file imports to offer its functions for checking.

    from mlcanon.conformance.adapter import implements

    @implements("tree.gini")
    def gini(p):
        return 1 - (p**2).sum()

This module needs only the standard library and Python 3.7, because it runs in the environment of
the library under test, which may lack mlcanon.
"""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from types import CodeType
    from typing import Callable, Iterable, TypeVar

    from typing_extensions import Literal, ParamSpec

    _P = ParamSpec("_P")
    _R = TypeVar("_R")

__all__ = ["Unsupported", "describe", "implements"]

_MAX_TOLERANCE = 1e-2
_SPARSE = ("csr", "csc", "coo", "csr_unsorted", "csc_unsorted")
_LAYOUTS = ("column_major", "strided")
_DENSE = (*_LAYOUTS, "integer")
_FORMS = (*_SPARSE, *_DENSE)


class Unsupported(Exception):
    """Raise this, with the reason, to decline a case that the library does not claim to handle."""


class _Registration(NamedTuple):
    id: str
    label: str
    conventions: tuple[str, ...]
    dtype: str
    tolerance: float | None
    forms: tuple[str, ...]
    function: Callable[..., object]
    registrar: CodeType
    names: tuple[str, ...]


_registrations: list[_Registration] = []
_library: dict[str, str | None] = {}


def describe(name: str, version: str | None = None) -> None:
    """Name the library under test, and its version, for the report."""
    if not isinstance(name, str) or not name:
        raise TypeError(f"describe needs the library's name as text, not {name!r}")
    _library.update(name=name, version=None if version is None else str(version))


def implements(
    id: str,
    *,
    label: str = "default",
    conventions: str | Iterable[str] = (),
    dtype: Literal["float64", "float32"] = "float64",
    tolerance: float | None = None,
    forms: str | Iterable[str] = (),
    names: str | Iterable[str] = (),
) -> Callable[[Callable[_P, _R]], Callable[_P, _R]]:
    """Offer the decorated function as an implementation of the formula or problem `id`.

    The function gets the inputs that its signature names, by keyword, and returns the formula's
    value or a dict of the problem's outputs. It is left unchanged, so decorators may be stacked.

    `label` tells several implementations of one id apart. `conventions` names the conventions
    that the library follows on purpose. `dtype` is the precision in which it computes.
    `tolerance`, in (0, 1e-2], replaces the allowed residual of a problem.

    `forms` names what the function takes beside dense floats in rows, and brings cases in each:
    scipy's "csr", "csc", "coo", "csr_unsorted" and "csc_unsorted", and numpy arrays that are
    "column_major", "strided" or "integer".

    `names` are the library's own names for what the function calls, such as "SVC", for reports.
    """
    if callable(id):
        raise TypeError('@implements needs an id, as in @implements("tree.gini")')
    followed = (conventions,) if isinstance(conventions, str) else tuple(conventions)
    others = (forms,) if isinstance(forms, str) else tuple(forms)
    called = (names,) if isinstance(names, str) else tuple(names)
    _check_options(id, label, followed, dtype, tolerance, others, called)
    declared = None if tolerance is None else float(tolerance)
    registrar = sys._getframe(1).f_code

    def register(function: Callable[_P, _R]) -> Callable[_P, _R]:
        if not callable(function):
            raise TypeError(f"@implements({id!r}) needs a function, not {type(function).__name__}")
        # One process may import several adapters, or reload one, so only the same run of a file
        # can clash here. The handshake is checked for clashes between files.
        taken = [(r.id, r.label) for r in _registrations if r.registrar is registrar]
        _check_unique(id, label, taken)
        _registrations.append(
            _Registration(id, label, followed, dtype, declared, others, function, registrar, called)
        )
        return function

    return register


def _check_options(
    id: object,
    label: object,
    conventions: Iterable[object],
    dtype: object,
    tolerance: object,
    forms: Iterable[object] = (),
    names: Iterable[object] = (),
) -> None:
    """The rules for an offer, in whichever language it is made."""
    if not isinstance(id, str) or not id:
        raise ValueError(f"the id must be text such as 'tree.gini', not {id!r}")
    if not isinstance(label, str) or not label:
        raise ValueError(f"the label of {id} must be text that is not empty, not {label!r}")
    for name in conventions:
        if not isinstance(name, str):
            raise ValueError(f"the conventions of {id} must be names, not {name!r}")
    for name in names:
        if not isinstance(name, str) or not name:
            raise ValueError(f"the names of {id} must be text such as 'SVC', not {name!r}")
    for form in forms:
        if not isinstance(form, str) or form not in _FORMS:
            raise ValueError(f"{id} names the form {form!r}, and the forms are {', '.join(_FORMS)}")
    if not isinstance(dtype, str) or dtype not in ("float64", "float32"):
        raise ValueError(f"the dtype of {id} must be 'float64' or 'float32', not {dtype!r}")
    if tolerance is not None and not (
        isinstance(tolerance, (int, float)) and 0 < tolerance <= _MAX_TOLERANCE
    ):
        raise ValueError(
            f"the tolerance of {id} must be a float above 0 and at most {_MAX_TOLERANCE}, "
            f"not {tolerance!r}"
        )


def _check_unique(id: str, label: str, taken: Iterable[tuple[str, str]]) -> None:
    if (id, label) in taken:
        raise ValueError(
            f"duplicate: {id} is implemented twice with the label {label!r}; "
            "give each its own label"
        )
