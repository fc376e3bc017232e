"""The layered network."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from benchmarks.speed import data
from benchmarks.speed.contest import OURS, SKLEARN, Contest, Runner, Workload, estimators, peer
from benchmarks.speed.data import Floats
from mlcanon.reference import mlp


def mlp_fit(n: int, d: int = 50, width: int = 64, steps: int = 100) -> Contest:
    """Plain full-batch descent, from the start that scikit-learn draws."""
    X, y = data.wavy(n, d)
    settings: dict[str, Any] = {
        "hidden_layer_sizes": (width, width),
        "solver": "sgd",
        "alpha": 0,
        "batch_size": n,
        "momentum": 0,
        "shuffle": False,
        "random_state": 0,
        "n_iter_no_change": steps,
    }
    regressor = peer(SKLEARN, "neural_network.MLPRegressor")
    start = regressor(**settings, learning_rate_init=1e-300).partial_fit(X, y)
    weights = [W.T.copy() for W in start.coefs_]

    def cost(matrices: Sequence[Floats], biases: Sequence[Floats]) -> float:
        z = X @ matrices[0] + biases[0]
        for W, b in zip(matrices[1:], biases[1:], strict=True):
            z = np.maximum(z, 0) @ W + b
        return float(np.mean((z[:, 0] - y) ** 2) / 2)

    ours = Runner(
        OURS,
        lambda: mlp.fit(X, y[:, None], weights, start.intercepts_, rate=0.01, steps=steps),
        lambda model: cost([W.T for W in model.weights], model.biases),
        lambda model: model.predictions(X),
    )
    peers = estimators(
        (SKLEARN,),
        "neural_network.MLPRegressor",
        {**settings, "learning_rate_init": 0.01, "max_iter": steps},
        lambda model: model.fit(X, y),
        lambda model: cost(model.coefs_, model.intercepts_),
        lambda model: model.predict(X),
    )
    sizes = {"n": n, "d": d, "t": steps, "p": (d + width + 3) * width + 1, "h": 2 * width + 1}
    return Contest("cost", ours, peers, lambda _: sizes, margin=1e-12)


WORKLOADS = (
    Workload(
        "mlp",
        "mlp.fit",
        mlp_fit,
        5000,
        1.5,
        5000,
        {"256 × 256 units": {"n": 1000, "width": 256}},
        standing=True,
    ),
)
