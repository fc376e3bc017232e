"""Training a network from a given start."""

from dataclasses import replace

import numpy as np
from sympy import Expr, S, Symbol, exp, log

from mlcanon.spec.catalogue.entries import Problem
from mlcanon.spec.catalogue.fitting import X, query
from mlcanon.spec.catalogue.judged import Cost, Requirement, Variant
from mlcanon.spec.catalogue.statement import Statement, equals
from mlcanon.spec.language.domains import Domain, one_of, positive, whole
from mlcanon.spec.language.draw import Draw, Numbers, Shape
from mlcanon.spec.language.frequencies import chances
from mlcanon.spec.language.nodes import Cases, Each, Named, Sum
from mlcanon.spec.language.rewrite import at_end
from mlcanon.spec.language.statements import Becomes, For, Routine, Step
from mlcanon.spec.language.symbols import Extent, array, d, i, index, j, k, m, n, scalar, size
from mlcanon.spec.language.variables import Arrays, Matrix, Scalar, Variable
from mlcanon.spec.mlp.formulas import activated, activation, sigmoid, sizes, slope

layers = size("layers", Extent("layers of weights", 1, 4))
outputs = size("outputs", Extent("outputs", 1, 3))


def _width(level: int, count: int) -> Expr:
    if level in (0, count):
        return outputs if level else d
    return size(f"hidden{level}", Extent("hidden units", 1, 3))


_starts = Domain(
    "real; one matrix for each layer, out×in",
    lambda draw, shape: draw.fill(shape, lambda: draw.number(-1.25, 1.25, 0.25)),
)
# Odd multiples of 1/64, which no weighted sum of plain rows cancels.
_offsets = Domain(
    "real; one vector for each layer",
    lambda draw, shape: draw.fill(shape, lambda: draw.number(-0.5, 1) + 1 / 64),
)


def _outcomes(draw: Draw, shape: Shape) -> Numbers:
    """0 or 1, since many libraries take nothing else. Only a hard class smooths them."""
    doubt = 2.0**-draw.depth if "tails" in draw.traits else 0.0
    return draw.fill(shape, lambda: abs(draw.integer(0, 1) - doubt))


_chances = Domain(
    "from 0 to 1 under the log-loss",
    _outcomes,
    chances.contains,
    frozenset({"tails", "large_exponents"}),
)
_rates = replace(positive, draw=lambda draw, _: np.array(draw.number(0.125, 0.5)))

Y = Matrix("Y", n, outputs)
weights = Arrays(
    "weights", layers, lambda at, count: (_width(at + 1, count), _width(at, count)), domain=_starts
)
biases = Arrays("biases", layers, lambda at, count: (_width(at + 1, count),), domain=_offsets)
loss = Scalar("loss", domain=one_of("squared_error", "log_loss"))
rate, steps = Scalar("rate", domain=_rates), Scalar("steps", domain=whole(0, drawn=(1, 3)))
cost = Scalar("cost")

# Layer ℓ takes a[ℓ] to the weighted inputs z[ℓ], and delta[ℓ] is the cost's derivative by those.
t, ell, last = index("t"), index("ell"), layers - 1
a, z, delta, rows = array("a"), array("z"), array("delta"), scalar("rows", integer=True)
sigma = Named("sigma", activated(z[ell, i, k]))
_score = z[last, i, k]
output = Named("output", Cases(loss, squared_error=_score, log_loss=sigmoid(_score)))
# The log-loss has no σ to subtract from 1, whose rounding would excuse any value in the tails.
_log_loss = Y[i, k] * log(1 + exp(-_score)) + (1 - Y[i, k]) * log(1 + exp(_score))
L = Named("L", Cases(loss, squared_error=(_score - Y[i, k]) ** 2 / 2, log_loss=_log_loss))


def _enter(data: Variable) -> list[Becomes]:
    count = data.shape[0]
    return [Becomes("rows", count), Becomes("a", Each(data[i, j], i < count, j < d), 0)]


def _weighted(at: Expr) -> Expr:
    total = Sum(weights[at, k, j] * a[at, i, j], j < sizes[at]) + biases[at, k]
    return Becomes("z", Each(total, i < rows, k < sizes[at + 1]), at)


_activate = Becomes("a", Each(sigma, i < rows, k < sizes[ell + 1]), ell + 1)
forward = Routine("forward pass", (For(ell < last, _weighted(ell), _activate), _weighted(last)))


def _update(at: Expr, trains_biases: bool) -> list[Becomes]:
    units = k < sizes[at + 1]
    moved = weights[at, k, j] - rate * Sum(delta[at, i, k] * a[at, i, j], i < n)
    shifted = biases[at, k] - rate * Sum(delta[at, i, k], i < n)
    return [
        Becomes("weights", Each(moved, units, j < sizes[at]), at),
        *([Becomes("biases", Each(shifted, units), at)] if trains_biases else []),
    ]


def _for_squares(factor: Expr | int) -> Expr:
    return S.One if factor == 1 else Cases(loss, squared_error=factor, log_loss=1)


def _fit(
    per_row: Expr = 1 / n,
    per_output: Expr | int = 1,
    squares: int = 1,
    reported: Expr | int = 1,
    cost_lags: bool = False,
    trains_biases: bool = True,
    updates_first: bool = False,
    slope_at: Expr = z[ell, i, k],
) -> Statement:
    share = per_row * per_output * _for_squares(squares)
    measure = Becomes("cost", share * _for_squares(reported) * Sum(L, i < n, k < outputs))
    error = Becomes("delta", Each(share * (output - Y[i, k]), i < n, k < outputs), last)
    back = Sum(weights[ell + 1, j, k] * delta[ell + 1, i, j], j < sizes[ell + 2])
    gain = Named("slope", at_end(slope(slope_at), 0))
    hidden = Becomes("delta", Each(gain * back, i < n, k < sizes[ell + 1]), ell)

    backward = Routine("backward pass", (error, For(ell < last, hidden, backwards=True)))
    descend: list[Step] = [backward, For(ell < layers, *_update(ell, trains_biases))]
    if updates_first:
        inward = For(ell < last, *_update(ell + 1, trains_biases), hidden, backwards=True)
        descend = [error, inward, *_update(S.Zero, trains_biases)]
    training: list[Step] = [For(t < steps.symbol, forward, *descend), forward, measure]
    if cost_lags:
        training = [forward, measure, For(t < steps.symbol, forward, measure, *descend)]
    conditions = [equals(name, *said, own_size=True) for name, said in _ANSWER.items()]
    return Statement(conditions, steps=[*_enter(X), *training, *_enter(query), forward])


_ANSWER = {
    "weights": (
        "the weights after exactly `steps` steps of W − rate·∂cost/∂W",
        Each(weights[ell, k, j], ell < layers, k < sizes[ell + 1], j < sizes[ell]),
    ),
    "biases": (
        "the biases after the same steps",
        Each(biases[ell, k], ell < layers, k < sizes[ell + 1]),
    ),
    "cost": (
        "the mean over rows of ½‖output − y‖², or of the log-loss summed over outputs, after them",
        cost.symbol,
    ),
    "predictions": (
        "the last layer's output after them: a sigmoid under the log-loss, otherwise the identity",
        Each(output, i < m, k < outputs),
    ),
}
off_the_kink = Requirement("no ReLU input is 0 in any step")

epochs, parameters, neurons = (Symbol(name, positive=True) for name in ("t", "p", "h"))

fit = Problem(
    "mlp.fit",
    "A multilayer perceptron, by full-batch gradient descent from a given start",
    inputs=[
        X,
        Y.with_traits("close_fit").only(loss.says("squared_error")),
        Y.within(_chances).only(loss.says("log_loss")),
        weights,
        biases,
        activation,
        loss,
        rate,
        steps,
        query,
    ],
    outputs=[weights, biases, cost, Matrix("predictions", m, outputs)],
    statement=_fit,
    requires=[off_the_kink],
    conventions={
        "sum over rows": Variant({"per_row": 1}),
        "squared error not halved": Variant({"squares": 2}),
        "mean over outputs": Variant({"per_output": 1 / outputs, "reported": 1}),
        "squared error reported per output": Variant({"reported": 1 / outputs}),
    },
    mistakes={
        "one step too few": Variant(inputs=lambda v: {"steps": max(0, v["steps"] - 1)}),
        "cost before the last step": Variant({"cost_lags": True}),
        "biases not trained": Variant({"trains_biases": False}),
        "deltas through the updated weights": Variant({"updates_first": True}),
        "slope taken at the activation": Variant({"slope_at": a[ell + 1, i, k]}),
    },
    assumptions=[
        "The rows are independent, and there are enough of them for the parameters.",
        "The features are on like scales, since one rate serves every weight.",
        "The cost is not convex, so where descent ends depends on the start.",
    ],
    cost=Cost(
        time=epochs * n * parameters,
        space=parameters + n * (d + neurons),
        prediction=parameters,
        parameters=parameters,
        where="t is the number of steps or epochs, p is mlp.parameter_count, h counts all units",
    ),
    letters={
        "sizes": "the number of features, and then of each layer's units, as the weights' shapes "
        "give them",
        "rows": "the number of rows that pass through: first those of X, and at last the queries",
        "a": "what enters layer ℓ, for each row",
        "z": "the weighted inputs of layer ℓ, for each row",
        "delta": "the cost's derivative by z",
    },
    note="`activation` is that of the hidden layers, of which there may be none. Where rounding "
    "could put a ReLU input on the other side of 0, an answer that differs is not judged.",
)
