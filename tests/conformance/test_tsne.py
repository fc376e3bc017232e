"""The judge of t-SNE, in both directions, and conditions that are tallied over a run."""

import os
import subprocess
import sys
from functools import partial

import numpy as np
import pytest

from mlcanon.conformance import judge
from support import tsne
from support.candidate import changed
from support.judging import checks, diagnoses, examine

LINE = [[0.0], [1.0], [3.0], [7.0]]
CLUSTERS = {"X": [[0], [1], [3], [20], [21], [23]], "perplexity": 1.5, "dimensions": 2, "seed": 0}


@pytest.mark.parametrize("dtype", ["float64", "float32"])
@pytest.mark.parametrize("name", ["similarities", "cost"])
def test_sound_code_passes(name, dtype):
    result = examine(f"tsne.{name}", getattr(tsne, name), dtype=dtype, cases=20)
    assert (result.verdict, result.unjudged_outputs) == ("pass", ())


def test_a_loose_search_is_imprecise_until_it_declares_its_tolerance():
    loose = partial(tsne.bandwidths, stop=9e-4)
    assert examine("tsne.bandwidths", loose, cases=9).verdict == "imprecise"
    assert examine("tsne.bandwidths", loose, cases=18, tolerance=1e-3).verdict == "pass"


@pytest.mark.parametrize("output", ["sigma", "conditional", "P"])
@pytest.mark.parametrize(("factor", "verdict"), [(1.0001, "imprecise"), (-1, "wrong")])
def test_each_output_of_the_search_is_judged_alone(output, factor, verdict):
    faulty = changed(tsne.bandwidths, **{output: lambda value, _: value * factor})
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


def test_a_cost_that_is_slightly_off_is_imprecise():
    result = examine("tsne.fit", changed(tsne.fit, cost=lambda cost, _: cost * 1.001), cases=3)
    assert {(one.check, one.verdict) for one in result.findings} == {("cost", "imprecise")}


def test_a_cost_alone_is_not_judged_unless_it_is_negative():
    assert judge("tsne.fit", CLUSTERS, {"cost": 0.25}).unjudged_outputs == ("cost",)
    assert judge("tsne.fit", CLUSTERS, {"cost": -0.25}).verdict == "wrong"


def embedding(make):
    def implementation(X, perplexity, dimensions, seed):
        def good():
            return tsne.fit(X, perplexity, dimensions, seed, steps=30)["embedding"]

        noise = np.random.default_rng(seed).normal(size=(len(X), dimensions))
        return {"embedding": make(good, noise, seed)}

    return examine("tsne.fit", implementation, hard=False)


@pytest.mark.parametrize("scale", [0, 1])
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


def test_the_interpreted_reference_searches_clusters_of_very_different_density():
    script = """
from mlcanon.conformance.cases.generate import generate
from mlcanon.reference import tsne
from mlcanon.spec import entries

cases = generate(entries["tsne.bandwidths"], 0, 40, "float64", ())
uneven = [case for case in cases if case.input_class.name in ("unbalanced", "uneven_clusters")]
assert uneven and all(tsne.bandwidths(**case.inputs).converged for case in uneven)
"""
    interpreted = {**os.environ, "NUMBA_DISABLE_JIT": "1"}
    done = subprocess.run(
        [sys.executable, "-c", script], env=interpreted, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
