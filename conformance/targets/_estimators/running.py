"""Runs the suite's code for one side of a relation."""

from __future__ import annotations

import random
import re
import warnings
from typing import Any

import numpy as np

_STOPPED_SHORT = re.compile(r"converge|max(imum)?[ _](number of )?iter", re.IGNORECASE)
_OF_THE_CODE = (DeprecationWarning, PendingDeprecationWarning, FutureWarning, ResourceWarning)


def _numbers(value: Any) -> Any:
    """A list is of pieces, which are stacked. A tuple's parts are joined into one row."""
    if isinstance(value, tuple):
        return np.concatenate([_numbers(part).ravel() for part in value])[None]
    if isinstance(value, list) and value and np.ndim(_numbers(value[0])):
        return np.concatenate([_numbers(part) for part in value])
    return np.asarray(value.toarray() if hasattr(value, "toarray") else value, dtype=float)


def run(code: str, asked: list[str], names: dict[str, Any]) -> dict[str, Any]:
    """The value of each expression after the code, or its exception as text."""
    np.random.seed(names["seed"])
    random.seed(names["seed"])
    queries, values = names.get("Q"), []
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        exec(code, names)
        for expression in asked:
            if queries is not None:  # with `copy=False`, a call may overwrite them
                names["Q"] = queries.copy()
            try:
                values.append(_numbers(eval(expression, names)))
            except Exception as error:
                values.append(f"{type(error).__name__}: {error}")
    said = (f"{one.category.__name__} {one.message}" for one in caught)
    stopped_short = any(map(_STOPPED_SHORT.search, said))
    warned = any(not issubclass(one.category, _OF_THE_CODE) for one in caught)
    return {"values": values, "stopped_short": stopped_short, "warned": warned}
