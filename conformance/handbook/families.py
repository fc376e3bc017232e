"""What a family says of itself in its docstring.

The first line is `Name: tagline`, and paragraphs follow. `Chapter: 3.1 Topic` is its place in the
contents, and the lines `name: meaning` under `Symbols:` explain its inputs, outputs and functions.
Any of it may be left out.
"""

import importlib
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from math import inf

from sympy import Symbol, preorder_traversal
from sympy.core.function import AppliedUndef

from mlcanon.spec import Relation, entries
from mlcanon.spec.catalogue import registry
from mlcanon.spec.catalogue.registry import Entry
from mlcanon.spec.language.symbols import EXTENTS

_COMMON = {
    "X": "the data, with one sample in each row",
    "query": "the rows to predict for",
    "sample_weight": "the weight of each row",
    "seed": "fixes the random choices",
    "labels": "the predicted class of each query",
    "probabilities": "the probability of each class for each query",
    "predictions": "the prediction for each query",
}


@dataclass(frozen=True)
class Family:
    id: str
    name: str
    tagline: str
    account: tuple[str, ...]
    topic: str
    place: tuple[float, ...]
    symbols: Mapping[str, str]
    entries: tuple[Entry, ...]

    def of_kind(self, kind: str) -> list[Entry]:
        return [entry for entry in self.entries if entry.kind == kind]

    def meaning(self, name: str) -> str:
        counted = f"the number of {EXTENTS[name].noun}" if name in EXTENTS else ""
        return self.symbols.get(name) or _COMMON.get(name, counted)

    def meanings(self, relation: Relation) -> dict[str, str]:
        """Of each function and letter in its claims, as they are read."""
        nodes = (node for claim in relation.claims for node in preorder_traversal(claim))
        names = (node.name for node in nodes if isinstance(node, AppliedUndef | Symbol))
        return {name: self.meaning(name) for name in names}


def parse(id: str, docstring: str, own: tuple[Entry, ...] = ()) -> Family:
    head, *blocks = re.split(r"\n\s*\n", docstring.strip() or id)
    name, _, tagline = " ".join(head.split()).rstrip(".").partition(": ")
    account, topic, symbols = [], "Other methods", {}
    place: tuple[float, ...] = (inf,)
    for block in blocks:
        if chapter := re.fullmatch(r"Chapter: (\d+)\.(\d+) (.+)", block):
            place, topic = (int(chapter[1]), int(chapter[2])), chapter[3]
        elif block.startswith("Symbols:"):
            symbols = dict(re.findall(r"^ +(\w+): (.+)$", block, re.MULTILINE))
        else:
            account.append(" ".join(block.split()))
    return Family(id, name, tagline, tuple(account), topic, place, symbols, own)


def described(id: str, own: tuple[Entry, ...] = ()) -> Family:
    return parse(id, importlib.import_module(f"mlcanon.spec.{id}").__doc__ or "", own)


@cache
def families() -> tuple[Family, ...]:
    """In the order of the contents."""
    every = list(entries.values())
    found = (
        described(id, tuple(entry for entry in every if entry.id.startswith(f"{id}.")))
        for id in registry.folders()
    )
    return tuple(sorted(found, key=lambda family: family.place))
