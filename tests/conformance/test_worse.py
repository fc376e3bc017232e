"""A baseline records how bad a finding was, and does not cover a worse one."""

import json
import math
from pathlib import Path

import pytest

from mlcanon.conformance import check, judge
from support.cli import without_numpy  # noqa: F401
from support.schemas import validate

pytestmark = pytest.mark.usefixtures("without_numpy")

FILE = Path("known.json")
USE = {"baseline": FILE, "cases": 30}


def entropy(mlcanon, factor):
    bits = "-sum(x * __import__('math').log2(x) for x in p if x)"
    return mlcanon.adapter(entropy=f"{bits} * ({factor})")


def news(report):
    return [one for result in report.results for one in result.findings if not one.known]


@pytest.fixture
def recorded(mlcanon):
    assert check(entropy(mlcanon, 1.0001), **USE, update_baseline=True).passed
    return mlcanon


def test_the_file_holds_the_relative_error(recorded):
    file = validate("baseline", FILE.read_bytes())
    [plain] = [one for one in file["findings"] if one["input_class"] == "plain"]
    assert (file["schema"], plain["error"]) == (2, pytest.approx(1e-4))


@pytest.mark.parametrize("factor", [1.0001, 1.00001, 1.0005])
def test_an_error_of_much_the_same_size_stays_known(recorded, factor):
    assert check(entropy(recorded, factor), **USE).passed


@pytest.mark.parametrize(
    ("factor", "options", "words"),
    [
        (50, {}, "with a relative error of 0.0001, and it is now 49"),
        (50, {"seed": 1}, "with a relative error of 0.0001, and it is now 49"),
        (1.002, {}, "with a relative error of 0.0001, and it is now 0.002"),
        ("float('nan')", {}, "as finite"),
    ],
)
def test_a_larger_error_is_news_until_it_is_recorded(recorded, factor, options, words):
    report = check(entropy(recorded, factor), **USE, **options)
    [plain] = [one for one in news(report) if one.input_class == "plain"]
    assert (report.passed, f"The baseline knows this only {words}" in plain.diagnosis) == (
        False,
        True,
    )
    json.dumps(report.to_dict(), allow_nan=False)
    updated = check("adapter.py", **USE, **options, update_baseline=True)
    assert (updated.passed, "Now worse, so reread its reason" in updated.notes[-1]) == (True, True)
    validate("baseline", FILE.read_bytes())
    assert check("adapter.py", **USE, **options).passed


def test_the_input_that_is_shown_has_the_larger_error_and_replays_as_news(recorded):
    report = check(entropy(recorded, "50 if len(p) > 3 else 1.0001"), **USE)
    assert news(report)
    assert all(one.got == pytest.approx(50 * one.expected) for one in news(report))
    Path("report.json").write_text(json.dumps(report.to_dict()))
    assert not check("adapter.py", baseline=FILE, replay="report.json").passed


def test_a_move_to_float32_hides_no_larger_error(recorded):
    source = Path(entropy(recorded, 1.5)).read_text()
    Path("adapter.py").write_text(source.replace('entropy")', 'entropy", dtype="float32")'))
    assert not check("adapter.py", **USE).passed


def test_unchanged_code_is_not_worse_on_its_shrunk_inputs_or_on_another_seed(mlcanon):
    """Where the right value is small or 0, a constant error is any multiple of it."""
    adapter = mlcanon.adapter(gini="1.001 - sum(x * x for x in p)")
    Path("report.json").write_text(
        json.dumps(check(adapter, **USE, update_baseline=True).to_dict())
    )
    assert check(adapter, baseline=FILE, replay="report.json").passed
    for seed in 1, 2, 3:
        assert not [
            one for one in news(check(adapter, **USE, seed=seed)) if "only" in one.diagnosis
        ]


def test_among_tied_trees_the_error_is_from_the_nearest():
    data = {"X": [[0], [1], [2]], "y": [1, 3, 5], "criterion": "squared_error", "max_depth": 1}
    for right in [1, 4, 4], [2, 2, 5]:
        [finding] = judge(
            "tree.fit", data, {"predictions": [1.001 * one for one in right]}
        ).findings
        assert finding.error == 0.001


def test_a_fault_that_spreads_over_its_class_is_news(mlcanon):
    check(entropy(mlcanon, "2 if len(p) == 2 else 1"), baseline=FILE, update_baseline=True)
    known = {one["input_class"]: one for one in json.loads(FILE.read_text())["findings"]}
    spread = [
        one for one in news(check(entropy(mlcanon, 2), baseline=FILE)) if one.input_class in known
    ]
    assert spread
    for one in spread:
        before = known[one.input_class]["failures"]
        assert (
            f"only on {before} of the class's cases, and now {one.failures} fail" in one.diagnosis
        )


def test_a_baseline_of_format_1_says_what_it_lacks_until_it_is_updated(recorded):
    new = json.loads(FILE.read_text())
    rows = [
        {
            k: v
            for k, v in one.items()
            if k not in ("failures", "error", "outputs", "cause", "onset")
        }
        for one in new["findings"]
    ]
    FILE.write_text(json.dumps({"schema": 1, "cases": 30, "findings": rows}))
    report = check("adapter.py", **USE)
    assert (report.passed, "could grow unnoticed" in report.notes[0]) == (True, True)
    check("adapter.py", **USE, update_baseline=True)
    assert (json.loads(FILE.read_text()), check("adapter.py", **USE).notes) == (new, ())


LDA = {"X": [[0, 0], [1, 2], [2, 1], [5, 5], [7, 6], [6, 7]], "y": [0, 0, 0, 1, 1, 1]}


@pytest.mark.parametrize(
    ("answer", "error"),
    [
        ({"labels": [1, 0, 0, 1, 0, 1]}, 0.33),
        ({"priors": [0.5, 0.5005]}, 0.001),
        ({"priors": [0.5, math.nan]}, math.inf),
    ],
)
def test_the_size_of_an_error(answer, error):
    assert [one.error for one in judge("lda.fit", LDA, answer).findings] == [error]


def test_the_length_of_a_direction_is_no_error():
    found = [judge("lda.fit", LDA, {"direction": [s, 1.001 * s]}).findings[0] for s in (1, -1e9)]
    assert found[0].error == found[1].error <= 0.001
