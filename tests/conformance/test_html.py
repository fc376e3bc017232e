"""`--html`, read back by an HTML parser."""

import json
import re
from pathlib import Path

import pytest

from mlcanon.conformance import families
from mlcanon.conformance.judging.results import Finding
from mlcanon.conformance.reporting.html.values import answers, visible
from mlcanon.conformance.web.maths import claim
from mlcanon.spec import Problem, entries
from mlcanon.spec.catalogue.typeset import shown_claim
from support.cli import without_numpy  # noqa: F401
from support.reports import HOSTILE, SHOWN, hostile_arguments, know, parse

pytestmark = pytest.mark.usefixtures("without_numpy")

RIGHT = "1 - sum(x * x for x in p)"


def check(mlcanon, *arguments):
    run = mlcanon("check", "--html", "out.html", *arguments)
    return run, parse(Path("out.html").read_bytes().decode())


def test_each_finding_is_there_in_full(mlcanon):
    adapter = mlcanon.adapter(gini="2 * p[0] * (1 - p[0])", misclassification="1 - max(p)")
    known = know("tree.gini", "We have two classes.")
    run, page = check(mlcanon, adapter, "--cases", 12, "--json", "out.json", *known)
    findings = json.loads(Path("out.json").read_text())["results"][0]["findings"]
    assert run.code == 1
    assert [link.words for link in page.one("#glance").all("a")] == [
        "gini new wrong",
        "misclassification pass",
    ]
    card = page.one("#tree.gini")
    formula, mistake = (one.text for one in card.all("math"))
    assert ("∑" in formula, "∑" in mistake, "two classes only" in card.text) == (True, False, True)
    shown = {one.one("code").text: one for one in card.all(".finding")}
    assert len(shown) == len(findings) > 2
    for finding in findings:
        own = shown[finding["input_class"]]
        values = [json.loads(one.text) for one in own.all("pre")]
        assert values == [finding["input"]["p"], finding["got"], finding["expected"]]
        assert own.one(".diagnosis").text == finding["diagnosis"]
        assert own.one(".again").words == (
            "Again: mlcanon check adapter.py --only tree.gini --cases 12 --baseline known.json"
        )
        is_known = finding["input_class"] == "plain"
        assert (not own.all(".new"), "We have two classes." in own.text) == (is_known, is_known)
    for row in card.one("figure").all(".failing"):
        name, *_, count = row.words.split()
        assert [f"{one['failures']}/2" for one in findings if one["input_class"] == name] == [count]
    # The allowance lies a quarter of the way along.
    dots = {
        (one.attributes["class"] == "held", float(one.attributes["cx"][:-1]) <= 25)
        for one in card.all("circle")
    }
    assert dots == {(True, True), (False, False)}


def test_the_page_changes_nothing_in_the_other_reports(mlcanon):
    adapter = mlcanon.adapter(gini="7")
    plain = mlcanon.results(adapter, "--cases", 2)
    assert mlcanon.results(adapter, "--cases", 2, "--html", "out.html") == plain


def test_a_run_without_findings_makes_a_small_page(mlcanon):
    run, page = check(mlcanon, mlcanon.adapter(gini=RIGHT), "--cases", 1)
    assert (run.code, page.one(".outcome").words) == (0, "OK No findings.")
    assert "1 judged" in page.one("#tree.gini").text
    assert Path("out.html").stat().st_size < 30_000


def test_a_replay_draws_its_stored_inputs(mlcanon):
    mlcanon.results(mlcanon.adapter(gini="7"), "--cases", 2)
    _, page = check(mlcanon, "adapter.py", "--replay", "report.json")
    assert len(page.all(".finding")) == len(page.one("figure").all("circle")) == 2
    assert "--replay report.json" in page.one(".again").text
    run, page = check(mlcanon, mlcanon.adapter(gini=RIGHT), "--replay", "report.json")
    assert (run.code, "2 of 2 stored findings no longer show" in page.text) == (0, True)


def test_what_has_no_ratio_is_no_dot(mlcanon):
    adapter = mlcanon.file("""
        first = [float("nan")]
        implements("tree.gini")(lambda p: first.pop() if first else 7)
        implements("tree.entropy")(lambda p: 1 / 0)
        implements("kmeans.assign")(lambda X, centers: [0] * len(X))
        @implements("tree.misclassification")
        def never(p):
            raise Unsupported("never")
    """)
    _, page = check(mlcanon, adapter, "--cases", 4)
    rows = page.one("#tree.gini").all(".failing")
    marks = [(len(row.all("circle")), row.all("td")[1].text) for row in rows]
    assert marks == [(0, "×"), (1, ""), (1, ""), (1, "")]
    for id in ("#tree.entropy", "#kmeans.assign"):
        assert (page.one(id).all("circle"), bool(page.one(id).all("rect"))) == ([], True)
    assert "4 declined" in page.one("#unchecked").text


def test_a_users_text_stays_text(mlcanon):
    _, page = check(mlcanon, *hostile_arguments())
    assert [len(page.all(tag)) for tag in ("script", "style", "img")] == [1, 1, 0]
    for place in ("title", "h1", ".label", "#tree.gini", ".reason", ".again", "#gone"):
        assert SHOWN.partition("'")[0] in page.one(place).text, place
    for place in ".note", ".gap":
        assert any(SHOWN.partition("'")[0] in one.text for one in page.all(place)), place
    assert SHOWN + r"\ud800" in page.one(".reason").text
    assert re.search(r"… \([\d,]+ more characters\)", page.one(".reason").text)
    assert not set(HOSTILE).intersection(page.text) - set(SHOWN)
    assert Path("out.html").stat().st_size < 1_500_000
    policy = next(one for one in page.all("meta") if "http-equiv" in one.attributes)
    assert policy.attributes["content"].startswith("default-src 'none'; ")
    assert "unsafe" not in policy.attributes["content"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--html", "adapter.py"], "--html would overwrite the adapter"),
        (["--html", "a", "--json", "a"], "--html would overwrite the file of --json"),
        (["--html", "a", "--baseline", "a"], "--html would overwrite the baseline"),
        (["--html", "a", "--replay", "a"], "--html would overwrite the report that is replayed"),
        (["--html", "no/a"], "create the folder"),
        (["--html", "."], "it is a folder"),
    ],
)
def test_a_bad_place_is_refused_before_the_run(mlcanon, arguments, message):
    run = mlcanon("check", mlcanon.adapter(gini=RIGHT), *arguments)
    assert (run.code, run.out, message in run.err) == (2, "", True)


def test_a_failed_write_leaves_the_old_page_and_still_shows_the_verdicts(mlcanon, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    Path("out.html").write_text("old")
    monkeypatch.setattr("os.fsync", full)
    run = mlcanon("check", mlcanon.adapter(gini=RIGHT), "--cases", 1, "--html", "out.html")
    assert (run.code, "No space left" in run.err, "OK" in run.out) == (2, True, True)
    assert (Path("out.html").read_text(), list(Path().glob(".mlcanon-*"))) == ("old", [])


@pytest.mark.parametrize(
    ("got", "expected", "marked"),
    [
        ([1.25, 3.0], [1.2345, 3.0], ["5"]),
        (12.5, 1.25, ["12.5"]),
        (1.5e-20, 1.5e-21, ["1.5e-20"]),
        (0.5, 0.51, ["5"]),
        (0.9999999999999999, 1.0, []),
        (["NaN", 1], [2.0, 1], ['"NaN"']),
        (0.75, "below 0.5", []),
        ("text", None, []),
    ],
)
def test_the_digits_that_differ_are_marked(got, expected, marked):
    rest = {"check": "", "input_class": "", "verdict": "wrong", "diagnosis": "", "failures": 1}
    parts = answers(Finding(input={}, got=got, expected=expected, **rest))["got"]
    assert [text for text, is_marked in parts if is_marked] == marked
    assert json.loads("".join(text for text, _ in parts)) == got


def test_a_long_text_says_how_much_is_cut():
    assert visible("abcdef", 6) == "abcdef"
    assert visible("a\0cdef", 2) == r"a\x00… (4 more characters)"


@pytest.mark.slow
def test_every_condition_can_be_shown_under_every_convention():
    """A page is written after the whole run, which is late to learn that it cannot be."""
    problems = [entry for entry in entries.values() if isinstance(entry, Problem)]
    forms = {
        check.condition.claim
        for entry in problems
        for variants in [(), *((name,) for name in entry.conventions)]
        for check in families.checks(entry, variants)
    }
    assert len(forms) > len(problems)
    for form in set(map(shown_claim, forms)) - {None}:
        shown = claim(form)
        assert "<math" in shown
        assert "\\" not in shown
