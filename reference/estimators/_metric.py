"""The parameters that choose a distance and a way of searching."""

from collections.abc import Mapping
from typing import Literal, TypeAlias, cast, get_args

from mlcanon.reference._core import validate
from mlcanon.reference._shared.neighbours.metrics import Distance
from mlcanon.reference.estimators import _parameters

Algorithm: TypeAlias = Literal["auto", "ball_tree", "kd_tree", "brute"]
Metric: TypeAlias = Literal[
    "minkowski", "euclidean", "l2", "manhattan", "cityblock", "l1", "cosine"
]

_DISTANCES: Mapping[str, Distance] = {
    "euclidean": "euclidean",
    "l2": "euclidean",
    "manhattan": "manhattan",
    "cityblock": "manhattan",
    "l1": "manhattan",
    "cosine": "cosine",
}


def distance_of(settings: Mapping[str, object]) -> Distance:
    """From an estimator's parameters. Every search is exact, so none depends on `algorithm`."""
    validate.word("algorithm", cast("str", settings["algorithm"]), get_args(Algorithm))
    _parameters.count("leaf_size", settings["leaf_size"])
    if (more := settings["metric_params"]) not in (None, {}):
        raise ValueError(f"metric_params must be None or empty, but is {more!r}")
    metric, p = (
        validate.word("metric", cast("str", settings["metric"]), get_args(Metric)),
        settings["p"],
    )
    power = 2.0 if p is None else validate.positive("p", p)
    if metric != "minkowski":
        return _DISTANCES[metric]
    if power not in (1, 2):
        raise ValueError(f"p must be 1 or 2, but is {p}")
    return "manhattan" if power == 1 else "euclidean"
