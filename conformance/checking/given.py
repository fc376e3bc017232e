"""Judges one answer on a user's own data, of any size up to the stated limits."""

import math
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from typing import Any, Literal

import numpy as np
import sympy

from mlcanon.conformance import families
from mlcanon.conformance.adapter import _check_options
from mlcanon.conformance.base.errors import UsageError
from mlcanon.conformance.cases.classes import GIVEN
from mlcanon.conformance.cases.generate import Case
from mlcanon.conformance.families.ladders import MOST_ROWS, SMALL_ROWS
from mlcanon.conformance.judging.checks import check_reply
from mlcanon.conformance.judging.declared import entry_for
from mlcanon.conformance.judging.results import Result
from mlcanon.conformance.judging.verdict import verdict_on
from mlcanon.conformance.transport.protocol import Offer, Reply, from_json, to_json
from mlcanon.spec import Formula, Problem
from mlcanon.spec.catalogue.judged import Bound, Judged
from mlcanon.spec.evaluation.effort import MOST_STEPS, steps
from mlcanon.spec.language.draw import Draw, seeded
from mlcanon.spec.language.symbols import EXTENTS, d, m
from mlcanon.spec.language.values import Values
from mlcanon.spec.language.variables import applicable, sample

_MOST_NUMBERS, _MOST_FEATURES, _MOST_PAIRS = 200_000_000, 5_000, 50_000**2


def _require(entry: Judged, what: str, count: int, most: int) -> None:
    if count > most:
        raise ValueError(
            f"{entry.id} is judged on at most {most:,} {what}, but this has {count:,}: "
            "run the code on a part of the data"
        )


def _sizes(entry: Judged, values: Values) -> Iterator[tuple[str, int, int]]:
    """What the cost of judging depends on: each with its count, and the most that is taken."""
    if families.is_linear(entry, values):
        yield "rows", values["n"], MOST_ROWS
        return
    for name in {"n", "T"} & values.keys() & EXTENTS.keys():
        yield EXTENTS[name].noun, values[name], families.most_rows(entry)
    if isinstance(entry, Formula):
        yield "steps of arithmetic", steps(entry.value, values), MOST_STEPS
    elif isinstance(entry, Problem):
        rows, features = values.get("n", 1), values.get("d", 1)
        if any(power.base == d for power in entry.cost.time.atoms(sympy.Pow)):
            yield "features", features, _MOST_FEATURES
        elif entry.cost.time.has(sympy.Min):
            yield "features, or as many rows", min(rows, features), _MOST_FEATURES
        if {"n", "s"} & set(map(str, sympy.S(entry.cost.prediction).free_symbols)):
            yield "pairs of a row and a query", rows * values.get("m", 0), _MOST_PAIRS


def _admit(entry: Judged, values: Values) -> None:
    for size in _sizes(entry, values):
        _require(entry, *size)


def _dense(value: Any) -> object:
    """A sparse matrix or a table as an array. Anything else stays as it is."""
    if hasattr(value, "toarray"):
        return value.toarray()
    if hasattr(value, "to_numpy") and (array := np.asarray(value)).dtype.kind in "biuf":
        return array
    if hasattr(value, "iloc"):  # pandas has no common type for floats and flags, or with gaps
        try:
            return value.to_numpy(np.float64, na_value=np.nan)
        except (TypeError, ValueError):
            return value
    return value


def _inputs(entry: Judged, inputs: Mapping[str, object], answer: object) -> dict[str, object]:
    distinct = {id(value): value for value in inputs.values()}
    count = sum(math.prod(getattr(value, "shape", ())) for value in distinct.values())
    _require(entry, "numbers", count, _MOST_NUMBERS)
    # A finding's input, and a vector's, spells a missing value "NaN".
    plain = {key: from_json(_dense(value)) for key, value in distinct.items()}
    given = {name: plain[id(value)] for name, value in inputs.items()}
    if "X" in given and any(variable.name == "query" for variable in entry.inputs):
        X, named = given["X"], answer if isinstance(answer, Mapping) else None
        is_read = named is None or any(
            m in one.shape and one.name in named for one in entry.outputs
        )
        is_long = isinstance(X, np.ndarray | list) and np.iterable(X) and len(X) > SMALL_ROWS
        given = {"query": X[:1] if is_long and not is_read else X, **given}  # type: ignore[index]
    return given


def _bound(entry: Judged, inputs: Mapping[str, object]) -> Bound:
    """With any value at all for an idle input that is left out. Raises ValueError."""
    words = {name: value for name, value in inputs.items() if isinstance(value, str)}
    idle = [one for one in entry.inputs if one.idle(words) and inputs.get(one.name) is None]
    filled = {**inputs, **sample(idle, Draw(seeded(entry.id)))}
    for one in applicable(entry.inputs, words):
        if one.name in filled and filled[one.name] is None and not one.default:
            is_count = one.domain.integer and not one.shape
            advice = ". If it is a limit, a large number stands for none" * is_count
            raise ValueError(f"{entry.id}: {one.name} must be {one.domain.text}, not None{advice}")
    return families.bind(entry, filled, partial(_admit, entry))


def _is_array(value: object) -> bool:
    return isinstance(value, np.ndarray)


def _as_sent(answer: Any, depth: int = 0) -> object:
    """What a target's reply would hold, but that an array of numbers stays one."""
    if isinstance(answer, Mapping) and not depth and all(isinstance(key, str) for key in answer):
        return from_json({name: _as_sent(part, 1) for name, part in answer.items()})
    if isinstance(answer, list | tuple) and depth < 2 and any(map(_is_array, answer[:1])):
        return [_as_sent(part, 2) for part in answer]
    plain = _dense(answer)
    if type(plain) is np.ndarray and plain.dtype.kind in "biuf" and plain.size > SMALL_ROWS:
        return plain
    return from_json(to_json(answer))


def judge(
    id: str,
    inputs: Mapping[str, object],
    answer: object,
    *,
    conventions: str | Iterable[str] = (),
    dtype: Literal["float64", "float32"] = "float64",
    tolerance: float | None = None,
) -> Result:
    """Judge one answer on your own data: a formula's value, or a problem's outputs by name.

    A problem's `query` defaults to X, and an input that bears on nothing, as `gamma` with a linear
    kernel, may be left out. The options are those of `implements`. Raises UsageError for an unknown
    name, a bad option, inputs outside the entry's domain, or more data than the entry is judged on.
    """
    names = (conventions,) if isinstance(conventions, str) else tuple(conventions)
    try:
        _check_options(id, "default", names, dtype, tolerance)
        offer = Offer(id, inputs=tuple(inputs), conventions=names, dtype=dtype, tolerance=tolerance)
        entry = entry_for(offer)
        given = _inputs(entry, inputs, answer)
        values = _bound(entry, given)
    except ValueError as error:
        raise UsageError(str(error)) from None
    try:
        reply = Reply("answer", _as_sent(answer))
    except ValueError as error:
        reply = Reply("malformed", message=str(error))
    case = Case(GIVEN, {name: values[name] for name in given}, values)
    return verdict_on(offer, [check_reply(offer, case, reply)])
