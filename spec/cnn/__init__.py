"""Convolutional networks: one small filter, used at every position.

A dense layer on an image would have a weight for every pair of pixels. A convolutional layer looks
at a small window, and uses the same weights wherever the window is. Its parameters therefore do not
grow with the image (cnn.parameter_count), and shifting the input shifts the output
(cnn.shift_equivariance). Pooling keeps the greatest value of each window, which shrinks the image
and forgives small shifts.

What libraries call a convolution is a cross-correlation: the filter is not flipped. To a filter
that is learned this makes no difference, but it does to one that is copied from other code, and to
the backward pass. The other usual slips are in the output's size, where the padding counts twice
and the division rounds down.

Chapter: 5.2 Networks

Symbols:
    X: one image
    f: an image with one channel
    g: a filter with one channel
    W: the filters
    b: the bias of each filter
    stride: the step from one window to the next
    padding: the zeros that are added on each side
    pool_size: the side of a pooling window
    input_size: the length of the input along one side
    filter_size: the length of a filter along one side
    upstream: the cost's derivative by the output
    X_gradient: the cost's derivative by the image
    W_gradient: the cost's derivative by the filters
    b_gradient: the cost's derivative by the biases
"""
