"""Implementations in plain numpy, sound and faulty, by which the suite itself is measured.

Each module of `support/candidates/` lists its family's as `CANDIDATES`. They share nothing with the
reference's tuned code. The SVM's take their steps by the textbook's SMO.
"""

import importlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np


@dataclass(frozen=True)
class Sound:
    """Right code that makes other legal choices than the reference, in its inputs' dtype."""

    id: str
    name: str
    function: Callable
    options: Mapping = field(default_factory=dict)
    """What its adapter would declare: `conventions`, `tolerance`, `inputs`."""
    slips: Mapping[str, Callable] = field(default_factory=dict)
    """`edit(value, inputs)` for outputs that `slightly_wrong` does not know how to spoil."""
    company: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """For each output that cannot be judged alone, the others that it needs."""


@dataclass(frozen=True)
class Following:
    """Code that follows one of a problem's named mistakes or conventions."""

    id: str
    name: str
    function: Callable
    cases: int = 20
    """Enough to show it. The classes with optional inputs come last in a turn."""
    keep: Sequence[str] | None = None
    options: Mapping = field(default_factory=dict)


@dataclass(frozen=True)
class Faulty:
    """Code with a fault of a kind that libraries ship."""

    id: str
    name: str
    function: Callable
    check: str
    """A check that the first failing case breaks."""
    verdict: str = "wrong"
    keep: Sequence[str] | None = None
    options: Mapping = field(default_factory=dict)
    report: str = ""
    """The address of a public report of such a fault."""


@dataclass(frozen=True)
class FaultyAtSize:
    """Code that passes every small case, and fails on a ladder of large ones."""

    id: str
    name: str
    function: Callable
    input_class: str
    keep: Sequence[str] | None = None
    options: Mapping = field(default_factory=dict)


def candidates(kind):
    names = sorted(path.stem for path in Path(__file__).with_name("candidates").glob("*.py"))
    modules = [importlib.import_module(f"support.candidates.{name}") for name in names]
    return [one for module in modules for one in module.CANDIDATES if isinstance(one, kind)]


def label(candidate):
    return f"{candidate.id}-{candidate.name}"


def changed(solver, inputs=lambda v: {}, **outputs):
    """The solver with other inputs, and with `name=edit(value, inputs)` for outputs."""

    def implementation(**given):
        answer = solver(**{**given, **inputs(given)})
        edits = {name: edit for name, edit in outputs.items() if name in answer}
        return answer | {name: edit(_array(answer[name]), given) for name, edit in edits.items()}

    return implementation


def _array(value):
    layers = isinstance(value, list) and len({np.shape(part) for part in value}) > 1
    return value if layers else np.asarray(value)


def unweighted(inputs):
    """For `changed`: the weights are ignored."""
    return {"sample_weight": np.ones(len(inputs["X"] if "X" in inputs else inputs["y"]))}


def slightly_wrong(value, inputs):
    """The largest element is off by a thousandth; of whole numbers, the last one is another."""
    if isinstance(value, list):
        return [slightly_wrong(np.asarray(value[0]), inputs), *value[1:]]
    value = value.copy()
    if value.size and value.dtype.kind == "f":
        value.flat[np.nanargmax(np.abs(value))] *= 1 + 1e-3
    elif value.size:
        # Another value of the same output, where there is one, is sure to be in its range.
        others = value[value != value.flat[-1]]
        value.flat[-1] = others[0] if others.size else value.flat[-1]
    return value
