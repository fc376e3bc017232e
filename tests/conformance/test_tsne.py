"""The judge of t-SNE, in both directions, and conditions that are tallied over a run."""

from functools import partial

import numpy as np
import pytest

from mlcanon.conformance import judge
from mlcanon.spec import entries
from support import tsne
from support.judging import checks, diagnoses, examine

FREEDOM = "dimensions-1 degrees of freedom"
LINE = [[0.0], [1.0], [3.0], [7.0]]
CLUSTERS = {"X": [[0], [1], [3], [20], [21], [23]], "perplexity": 1.5, "dimensions": 2, "seed": 0}


def changed(solver, **edits):
    def implementation(**inputs):
        answer = solver(**inputs)
        return answer | {name: edit(answer) for name, edit in edits.items()}

    return implementation


@pytest.mark.parametrize("dtype", ["float64", "float32"])
@pytest.mark.parametrize("name", ["conditional", "similarities", "cost", "gradient", "bandwidths"])
def test_sound_code_passes(name, dtype):
    result = examine(f"tsne.{name}", getattr(tsne, name), dtype=dtype, cases=20)
    assert (result.verdict, result.unjudged_outputs) == ("pass", ())


@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_a_sound_optimiser_passes(dtype):
    result = examine("tsne.fit", tsne.fit, dtype=dtype, cases=34)
    assert (result.verdict, result.unjudged_outputs) == ("pass", ())


def test_a_row_whose_exponentials_all_underflow_is_a_hard_case():
    def textbook(X, sigma):
        weights = np.exp(-tsne.squares(X) / (2 * sigma[:, None] ** 2)) * (1 - np.eye(len(X)))
        return weights / weights.sum(axis=1, keepdims=True)

    result = examine("tsne.conditional", textbook, cases=36)
    assert result.verdict == "unstable"
    assert "domain_edge" in {finding.input_class for finding in result.findings}


def test_a_loose_search_is_imprecise_until_it_declares_its_tolerance():
    loose = partial(tsne.bandwidths, stop=9e-4)
    assert examine("tsne.bandwidths", loose, cases=9).verdict == "imprecise"
    assert examine("tsne.bandwidths", loose, cases=18, tolerance=1e-3).verdict == "pass"


@pytest.mark.parametrize("output", ["sigma", "conditional", "P"])
@pytest.mark.parametrize(("factor", "verdict"), [(1.0001, "imprecise"), (-1, "wrong")])
def test_each_output_of_the_search_is_judged_alone(output, factor, verdict):
    faulty = changed(tsne.bandwidths, **{output: lambda answer: answer[output] * factor})
    result = examine("tsne.bandwidths", faulty, keep=[output], cases=3)
    assert (result.verdict, {finding.check for finding in result.findings}) == (verdict, {output})


def test_rows_of_the_right_perplexity_must_also_be_gaussian():
    rows = tsne.bandwidths(np.array(LINE), 2)["conditional"]
    rows[0, 2:] = rows[0, :1:-1].copy()
    assert judge("tsne.bandwidths", {"X": LINE, "perplexity": 2}, {"conditional": rows}).findings


def test_distances_that_are_not_squared_on_four_points():
    right, wrong = (tsne.bandwidths(np.array(LINE), 2, power=power)["P"] for power in (2, 1))
    assert (right[0, 1], wrong[0, 1]) == pytest.approx((0.1575, 0.1737), abs=5e-5)
    inputs = {"X": LINE, "perplexity": 2}
    assert judge("tsne.bandwidths", inputs, {"P": right}).verdict == "pass"
    assert '"distances not squared"' in diagnoses(judge("tsne.bandwidths", inputs, {"P": wrong}))


def faults(solver):
    def with_exponent(exponent):
        return lambda perplexity, **rest: solver(perplexity=perplexity**exponent, **rest)

    return {
        "distances not squared": partial(solver, power=1),
        "2 to the entropy in nats": with_exponent(1 / np.log(2)),
        "e to the entropy in bits": with_exponent(np.log(2)),
        "P not divided by n": changed(solver, P=lambda answer: answer["P"] * len(answer["P"])),
    }


def cost_by_row(**inputs):
    rows, answer = tsne.bandwidths(inputs["X"], inputs["perplexity"]), tsne.fit(**inputs)
    weights = tsne.kernel(answer["embedding"])
    shares = weights / weights.sum(axis=1, keepdims=True)
    return answer | {"cost": tsne.divergence(rows["conditional"], shares)}


FAULTS = {
    "tsne.bandwidths": {
        **faults(tsne.bandwidths),
        "no factor 2": changed(tsne.bandwidths, sigma=lambda answer: answer["sigma"] * 2**0.5),
        "variance for sigma": changed(tsne.bandwidths, sigma=lambda answer: answer["sigma"] ** 2),
    },
    "tsne.fit": {**faults(tsne.fit), "sum of the rows' divergences": cost_by_row},
}


@pytest.mark.parametrize(("id", "name"), [(id, m) for id in FAULTS for m in entries[id].mistakes])
def test_a_mistake_is_named(id, name):
    # Without **inputs the implementation would be sent only what its signature names.
    result = examine(id, lambda **inputs: FAULTS[id][name](**inputs), cases=4)
    assert result.verdict == "wrong"
    assert f'mistake "{name}"' in result.findings[0].diagnosis


def test_more_degrees_of_freedom_are_a_convention():
    free = partial(tsne.fit, free=True)
    result = examine("tsne.fit", free, cases=9)
    assert result.verdict == "convention"
    assert FREEDOM in diagnoses(result)
    assert examine("tsne.fit", free, cases=9, conventions=(FREEDOM,)).verdict == "pass"


@pytest.mark.parametrize("output", ["P", "cost"])
def test_a_fits_number_that_is_slightly_off_is_rejected(output):
    faulty = changed(tsne.fit, **{output: lambda answer: answer[output] * 1.001})
    assert {one.check for one in examine("tsne.fit", faulty, cases=3).findings} == {output}


def test_a_cost_alone_is_not_judged_unless_it_is_negative():
    assert judge("tsne.fit", CLUSTERS, {"cost": 0.25}).unjudged_outputs == ("cost",)
    assert judge("tsne.fit", CLUSTERS, {"cost": -0.25}).verdict == "wrong"


def embedding(make):
    def implementation(X, perplexity, dimensions, seed):
        good = partial(tsne.fit, X, perplexity, dimensions, seed, steps=30)
        noise = np.random.default_rng(seed).normal(size=(len(X), dimensions))
        return {"embedding": make(lambda: good()["embedding"], noise, seed)}

    return examine("tsne.fit", implementation, cases=68)


@pytest.mark.parametrize("scale", [0, 1e-4, 1])
def test_a_constant_or_random_embedding_is_wrong(scale):
    result = embedding(lambda good, noise, seed: scale * noise)
    assert checks(result) == {"descent", "neighbours"}
    assert "such cases" in diagnoses(result)


def test_clusters_that_are_kept_at_no_gain_in_cost_are_wrong():
    assert checks(embedding(lambda good, noise, seed: good() * 1e-7)) == {"descent"}


def test_an_optimiser_may_fail_on_a_minority_of_cases():
    result = embedding(lambda good, noise, seed: good() if seed % 4 else noise)
    assert (result.verdict, result.unjudged_outputs) == ("pass", ())


def test_one_poor_embedding_is_neither_condemned_nor_passed():
    assert judge("tsne.fit", CLUSTERS, {"embedding": np.zeros((6, 2))}).verdict == "unchecked"
    apart = np.hstack([CLUSTERS["X"], np.zeros((6, 1))])
    assert judge("tsne.fit", CLUSTERS, {"embedding": apart}).verdict == "pass"


@pytest.mark.parametrize(
    "change", [{"dimensions": 1}, {"perplexity": 4}, {"X": [[0], [1], [3], [7], [8], [10]]}]
)
def test_an_embedding_is_judged_only_on_well_separated_clusters(change):
    inputs = CLUSTERS | change
    apart = np.tile(CLUSTERS["X"], inputs["dimensions"])
    assert judge("tsne.fit", inputs, {"embedding": apart}).verdict == "unchecked"


@pytest.mark.parametrize(("X", "perplexity"), [(LINE, 1), (LINE, 3), ([[0], [1], [2], [7]], 2)])
def test_a_perplexity_that_no_bandwidth_gives_is_refused(X, perplexity):
    with pytest.raises(ValueError, match="tied nearest neighbours"):
        judge("tsne.bandwidths", {"X": X, "perplexity": perplexity}, {})
