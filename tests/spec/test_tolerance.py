"""The allowance against first-order error bounds derived by hand."""

import numpy as np
import pytest

from mlcanon.spec import entries
from mlcanon.spec.evaluation.arithmetic import Jostled, working_at
from mlcanon.spec.evaluation.oracle import Procedure, evaluation
from mlcanon.spec.evaluation.tolerance import Expected, Precision
from mlcanon.spec.language.variables import Scalar


def expected(id, dtype="float64", offsets=None, **inputs):
    formula, precision = entries[id], Precision.of(dtype, iterative=False)
    return Expected(formula.value, formula.bind(inputs), precision, offsets or {})


@pytest.mark.parametrize(("dtype", "reach"), [("float64", 2.0**-42), ("float32", 2.0**-17)])
@pytest.mark.parametrize("offset", [0, 2.0**5, 2.0**10])
def test_the_allowance_follows_the_conditioning(offset, dtype, reach):
    # (x − z)² moves by 2|x − z| times the move of x − z: of x, of z, and of their sum's rounding.
    x, z = offset + 3, offset + 1
    bound = reach * (2 * 4 + 2 * 2 * 2 * (x + z))
    allowance = expected("kernel.squared_distance", dtype, X=[[x]], Z=[[z]]).allowance
    assert bound / 8 < allowance < bound * 1.01


@pytest.mark.parametrize("scale", [2.0**-40, 2.0**40])
def test_the_allowance_has_no_absolute_part(scale):
    plain, scaled = (expected("svm.margin", w=[3 * s, 4 * s]).allowance for s in (1, scale))
    assert scaled == plain / scale


def test_an_exact_zero_allows_the_residue_of_its_terms():
    gain = expected("tree.information_gain", counts=[[1, 2], [3, 6]])
    assert gain.value == 0
    assert 1e-14 < gain.allowance < 1e-11


def test_a_tiny_probability_keeps_its_relative_allowance():
    model = {"means": [[0], [10]], "covariance": [[1]], "priors": [0.5, 0.5]}
    posterior = expected("lda.posterior", X=[[0]], **model)
    assert posterior.value[0, 1] == pytest.approx(np.exp(-50), rel=1e-14, abs=0)
    assert posterior.allowance[0, 1] < 1e-9 * np.exp(-50)


def test_where_rounding_decides_a_posterior_every_class_is_allowed():
    means = 2.0**40 + np.arange(4)[:, None]
    model = {"means": means, "covariance": [[1]], "priors": [0.25] * 4}
    assert (expected("lda.posterior", X=means, **model).allowance >= 1).all()


def test_the_size_leaves_the_offset_out():
    offset = 2.0**30
    means = expected("lda.class_means", offsets={"X": offset}, X=[[offset + 3], [offset]], y=[0, 1])
    assert means.size == 3


def test_a_trial_takes_more_bits_where_few_would_lose_its_move():
    # Beside 2¹⁰⁰, 128 bits hold x = 1 exactly, but nothing of a move by 2⁻⁴².
    x = Scalar("x").symbol
    detour = Procedure(("x",), lambda R, values: R.load(values["x"]) + 2**100 - 2**100)
    direct, long_way = (evaluation(form, {"x": 1.0}).jostled(2.0**-42, 1) for form in (x, detour))
    assert long_way == direct != 1


def test_a_trial_that_goes_on_from_another_reads_the_moves_that_follow():
    whole, first, second = (Jostled(2.0**-42, 1, []) for _ in range(3))
    with working_at(128):
        moved = first.load([1.0, 1.0])
        second.go_on_from(first)
        moved += second.load([1.0])
        assert moved == whole.load([1.0] * 3)
        assert first.load([1.0]) == moved[2:] != moved[:1]
