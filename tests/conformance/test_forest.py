"""The judge of forest.fit, on sound and on faulty forests."""

from functools import partial, reduce
from itertools import product

import numpy as np
import pytest

from mlcanon.conformance import judge
from mlcanon.conformance.cases.generate import generate
from mlcanon.spec import entries
from mlcanon.spec.forest import chance
from support.forest import fair, forest
from support.judging import checks, diagnoses, examine

ORDINARY = 24  # every ordinary class, with each task


def examined(solver=forest, cases=ORDINARY, **options):
    return examine("forest.fit", solver, cases=cases, **options)


def assert_passes(result, unjudged=()):
    assert (result.findings, result.verdict) == ((), "pass")
    assert result.unjudged_outputs == unjudged


@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_a_forest_of_random_cuts(dtype):
    assert_passes(examined(cases=45, dtype=dtype))


@pytest.mark.parametrize(
    "keep",
    [
        ["samples"],
        ["votes"],
        ["labels"],
        ["probabilities"],
        ["samples", "labels", "probabilities"],
        ["votes", "labels", "probabilities", "predictions"],
    ],
)
def test_any_outputs_of_trees_that_are_wild_out_of_bag(keep):
    assert_passes(examined(partial(forest, wild=True), keep=keep))


def test_predictions_alone_are_not_judged():
    result = examined(keep=["predictions"], cases=6)
    assert (result.verdict, result.unjudged_outputs) == ("unchecked", ("predictions",))


def test_few_trees_earn_the_samples_no_credit():
    data = {"X": [[0], [1]], "y": [0, 1], "task": "classification", "trees": 1, "seed": 0}
    assert judge("forest.fit", data, {"samples": [[1, 0]]}).verdict == "unchecked"


@pytest.mark.parametrize("keep", [None, ["votes", "labels", "probabilities"], ["probabilities"]])
def test_soft_voting_is_a_convention(keep):
    def on_conflicts(X, y, task, trees, seed, query):
        return forest(X, y, task, trees, seed, query, soft=True)

    result = examined(on_conflicts, keep=keep, cases=55)
    assert result.verdict == "convention"
    assert 'conventions=["soft voting"]' in diagnoses(result)
    assert_passes(examined(on_conflicts, keep=keep, conventions=("soft voting",)))


def stratified(random, y, trees):
    return np.array([[random.choice(np.flatnonzero(y == own)) for own in y] for _ in range(trees)])


def redrawn_in_part(random, y, trees):
    samples = random.integers(len(y), size=(trees, len(y)))
    samples[:, 3:] = samples[0, 3:]
    return samples


def drifting(random, y, trees):
    """Each tree's draws are those of the tree before, moved on by three."""
    stream = random.integers(len(y), size=len(y) + 3 * trees)
    return np.array([stream[3 * tree :][: len(y)] for tree in range(trees)])


UNFAIR = {
    "never the last row": ("uniform", lambda r, y, trees: fair(r, y, trees) % (len(y) - 1)),
    "only the first half": ("uniform", lambda r, y, trees: fair(r, y, trees) // 2),
    "never the first row": ("uniform", lambda r, y, trees: np.maximum(fair(r, y, trees), 1)),
    "a lean to early rows": (
        "uniform",
        lambda r, y, trees: (r.random((trees, len(y))) ** 2 * len(y)).astype(int),
    ),
    "stratified": ("uniform", stratified),
    "without replacement": (
        "replacement",
        lambda r, y, trees: np.array([r.permutation(len(y)) for _ in range(trees)]),
    ),
    "one sample for all": ("independent", lambda r, y, trees: fair(r, y, 1).repeat(trees, 0)),
    "one sample, shuffled": (
        "independent",
        lambda r, y, trees: r.permuted(fair(r, y, 1).repeat(trees, 0), axis=1),
    ),
    "one seed for each of 8 threads": (
        "independent",
        lambda r, y, trees: fair(r, y, 8)[np.arange(trees) % 8],
    ),
    "redrawn in part": ("independent", redrawn_in_part),
    "overlapping streams": ("independent", drifting),
}


@pytest.mark.parametrize("name", UNFAIR)
def test_unfair_samples_are_caught(name):
    check, draw = UNFAIR[name]
    assert check in checks(examined(lambda y, trees, seed: only_samples(draw, y, trees, seed)))


def only_samples(draw, y, trees, seed):
    return {"samples": draw(np.random.default_rng(seed), y, trees)}


@pytest.mark.parametrize("name", ["never the last row", "one sample for all"])
def test_rows_that_no_tree_draws_show_in_the_votes_alone(name):
    solver = partial(forest, draw=UNFAIR[name][1], wild=True)
    assert checks(examined(solver, keep=["votes"])) == {"fully_grown"}


def test_rows_numbered_from_1_are_named():
    def from_one(y, trees, seed):
        return {"samples": only_samples(fair, y, trees, seed)["samples"] + 1}

    result = examined(from_one)
    assert checks(result) == {"samples"}
    assert 'mistake "rows numbered from 1"' in diagnoses(result)


def edited(name, edit):
    def solver(X, y, task, trees, seed, query):
        answer = forest(X, y, task, trees, seed, query, wild=True)
        return answer | ({name: edit(answer[name], y)} if name in answer else {})

    return solver


def next_label(labels, y):
    return (labels + 1) % (y.max() + 1)


def smoothed(shares, y):
    return (shares + 1e-3) / (1 + 1e-3 * shares.shape[1])


@pytest.mark.parametrize(
    ("output", "edit", "others", "check"),
    [
        ("votes", lambda votes, y: np.roll(votes, 1, axis=0), ["samples"], "fully_grown"),
        ("votes", lambda votes, y: votes * (1 + 1e-4 * (y.dtype == float)), [], "fully_grown"),
        ("labels", next_label, [], "labels"),
        ("labels", lambda labels, y: 0 * labels, [], "labels"),
        ("labels", next_label, ["samples"], "labels"),
        ("labels", lambda labels, y: np.append(labels[:-1], 0), ["votes"], "labels"),
        ("labels", lambda labels, y: np.append(labels[:-1], 0), ["probabilities"], "agreement"),
        ("probabilities", smoothed, [], "probabilities"),
        ("probabilities", smoothed, ["votes"], "probabilities"),
        ("probabilities", lambda shares, y: shares[:, ::-1], [], "probabilities"),
        ("predictions", lambda values, y: values * 1.0001, ["votes"], "predictions"),
        ("predictions", lambda values, y: values * 1.0001, ["samples"], "predictions"),
    ],
)
def test_a_wrong_output_is_rejected(output, edit, others, check):
    assert check in checks(examined(edited(output, edit), keep=[output, *others]))


def test_soft_voting_excuses_no_other_shares():
    result = examined(edited("probabilities", smoothed), cases=4, conventions=("soft voting",))
    assert checks(result) == {"probabilities"}


@pytest.mark.parametrize(
    ("gap", "swapped", "verdict"), [(50, 0, "pass"), (50, 1, "wrong"), (5, 1, "unchecked")]
)
def test_labels_alone_on_widely_separated_classes(gap, swapped, verdict):
    y = np.arange(40) // 20
    data = {"X": (np.arange(40) + gap * y)[:, None], "y": y, "task": "classification"}
    answer = {"labels": np.where(np.arange(40) == 10, swapped, y)}
    assert judge("forest.fit", data | {"trees": 15, "seed": 0}, answer).verdict == verdict


def test_a_default_run_has_a_false_alarm_rate_below_1e_9():
    cases = generate(entries["forest.fit"], 0, None, "float64", ())
    assert len(cases) * 6 * chance.LEVEL < 1e-9


@pytest.mark.parametrize("n", [2, 4, 6])
@pytest.mark.parametrize("counted", ["draws of one row", "different rows"])
def test_the_exact_false_alarm_rate_is_below_the_bound(counted, n):
    """List every sample of one tree, and convolve for the count's distribution over all trees."""
    samples, trees = list(product(range(n), repeat=n)), 100
    if counted == "different rows":
        counts, p = [len(set(sample)) for sample in samples], 1 - (1 - 1 / n) ** n
    else:
        counts, p = [sample.count(0) for sample in samples], 1 / n
    masses = reduce(np.convolve, [np.bincount(counts) / n**n] * trees)
    rate = sum(
        mass
        for count, mass in enumerate(masses)
        if chance.unlikely(np.array([count]), np.array([p]), trees * n) is not None
    )
    assert 0 < rate < chance.LEVEL
