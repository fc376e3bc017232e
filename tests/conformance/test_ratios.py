"""The ratios of error to allowance that the HTML report draws."""

import numpy as np
import pytest

from mlcanon.conformance import families
from mlcanon.conformance.cases.classes import CLASSES
from mlcanon.conformance.cases.generate import Case
from mlcanon.conformance.judging.answers import read
from mlcanon.conformance.judging.ask import cases_for
from mlcanon.conformance.judging.checks import check_reply, evidence_of, outcome_of, precision_of
from mlcanon.conformance.judging.ratios import with_ratios
from mlcanon.conformance.judging.verdict import verdict_on
from mlcanon.conformance.transport.protocol import Offer, Reply, to_json
from mlcanon.spec import entries
from support.candidate import Sound, candidates, slightly_wrong


def ratios_of(id, inputs, *replies, input_class="plain"):
    offer, case = Offer(id), Case(CLASSES[input_class], inputs, entries[id].bind(inputs))
    checked = [check_reply(offer, case, reply) for reply in replies]
    found = with_ratios(offer, checked, verdict_on(offer, checked))._ratios
    return {check: [(one.state, one.value) for one in own] for check, own in found.items()}


def test_a_passing_case_has_an_upper_bound_and_a_failing_one_its_ratio():
    errors = [0, 2.0**-46, 2.0**-30, 1]
    replies = [Reply("answer", 0.5 + error) for error in errors]
    states, ratios = zip(*ratios_of("tree.gini", {"p": [0.5, 0.5]}, *replies)["value"], strict=True)
    assert states == ("held", "held", "imprecise", "broken")
    exact = [error * ratios[-1] for error in errors]
    assert (ratios[0], ratios[2]) == (0, pytest.approx(exact[2]))
    assert exact[1] <= ratios[1] < 1
    # A ratio of 1 is where the verdict turns.
    edge = [Reply("answer", 0.5 + share / ratios[-1]) for share in (0.99, 1.01)]
    found = ratios_of("tree.gini", {"p": [0.5, 0.5]}, *edge)["value"]
    assert found == [
        ("held", pytest.approx(0.99, abs=0.01)),
        ("imprecise", pytest.approx(1.01, abs=0.01)),
    ]


def test_cases_without_a_finite_error_have_no_ratio():
    replies = [Reply("answer", np.nan), *map(Reply, ("declined", "raised", "crashed"))]
    found = ratios_of("tree.gini", {"p": [0.5, 0.5]}, *replies, input_class="tails")
    assert found == {
        "value": [(state, None) for state in ("not finite", "declined", "refused", "unanswered")],
        "crash": [(state, None) for state in ("held", "declined", "refused", "broken")],
    }


@pytest.mark.parametrize(
    ("id", "checks"),
    [
        ("lda.fit", {"means", "direction"}),
        ("svm.fit_hard", {"box", "balance", "complementary_slackness", "duality_gap", "decision"}),
        ("pca.fit", {"variances", "orthonormal", "components"}),
        ("linear.fit", {"coef", "fitted_values"}),
        ("logistic.fit", {"stationarity", "probabilities"}),
        ("mlp.fit", {"weights"}),
        ("tsne.bandwidths", {"P", "sigma"}),
        ("kmeans.fit", {"centers"}),
    ],
)
def test_a_conditions_ratio_exceeds_1_just_where_it_is_broken(id, checks):
    sound = next(one for one in candidates(Sound) if one.id == id and not one.options)
    entry, offer, met = entries[id], Offer(id, any_inputs=True), set()
    for case in cases_for(offer, 0, 2):
        right = {k: to_json(v) for k, v in sound.function(**case.inputs).items()}
        layers = {one.name for one in entry.outputs if one.member}
        slips = [
            {name: to_json(slightly_wrong(value if name in layers else np.array(value), {}))}
            for name, value in right.items()
        ]
        for slip in [{}, *slips]:
            answer = read(entry, case.values, right | slip)
            evidence = evidence_of(entry, case, answer, precision_of(entry, offer, case), ())
            for condition in (one for one in families.checks(entry) if one.applies(answer)):
                one = outcome_of(condition, evidence)
                if one.ratio and one.state != "open":
                    with np.errstate(all="ignore"):
                        assert (one.ratio() > 1) == (one.state == "broken"), condition.name
                    met.add(condition.name)
    assert met >= checks
