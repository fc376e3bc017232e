"""The formulas of convolutional layers at values derived by hand, and their wrong printed forms."""

import numpy as np
import pytest

from mlcanon.conformance import judge
from mlcanon.spec import entries
from mlcanon.spec.cnn.formulas import channels, height, width
from support.judging import diagnoses

IMAGE = np.array([[1, 2, 3], [4, 9, 6]])[:, :, None]
LAYER = {"X": IMAGE, "W": [[[[1]], [[10]]]], "b": [0], "stride": 1, "padding": 0}
POOL = {"X": IMAGE, "pool_size": 2, "stride": 1}
TIED = {"X": np.array([[0, 1, 0], [0, 1, 0]])[:, :, None], "upstream": [[[2], [4]]]}


@pytest.mark.parametrize(
    ("name", "inputs", "value"),
    [
        ("convolve", {"f": [[1, 2, 3]], "g": [[1, 10], [0, 1]]}, [[1, 12, 23, 30], [0, 1, 2, 3]]),
        ("layer", LAYER, [[[21], [32]], [[94], [69]]]),
        ("layer", LAYER | {"b": [1], "stride": 2, "padding": 1}, [[[1], [1]], [[41], [70]]]),
        ("max_pool", POOL | {"X": -IMAGE}, [[[-1], [-2]]]),
        ("max_pool", POOL | {"stride": 2}, [[[9]]]),
        ("max_pool_backward", POOL | {"upstream": [[[2], [3]]]}, [[[0]] * 3, [[0], [5], [0]]]),
        ("max_pool_backward", POOL | TIED, [[[0], [3], [0]]] * 2),
        ("parameter_count", {"filter_size": 5, "channels": 3, "filters": 6}, 456),
    ],
)
def test_a_value_derived_by_hand(name, inputs, value):
    assert np.asarray(entries[f"cnn.{name}"].evaluate(**inputs)).tolist() == value


def test_the_output_size_is_rounded_down():
    inputs = {"input_size": 8, "filter_size": 3, "padding": 0, "stride": 2}
    assert entries["cnn.output_size"].evaluate(**inputs) == 3
    result = judge("cnn.output_size", inputs, 3.5)
    assert result.verdict == "wrong"
    assert '"not rounded"' in diagnoses(result)


def test_the_layer_does_not_flip_its_filter():
    result = judge("cnn.layer", LAYER, [[[12], [23]], [[49], [96]]])
    assert result.verdict == "wrong"
    assert '"filter flipped"' in diagnoses(result)


def test_the_costs_grow_with_the_channels_and_the_image():
    cost = entries["cnn.backward"].cost
    assert channels in cost.time.free_symbols
    assert cost.prediction == height * width * cost.parameters
