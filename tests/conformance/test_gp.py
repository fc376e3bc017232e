"""The judge on Gaussian processes: sound code passes, and faulty code is found and named."""

import numpy as np
import pytest

from mlcanon.conformance.cases.generate import generate
from mlcanon.conformance.cases.shrink import shrink
from mlcanon.spec import entries
from support import gp
from support.judging import checks, diagnoses, examine

FIT = entries["gp.fit"]


@pytest.mark.parametrize("dtype", ["float64", "float32"])
@pytest.mark.parametrize("id", [*gp.FORMULAS, "gp.fit"])
def test_sound_code_passes(id, dtype):
    result = examine(id, gp.FORMULAS.get(id, gp.fit), seed=1, cases=44, dtype=dtype)
    assert (result.verdict, result.findings, result.unjudged_outputs) == ("pass", (), ())


def changed(inputs=lambda v: {}, **outputs):
    def implementation(**given):
        answer = gp.fit(**given | inputs(given))
        return answer | {name: edit(answer[name], given) for name, edit in outputs.items()}

    return implementation


@pytest.mark.parametrize("name", [output.name for output in FIT.outputs])
def test_each_output_alone_passes_and_is_rejected_when_slightly_wrong(name):
    assert examine("gp.fit", gp.fit, keep=[name], cases=6).verdict == "pass"
    nudged = changed(**{name: lambda value, v: value * 1.001})
    assert checks(examine("gp.fit", nudged, keep=[name], cases=1)) == {name}


VARIANTS = {
    "noise included": changed(variance=lambda value, v: value + v["noise_variance"]),
    "constant left out": changed(
        log_marginal_likelihood=lambda value, v: value + len(v["y"]) * np.log(2 * np.pi) / 2
    ),
    "targets centred": changed(
        lambda v: {"y": v["y"] - v["y"].mean()}, mean=lambda value, v: value + v["y"].mean()
    ),
    "standard deviation": changed(variance=lambda value, v: np.sqrt(value)),
    "negated": changed(log_marginal_likelihood=lambda value, v: -value),
    "noise squared": changed(lambda v: {"noise_variance": v["noise_variance"] ** 2}),
    "signal variance ignored": changed(lambda v: {"signal_variance": 1}),
    "gamma halved": changed(lambda v: {"gamma": v["gamma"] / 2}),
}
SHOWN_BY = dict.fromkeys(["noise included", "standard deviation"], "variance")
SHOWN_BY["targets centred"] = "mean"


@pytest.mark.parametrize("name", [*FIT.conventions, *FIT.mistakes])
def test_a_variant_is_named(name):
    keep = [SHOWN_BY.get(name, "log_marginal_likelihood")]
    result = examine("gp.fit", VARIANTS[name], keep=keep, cases=2)
    assert f'"{name}"' in diagnoses(result)
    assert result.verdict == ("wrong" if name in FIT.mistakes else "convention")
    if name in FIT.conventions:
        assert examine("gp.fit", VARIANTS[name], cases=22, conventions=(name,)).verdict == "pass"


@pytest.mark.parametrize(
    ("noise", "input_class"),
    [
        (lambda v: v["noise_variance"] + 1e-10, "target_tiny_scale"),
        (lambda v: v["noise_variance"] or 1e-8 * v["signal_variance"], "domain_edge"),
        (lambda v: max(v["noise_variance"], 1e-4 * v["signal_variance"]), "near_singular"),
    ],
)
def test_hidden_jitter_is_found(noise, input_class):
    jittered = changed(lambda v: {"noise_variance": noise(v)})
    result = examine("gp.fit", jittered, keep=["log_marginal_likelihood"], cases=22)
    assert input_class in {finding.input_class for finding in result.findings}


def test_every_case_and_every_step_of_shrinking_comes_from_one_kernel():
    entry, steps = entries["gp.variance"], []

    def still_fails(case):
        steps.append(case)
        return case.inputs["cross"].any()

    for case in generate(entry, 0, 10, "float64", ()):
        still_fails(case)
        shrink(entry, case, "float64", still_fails, 60)
    assert len(steps) > 50
    for case in steps:
        gram, cross, prior = (case.inputs[name] for name in ("gram", "cross", "prior_variance"))
        for column, own in zip(cross.T, prior, strict=True):
            spectrum = np.linalg.eigvalsh(np.block([[gram, column[:, None]], [column, own]]))
            assert spectrum[0] >= -1e-6 * len(spectrum) * spectrum[-1]


@pytest.mark.parametrize(
    ("gram", "cross", "noise", "message"),
    [
        ([[1]], [[2]], 9, "one kernel"),
        ([[0]], [[1]], 1, "one kernel"),
        ([[1, 2], [2, 1]], [[0], [0]], 9, "semidefinite"),
        ([[1, 1], [1, 1]], [[0], [0]], 0, "positive definite"),
    ],
)
def test_covariances_that_no_kernel_gives_are_refused(gram, cross, noise, message):
    with pytest.raises(ValueError, match=message):
        entries["gp.variance"].evaluate(
            gram=gram, cross=cross, prior_variance=[1], noise_variance=noise
        )
