"""The judge of convolutional layers at its edges: ties, odd shapes and bad inputs."""

import numpy as np
import pytest

from mlcanon.conformance import judge
from mlcanon.conformance.cases.generate import generate
from mlcanon.conformance.cases.shrink import shrink
from mlcanon.spec import entries

BACKWARD = entries["cnn.backward"]


def test_the_gradients_are_those_of_the_specs_layer():
    """The layer is affine in each input, so a difference is an exact derivative."""
    X, W = np.arange(6.0).reshape(3, 2, 1) - 2, np.arange(12.0).reshape(2, 3, 1, 2) % 5
    given = {"X": X, "W": W, "b": np.array([1.0, -1]), "stride": 2, "padding": 1}
    upstream = np.array([[[1.0, -2]], [[3, 5]]])

    def total(**change):
        return (upstream * entries["cnn.layer"].evaluate(**given | change)).sum()

    def by(name):
        nudges = np.eye(given[name].size).reshape(-1, *given[name].shape)
        rises = [total(**{name: given[name] + nudge}) - total() for nudge in nudges]
        return np.reshape(rises, given[name].shape)

    answer = {f"{name}_gradient": by(name) for name in "XWb"}
    result = judge("cnn.backward", given | {"upstream": upstream}, answer)
    assert (result.verdict, result.unjudged_outputs) == ("pass", ())


def test_ordinary_cases_have_oblong_images_and_filters_with_strides_padding_and_channels():
    cases = generate(entries["cnn.layer"], 0, None, "float64", ())
    assert any(
        v["height"] != v["width"]
        and v["filter_height"] != v["filter_width"]
        and min(v["stride"], v["channels"], v["filters"], v["padding"] + 1) > 1
        for v in (case.values for case in cases if not case.input_class.hard)
    )


def test_upstream_shrinks_with_the_shapes_that_it_follows():
    start = max(generate(BACKWARD, 0, 8, "float64", ()), key=lambda case: case.inputs["padding"])
    smallest, _ = shrink(BACKWARD, start, "float64", lambda case: True, 300)
    assert start.inputs["padding"] == 2
    assert smallest.inputs["padding"] < 2
    assert smallest.inputs["X"].shape == (1, 1, 1)
    assert smallest.inputs["upstream"].size <= 2 < start.inputs["upstream"].size


def test_padding_shrinks_to_zero():
    layer = entries["cnn.layer"]
    start = max(generate(layer, 0, 8, "float64", ()), key=lambda case: case.inputs["padding"])
    smallest, _ = shrink(layer, start, "float64", lambda case: True, 300)
    assert (start.inputs["padding"], smallest.inputs["padding"]) == (2, 0)


@pytest.mark.parametrize(
    ("gradient", "verdict"),
    [
        ([[4, -2, 0], [0, 0, 0]], "pass"),
        ([[0, 4, -2], [0, 0, 0]], "pass"),
        ([[1, 2, -1], [0, 0, 0]], "pass"),
        ([[4, 2, -2], [0, 0, 0]], "wrong"),
        ([[5, -2, -1], [0, 0, 0]], "wrong"),
        ([[1, 0, 1], [0, 0, 0]], "wrong"),
        ([[3, -2, 0], [1, 0, 0]], "wrong"),
        ([[1, 1, -1], [0, 0, 0]], "wrong"),
        ([[1, 2, -1 + 1e-9], [0, 0, 0]], "imprecise"),
    ],
)
def test_tied_maxima_may_share_a_gradient_and_do_nothing_else(gradient, verdict):
    """The first two pixels share 4, and the second and third share −2."""
    inputs = {"X": [[[1], [1], [1]], [[0], [0], [0]]], "pool_size": 2, "stride": 1}
    inputs |= {"upstream": [[[4], [-2]]]}
    assert judge("cnn.max_pool_backward", inputs, np.atleast_3d(gradient)).verdict == verdict


@pytest.mark.parametrize("id", ["cnn.convolve", "cnn.layer", "cnn.backward"])
def test_some_filters_are_larger_than_their_image(id):
    drawn = [case.values for case in generate(entries[id], 0, None, "float64", ())]
    assert any(v["filter_height"] > v["height"] or v["filter_width"] > v["width"] for v in drawn)


ONES = {"X": np.ones((3, 2, 1)), "W": np.ones((2, 2, 1, 1)), "b": [0], "stride": 1, "padding": 0}
POOL = {"X": ONES["X"], "pool_size": 2, "stride": 1}


@pytest.mark.parametrize(
    ("id", "inputs", "message"),
    [
        ("cnn.layer", ONES | {"W": np.ones((1, 3, 1, 1))}, "the filters fit"),
        ("cnn.layer", ONES | {"W": np.ones((1, 1, 2, 1))}, "W has shape"),
        ("cnn.layer", ONES | {"stride": 0}, "stride must be whole, at least 1"),
        ("cnn.backward", ONES | {"upstream": np.ones((1, 2, 1))}, r"is \(2, 1, 1\) here"),
        ("cnn.max_pool", POOL | {"pool_size": 3}, "the window fits"),
    ],
)
def test_bad_inputs_are_refused(id, inputs, message):
    with pytest.raises(ValueError, match=message):
        entries[id].bind(inputs)
