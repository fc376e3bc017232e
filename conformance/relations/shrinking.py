"""Finds smaller cases on which a check still fails."""

from collections.abc import Callable, Iterator

import numpy as np

from mlcanon.conformance.relations.data import Case


def _labels(case: Case) -> list[set[int]]:
    """The classes of all rows, and of those that are kept."""
    labelled = (case.data[name] for name in ("y", "p") if name in case.data)
    arrays = [one for one in labelled if one.dtype.kind == "i"]
    return [set(part.flat) for one in arrays for part in (one, one[case.data["kept"] > 0])]


def _has_twins(case: Case) -> bool:
    return "X" in case.data and len(np.unique(case.data["X"], axis=0)) < len(case)


def _is_wide(case: Case) -> bool:
    return "X" in case.data and case.data["kept"].sum() <= case.data["X"].shape[1] + 1


def _is_alike(small: Case, case: Case) -> bool:
    """Without a class, with equal rows or with too few, two sound calls may differ."""
    is_degenerate = _has_twins(small) > _has_twins(case) or _is_wide(small) > _is_wide(case)
    return small.data["kept"].sum() > 1 and _labels(small) == _labels(case) and not is_degenerate


def _parts(length: int) -> Iterator[np.ndarray[tuple[int], np.dtype[np.int64]]]:
    """What is left without a half, a quarter and so on."""
    size = length // 2
    while size:
        for start in range(0, length, size):
            yield np.r_[0:start, start + size : length]
        size //= 2


def _fewer_queries(case: Case) -> Iterator[Case]:
    queries = case.data.get("Q", np.empty(0))
    return (case.but(Q=queries[kept]) for kept in _parts(len(queries)))


def _fewer_columns(case: Case) -> Iterator[Case]:
    return map(case.columns, _parts(case.data["X"].shape[1] if "X" in case.data else 0))


def _fewer_rows(case: Case) -> Iterator[Case]:
    return map(case.rows, _parts(len(case)))


def _rounder(case: Case) -> Iterator[Case]:
    for digits in (0, 1):
        for names in (("X", "Q"), ("y",), ("p",), ("w",)):
            own = {name: case.data[name] for name in names if name in case.data}
            rounded = {name: np.round(array, digits) + 0 for name, array in own.items()}
            if any(not np.array_equal(own[k], rounded[k], equal_nan=True) for k in own):
                yield case.but(**rounded)


def smaller(case: Case, fails: Callable[[Case], bool], budget: int) -> list[Case]:
    """The case, and then ever smaller ones that fail. `fails` is asked at most `budget` times."""
    found = [case]
    steps = (_fewer_queries, _fewer_columns, _fewer_rows, _fewer_columns, _rounder)
    for position, step in enumerate(steps):
        # Each later step keeps a few questions for itself.
        spare, candidates = budget // 8 * (len(steps) - 1 - position) // 2, step(found[-1])
        while budget > spare and (small := next(candidates, None)):
            if _is_alike(small, case):
                budget -= 1
                if fails(small):
                    found.append(small)
                    candidates = step(small)
    return found
