"""Findings by cause: the evidence that joins them, their rank, and what a cause says and shows."""

import json
import re
import shlex
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

from mlcanon.conformance import judge
from mlcanon.conformance.judging.grouping import grouped, with_causes
from mlcanon.conformance.judging.results import Finding
from mlcanon.conformance.reporting.causes import ranked
from support.cli import without_numpy  # noqa: F401
from support.reports import know, parse
from support.schemas import SCHEMA, validate

TWO_BUGS = """
    import numpy as np

    @implements("kmeans.assign", names="mylib.assign")
    def assign(X, centers):
        return ((X[:, None] - centers) ** 2).sum(axis=2).argmax(axis=1)

    @implements("scale.min_max")
    def scale(X):
        return X.no_such_attribute

    @implements("scale.standard")
    def standard(X):
        return scale(X)
"""
# Right up to an offset of 20,000 times the range.
SPOILT_FAR_OUT = """
    import numpy as np

    @implements("kernel.squared_distance")
    def distance(X, Z):
        far = np.abs(X).min() > 20_000 * np.ptp(np.vstack([X, Z])) > 0
        return ((X[:, None] - Z) ** 2).sum(axis=2) + far
"""


def report(mlcanon, *arguments):
    run = mlcanon("check", "--json", "out.json", *arguments)
    return run, validate("report", Path("out.json").read_bytes())


def printed(script):
    """By a Python in which mlcanon cannot be imported."""
    barred = "import sys; sys.modules['mlcanon'] = None\n"
    done = subprocess.run([sys.executable, "-c", barred + script], capture_output=True, text=True)
    return done.stdout + done.stderr


def finding(check="value", input_class="plain", verdict="wrong", cases=(), **more):
    own = {"input": {}, "got": None, "expected": None, "diagnosis": "", "failures": 1}
    return Finding(
        check=check, input_class=input_class, verdict=verdict, _cases=frozenset(cases), **own | more
    )


def test_two_bugs_are_two_causes_in_every_report(mlcanon):
    options = "--cases", 14, "--junit", "out.xml", "--html", "out.html"
    run, found = report(mlcanon, mlcanon.file(TWO_BUGS), *options)
    silent, raised = found["causes"]
    assert (silent["ids"], silent["affects"]) == (["kmeans.assign"], ["mylib.assign"])
    assert raised["ids"] == ["scale.min_max", "scale.standard"]
    causes = [one["cause"] for result in found["results"] for one in result["findings"]]
    assert [causes.count(one["cause"]) for one in found["causes"]] == [
        silent["findings"],
        raised["findings"],
    ]
    assert len(causes) > 20
    assert silent.keys() == SCHEMA["$defs"]["ranked_cause"]["properties"].keys()

    titles = [silent["title"], raised["title"]]
    assert run.out.splitlines()[-1].startswith("FAILED: 2 new causes.")
    assert re.findall(r"^ \d\. (.+?)  ", run.out, re.MULTILINE) == titles
    assert [one.text for one in parse(Path("out.html").read_text()).one("ol").all("bdi")] == titles
    listed = ElementTree.parse("out.xml").findall(".//property[@name='cause']")
    assert [one.get("value") for one in listed] == titles

    shown = re.fullmatch(r"got +\[(.*)\]\nexpected \[(.*)\]\n", printed(silent["script"]))
    assert shown[1].split() != shown[2].split(", ")
    assert "no_such_attribute" in printed(raised["script"]).splitlines()[-1]


@pytest.mark.parametrize(
    ("findings", "sizes"),
    [
        ([finding(), finding(input_class="offset", verdict="unstable")], [2]),
        ([finding(verdict="imprecise"), finding(input_class="offset", verdict="unstable")], [1, 1]),
        ([finding(input_class="ties"), finding(input_class="zeros")], [1, 1]),
        ([finding(input_class=name) for name in ("ties", "zeros", "wide")], [3]),
        ([finding("a", "ties", cases=[1, 2]), finding("b", "ties", cases=[2])], [2]),
        ([finding("a", "ties", cases=[1]), finding("b", "ties", cases=[2])], [1, 1]),
        ([finding("a", cases=[1], variants=("a slip",)), finding("b", cases=[1])], [1, 1]),
        ([finding(), finding(input_class="ties", known=True)], [1, 1]),
        (
            [finding("a"), *(finding(name, "offset", "unstable", [7]) for name in "ab")],
            [2, 1],
        ),
    ],
)
def test_findings_are_joined_on_evidence_alone(findings, sizes):
    assert list(map(len, grouped(findings))) == sizes


def test_a_named_mistake_is_one_cause_across_entries():
    results = [
        replace(judge(id, {"p": [1]}, 0), findings=(finding(variants=("a slip",)),))
        for id in ("tree.gini", "tree.entropy")
    ]
    [cause] = ranked(with_causes(results))
    assert (cause.title, cause.ids) == ('The mistake "a slip"', ("tree.gini", "tree.entropy"))


@pytest.mark.parametrize(
    "milder",
    [
        {"warned": True},
        {"error": 1e-3},
        {"error": float("inf")},
        {"outputs": ("coef",)},
        {"onset": 2.0**40},
        {"onset": 1e9},
        {"input_class": "adjacent_floats", "onset": None},
        {"input_class": "csr", "onset": None, "verdict": "wrong"},
        {"input_class": "plain", "onset": None, "verdict": "imprecise"},
    ],
    ids=str,
)
def test_silent_large_in_predictions_and_on_everyday_data_ranks_first(milder):
    facts = {"error": 0.5, "outputs": ("predictions",), "onset": 1e7, "warned": False}
    worst = finding("predictions", "mixed_scales", "unstable", cause="worst", **facts)
    other = replace(worst, cause="other", **{"error": 0.9} | milder)
    result = replace(judge("tree.gini", {"p": [1]}, 0), id="linear.fit", findings=(other, worst))
    assert [one.cause for one in ranked([result])] == ["worst", "other"]


def test_the_onset_is_searched_for_and_then_confirmed_from_the_baseline(mlcanon):
    options = mlcanon.file(SPOILT_FAR_OUT), "--cases", 20, "--baseline", "known.json"
    run, found = report(mlcanon, *options, "--update-baseline")
    assert [one["onset"] for one in found["causes"]] == [1e5]
    assert "From an offset of 100,000 times the spread" in run.out
    assert "Look for squares" in found["results"][0]["findings"][0]["diagnosis"]

    known = validate("baseline", Path("known.json").read_bytes())
    known["causes"][0] |= {"title": "Far", "affects": ["f"], "reason": "Ours.", "cure": "near=1"}
    known["findings"][0]["onset"] *= 1000  # a stale one is not believed
    Path("known.json").write_text(json.dumps(known))
    run, found = report(mlcanon, *options, "--all")
    [cause] = found["causes"]
    assert cause == cause | known["causes"][0] | {"known": True, "onset": 1e5}
    assert ("Cure: near=1." in run.out, "Look for" in run.out) == (True, False)
    assert (run.code, run.out.splitlines()[-1].split(":")[0]) == (0, "KNOWN FAULTS")


@pytest.mark.usefixtures("without_numpy")
def test_a_warning_is_recorded_on_every_call(mlcanon):
    adapter = mlcanon.file("""
        from warnings import warn
        implements("tree.gini")(lambda p: warn("doubtful") or 7)
        implements("tree.entropy")(lambda p: warn("old", FutureWarning) or 7)
    """)
    _, found = report(mlcanon, adapter, "--cases", 3)
    assert [(one["ids"], one["warned"]) for one in found["causes"]] == [
        (["tree.entropy"], False),
        (["tree.gini"], True),
    ]
    assert printed(found["causes"][0]["script"]).startswith("got      7\nexpected ")


@pytest.mark.parametrize(("said", "warned"), [("careful", True), ("", False), (None, None)])
def test_a_program_may_say_that_it_warned_and_has_no_script(mlcanon, said, warned):
    program = f"""if True:
        import json, sys
        offer = dict(id="tree.gini", names=["gini()"])
        print(json.dumps(dict(protocol=1, implements=[offer])), flush=True)
        for one in map(json.loads, sys.stdin):
            print(json.dumps(dict(request=one["request"], answer=7, warning={said!r})), flush=True)
    """
    target = "--cases", 1, "--", sys.executable, "-Sc", program
    [cause] = report(mlcanon, *target)[1]["causes"]
    assert (cause["warned"], cause["affects"], cause["script"]) == (warned, ["gini()"], "")
    assert "--input" in mlcanon("check", "--script", cause["lead"], *target).err


def test_the_commands_print_a_large_input_and_a_script_that_reads_it(mlcanon):
    adapter = mlcanon.file("""
        @implements("metric.mean_absolute_error")
        def error(y, predicted):
            return abs(y - predicted)[:256].mean()
    """)
    run, found = report(mlcanon, adapter, "--cases", 1, "--rows", 301)
    cause = found["causes"][0]
    commands = dict(re.findall(r"(Input|Script): mlcanon (.*)", run.out)[:2])
    text, script = (mlcanon(*shlex.split(commands[one])).out for one in ("Input", "Script"))
    Path("input.json").write_text(text)
    errors = np.abs(np.subtract(*json.loads(text).values()))
    assert (cause["size"], len(errors), script.strip()) == (257, 257, cause["script"])
    values = [float(line.split()[1]) for line in printed(script).splitlines()]
    assert values == pytest.approx([errors[:256].mean(), errors.mean()], rel=1e-12)


@pytest.mark.usefixtures("without_numpy")
@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--input", "tree.gini:value:plan"], "Did you mean tree.gini:value:plain?"),
        (["--input", "a", "--script", "a"], "give one of them"),
        (["--script", "a", "--json", "a.json"], "write no file"),
    ],
)
def test_a_slip_in_asking_for_a_finding_is_a_usage_error(mlcanon, arguments, words):
    run = mlcanon("check", mlcanon.adapter(gini="7"), "--cases", 1, *arguments)
    assert (run.code, run.out, words in run.err) == (2, "", True)


@pytest.mark.usefixtures("without_numpy")
def test_a_known_verdict_is_not_new_and_a_worse_finding_keeps_its_reason(mlcanon):
    adapter = mlcanon.file("""
        first = [7]
        implements("tree.gini")(lambda p: first.pop() if first else 1 - sum(x*x for x in p) + 1e-9)
        implements("tree.entropy")(lambda p: 7)
    """)
    milder = {"id": "tree.entropy", "verdict": "imprecise", "reason": "It rounds."}
    known = know("tree.gini", "Ours.", milder)
    run = mlcanon("check", adapter, "--cases", 2, "--html", "out.html", *known)
    assert re.search(r"wrong +tree.gini +known, and newly imprecise", run.out)
    assert "Known when milder: It rounds." in run.out
    links = parse(Path("out.html").read_text()).one("#glance").all("a")
    assert [one.words for one in links] == ["gini known wrong new imprecise", "entropy new wrong"]


@pytest.mark.usefixtures("without_numpy")
def test_a_strict_run_says_at_the_top_that_it_fails_for_what_has_gone(mlcanon):
    adapter = mlcanon.adapter(gini="1 - sum(x * x for x in p)")
    options = "--cases", 1, "--strict", "--html", "out.html", *know("tree.gini", "")
    run = mlcanon("check", adapter, *options)
    said = run.out.splitlines()[1]
    assert (run.code, said.startswith("--strict fails this run for 1 known finding")) == (1, True)
    assert said in parse(Path("out.html").read_text()).one(".outcome").words


@pytest.mark.usefixtures("without_numpy")
def test_a_long_run_lists_only_news_unless_all_is_asked_for(mlcanon):
    adapter = mlcanon.file("""
        for label in range(25):
            implements("tree.misclassification", label=str(label))(lambda p: 1 - max(p))
        implements("tree.gini")(lambda p: 7)
    """)
    options = adapter, "--cases", 1, *know("tree.gini", "Ours.")
    brief, whole = (mlcanon("check", *options, *more).out for more in ([], ["--all"]))
    assert (brief.count("misclassification"), whole.count("misclassification")) == (0, 25)
    assert ("got " in brief, "--all" in brief, "got " in whole) == (False, True, True)


def test_the_values_under_stationarity_have_a_name():
    inputs = {"X": [[0], [1], [2], [3]], "y": [0, 1, 0, 1], "l2": 1}
    [found] = judge("logistic.fit", inputs, {"coef": [5], "intercept": 3}).findings
    assert (found.check, found.compared, found.got) == (
        "stationarity",
        "intercept and coef",
        [3, 5],
    )


@pytest.mark.slow
def test_a_script_for_scikit_learn_is_plain_calls_of_the_library(mlcanon):
    pytest.importorskip("sklearn")
    _, found = report(mlcanon, "sklearn", "--only", "linear.fit", "--rows", 72)
    script = found["causes"][0]["script"]
    assert ("LinearRegression()" in script, "mlcanon" in script) == (True, False)
    got, expected = (
        np.array(re.findall(r"-?\d[\d.]*(?:e[-+]\d+)?", part), float)
        for part in printed(script).split("expected")
    )
    assert np.abs(got - expected).max() > 0.01 * np.abs(expected).max()
