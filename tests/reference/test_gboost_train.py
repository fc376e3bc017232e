"""Friedman's TreeBoost: values derived by hand, and rounds that are held to the specification."""

import math

import numpy as np
import pytest
from scipy.special import expit, softmax

from mlcanon.conformance import judge
from mlcanon.reference import gboost, tree
from mlcanon.reference._core import threads
from mlcanon.spec import entries

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(24, 3))
VALUES = X[:, 0] * X[:, 1] + X[:, 2] + RANDOM.normal(size=24)
TWO, THREE = (VALUES > 0) * 1, np.digitize(VALUES, [-0.5, 0.5])
WEIGHTS = np.arange(24) % 4 * RANDOM.uniform(0.5, 1, 24)
TARGETS = {
    **dict.fromkeys(["squared_error", "absolute_error", "huber", "quantile"], VALUES),
    **{"log_loss": TWO, "exponential": TWO, "softmax": THREE},
}
PAIR = [[0], [1]], [0, 1]


def spec(id, **inputs):
    return entries[id].evaluate(**inputs)


def rounds_of(loss, **options):
    """The scores before each round, and each row's step."""
    settings = {"rounds": 3, "max_depth": 1, "rate": 0.5, "sample_weight": WEIGHTS}
    model = gboost.train(X, TARGETS[loss], loss, **settings, **options)
    after = model.stages(X)
    before = np.concatenate([[model.initial + 0 * after[0]], after[:-1]])
    return zip(before, (after - before) / 0.5, strict=True)


def leaves_of(residuals):
    """The rows of each leaf of the best stump."""
    means = tree.fit(X, residuals, "squared_error", 1, WEIGHTS).predictions(X)
    return [means == mean for mean in np.unique(means)]


def test_a_step_for_each_leaf_by_hand():
    # From p = ½, the leaves' residuals sum to −1 and 1, and their p(1 − p) to 1 and ½.
    rows, y = [[0]] * 4 + [[1]] * 2, [0, 0, 0, 1, 1, 1]
    model = gboost.train(rows, y, "log_loss", rounds=1, rate=1)
    assert model.predictions([[0], [1]]) == pytest.approx([-1, 2], rel=1e-14)
    rows, y, weights = [[0]] * 3 + [[1]] * 4, [0, 1, 5, 6, 7, 9, 30], [1] * 6 + [2]
    model = gboost.train(rows, y, "absolute_error", rounds=1, rate=1, sample_weight=weights)
    assert (model.initial, model.predictions([[0], [1]]).tolist()) == (6.5, [1, 9])
    assert model.losses.tolist() == [(1 + 0 + 4 + 3 + 2 + 0 + 2 * 21) / 8]


def test_a_round_of_softmax_by_hand():
    # At p = ⅓ the step is ⅔·(⅔)/(2/9) in the leaf of the class, and ⅔·(−⅓)/(2/9) in the others.
    model = gboost.train([[0], [1], [2]], [0, 1, 2], "softmax", rounds=1, rate=1)
    assert model.predictions([[0], [1], [2]]) == pytest.approx(3 * np.eye(3) - 1)
    assert model.losses == pytest.approx([math.log(1 + 2 * math.exp(-3))])
    assert repr(model) == "<gboost.TrainedModel: 1 rounds, 1 features, softmax>"


@pytest.mark.parametrize("loss", ["squared_error", "absolute_error", "log_loss"])
def test_the_rounds_are_the_specifications_with_a_step_for_each_leaf(loss):
    settings = {"rounds": 3, "max_depth": 2, "rate": 0.5, "sample_weight": WEIGHTS}
    model = gboost.train(X, TARGETS[loss], loss, **settings)
    inputs = {"X": X, "y": TARGETS[loss], "loss": loss, **settings}
    given = inputs, {"initial": model.initial, "stages": model.stages(X)}
    declared = judge("gboost.fit", *given, conventions="Newton step for each leaf")
    assert (declared.verdict, declared.unjudged_outputs) == ("pass", ())
    assert (judge("gboost.fit", *given).verdict == "pass") == (loss == "squared_error")


def test_each_class_takes_the_specifications_softmax_step():
    for F, steps in rounds_of("softmax"):
        for k, residuals in enumerate((np.eye(3)[THREE] - softmax(F, axis=1)).T):
            for rows in leaves_of(residuals):
                step = spec("gboost.softmax_step", y=THREE, F=F, sample_weight=WEIGHTS * rows)
                assert steps[rows, k] == pytest.approx(step[k], abs=1e-12)


def test_each_leaf_takes_the_specifications_huber_step():
    for F, steps in rounds_of("huber", share=0.6):
        gaps = VALUES - F
        delta = spec("metric.quantile", values=abs(gaps), share=0.6, sample_weight=WEIGHTS)
        for rows in leaves_of(np.clip(gaps, -delta, delta)):
            own = {"sample_weight": WEIGHTS * rows}
            median = spec("metric.quantile", values=gaps, share=0.5, **own)
            step = spec("gboost.huber_step", residuals=gaps, median=median, delta=delta, **own)
            assert steps[rows] == pytest.approx(step, abs=1e-12)


def test_each_leaf_takes_the_specifications_quantile():
    for F, steps in rounds_of("quantile", share=0.7):
        gaps = VALUES - F
        for rows in leaves_of(np.select([gaps > 0, gaps < 0], [0.7, -0.3])):
            step = spec("metric.quantile", values=gaps, share=0.7, sample_weight=WEIGHTS * rows)
            assert steps[rows] == pytest.approx(step, abs=1e-12)


def test_a_row_without_weight_may_have_an_exponential_loss_that_overflows():
    # Each pure leaf steps by 1 until its loss underflows. The last row's is then exp(800).
    settings = {"rounds": 3, "rate": 400, "sample_weight": [1, 1, 0]}
    model = gboost.train([[0], [1], [1]], [0, 1, 0], "exponential", **settings)
    assert model.predictions([[0], [1]]).tolist() == [-800, 800]


def test_under_the_exponential_loss_a_leaf_steps_by_its_lead_in_adaboosts_weights():
    signs, ones = 2 * TWO - 1, np.ones(24)
    for F, steps in rounds_of("exponential"):
        for rows in leaves_of(signs * np.exp(-signs * F)):
            masses = WEIGHTS * rows * np.exp(-signs * F)
            error = spec("adaboost.error", weights=masses / masses.sum(), y=signs, h=ones)
            assert steps[rows] == pytest.approx(1 - 2 * error, abs=1e-12)
    still = gboost.train(X, TWO, "exponential", rounds=1, rate=0)
    assert still.probabilities(X)[:, 1] == pytest.approx(TWO.mean())


def test_a_step_is_finite_where_the_hessian_underflows():
    # A pure leaf's step is 1/p, which is 2 at first and then 1.
    model = gboost.train(*PAIR, "log_loss", rounds=3, rate=400)
    assert model.stages([[1]]).ravel().tolist() == [800, 1200, 1600]


def test_a_subsample_is_fitted_and_the_other_rows_are_scored():
    # One full step of a full tree leaves no error on the rows that it saw.
    model = gboost.train(X, VALUES, seed=1, rounds=1, max_depth=None, rate=1, subsample=0.3)
    errors = (model.predictions(X) - VALUES) ** 2 / 2
    unseen = errors > 1e-20
    assert np.count_nonzero(~unseen) == 7
    assert model.losses == pytest.approx([0])
    first = np.mean((VALUES[unseen] - VALUES.mean()) ** 2) / 2
    assert model.out_of_bag_losses == pytest.approx([first, errors[unseen].mean()])


@pytest.mark.parametrize("loss", TARGETS)
def test_the_seed_alone_decides_the_draws(loss, monkeypatch):
    def drawn(seed, rows=slice(None)):
        options = {"rounds": 4, "subsample": 0.7, "features": 2, "sample_weight": WEIGHTS[rows]}
        return gboost.train(X[rows], TARGETS[loss][rows], loss, seed, **options).predictions(X)

    first = drawn(0)
    assert not np.allclose(first, drawn(1))
    assert drawn(0, WEIGHTS > 0) == pytest.approx(first, abs=1e-12)
    monkeypatch.setattr(threads, "BLOCK_WORK", 512)
    assert drawn(0) == pytest.approx(first, abs=1e-12)


def test_a_run_ends_when_the_rows_held_out_gain_too_little():
    # Each round halves the error of 1, so the loss after round t is 4⁻ᵗ/2. Over two rounds it
    # falls by 7.5·4⁻ᵗ, which is below 0.01 from t = 5.
    rows, y = [[0], [1], [0], [1]], [-1, 1, -1, 1]
    model = gboost.train(rows, y, rate=0.5, held_out=[2, 3], patience=2, tolerance=0.01)
    assert model.losses.tolist() == [4.0**-t / 2 for t in range(1, 6)]
    spoilt = gboost.train(rows, [-1, 1, 99, -99], rate=0.5, held_out=[2, 3], patience=2)
    assert spoilt.predictions([[1]]).tolist() == [7 / 8]


def test_importances_are_shares_of_the_fall_in_squared_error():
    # The stumps take off the variances 9 and 1 in turn.
    rows = np.array([[0, 0, 5], [0, 1, 5], [1, 0, 5], [1, 1, 5]])
    model = gboost.train(rows, rows @ [2, 6, 0], rounds=2, max_depth=1, rate=1)
    assert model.importances == pytest.approx([0.1, 0.9, 0])


def test_a_stage_may_be_edited_by_its_reader(capsys):
    model = gboost.train(X, TWO, "log_loss", rounds=3, progress=True)
    assert "gboost.train: 3/3" in capsys.readouterr().err
    *_, last = (expit(F, out=F) for F in model.staged(X))
    assert last == pytest.approx(model.probabilities(X)[:, 1])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: gboost.train(*PAIR, "hinge"), "loss must be one of"),
        (lambda: gboost.train(*PAIR, subsample=0), "subsample must be above 0"),
        (lambda: gboost.train(*PAIR, share=1), "share must be below 1"),
        (lambda: gboost.train(*PAIR, features=2), "features must be at most 1"),
        (lambda: gboost.train(*PAIR, held_out=[2]), "held_out must be below 2"),
        (lambda: gboost.train(*PAIR, held_out=[0, 1]), "held_out must take some"),
        (lambda: gboost.train(*PAIR, "log_loss", held_out=[1]), "lacks 1"),
        (lambda: gboost.train(*PAIR, rate=1e200), "round 2 overflows"),
        (lambda: gboost.softmax_step([2], [[0, 0]]), "y must be below 2"),
        (lambda: gboost.huber_step([2], 0, -1), "delta must be at least 0"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
