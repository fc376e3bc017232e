"""The cases of the relations: small tables with targets and queries, and a metric's arguments.

A case's arrays have the names that the calls use. X and y are fitted, Q is asked about, and p is
a metric's prediction. w holds weights for every call, where the case has it. `times`, `kept` and
`folds` say how often each row is repeated, whether it is kept, and which fold it is in.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from mlcanon.conformance.transport._values import from_json

Array = np.ndarray[Any, Any]
Data = Mapping[str, Array]

ROWWISE = ("X", "y", "p", "w", "times", "kept", "folds")
QUERIES = 9


@dataclass(frozen=True)
class Case:
    input_class: str
    data: Data

    def but(self, **arrays: Array) -> "Case":
        return replace(self, data={**self.data, **arrays})

    def rows(self, chosen: Array) -> "Case":
        return self.but(**{k: v[chosen] for k, v in self.data.items() if k in ROWWISE})

    def columns(self, chosen: Array) -> "Case":
        return self.but(**{k: v[:, chosen] for k, v in self.data.items() if k in ("X", "Q")})

    def __len__(self) -> int:
        return len(self.data["y"])


def _classes(score: Array, count: int) -> Array:
    cuts = np.quantile(score, [0.65] if count == 2 else [0.45, 0.77])
    return np.searchsorted(cuts, score).astype(np.int64)


def _with_rows(name: str, rng: np.random.Generator, data: Data) -> Case:
    """Weights are heavy where the target is high, so that to ignore them shows."""
    y = data["y"].reshape(len(data["y"]), -1)[:, 0]
    count, ranks = len(y), np.argsort(np.argsort(y, kind="stable"))
    is_high = y > np.quantile(y, 0.6)
    rows = {
        "times": rng.integers(1, 3, count) + is_high * rng.integers(0, 7, count),
        "kept": (ranks % np.where(is_high, 3, 5) != 1).astype(np.int64),
        "folds": ranks % 3,
    }
    if name == "uneven_weights":
        rows["w"] = np.round(rng.uniform(0.2, 1.5, count) * (1 + is_high), 2)
    return Case(name, {**data, **rows})


def _features(name: str, rng: np.random.Generator) -> Array:
    """The rows to fit, and then the queries."""
    shapes = {"plain": (52, 3), "wide": (17, 22), "mixed_scales": (83, 16)}
    rows, columns = shapes.get(name, (53, 5))
    shape = rows + QUERIES, columns
    table = rng.normal(0.5, 1, shape)
    if name == "plain":
        table = 0.3 * table + rng.normal(1, 1, (3, columns))[rng.integers(3, size=shape[0])]
    if name == "ties":
        table = np.minimum(np.rint(np.abs(table) * [1, 2, 3, 5, 8]), 30)
    if name == "mixed_scales":
        table *= np.geomspace(1, 1e5, columns)
    if name == "missing":
        table[rng.random(shape) < 0.15] = np.nan
    elif name not in ("plain", "ties"):  # a row keeps three values, and so differs from all others
        table[np.argsort(rng.random(shape), axis=1) < 0.4 * columns] = 0
    return np.round(table, 3)


def table(name: str, seed: Sequence[int], *, is_regression: bool) -> Case:
    rng = np.random.default_rng([*seed, *name.encode()])
    features = _features(name, rng)
    X, Q = features[:-QUERIES], features[-QUERIES:]
    standard = np.nan_to_num((X - np.nanmean(X, axis=0)) / np.nanstd(X, axis=0))
    signal = standard @ rng.choice([-1, 0.6, 1.4], X.shape[1]) + np.sin(2 * standard[:, 0])
    y = 1 + 2 * signal / signal.std() + rng.normal(size=len(X))
    if name == "mixed_scales":
        y += X @ rng.normal(size=X.shape[1])
    if is_regression:
        y = np.rint(np.abs(y) * 3) if name == "ties" else np.round(y, 3)
    else:
        y = _classes(y, 3 if name in ("zeros", "ties") else 2)
    return _with_rows(name, rng, {"X": X, "y": y, "Q": Q})


def _mapped(change: Callable[[Array], Array], case: Case) -> Case:
    return case.but(X=change(case.data["X"]), Q=change(case.data["Q"]))


def adapted(case: Case) -> Iterator[Case]:
    """The case, and then its forms for subjects that take only some data."""
    yield case
    if "X" not in case.data:
        return
    y = case.data["y"]
    if y.dtype.kind == "f":
        yield case.but(y=np.abs(y) + 1)
        yield case.but(y=np.c_[y, np.round(np.roll(y, 1) - y, 3)])
    else:
        yield case.but(y=np.minimum(y, 1))
        yield case.but(y=np.c_[np.minimum(y, 1), np.roll(y == 0, 1)])
    yield _mapped(np.abs, case)
    yield _mapped(lambda values: np.round(np.abs(values) + 1, 3), case)
    categories = _mapped(lambda values: np.minimum(np.rint(np.abs(values) * 2), 3), case)
    yield categories.but(Q=categories.data["X"][categories.data["kept"] > 0][:QUERIES])
    yield case.columns(np.arange(1))


def predictions(role: str, seed: Sequence[int]) -> Iterator[Case]:
    """For a metric whose second argument holds `values`, `labels` or `scores`."""
    rng = np.random.default_rng([*seed, *role.encode()])
    for name in ("plain", "several_classes", "uneven_weights", "several_targets", "ties"):
        shape = (41, 3) if name == "several_targets" else (41,)
        truth = rng.normal(size=shape)
        guess, count = truth + rng.normal(size=shape), 3 if name == "several_classes" else 2
        y, p = _classes(truth, count), _classes(guess + 0.3 * rng.normal(size=shape), count)
        if role == "values":
            y, p = (np.round(np.exp(one / 2), 3) for one in (truth, guess))
            y, p = (np.ceil(6 * one) if name == "ties" else one for one in (y, p))
        elif role == "scores" and count == 3:
            p = np.eye(3)[p] + rng.uniform(0.1, 1, (len(y), 3))
            p /= p.sum(axis=1, keepdims=True)
        elif role == "scores":
            p = np.round(0.06 + 0.88 / (1 + np.exp(-guess)), 1 if name == "ties" else 3)
        if role != "values" or count == 2:
            yield _with_rows(name, rng, {"y": y, "p": p})


def stored(input_class: str, arrays: Mapping[str, object]) -> Case:
    """A report's input. Raises ValueError for one that no run could have stored."""
    data = {name: np.array(from_json(value)) for name, value in arrays.items()}
    names = {"y", "times", "kept", "folds", *(("p",) if "p" in data else ("X", "Q"))}
    if not names <= data.keys() or any(one.dtype.kind not in "if" for one in data.values()):
        raise ValueError(f"it should have arrays of numbers for {', '.join(sorted(names))}")
    if len({data[name].shape[:1] for name in ROWWISE if name in data} - {()}) != 1:
        raise ValueError("its arrays differ in their numbers of rows")
    return Case(input_class, data)
