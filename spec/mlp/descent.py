"""Full-batch descent in the oracle's arithmetic: the layer's equations, for all rows at once."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from sympy import Expr, exp, log

from mlcanon.spec.evaluation.oracle import Procedure
from mlcanon.spec.language.domains import one_of
from mlcanon.spec.language.nodes import Cases, Each, Sum
from mlcanon.spec.language.rewrite import at_end
from mlcanon.spec.language.symbols import i, j, k, n
from mlcanon.spec.language.values import Values
from mlcanon.spec.language.variables import Matrix, Scalar
from mlcanon.spec.mlp.formulas import W, activated, b, fan_in, fan_out, sigmoid, slope

Apply = Callable[[Expr, Values], Any]

loss = Scalar("loss", domain=one_of("squared_error", "log_loss"))
rate, divisor = Scalar("rate"), Scalar("divisor")
# What enters a layer and the weighted inputs that it came from; the layer's own, and their deltas.
A, before = Matrix("A", n, fan_in), Matrix("before", n, fan_in)
Z, D, Y = (Matrix(name, n, fan_out) for name in "ZDY")

_weighted = Each(Sum(W[k, j] * A[i, j], j < fan_in) + b[k], i < n, k < fan_out)
_activated = Each(activated(Z[i, k]), i < n, k < fan_out)
_output = Cases(loss, squared_error=Z[i, k], log_loss=sigmoid(Z[i, k]))
_outputs = Each(_output, i < n, k < fan_out)
# The log-loss has no σ to subtract from 1, whose rounding would excuse any value in the tails.
_loss = Cases(
    loss,
    squared_error=(Z[i, k] - Y[i, k]) ** 2 / 2,
    log_loss=Y[i, k] * log(1 + exp(-Z[i, k])) + (1 - Y[i, k]) * log(1 + exp(Z[i, k])),
)
_cost = Sum(_loss, i < n, k < fan_out) / divisor
_last_delta = Each((_output - Y[i, k]) / divisor, i < n, k < fan_out)
_delta_before = Each(
    Sum(W[k, j] * D[i, k], k < fan_out) * at_end(slope(before[i, j]), 0), i < n, j < fan_in
)
_new_weights = Each(W[k, j] - rate * Sum(D[i, k] * A[i, j], i < n), k < fan_out, j < fan_in)
_new_biases = Each(b[k] - rate * Sum(D[i, k], i < n), k < fan_out)


@dataclass(frozen=True)
class Descent:
    """The catalogue's descent, or with other settings a named variant of it."""

    mean_of_rows: bool = True
    mean_of_outputs: bool = False
    halved: bool = True
    cost_mean_of_outputs: bool = False
    cost_lags: bool = False
    trains_biases: bool = True
    updates_first: bool = False
    slope_at_activation: bool = False

    def procedure(self) -> Procedure:
        """Gives the weights, the biases, the cost and the predictions, in one flat list."""
        names = ("X", "Y", "weights", "biases", "activation", "loss", "rate", "steps", "query")
        return Procedure(names, self._run)

    def _divisor(self, values: Values) -> float:
        rows, outputs = len(values["Y"]), len(values["Y"][0])
        count = (rows if self.mean_of_rows else 1) * (outputs if self.mean_of_outputs else 1)
        return count if self.halved or values["loss"] == "log_loss" else count / 2

    def _run(self, apply: Apply, values: dict[str, Any]) -> list[Any]:
        values = {**values, "divisor": self._divisor(values)}
        layers = None
        for _ in range(values["steps"]):
            layers = _forward(apply, values, values["X"])
            values |= self._step(apply, values, layers)
        if layers is None or not self.cost_lags:
            layers = _forward(apply, values, values["X"])
        last = layers[-1]
        if self.cost_mean_of_outputs and values["loss"] == "squared_error":
            last = {**last, "divisor": last["divisor"] * last["fan_out"]}
        predictions = apply(_outputs, _forward(apply, values, values["query"])[-1])
        return [
            *(weight for matrix in values["weights"] for row in matrix for weight in row),
            *(bias for vector in values["biases"] for bias in vector),
            apply(_cost, last),
            *(output for row in predictions for output in row),
        ]

    def _step(self, apply: Apply, values: Values, layers: list[Values]) -> dict[str, Any]:
        weights: list[Any] = []
        biases: list[Any] = []
        deltas = apply(_last_delta, layers[-1])
        for position in reversed(range(len(layers))):
            here = {**layers[position], "D": deltas}
            weights.insert(0, apply(_new_weights, here))
            biases.insert(0, apply(_new_biases, here) if self.trains_biases else here["b"])
            if position:
                here["before"] = (
                    here["A"] if self.slope_at_activation else layers[position - 1]["Z"]
                )
                here["W"] = weights[0] if self.updates_first else here["W"]
                deltas = apply(_delta_before, here)
        return {"weights": weights, "biases": biases}


def _forward(apply: Apply, values: Values, rows: list[Any]) -> list[Values]:
    """For each layer, all that its expressions read."""
    layers: list[Values] = []
    for matrix, vector in zip(values["weights"], values["biases"], strict=True):
        entering = apply(_activated, layers[-1]) if layers else rows
        sizes = {"n": len(rows), "fan_out": len(matrix), "fan_in": len(matrix[0])}
        here = {**values, **sizes, "W": matrix, "b": vector, "A": entering}
        layers.append({**here, "Z": apply(_weighted, here)})
    return layers
