"""Large cases from end to end, on one cheap formula: its rungs are 301, 4,999 and 70,001 rows."""

import json
import sys
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

import mlcanon.conformance.pytest_plugin._nodes  # noqa: F401  pytester would forget it
from mlcanon.conformance.cases.recipes import case_of, checksum
from mlcanon.conformance.judging.ask import climbs_for
from mlcanon.conformance.transport.protocol import Offer
from mlcanon.spec import entries
from support.cli import HEADER
from support.schemas import SCHEMA, validate
from support.transport import raw_command

pytest_plugins = ["pytester"]

ID = "metric.mean_absolute_error"
QUICK = "--cases", 2, "--rows", 4_999, "--jobs", 1
# Only the ladder of raw rows is sorted, and it stays sound.
SOURCE = f"""
@implements("{ID}")
def error(y, predicted):
    if len(y) > 1000 and (y[1:] < y[:-1]).any():
        {{}}
    return abs(y - predicted).mean()
"""
BLOCK = "y, predicted = y[:1000], predicted[:1000]"


def check(mlcanon, beyond, *options):
    run, results = mlcanon.results(mlcanon.file(SOURCE.format(beyond)), *options)
    return run, results[ID]


def reach(result):
    return result["reached"]["many_rows"]["size"], result["reached"]["many_rows"]["ended"]


def test_a_finding_has_its_least_size_and_a_recipe_in_every_report(mlcanon):
    run, result = check(mlcanon, BLOCK, *QUICK, "--html", "page.html", "--junit", "junit.xml")
    (finding,) = result["findings"]
    assert (run.code, finding["input_class"], finding["size"]) == (1, "many_rows", 1001)
    assert (finding["input"], finding["recipe"]["sizes"]) == ({}, {"n": 1001})
    assert reach(result) == (4_999, "failed")
    assert Path("report.json").stat().st_size < 6_000  # half of it is the script, twice

    report = validate("report", Path("report.json").read_bytes())
    parts = {"report": report, "result": result, "finding": finding, "recipe": finding["recipe"]}
    for kind, part in (parts | {"reach": result["reached"]["many_rows"]}).items():
        assert part.keys() <= SCHEMA["$defs"][kind]["properties"].keys()
    failure = ElementTree.parse("junit.xml").find(".//failure").text
    for text in run.out, failure, Path("page.html").read_text(encoding="utf-8"):
        assert "n = 1,001" in text
        assert "It shows with 1,001 rows, but not with 1,000." in " ".join(text.split())


def test_a_replay_makes_the_input_again_unless_its_checksum_differs(mlcanon):
    check(mlcanon, BLOCK, *QUICK)
    report = json.loads(Path("report.json").replace("old.json").read_text())
    run, result = check(mlcanon, BLOCK, "--replay", "old.json")
    assert (run.code, result["cases"]) == (1, 1)
    assert result["findings"][0]["recipe"] == report["results"][0]["findings"][0]["recipe"]
    run, _ = check(mlcanon, "pass", "--replay", "old.json")
    assert (run.code, "1 of 1 stored findings no longer show" in run.out) == (0, True)

    report["results"][0]["findings"][0]["recipe"]["checksum"] += 1
    Path("old.json").write_text(json.dumps(report))
    run, result = check(mlcanon, BLOCK, "--replay", "old.json")
    assert "run in full, because its recipe gives other inputs" in " ".join(run.out.split())
    assert (run.code, result["findings"][0]["size"]) == (1, 1001)


def test_a_known_finding_has_gone_only_once_its_size_passes(mlcanon):
    known = "--baseline", "known.json", "--strict"
    check(mlcanon, BLOCK, *QUICK, *known, "--update-baseline")
    assert validate("baseline", Path("known.json").read_bytes())["findings"][0]["size"] == 1001
    assert check(mlcanon, BLOCK, *QUICK, *known)[0].code == 0
    for beyond, more in ("pass", ("--rows", 1000)), ("raise MemoryError", ()):
        run, _ = check(mlcanon, beyond, *QUICK, *known, *more)
        assert (run.code, "Known, and not tested in this run" in run.out) == (0, True)
    run, _ = check(mlcanon, "pass", *QUICK, *known)
    assert (run.code, "Gone: " in run.out) == (1, True)


def test_an_update_on_fewer_rows_keeps_the_least_size_true(mlcanon):
    """A known finding gets few questions, which must not move its size up to a rung."""
    known = "--baseline", "known.json", "--update-baseline"
    for rows in 4_999, 4_999, 72:
        check(mlcanon, BLOCK, *QUICK, *known, "--rows", rows)
        assert json.loads(Path("known.json").read_text())["findings"][0]["size"] == 1001


def test_a_time_out_ends_the_ladder_and_clears_no_finding(mlcanon):
    old = {"id": ID, "check": "value", "input_class": "many_rows", "verdict": "wrong", "size": 1001}
    Path("known.json").write_text(json.dumps({"schema": 2, "cases": 2, "findings": [old]}))
    options = "--timeout", 3, "--baseline", "known.json", "--strict"
    run, result = check(mlcanon, "time.sleep(600)", *QUICK, *options)
    assert (run.code, result["verdict"], reach(result)) == (0, "pass", (301, "time"))
    assert result["reached"]["many_raw_rows"]["size"] == 4_999
    assert "many_rows ran out of time: judged up to 301 of 4,999 rows" in run.out
    assert "1 ladder ended by a time-out" in " ".join(run.out.split())


LIMITED = "import resource; resource.setrlimit(resource.RLIMIT_AS, (2**33, 2**33)); "


@pytest.mark.skipif(sys.platform != "linux", reason="the limit is Linux's")
@pytest.mark.parametrize("beyond", [LIMITED + "y.repeat(2**22)", "os.kill(os.getpid(), 9)"])
def test_a_lack_of_memory_ends_the_ladder(mlcanon, beyond):
    run, result = check(mlcanon, beyond, *QUICK)
    assert (run.code, result["verdict"], reach(result)) == (0, "pass", (301, "memory"))
    assert "many_rows ran out of memory: judged up to 301 of 4,999 rows" in run.out


@pytest.mark.parametrize(("beyond", "kind"), [("os._exit(3)", "crash"), ("1 / 0", "exception")])
def test_a_crash_or_an_exception_is_a_finding(mlcanon, beyond, kind):
    run, result = check(mlcanon, beyond, *QUICK)
    (finding,) = result["findings"]
    assert (run.code, finding["check"], finding["verdict"]) == (1, kind, "error")
    assert 1000 < finding["size"] == finding["recipe"]["size"] < 4_999


@pytest.mark.parametrize("rows", [71, 0, -5, 10_000_001])
def test_rows_have_bounds(mlcanon, rows):
    run = mlcanon("check", "reference", "--rows", rows)
    assert (run.code, "--rows must be from 72 to 10,000,000" in run.err) == (2, True)


@pytest.mark.slow
def test_rows_go_to_millions(mlcanon):
    beyond = "y, predicted = y[: 2**20], predicted[: 2**20]"
    _, result = check(mlcanon, beyond, "--cases", 2, "--rows", 2_000_000)
    assert result["reached"]["many_raw_rows"]["size"] == 2_000_000
    assert 2**20 < result["findings"][0]["size"] < 2**20 + 1000


@pytest.mark.parametrize("options", [("--cases", 2), ("--cases", 2, "--rows", 72)])
def test_a_count_of_cases_brings_no_large_one(mlcanon, options):
    run, result = check(mlcanon, "1 / 0", *options)
    assert (run.code, result["cases"], result["reached"]) == (0, 2, {})


@pytest.mark.parametrize(
    ("top", "own", "rows"),
    [
        ({}, {}, 0),
        ({"large": True}, {}, 4_999),
        ({}, {"large": [True]}, 4_999),
        ({"large": True}, {"large": False}, 0),
    ],
)
def test_a_program_gets_large_cases_only_if_it_says_so(mlcanon, top, own, rows):
    command = raw_command(f"""
        send(protocol=1, implements=[dict(id="{ID}", **{own})], **{top})
        for line in sys.stdin:
            request = json.loads(line)
            errors = [abs(a - b) for a, b in zip(*request["inputs"].values())]
            send(request=request["request"], answer=__import__("math").fsum(errors) / len(errors))
    """)
    run, results = mlcanon.results(*QUICK, "--", *command)
    assert (run.code, results[ID]["reached"].get("many_rows", {"size": 0})["size"]) == (0, rows)
    assert ('"large": true' in run.out) == (not rows)


@pytest.mark.parametrize(("top", "own"), [({"large": 1}, {}), ({}, {"large": "yes"})])
def test_large_is_true_or_false(mlcanon, top, own):
    command = raw_command(f'send(protocol=1, implements=[dict(id="{ID}", **{own})], **{top})')
    run = mlcanon("check", "--", *command)
    assert (run.code, "must be true or false, not" in " ".join(run.err.split())) == (2, True)


def test_the_pytest_plugin_climbs_too(pytester, monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    entries[ID]
    pytester.makepyfile(adapter=HEADER + SOURCE.format(BLOCK))
    run = pytester.inline_run("-p", "mlcanon", "--mlcanon", "adapter.py --cases 2 --rows 4999")
    (failure,) = run.getfailures()
    assert "n = 1,001" in failure.longreprtext
    assert "--rows 4999" in failure.longreprtext


def test_a_recipe_always_gives_the_same_bits():
    way = climbs_for(Offer(ID, large=True), 0, 301)[0]

    def made(**changes):
        recipe = replace(way.recipes[0], **{"size": 301} | changes)
        return case_of(entries[ID], way.input_class, recipe, "float64")

    first = made()
    np.random.seed(1)
    others = [made(seed=1), made(turn=1), made(size=302)]
    assert made().inputs["y"].tobytes() == first.inputs["y"].tobytes()
    assert len({checksum(case) for case in (first, made(), *others)}) == 4
    np.testing.assert_array_equal(others[-1].inputs["y"][:301], first.inputs["y"])
