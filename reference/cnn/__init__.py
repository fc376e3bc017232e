"""The parts of a convolutional network, forward and backward, for one height×width×channels image.

Every function raises ValueError for an argument of the wrong shape or outside its domain, for a
filter or a pool that does not fit, and for a result that overflows float64.
"""

from mlcanon.reference.cnn._convolution import Gradients, backward, convolve, layer
from mlcanon.reference.cnn._pooling import max_pool, max_pool_backward
from mlcanon.reference.cnn._sizes import output_size, parameter_count

__all__ = [
    "Gradients",
    "backward",
    "convolve",
    "layer",
    "max_pool",
    "max_pool_backward",
    "output_size",
    "parameter_count",
]
