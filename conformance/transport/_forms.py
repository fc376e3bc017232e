"""Puts an array in another form, in the target's process. Python 3.7, with numpy and scipy."""

from __future__ import annotations

import importlib
from typing import Any

from ..adapter import _SPARSE

_FILLING = 99  # between a strided array's elements


def formed(array: Any, form: str) -> Any:
    """`form` is one that `implements` takes, or in the place of "integer" an integer type."""
    numpy = importlib.import_module("numpy")
    if isinstance(array, list):
        return [formed(part, form) for part in array]
    if form in _SPARSE:
        return _sparse(array, form, numpy)
    if form == "column_major":
        return numpy.asfortranarray(array)
    if form == "strided":
        wider = numpy.full([2 * length for length in array.shape], _FILLING, array.dtype)
        view = wider[(slice(1, None, 2),) * array.ndim]
        view[...] = array
        return view
    return array.astype(form)


def _sparse(table: Any, form: str, numpy: Any) -> Any:
    sparse = importlib.import_module("scipy.sparse")
    is_stored = table != 0
    is_stored[1:16:2, 1:16:2] = True
    rows, columns = numpy.nonzero(is_stored)
    if form == "coo":  # it promises no order
        rows, columns = rows[::-1], columns[::-1]
    matrix = sparse.coo_matrix((table[rows, columns], (rows, columns)), table.shape)
    matrix = matrix.asformat(form[:3])
    if not form.endswith("_unsorted"):
        return matrix
    starts = matrix.indptr
    order = numpy.repeat(starts[:-1] + starts[1:] - 1, numpy.diff(starts)) - numpy.arange(len(rows))
    return type(matrix)((matrix.data[order], matrix.indices[order], starts), table.shape)
