"""What the convolutional layer has to do with convolution, and where its windows lie."""

from sympy import Expr

from mlcanon.spec.catalogue.laws import Steps, law
from mlcanon.spec.cnn import formulas as cnn
from mlcanon.spec.cnn.formulas import W, X, b, channels, height, padding, stride, tall, wide, width
from mlcanon.spec.language.nodes import Each, Indicator, Named, Sum
from mlcanon.spec.language.symbols import i, j, k, r, u, v
from mlcanon.spec.proving.given import Given
from mlcanon.spec.proving.statements import at_most, equal

outputs = (*cnn.places, k < cnn.filters)


@law(
    "The layer is a convolution with the flipped filter, summed over channels, plus the bias",
    proof="numerical",
    method="On drawn images and filters.",
    twin="it is the convolution with the filter as it is",
)
def layer_is_flipped_convolution(twin: bool) -> Steps:
    plane = Each(X[i, j, r], i < height, j < width)
    taps = Named("flipped", Each(W[u, v, r, k] if twin else cnn.flipped, u < tall, v < wide))
    full = Named("full", cnn.convolve(f=plane, g=taps))

    valid = Sum(full[i + tall - 1, j + wide - 1], r < channels) + b[k]
    ranges = i < height - tall + 1, j < width - wide + 1, k < cnn.filters
    plain = cnn.layer(stride=1, padding=0)
    yield Given(X, W, b).sample("the valid part", equal(plain[i, j, k], valid, *ranges))

    row, column = stride * i + tall - 1 - padding, stride * j + wide - 1 - padding
    within = cnn.inside(row, height + tall - 1) * cnn.inside(column, width + wide - 1)
    read = Sum(within * full[row, column], r < channels) + b[k]
    general = equal(cnn.layer()[i, j, k], read, *outputs)
    yield Given(X, W, b, stride, padding).sample("any stride and padding", general)


@law(
    "The output size is the number of windows that fit",
    proof="numerical",
    method="On drawn sizes, the windows are counted one by one.",
    twin="it is the number of windows that start within the padded input",
)
def output_size_counts_windows(twin: bool) -> Steps:
    side, reach = cnn.input_size + 2 * padding, cnn.filter_size
    given = Given(cnn.input_size, reach, padding, stride).assuming(at_most(reach, side))
    count = Sum(Indicator(stride * i + (1 if twin else reach) <= side), (i, 0, side - 1))
    yield given.sample("the count", equal(cnn.output_size(), count))


def _clear(place: Expr, reach: Expr, side: Expr) -> Expr:
    """Whether this window and the next lie in the image itself."""
    start = stride * place - padding
    return Indicator(start >= 0) * Indicator(start + stride + reach <= side)


@law(
    "Shifting the input by the stride shifts the output by one, away from the edges",
    proof="numerical",
    method="A drawn image is rolled. Windows that touch the padding or the part that wraps around "
    "are left out.",
    twin="shifting the input by one does so",
)
def shift_equivariance(twin: bool) -> Steps:
    given, shift = Given(X, W, b, stride, padding), 1 if twin else stride.symbol

    def back(position: Expr, side: Expr) -> Expr:
        return position - shift + side * Indicator(position < shift)

    for name, pixel, place, clear in (
        ("down", X[back(i, height), j, r], (i + 1, j, k), _clear(i, tall, height)),
        ("across", X[i, back(j, width), r], (i, j + 1, k), _clear(j, wide, width)),
    ):
        moved = cnn.layer(X=Named(name, Each(pixel, i < height, j < width, r < channels)))
        change = Named("change", moved[place] - cnn.layer()[i, j, k])
        yield given.sample(name, equal(clear * change, 0, *outputs))
