"""Multilayer perceptrons: dense layers, trained by backpropagation.

A layer multiplies its input by a matrix, adds a bias, and applies an activation to each element.
Without the activations a stack of layers would be one affine map. With them, the hidden layers can
learn features under which the last layer's task is linear.

Backpropagation is the chain rule, arranged so that nothing is computed twice. Let δ be the cost's
derivative by a layer's weighted inputs. Each layer's δ follows from the next one's, through the
same weights transposed (mlp.hidden_delta), and a weight's gradient is the δ at its one end times
the activation at its other. So the whole gradient costs only a small multiple of one forward pass.

Training takes the gradient on a batch of rows at a time, with a penalty on the weights
(mlp.batch_gradient). Momentum smooths the batches' noise. Adam also divides each parameter's step
by the recent size of its gradient (mlp.adam_step), so that one rate serves them all.

Chapter: 5.1 Networks

Symbols:
    Y: the targets, one row for each sample
    z: a layer's weighted inputs, before the activation
    a: the activations that enter a layer
    W: a layer's weights, one row for each output
    b: a layer's biases
    activation: the function that is applied to each weighted input
    cost_gradient: the cost's derivative by the last layer's outputs
    delta: the cost's derivative by a layer's weighted inputs
    sizes: the number of units in each layer
    weights: the weights of every layer
    biases: the biases of every layer
    loss: which loss is minimised
    rate: the length of a step, as a multiple of the gradient
    steps: the number of descent steps
    cost: the mean loss after the last step
    y: the targets of one sample
    deltas: a layer's delta for each row of a batch
    inputs: what enters the layer, for each row of a batch
    l2: the strength of the penalty on the weights
    gradients: the gradient of each step so far, the latest last
    beta_1: the share of the gradients' mean that Adam keeps in a step
    beta_2: the share of their mean square that it keeps
    epsilon: what keeps Adam's divisor above 0
    momentum: the share of the velocity that a step keeps
    nesterov: whether the step looks ahead
"""
