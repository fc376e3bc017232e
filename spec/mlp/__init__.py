"""Multilayer perceptrons: dense layers, trained by backpropagation.

A layer multiplies its input by a matrix, adds a bias, and applies an activation to each element.
Without the activations a stack of layers would be one affine map. With them, the hidden layers can
learn features under which the last layer's task is linear.

Backpropagation is the chain rule, arranged so that nothing is computed twice. Let δ be the cost's
derivative by a layer's weighted inputs. Each layer's δ follows from the next one's, through the
same weights transposed (mlp.hidden_delta), and a weight's gradient is the δ at its one end times
the activation at its other. So the whole gradient costs only a small multiple of one forward pass.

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
"""
