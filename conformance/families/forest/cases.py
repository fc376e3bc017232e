"""The structure that drawn data get."""

from typing import Any

import numpy as np

from mlcanon.conformance.families import Builders, Ladders
from mlcanon.conformance.families.ladders import USUAL_ROWS, Ladder
from mlcanon.conformance.families.tree.cases import checkerboard, like_a_table
from mlcanon.spec.forest.problems import classifies
from mlcanon.spec.language.draw import Draw
from mlcanon.spec.language.values import Values

# With this many trees a row that is never drawn fails the test, as does a wrong label on a row
# that has this many copies. Trees take time, so most cases have only a few.
MANY_TREES, COPIES = 40, 4


def _separated(values: Values) -> bool:
    """Whether along some feature the classes are at most 2 wide and at least 1 apart."""
    X, y = values["X"], values["y"]
    distances, mates = np.abs(X[:, None] - X), (y[:, None] == y)[..., None]
    return bool(np.where(mates, distances <= 2, distances >= 1).all(axis=(0, 1)).any())


def _options(values: dict[str, Any], draw: Draw) -> None:
    # Only many draws show their chances, and only some samples are small enough for a shallow tree.
    values["trees"] = np.array(max(values["trees"], draw.pick([1, MANY_TREES // 4])))
    if "uneven_weights" in draw.traits and draw.integer(0, 2):  # one row has half of the weight
        weights = values["sample_weight"] / 8
        weights[draw.integer(0, len(weights) - 1)] = weights.sum()
        values.update(sample_weight=weights, trees=np.array(MANY_TREES))
    elif draw.traits & {"zero_weights", "optional_inputs"} and draw.integer(0, 1):
        values["trees"] = np.array(MANY_TREES)
    # Weights are tested on fully grown trees too.
    if "max_depth" in values and "optional_inputs" not in draw.traits and draw.integer(0, 2):
        del values["max_depth"]


def _large(values: dict[str, Any], draw: Draw) -> None:
    like_a_table(values, draw)
    values["trees"] = np.array(draw.sizes["trees"])
    if "max_depth" in values:
        values["max_depth"] = np.array(6)


def _forest(values: dict[str, Any], draw: Draw) -> None:
    if "large" in draw.traits:
        _large(values, draw)
        return
    checkerboard(values, draw)
    rows, features = values["X"].shape
    if classifies(values) and rows > features and _separated(values):
        cores = np.unique(values["y"], return_index=True)[1].repeat(COPIES - 1)
        order = draw.shuffled([*range(rows), *cores])
        by_row = values.keys() & {"X", "y", "sample_weight"}
        values.update({name: values[name][order] for name in by_row}, trees=np.array(MANY_TREES))
    elif rows >= 20 or "checkerboard" in draw.traits or draw.integer(0, 39) == 0:
        values["trees"] = np.array(MANY_TREES)
    if values.keys() & {"sample_weight", "max_depth"}:
        _options(values, draw)


BUILD: Builders = {"forest.fit": _forest}

_CLASSIFYING, _REGRESSING = ({"task": "classification"},), ({"task": "regression"},)


def _of_rows(n: int) -> dict[str, int]:
    """Of 3 features a split draws one, which a library may then sort in each node."""
    few = n < USUAL_ROWS
    return {"d": 4 if few else 3, "m": 301, "K": 3, "trees": 3 if few else 2}


# Every training row is a query too, so the queries need no ladder of their own.
LADDERS: Ladders = {
    "forest.fit": {
        "many_rows": Ladder("n", {4_999: 2, USUAL_ROWS: 1}, _of_rows, _CLASSIFYING),
        "many_raw_rows": Ladder("n", {4_999: 2}, _of_rows, _REGRESSING),
        "many_columns": Ladder(
            "d", {259: 1}, lambda _: {"n": 101, "trees": 3}, _REGRESSING, least=2
        ),
        "many_classes": Ladder(
            "K", {259: 1}, lambda K: {"n": 3 * K, "d": 4, "trees": 3}, _CLASSIFYING, least=2
        ),
        "many_steps": Ladder("trees", {67: 1}, lambda _: {"n": 53, "d": 4}, _CLASSIFYING, least=1),
        "many_queries": None,
    }
}
