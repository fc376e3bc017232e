"""The formulas of dense layers at values derived by hand, and their wrong printed forms."""

import numpy as np
import pytest

from mlcanon.conformance import judge
from mlcanon.spec import entries
from support.judging import diagnoses

W = [[1, 2], [3, -4], [0, 1]]


@pytest.mark.parametrize(
    ("name", "inputs", "value"),
    [
        ("activate", {"z": [-2, 3], "activation": "relu"}, [0, 3]),
        ("activate", {"z": [0, -800, 800], "activation": "sigmoid"}, [0.5, 0, 1]),
        ("activation_derivative", {"z": [-1, 0, 1], "activation": "relu"}, [0, 0, 1]),
        ("activation_derivative", {"z": [0], "activation": "sigmoid"}, [0.25]),
        ("activation_derivative", {"z": [0, 800], "activation": "tanh"}, [1, 0]),
        ("layer", {"W": W, "a": [1, 2], "b": [1, 1, -1], "activation": "relu"}, [6, 0, 1]),
        ("output_delta", {"cost_gradient": [8], "z": [0], "activation": "sigmoid"}, [2]),
        ("hidden_delta", {"W": W, "delta": [1, 2, 3], "z": [1, -1], "activation": "relu"}, [7, 0]),
        ("weight_gradient", {"delta": [1, 2], "a": [3, 4, 5]}, [[3, 4, 5], [6, 8, 10]]),
        ("bias_gradient", {"delta": [1, 2]}, [1, 2]),
    ],
)
def test_a_value_derived_by_hand(name, inputs, value):
    assert np.asarray(entries[f"mlp.{name}"].evaluate(**inputs)).tolist() == value


def test_the_biases_are_parameters_too():
    assert entries["mlp.parameter_count"].evaluate(sizes=[4, 3, 2]) == 12 + 6 + 3 + 2
    result = judge("mlp.parameter_count", {"sizes": [4, 3, 2]}, 12 + 6)
    assert result.verdict == "wrong"
    assert '"no biases"' in diagnoses(result)


def test_an_epoch_costs_all_the_rows_and_not_one_batch():
    assert str(entries["mlp.fit"].cost.time) == "n*p*t"
