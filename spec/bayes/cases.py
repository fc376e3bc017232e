"""The inputs of the three fits, what they must meet, and how drawn ones are brought to meet it."""

from dataclasses import replace
from typing import Any

import numpy as np

from mlcanon.spec.bayes import domains
from mlcanon.spec.catalogue import fitting
from mlcanon.spec.catalogue.judged import Requirement
from mlcanon.spec.language.domains import Domain, classes
from mlcanon.spec.language.draw import Draw, Numbers
from mlcanon.spec.language.symbols import K, n
from mlcanon.spec.language.values import Values
from mlcanon.spec.language.variables import Variable, Vector

y = Vector("y", n, domain=classes(K))


def _data_and_query(domain: Domain) -> tuple[Variable, Variable]:
    def also(*traits: str) -> Domain:
        return replace(domain, traits=domain.traits | {"samples", *traits})

    query = fitting.query.within(also("query", "square_query"))
    return fitting.X.within(also("long_product")), query


points, point_query = _data_and_query(fitting.X.domain)
counts, count_query = _data_and_query(domains.counts)
presences, presence_query = _data_and_query(domains.presences)


def weighted_rows(values: Values) -> list[Numbers]:
    """For each class, its rows of X that have weight."""
    weighs = values["sample_weight"] > 0
    return [values["X"][weighs & (values["y"] == label)] for label in range(values["K"])]


positive_variances = Requirement(
    "every feature varies within every class",
    lambda v: all(len(rows) and (rows != rows[0]).any(axis=0).all() for rows in weighted_rows(v)),
)
something_counted = Requirement(
    "alpha is positive, or every class has a count",
    lambda v: v["alpha"] > 0 or all(rows.any() for rows in weighted_rows(v)),
)


def spread_out(values: dict[str, Any], draw: Draw) -> None:
    """Give each class two rows with weight that differ in every feature that is not constant."""
    X = values["X"] = values["X"].astype(float)
    labels = values["y"]
    weights = values.get("sample_weight", np.ones(len(X)))
    varying = (X[0] != X).any(axis=0)
    for label in range(labels.max() + 1):
        sizes = np.bincount(labels)
        if sizes[label] == 1 and sizes.max() > 2:
            spare = np.flatnonzero(labels == sizes.argmax())[-1]
            X[spare], labels[spare] = X[labels == label][0], label
    for label in np.unique(labels):
        members = np.flatnonzero(labels == label)
        if np.count_nonzero(weights[members]) < 2:
            weights[members[:2]] = np.maximum(weights[members[:2]], 1)
        members = members[weights[members] > 0]
        flat = varying & (X[members] == X[members[0]]).all(axis=0)
        X[members[-1], flat] += draw.pick([-0.5, 0.25, 1])


def unseen_word(values: dict[str, Any], draw: Draw) -> None:
    """A word of the vocabulary may occur in queries alone."""
    if "zeros" in draw.traits and draw.integer(0, 2):
        values["X"][:, draw.integer(0, draw.sizes["d"] - 1)] = 0


def unseen_features(values: dict[str, Any], draw: Draw) -> None:
    """Dozens of Bernoulli factors underflow only if each is about as small as a tiny alpha."""
    unseen_word(values, draw)
    if "long_product" in draw.traits:
        values["alpha"] = np.array(2.0 ** -abs(draw.depth))
        values["X"][:, 4:], values["query"][:, 4:] = 0, 1
