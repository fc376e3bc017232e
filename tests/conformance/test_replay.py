"""`--replay` runs a report's stored inputs again."""

import json
import re
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from mlcanon.conformance import UsageError, check
from mlcanon.conformance.checking.replay import obstacle, replay
from mlcanon.conformance.judging.ask import cases_for
from mlcanon.conformance.reporting import report_file
from mlcanon.conformance.transport.protocol import Offer, Reply, to_json, write_request
from support.cli import without_numpy  # noqa: F401

pytestmark = pytest.mark.usefixtures("without_numpy")

RIGHT, WRONG = "1 - sum(x * x for x in p)", "2 * p[0] * (1 - p[0])"
FILE = Path("old.json")
PLAIN = {"check": "value", "input_class": "plain", "verdict": "wrong"}
PLAIN |= {"input": {"p": [0.5, 0.25, 0.25]}}
TAILS = PLAIN | {"input_class": "tails", "verdict": "unstable"}


def report(*findings, id="tree.gini", **result):
    return {"schema": 1, "results": [{"id": id, "findings": findings, **result}]}


def stored(data):
    FILE.write_text(data if isinstance(data, str) else json.dumps(data))
    return FILE


def essence(run):
    findings = [finding for result in run.results for finding in result.findings]
    return [
        replace(finding, diagnosis="", failures=0, error=None, skipped=0) for finding in findings
    ]


def test_an_unchanged_target_repeats_its_findings_and_a_mended_one_passes(mlcanon):
    nats = "-sum(x * __import__('math').log(x) for x in p if x)"
    adapter = mlcanon.adapter(gini=WRONG, entropy=nats, misclassification="1 - max(p)")
    first = check(adapter, seed=2, cases=24, baseline="known.json", update_baseline=True)
    assert [result.verdict for result in first.results] == ["wrong", "convention", "pass"]
    text = json.dumps(first.to_dict(), indent=1, sort_keys=True)
    FILE.write_text(text, encoding="utf-16", newline="\r\n")

    again = check(adapter, replay=FILE, baseline="known.json")
    assert (essence(again), again.passed, again.seed) == (essence(first), True, 2)
    assert [one.cases for one in again.results] == [len(one.findings) for one in first.results[:2]]

    mlcanon.adapter(gini=RIGHT, entropy=nats)
    run = mlcanon("check", adapter, "--replay", FILE)
    assert (run.code, "tree.gini (default) no longer fails value on plain" in run.out) == (1, True)
    assert "--only tree.entropy --replay old.json" in run.out
    mended = check(adapter, replay=FILE, only="tree.gini", baseline="known.json", strict=True)
    assert (mended.passed, mended.gone) == (True, ())


@pytest.mark.parametrize(
    ("finding", "statement", "verdict", "ended"),
    [
        (PLAIN, "raise ValueError", "error", 0),
        (PLAIN, "raise Unsupported('no')", "unchecked", 0),
        (TAILS, "raise ValueError", "pass", 1),
    ],
)
def test_only_a_refusal_of_a_hard_input_ends_a_finding(mlcanon, finding, statement, verdict, ended):
    adapter = mlcanon.file(f"@implements('tree.gini')\ndef gini(p):\n    {statement}")
    run = check(adapter, replay=stored(report(finding)))
    assert run.results[0].verdict == verdict
    assert f"{ended} of 1 stored findings no longer show" in run.notes[-1]


def test_an_id_that_is_no_longer_offered_does_not_pass_as_mended(mlcanon):
    adapter, data = mlcanon.adapter(gini=RIGHT), report(PLAIN, id="tree.entropy")
    run = mlcanon("check", adapter, "--replay", stored(data))
    assert (run.code, "offers nothing that is to be replayed" in run.err) == (2, True)
    data["results"] += report(PLAIN)["results"]
    run, results = mlcanon.results(adapter, "--replay", stored(data))
    assert [result["verdict"] for result in results.values()] == ["unchecked", "pass"]
    assert (run.code, "no longer offers tree.entropy" in run.out) == (1, True)


def test_a_target_that_has_moved_to_float32_is_run_in_full(mlcanon):
    adapter = mlcanon.file(f"implements('tree.gini', dtype='float32')(lambda p: {WRONG})")
    run = check(adapter, replay=stored(report(PLAIN) | {"seed": 4, "cases": 5}))
    assert run.results == check(adapter, seed=4, cases=5).results
    assert "run in full, because its stored inputs are float64" in run.notes[0]


def as_stored(offer, cases, check="value"):
    findings = [
        PLAIN
        | {"check": check, "input_class": case.input_class.name, "input": to_json(case.inputs)}
        | {"offsets": {name: by for name, by in case.offsets.items() if name in case.inputs}}
        for case in cases
    ]
    found, *_ = report_file.read(stored(report(*findings, id=offer.id, dtype=offer.dtype)))
    return found[offer.id, "default"]


@pytest.mark.parametrize("dtype", ["float64", "float32"])
@pytest.mark.parametrize("id", ["kernel.rbf", "linear.fit", "mlp.fit"])
def test_the_requests_are_those_of_the_first_run_to_the_byte(mlcanon, id, dtype):
    offer, sent = Offer(id, any_inputs=True, dtype=dtype), []
    cases = cases_for(offer, 0, 20)

    def ask(inputs):
        sent.append(write_request(1, offer, inputs))
        return Reply("crashed") if len(sent) == len(cases) else Reply("declined")

    result = replay(offer, ask, as_stored(offer, cases))
    assert sent == [write_request(1, offer, case.inputs) for case in cases]
    assert result.findings[0].input == to_json(cases[-1].inputs)


@pytest.mark.parametrize("name", ["divisor n", "priors weight the covariance"])
def test_of_the_conventions_that_fit_the_input_the_runs_are_named(mlcanon, name):
    """The scatter is 4, and n is 4. With equal classes, weights by the priors change nothing."""
    finding = PLAIN | {"check": "covariance", "verdict": "convention", "variants": [name]}
    finding["input"] = {"X": [[0], [2], [5], [7]], "y": [0, 0, 1, 1], "query": [[0]]}
    offer, reply = Offer("lda.fit", any_inputs=True), Reply("answer", {"covariance": [[1]]})
    found, *_ = report_file.read(stored(report(finding, id=offer.id)))
    (now,) = replay(offer, lambda inputs: reply, found[offer.id, "default"]).findings
    assert (now.verdict, name in now.variants) == ("convention", True)
    assert f'"{name}"' in now.diagnosis


def test_an_offset_stays_an_offset(mlcanon):
    shifted = {"X": [[2**30]], "Z": [[2**30 + 2]], "gamma": 0.25}
    finding = TAILS | {"input_class": "offset", "input": shifted}
    finding |= {"offsets": {"X": 2**30, "Z": 2**30}}
    adapter = mlcanon.file("implements('kernel.rbf')(lambda X: [[1.0]])")
    run = mlcanon("check", adapter, "--replay", stored(report(finding, id="kernel.rbf")))
    for part in ("unstable  kernel.rbf", "1073741824 + [[2.0]]", "expected  [[0.36787944117144"):
        assert part in run.out


def test_tallies_and_inputs_that_are_no_longer_taken_need_a_full_run(mlcanon):
    tsne = Offer("tsne.fit", any_inputs=True)
    cases = cases_for(tsne, 0, 1)
    assert "descent is tallied" in obstacle(tsne, as_stored(tsne, cases, "descent"))
    assert obstacle(tsne, as_stored(tsne, cases, "cost")) is None
    linear = Offer("linear.fit", any_inputs=True)
    weighted = as_stored(linear, cases_for(linear, 0, 20))
    assert obstacle(linear, weighted) is None
    assert "no longer takes" in obstacle(Offer("linear.fit"), weighted)


def test_a_target_that_now_hangs_is_given_up(mlcanon):
    offer = Offer("tree.gini")
    found = as_stored(offer, cases_for(offer, 0, 6))
    result = replay(offer, lambda inputs: Reply("hung"), found)
    assert (result.verdict, result.cases, result.not_run) == ("error", 2, 4)


def refusal(mlcanon, data, *options):
    """The target cannot start, so these messages come before it is tried."""
    before = stored(data).read_bytes()
    run = mlcanon("check", "--replay", FILE, *options, "--", "./absent")
    assert (run.code, FILE.read_bytes()) == (2, before)
    return run.err


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--baseline", "known.json", "--update-baseline"], "too few cases to update"),
        (["--json", "./old.json"], "overwrite the report that is replayed"),
        (["--junit", "old.json"], "overwrite the report that is replayed"),
        (["--seed", 1], "drop --seed, --cases and --rows"),
    ],
)
def test_options_that_contradict_a_replay_are_refused(mlcanon, options, words):
    assert words in refusal(mlcanon, report(PLAIN), *options)
    assert list(Path().iterdir()) == [FILE]


@pytest.mark.parametrize(
    ("data", "words"),
    [
        ("", "should be an object"),
        ('{"schema": 1,\n"results": [}', "line 2 column 13"),
        (report(), "has no findings"),
        (report(PLAIN) | {"schema": 2}, "upgrade mlcanon"),
        (report(PLAIN) | {"cases": 0}, ">= 1 - at `$.cases`"),
        ({"schema": 1, "findings": []}, "it is a baseline"),
        ({"schema": 1, "results": 2 * report(PLAIN)["results"]}, "tree.gini (default) twice"),
        (report(PLAIN, id="tree.ginni"), "Did you mean tree.gini?"),
        (report(PLAIN, dtype="f4"), "'f4' - at `$.results[0].dtype`"),
        (report(PLAIN | {"input_class": "plane"}), "Did you mean plain?"),
        (report(PLAIN | {"input": [1]}), "got `array` - at `$.results[0].findings[0].input`"),
        (report(PLAIN | {"input": {}}), "the input p is missing"),
        (report(PLAIN, PLAIN | {"input": {"p": [2]}}), "finding 2 of tree.gini does not fit"),
        (report(PLAIN | {"input": {"p": [10**400]}}), "does not fit"),
        (report(PLAIN | {"input": {"p": [[1], {}]}}), "does not fit"),
        (report(PLAIN | {"offsets": {"p": "1"}}), "Expected `float`, got `str`"),
        (report(PLAIN | {"offsets": {"q": sys.maxsize}}), "numeric inputs to numbers"),
    ],
)
def test_a_report_that_cannot_be_replayed_is_explained(mlcanon, data, words):
    with pytest.raises(UsageError, match=re.escape(words)):
        check(["./absent"], replay=stored(data))
