"""The judge of convolutional layers passes sound code and finds faults."""

import numpy as np
import pytest

from mlcanon.conformance import judge
from mlcanon.conformance.cases.generate import generate
from mlcanon.conformance.cases.shrink import shrink
from mlcanon.spec import entries
from support import networks
from support.judging import checks, examine

BACKWARD = entries["cnn.backward"]


@pytest.mark.parametrize("dtype", ["float64", "float32"])
@pytest.mark.parametrize("name", ["layer", "backward"])
def test_sound_code_passes(name, dtype):
    result = examine(f"cnn.{name}", getattr(networks, name), dtype=dtype, cases=32)
    assert (result.verdict, result.unjudged_outputs) == ("pass", ())


@pytest.mark.parametrize("name", [output.name for output in BACKWARD.outputs])
def test_each_output_alone_passes_and_is_rejected_when_slightly_wrong(name):
    def nudged(X, W, stride, padding, upstream):
        answer = networks.backward(X, W, stride, padding, upstream)
        answer[name].flat[-1] += 1e-3
        return answer

    assert examine("cnn.backward", networks.backward, keep=[name], cases=6).verdict == "pass"
    assert checks(examine("cnn.backward", nudged, keep=[name], cases=6)) == {name}


@pytest.mark.parametrize("name", BACKWARD.mistakes)
def test_a_mistake_is_named(name):
    def mistaken(X, W, stride, padding, upstream):
        right = networks.backward(X, W, stride, padding, upstream)
        flipped = networks.backward(X, W[::-1, ::-1], stride, padding, upstream)
        places = upstream[:, :, 0].size
        return {
            "filter flipped": flipped | {"W_gradient": right["W_gradient"][::-1, ::-1]},
            "filter flipped for X alone": flipped,
            "mean over positions": right
            | {key: right[key] / places for key in ("W_gradient", "b_gradient")},
        }[name]

    result = examine("cnn.backward", mistaken, cases=16)
    assert result.verdict == "wrong"
    assert f'mistake "{name}"' in result.findings[0].diagnosis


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
        ("cnn.max_pool_backward", POOL | {"upstream": np.ones((2, 1, 1))}, "no window has a tie"),
    ],
)
def test_bad_inputs_are_refused(id, inputs, message):
    with pytest.raises(ValueError, match=message):
        entries[id].bind(inputs)
