"""Brings drawn inputs to meet the requirements, and to reach the edges."""

from typing import Any

import numpy as np

from mlcanon.conformance.families import Builders, Ladders
from mlcanon.conformance.families.ladders import USUAL_ROWS
from mlcanon.conformance.families.moment_ladders import by_group, ladder
from mlcanon.spec.language.draw import Draw


def _near_the_mean(values: dict[str, Any], draw: Draw) -> None:
    """So that an ordinary density does not underflow in float32."""
    if "large_exponents" in draw.traits:  # every density is tiny, so none hides another
        values["x"] = np.sqrt(8 * abs(draw.exponent()) * values["variance"])
    values["x"] = values["mean"] + values["x"] / 2


def _spread_out(values: dict[str, Any], draw: Draw) -> None:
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


def _by_topic(values: dict[str, Any], draw: Draw) -> None:
    """Each class keeps its own share of each word: too alike for a posterior to be only 0 and 1."""
    classes, words = values["y"].max() + 1, draw.sizes["d"]
    usual = draw.fill((words,), lambda: draw.number(1 / 4, 5 / 8))
    shares = usual + draw.fill((classes, words), lambda: draw.number(-1, 1)) * min(1 / 4, 4 / words)
    topics = draw.fill((len(values["query"]),), lambda: draw.integer(0, classes - 1))
    for name, labels in ("X", values["y"]), ("query", topics):
        values[name] *= (
            draw.fill(values[name].shape, lambda: draw.integer(0, 255)) < 256 * shares[labels]
        )


def _unseen_word(values: dict[str, Any], draw: Draw) -> None:
    """A word of the vocabulary may occur in queries alone."""
    if "large" in draw.traits:
        _by_topic(values, draw)
    if "zeros" in draw.traits and draw.integer(0, 2):
        values["X"][:, draw.integer(0, draw.sizes["d"] - 1)] = 0


def _unseen_features(values: dict[str, Any], draw: Draw) -> None:
    """Dozens of Bernoulli factors underflow only if each is about as small as a tiny alpha."""
    _unseen_word(values, draw)
    if "long_product" in draw.traits:
        values["alpha"] = np.array(2.0 ** -abs(draw.depth))
        values["X"][:, 4:], values["query"][:, 4:] = 0, 1


BUILD: Builders = {
    "bayes.gaussian": _near_the_mean,
    "bayes.fit_gaussian": _spread_out,
    "bayes.fit_multinomial": _unseen_word,
    "bayes.fit_bernoulli": _unseen_features,
}
# The second rung has enough rows for threads.
_SPARSE = ladder("n", {301: 1, USUAL_ROWS: 1}, lambda n: {"m": 73, "d": 40 if n <= 301 else 9})
LADDERS: Ladders = {
    "bayes.fit_gaussian": by_group(),
    "bayes.fit_multinomial": {**by_group(), "large_csr": _SPARSE},
    "bayes.fit_bernoulli": by_group(raw_columns=5),
}
