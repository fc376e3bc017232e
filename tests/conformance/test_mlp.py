"""The judge of networks at its edges. Lists of arrays work throughout."""

import numpy as np
import pytest

from mlcanon.conformance import judge
from mlcanon.conformance.cases.generate import generate
from mlcanon.conformance.cases.shrink import shrink
from mlcanon.conformance.conditions.evidence import Evidence
from mlcanon.conformance.conditions.recurrence import after
from mlcanon.spec import entries
from mlcanon.spec.evaluation.tolerance import Precision
from support.judging import diagnoses, examine
from support.networks import ACTIVATIONS

FIT = entries["mlp.fit"]
# z = (1, −1), a = (1, 0) and the output is 2, so the error is 1 and the hidden deltas are (2, 0).
START = {"X": [[1]], "Y": [[1]], "weights": [[[1], [-1]], [[2, 3]]], "biases": [[0, 0], [0]]}
START |= {"activation": "relu", "loss": "squared_error", "rate": 0.125, "steps": 1}
AFTER = {"weights": [[[0.75], [-1]], [[1.875, 3]]], "biases": [[-0.25, 0], [-0.125]]}
AFTER |= {"predictions": [[13 / 16]], "cost": (3 / 16) ** 2 / 2}


def test_a_step_derived_by_hand():
    result = judge("mlp.fit", START, AFTER)
    assert (result.verdict, result.unjudged_outputs) == ("pass", ())


def test_no_steps_leave_the_start():
    start = {name: START[name] for name in ("weights", "biases")}
    assert judge("mlp.fit", START | {"steps": 0}, start | {"cost": 0.5}).verdict == "pass"


def test_a_finding_shows_each_layer_in_its_shape():
    (finding,) = judge("mlp.fit", START, {"weights": [[[0.75], [-1]], [[1.875, 4]]]}).findings
    assert finding.expected == AFTER["weights"]


def test_an_answer_within_the_allowance_passes_however_late_a_trial_shows_it():
    """The rounding of 1 − tanh², times 2⁴¹, flips the weight's sign in only some of the trials."""
    inputs = START | {"X": [[2**41]] * 3, "Y": [[-1]] * 3, "query": [[1]], "activation": "tanh"}
    inputs |= {"weights": [[[1]], [[2]]], "biases": [[0], [0]], "rate": 0.25}
    evidence = Evidence(FIT.bind(inputs), {}, Precision.of("float64", iterative=False))
    stated = FIT.statement()
    expected = after(stated.steps, evidence).expect(stated["cost"].value, sizes=[1, 1, 1])
    allowances = list(expected.allowances())
    assert allowances[2] < 1e-9 < 1 < allowances[-1]
    assert judge("mlp.fit", inputs, {"cost": 1.125 + 0.5}).findings == ()


def test_cases_have_several_depths_and_every_rung():
    cases = generate(FIT, 0, None, "float64", ())
    ordinary = [case.inputs for case in cases if not case.input_class.hard]
    assert {len(inputs["weights"]) for inputs in ordinary} == {1, 2, 3, 4}
    assert {2.0**12, 2.0**40} <= {abs(case.offsets.get("X", 0)) for case in cases}


def test_a_network_shrinks_to_one_weight():
    start = max(generate(FIT, 0, 8, "float64", ()), key=lambda case: case.values["layers"])
    smallest, _ = shrink(FIT, start, "float64", lambda case: True, 300)
    assert start.values["layers"] > 2
    assert [W.shape for W in smallest.inputs["weights"]] == [(1, 1)]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"weights": []}, "weights must be a list"),
        ({"weights": 3}, "weights must be a list"),
        ({"biases": [[0, 0]]}, "biases lists 1 arrays, but layers is 2"),
        ({"weights": [[[1], [-1]], [[2, 3, 4]]]}, r"weights\[1\] has shape \(1, 3\)"),
        ({"biases": [[0, np.nan], [0]]}, r"biases\[0\] holds NaN"),
        ({"biases": [[-1, 0], [0]]}, "no ReLU input is 0"),
        ({"rate": 0.25, "steps": 2}, "no ReLU input is 0"),
        ({"loss": "log_loss", "Y": [[2]]}, "Y must be from 0 to 1"),
    ],
)
def test_bad_inputs_are_refused(change, message):
    with pytest.raises(ValueError, match=message):
        judge("mlp.fit", START | change, AFTER)


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ([[[0.75], [-1]]], "weights should be a list of 2 arrays"),
        ([[[0.75, -1]], [[1.875], [3]]], "weights[0] should be an array of shape (2, 1)"),
        ([[[0.75], [None]], [[1.875, 3]]], "not finite"),
    ],
)
def test_a_malformed_list_is_explained(weights, message):
    assert message in diagnoses(judge("mlp.fit", START, {"weights": weights}))


def test_a_unit_that_rounding_may_switch_is_not_judged():
    """0.1 + 0.2 − 0.3 is 2⁻⁵⁵ exactly, and 0 in float32."""
    inputs = START | {"X": [[0.1, 0.2]], "weights": [[[1, 1]], [[2]]], "biases": [[-0.3], [0]]}
    assert judge("mlp.fit", inputs, {"biases": [[-0.05], [0.125]]}).verdict == "pass"
    assert judge("mlp.fit", inputs, {"biases": [[-0.3], [0.125]]}).verdict == "unchecked"


@pytest.mark.parametrize(("at_zero", "verdict"), [(0, "pass"), (0.5, "pass"), (1.01, "wrong")])
def test_the_slope_of_relu_at_zero_is_free_from_0_to_1(at_zero, verdict):
    def hidden_delta(W, delta, z, activation):
        slopes = ACTIVATIONS[activation][1](z)
        return delta @ W * np.where((z == 0) & (activation == "relu"), at_zero, slopes)

    assert examine("mlp.hidden_delta", hidden_delta, cases=24).verdict == verdict
