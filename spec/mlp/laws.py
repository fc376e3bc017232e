"""The equations of backpropagation give the derivatives of the cost."""

from functools import partial

from sympy import Expr

from mlcanon.spec.catalogue.laws import Steps, law
from mlcanon.spec.language.nodes import Named, Sum
from mlcanon.spec.language.rewrite import at_end
from mlcanon.spec.language.symbols import k, r, u
from mlcanon.spec.language.variables import Vector
from mlcanon.spec.mlp import formulas as mlp
from mlcanon.spec.mlp.formulas import W, a, b, cost_gradient, delta, fan_in, fan_out, units, z
from mlcanon.spec.proving.calculus import derivative
from mlcanon.spec.proving.given import Given
from mlcanon.spec.proving.statements import above, below, differs, equal

_by = partial(derivative, away_from_kinks=True)


def _steps_with(word: str, twin: bool) -> Steps:
    def off_the_kink(given: Given, inputs: Expr) -> Given:
        clear = differs(inputs[k], 0, k < inputs.shape[0])
        return given.assuming(clear) if word == "relu" else given

    given, out = off_the_kink(Given(z, cost_gradient), z), mlp.activate(activation=word)
    slopes = at_end(mlp.activation_derivative(activation=word), 0)
    yield given.show(f"{word}: the slope", equal(_by(out[r], z[r]), slopes[r], r < units))
    last = at_end(mlp.output_delta(activation=word), 0)
    cost = Named(f"cost_{word}", Sum(cost_gradient[k] * out[k], k < units))
    yield given.show(f"{word}: the last delta", equal(_by(cost, z[r]), last[r], r < units))

    before, entering = mlp.z_before, mlp.activate(z=mlp.z_before, activation=word)
    given = off_the_kink(Given(W, before, b, delta), before)
    cost = Sum(delta[k] * mlp.layer(a=entering, activation="identity")[k], k < fan_out)
    back = at_end(mlp.hidden_delta(z=entering if twin else before, activation=word), 0)
    step = equal(_by(Named(f"hidden_{word}", cost), before[u]), back[u], u < fan_in)
    yield given.show(f"{word}: the delta of the layer before", step)

    pull, out = Vector("cost_gradient", fan_out), mlp.layer(activation=word)
    given = off_the_kink(Given(W, a, b, pull), mlp.weighted)
    cost = Named(f"layer_{word}", Sum(pull[k] * out[k], k < fan_out))
    own = at_end(mlp.output_delta(z=mlp.weighted, activation=word), 0)
    by_weight, by_bias = mlp.weight_gradient(delta=own), mlp.bias_gradient(delta=own)
    step = equal(_by(cost, W[r, u]), by_weight[r, u], r < fan_out, u < fan_in)
    yield given.show(f"{word}: the weights", step)
    yield given.show(f"{word}: the biases", equal(_by(cost, b[r]), by_bias[r], r < fan_out))


@law(
    "Away from kinks, the deltas give the derivatives of the cost",
    assumes="The chain rule, by which all that follows a layer counts as the sum of its outputs, "
    "weighted by their gradient. That carries these steps to any cost and any depth.",
    twin="a hidden layer's slope is taken at its activation, not at its weighted input",
    about=["mlp.fit"],
)
def backpropagation(twin: bool) -> Steps:
    for word in reversed(mlp.ACTIVATIONS):  # ReLU last: there the twin happens to be true
        yield from _steps_with(word, twin)
    # The steps use the lower end of ReLU's interval, which off the kink is all of it.
    slopes = mlp.activation_derivative.of(activation="relu")
    one_value = equal(at_end(slopes, 0)[r], at_end(slopes, 1)[r])
    for side in (above, below):
        given = Given(z).fixing(r < units).assuming(side(z[r], 0))
        yield given.show("relu: both ends of the slope's interval", one_value)
