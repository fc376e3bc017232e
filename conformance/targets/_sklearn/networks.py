"""Multilayer perceptrons."""

from __future__ import annotations

from typing import Any

import numpy as np

from . import Array, Outputs, available, offers


def started_network(
    sklearn: Any,
    weights: list[Array],
    biases: list[Array],
    activation: str,
    loss: str,
    rate: float,
    rows: int,
) -> Any:
    """Plain full-batch descent. One step on dummy data makes the arrays that take the start."""
    networks = sklearn.neural_network
    model = (networks.MLPClassifier if loss == "log_loss" else networks.MLPRegressor)(
        hidden_layer_sizes=[len(b) for b in biases[:-1]],
        activation="logistic" if activation == "sigmoid" else activation,
        solver="sgd",
        alpha=0,
        batch_size=rows,
        learning_rate_init=rate,
        momentum=0,
        shuffle=False,
        random_state=0,
    )
    inputs, outputs = weights[0].shape[1], len(biases[-1])
    options = {"classes": np.arange(max(2, outputs))} if loss == "log_loss" else {}
    model.partial_fit(
        np.zeros((rows, inputs)), network_targets(np.zeros((rows, outputs))), **options
    )
    for own, given in zip(model.coefs_ + model.intercepts_, weights + biases):
        own[...] = given.T
    return model


def network_targets(Y: Array) -> Array:
    return Y[:, 0] if Y.shape[1] == 1 else Y


@offers(
    "mlp.fit",
    "MLPClassifier",
    "MLPRegressor",
    exact=("solver",),
    conventions=["squared error reported per output"],
)
def mlp_fit(
    sklearn: Any, X: Array, Y: Array, loss: str, steps: int, query: Array, **network: Any
) -> Outputs:
    model = started_network(sklearn, loss=loss, rows=len(Y), **network)
    for _ in range(steps):
        model.partial_fit(X, network_targets(Y))
    if loss == "log_loss":
        predictions = model.predict_proba(query)[:, -Y.shape[1] :]
    else:
        predictions = model.predict(query).reshape(query.shape[0], -1)
    answer = {
        "weights": [W.T.copy() for W in model.coefs_],
        "biases": [b.copy() for b in model.intercepts_],
        "predictions": predictions,
    }
    # `loss_` is the cost at the start of the latest step, so one more step reveals it.
    return {**answer, **available(cost=lambda: model.partial_fit(X, network_targets(Y)).loss_)}


@offers("mlp.layer")
def mlp_layer(sklearn: Any, W: Array, a: Array, b: Array, activation: str) -> Any:
    """A hidden layer, read through an output layer that passes it on unchanged."""
    weights, biases = [W, np.eye(len(b))], [b, np.zeros(len(b))]
    model = started_network(sklearn, weights, biases, activation, "squared_error", 1.0, 1)
    return model.predict([a]).ravel()


@offers("mlp.activate")
def mlp_activate(sklearn: Any, z: Array, activation: str) -> Any:
    return mlp_layer(sklearn, np.eye(len(z)), z, np.zeros(len(z)), activation)


@offers("mlp.parameter_count")
def mlp_parameter_count(sklearn: Any, sizes: Array) -> int:
    model = sklearn.neural_network.MLPRegressor(
        hidden_layer_sizes=sizes[1:-1].tolist(), random_state=0
    )
    model.partial_fit(np.zeros((1, sizes[0])), network_targets(np.zeros((1, sizes[-1]))))
    return sum(array.size for array in model.coefs_ + model.intercepts_)
