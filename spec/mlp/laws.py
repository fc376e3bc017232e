"""The equations of backpropagation give the derivatives of the cost."""

from sympy import Expr

from mlcanon.spec.catalogue.laws import Steps, law
from mlcanon.spec.language.nodes import Each, Named, Sum
from mlcanon.spec.language.rewrite import at_end
from mlcanon.spec.language.symbols import j, k, r, u
from mlcanon.spec.language.variables import Vector
from mlcanon.spec.mlp import formulas as mlp
from mlcanon.spec.mlp.formulas import W, a, b, cost_gradient, delta, fan_in, fan_out, units, z
from mlcanon.spec.proving import Given, above, below, derivative, equal


def _by(value: Expr, element: Expr) -> Expr:
    return derivative(value, element, away_from_kinks=True)


def _steps_with(word: str, twin: bool) -> Steps:
    # By the chain rule, all that follows some values counts as their sum weighted by its gradient.
    given, out = Given(z, cost_gradient), mlp.activate.of(activation=word)
    slopes = at_end(mlp.activation_derivative.of(activation=word), 0)
    yield given.show(f"{word}: the slope", equal(_by(out[r], z[r]), slopes[r], r < units))
    last = at_end(mlp.output_delta.of(activation=word), 0)
    cost = Sum(cost_gradient[k] * out[k], k < units)
    yield given.show(f"{word}: the last delta", equal(_by(cost, z[r]), last[r], r < units))

    before, given = mlp.z_before, Given(W, mlp.z_before, b, delta)
    entering = Named("a", mlp.activate.of(z=before, activation=word))
    cost = Sum(delta[k] * mlp.layer.of(a=entering, activation="identity")[k], k < fan_out)
    back = mlp.hidden_delta.of(z=entering if twin else before, activation=word)
    step = equal(_by(cost, before[u]), at_end(back, 0)[u], u < fan_in)
    yield given.show(f"{word}: the delta of the layer before", step)

    pull = Vector("cost_gradient", fan_out)
    given, out = Given(W, a, b, pull), mlp.layer.of(activation=word)
    cost = Sum(pull[k] * out[k], k < fan_out)
    weighted = Named("z", Each(Sum(W[k, j] * a[j], j < fan_in) + b[k], k < fan_out))
    own = Named("delta", at_end(mlp.output_delta.of(z=weighted, activation=word), 0))
    by_weight, by_bias = mlp.weight_gradient.of(delta=own), mlp.bias_gradient.of(delta=own)
    step = equal(_by(cost, W[r, u]), by_weight[r, u], r < fan_out, u < fan_in)
    yield given.show(f"{word}: the weights", step)
    yield given.show(f"{word}: the biases", equal(_by(cost, b[r]), by_bias[r], r < fan_out))


@law(
    "mlp.backpropagation",
    "Away from kinks, the deltas give the derivatives of the cost",
    proof="all sizes",
    method="For each activation and any widths, the formulas equal the derivatives of the forward "
    "pass: by the last weighted inputs, by those of the layer before, and by a layer's weights and "
    "biases. What follows a layer enters only through its gradient, which is left free, so the "
    "chain rule carries these steps to any cost and any depth.",
    twin="a hidden layer's slope is taken at its activation, not at its weighted input",
)
def backpropagation(twin: bool) -> Steps:
    for word in reversed(mlp.ACTIVATIONS):  # ReLU last: there the twin happens to be true
        yield from _steps_with(word, twin)
    # The steps use the lower end of ReLU's interval, which off the kink is all of it.
    slopes = mlp.activation_derivative.of(activation="relu")
    one_value = equal(at_end(slopes, 0)[r], at_end(slopes, 1)[r])
    for side in (above, below):
        yield Given(z).fixing(r < units).assuming(side(z[r], 0)).show("one slope", one_value)
