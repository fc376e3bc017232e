"""`mlcanon check`, as a user meets it."""

import json
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from mlcanon.conformance import check, judge
from mlcanon.conformance.cases.classes import CLASSES
from mlcanon.conformance.cases.generate import Case
from mlcanon.conformance.judging.checks import check_reply
from mlcanon.conformance.judging.grouping import grouped
from mlcanon.conformance.judging.verdict import verdict_on
from mlcanon.conformance.transport.protocol import Offer, Reply
from support.cli import COMMAND

RIGHT, TWO_CLASS = "1 - (p**2).sum()", "2 * p[0] * (1 - p[0])"


def test_a_wrong_gini_gets_a_small_input_both_values_and_a_name(mlcanon):
    run, results = mlcanon.results(mlcanon.adapter(gini=TWO_CLASS))
    finding = results["tree.gini"]["findings"][0]
    p = finding["input"]["p"]
    assert (run.code, len(p), finding["known"]) == (1, 3, False)
    assert finding["got"] == 2 * p[0] * (1 - p[0])
    assert finding["expected"] == 1 - sum(share**2 for share in p)
    for part in (p, finding["got"], finding["expected"], "two classes only", "--only tree.gini"):
        assert str(part) in run.out
    assert "\x1b" not in run.out


def test_the_json_report_and_the_python_one_are_the_same(mlcanon):
    adapter = mlcanon.adapter(gini=TWO_CLASS)
    mlcanon.results(adapter, "--seed", 3, "--cases", 9)
    written = json.loads(Path("report.json").read_text())
    report = check(adapter, seed=3, cases=9)
    assert report.to_dict() == written | {"date": report.date}
    assert (written["schema"], written["seed"], written["results"][0]["cases"]) == (1, 3, 9)
    assert (report.results[0].verdict, report.passed) == ("wrong", False)


@pytest.mark.parametrize(
    ("body", "verdict", "check", "words"),
    [
        ("1 / 0", "error", "exception", "ZeroDivisionError"),
        ("time.sleep(600)", "error", "hang", "--timeout"),
        ("sys.exit(3)", "error", "crash", "3"),
        ("os._exit(0)", "error", "crash", "before its reply"),
        ("float('nan')", "wrong", "value", "not finite"),
        ("'[bold]0.5\\x1b[2J'", "error", "answer", "text: '[bold]0.5\\x1b[2J'"),
        ("p", "error", "answer", "should be a single number"),
        ("None", "error", "answer", "None"),
    ],
)
def test_a_broken_function_gets_a_verdict_and_the_rest_go_on(mlcanon, body, verdict, check, words):
    adapter = mlcanon.adapter(entropy=body, gini=RIGHT)
    timeout = ["--timeout", 0.5] if check == "hang" else []
    run, results = mlcanon.results(adapter, "--cases", 3, *timeout)
    assert (run.code, results["tree.gini"]["verdict"]) == (1, "pass")
    assert results["tree.entropy"]["verdict"] == verdict
    assert results["tree.entropy"]["findings"][0]["check"] == check
    assert words in run.out
    assert "\x1b" not in run.out


def test_the_findings_of_a_users_own_data_can_be_grouped():
    result = judge("lda.fit", {"X": [[0], [1], [3], [5]], "y": [0, 0, 1, 1]}, {"priors": [1, 0]})
    assert grouped(result.findings) == [list(result.findings)] != [[]]


def test_exceptions_are_shown_apart_unless_only_their_numbers_differ():
    messages = {"plain": "TypeError: a", "ties": "RangeError: b", "zeros": "TypeError: c"}
    messages |= {"wide": "no row 3", "tall": "no row 17"}
    offer, inputs = Offer("tree.gini"), {"p": np.ones(1)}
    checked = [
        check_reply(offer, Case(CLASSES[name], inputs, inputs), Reply("raised", message=message))
        for name, message in messages.items()
    ]
    findings = verdict_on(offer, checked).findings
    groups = [[finding.input_class for finding in group] for group in grouped(findings)]
    assert groups == [["plain", "zeros"], ["ties"], ["wide", "tall"]]


def test_printing_is_no_failure(mlcanon):
    chatty = f"""print('{{"request": 1, "answer": 9}}') or os.write(1, b'x') and {RIGHT}"""
    assert mlcanon("check", mlcanon.adapter(gini=chatty)).code == 0


def test_one_crash_costs_one_case(mlcanon):
    _, results = mlcanon.results(
        mlcanon.adapter(gini=f"os.abort() if 1e-13 < p.min() < 1e-11 else {RIGHT}")
    )
    result = results["tree.gini"]
    assert (result["verdict"], result["not_run"]) == ("error", 0)
    assert {finding["input_class"] for finding in result["findings"]} == {"tails"}


def test_imprecise_fails_only_when_strict(mlcanon):
    adapter = mlcanon.adapter(gini=f"round({RIGHT}, 9)")
    assert (mlcanon("check", adapter).code, mlcanon("check", adapter, "--strict").code) == (0, 1)


def test_only_takes_ids_globs_and_families(mlcanon):
    adapter = mlcanon.adapter(entropy="0", gini=RIGHT)
    assert mlcanon("check", adapter, "--only", "*.gi*", "--cases", 2).code == 0
    assert mlcanon("check", adapter, "--only", "tree", "--cases", 2).code == 1


RECORDER = """if True:
    import json, os, sys
    offers = [{"id": "tree.entropy"}, {"id": "tree.gini"}, {"id": "kernel.linear"}]
    offers += [{"id": "tree.gini", "label": "single", "dtype": "float32"}]
    print(json.dumps({"protocol": 1, "implements": offers}), flush=True)
    with open(f"{os.getpid()}.requests", "w", buffering=1) as log:
        for request in map(json.loads, sys.stdin):
            number, inputs = request.pop("request"), request["inputs"]
            print(json.dumps(request), file=log)
            answer = inputs["p"][0] if "p" in inputs else inputs["X"]
            print(json.dumps({"request": number, "answer": answer}), flush=True)
"""


def test_requests_and_reports_depend_neither_on_jobs_nor_on_what_else_runs(mlcanon):
    def run(*options, seed=7):
        """The report's text, and each implementation's requests in order, shrinking included."""
        target = ("--", sys.executable, "-Sc", RECORDER)
        mlcanon("check", "--json", "report.json", "--seed", seed, "--cases", 2, *options, *target)
        asked = {}
        for log in Path().glob("*.requests"):
            for request in map(json.loads, log.read_text().splitlines()):
                asked.setdefault((request["id"], request["label"]), []).append(request)
            log.unlink()
        return re.sub(r'"date": ".*",', "", Path("report.json").read_text()), asked

    report, asked = run()
    assert [len(requests) > 2 for requests in asked.values()] == [True] * 4
    assert run("--jobs", 2) == (report, asked)
    whole = json.loads(report)
    for only in ("tree.gini", "kernel.linear"):
        part, requests = run("--only", only)
        results = [result for result in whole["results"] if result["id"] == only]
        others = list({result["id"]: 0 for result in whole["results"] if result["id"] != only})
        causes = [cause for cause in whole["causes"] if cause["ids"] == [only]]
        own = {"causes": causes, "results": results, "left_out": others}
        assert json.loads(part) == whole | own
        assert requests == {key: value for key, value in asked.items() if key[0] == only}
    assert (
        run("--only", "tree.gini", seed=8)[1]["tree.gini", "default"]
        != asked["tree.gini", "default"]
    )


def test_a_usage_error_in_a_job_reaches_the_user(mlcanon):
    adapter = mlcanon.file("""
        implements("tree.gini")(lambda p: 0)
        implements("lda.fit")(lambda X: {"lables": 0})
    """)
    run = mlcanon("check", adapter, "--jobs", 2)
    assert (run.code, "Did you mean labels?" in run.err) == (2, True)


def test_any_program_can_be_the_target(mlcanon):
    program = """if True:
        import json, sys
        print(json.dumps({"protocol": 1, "implements": [{"id": "tree.gini"}]}), flush=True)
        for request in map(json.loads, sys.stdin):
            answer = 1 - sum(share**2 for share in request["inputs"]["p"])
            print(json.dumps({"request": request["request"], "answer": [answer]}), flush=True)
    """
    assert mlcanon("check", "--strict", "--", sys.executable, "-c", program).code == 0


def test_another_python_needs_neither_mlcanon_nor_numpy(mlcanon):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", "bare"], check=True)
    adapter = mlcanon.adapter(gini="1 - sum(x * x for x in p) if type(p) is list else 9")
    assert mlcanon("check", adapter, "--python", "bare/bin/python").code == 0
    missing = mlcanon("check", "sklearn", "--python", "bare/bin/python")
    assert (missing.code, "install" in missing.err) == (2, True)


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("import no_such_library", "no_such_library"),
        ("", "@implements"),
        ("implements('tree.ginni')(lambda p: 0)", "Did you mean tree.gini?"),
        ("implements('tree.gini')(lambda probs: 0)", "name the parameters p"),
        ("implements('tree.gini_range')(lambda p: 0)", "is a law"),
        ("implements('tree.entropy', conventions=['nat'])(lambda p: 0)", '"nats"'),
        ("implements('tree.gini', tolerance=1e-3)(lambda p: 0)", "only a problem"),
        ("implements('lda.fit')(lambda X: {'lables': 0})", "Did you mean labels?"),
        (
            "implements('lda.fit', conventions=['divisor n', 'divisor n-1'])(lambda X: {})",
            "only one",
        ),
    ],
)
def test_a_slip_in_the_adapter_is_a_usage_error(mlcanon, source, words):
    run = mlcanon("check", mlcanon.file(source))
    assert (run.code, words in run.err, "Traceback" in run.err) == (2, True, False)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "give one thing"),
        (["absent.py"], "absent.py does not exist"),
        (["sklaern"], "Did you mean sklearn?"),
        (["my lib.mjs"], "`mlcanon check -- node 'my lib.mjs'`"),
        (["adapter.R"], "`mlcanon check -- Rscript adapter.R`"),
        (["node", "mine.mjs"], "`mlcanon check -- node mine.mjs`"),
        (["adapter.py", "--only", "tree.gini", "svm.fit"], "repeat --only"),
        (["--", "./no-such-program"], "cannot start"),
        (["adapter.py", "--only", "svm.*"], "matches none"),
        (["adapter.py", "--cases", "0"], "at least 1"),
        (["adapter.py", "--timeout", "0"], "positive"),
        (["adapter.py", "--python", "no-such-python"], "--python"),
        (["adapter.py", "--json", "absent/report.json"], "create the folder"),
        (["adapter.py", "--baseline", "absent.json"], "--update-baseline"),
        (["adapter.py", "--update-baseline"], "needs --baseline"),
        (["adapter.py", "--baseline", "x.json", "--json", "x.json"], "overwrite"),
        (["adapter.py", "--json", "x", "--junit", "./x"], "overwrite the file of --json"),
        (["adapter.py", "--junit", "adapter.py"], "overwrite the adapter"),
        (["adapter.py", "--junit", "."], "it is a folder"),
        (["adapter.py", "--jobs", "0"], "at least 1"),
    ],
)
def test_a_slip_in_the_command_is_a_usage_error(mlcanon, arguments, words):
    mlcanon.adapter(gini=RIGHT)
    run = mlcanon("check", *arguments)
    assert (run.code, words in run.err) == (2, True)


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True, text=True).stdout
    return state.strip()[:1] not in ("", "Z")


@pytest.mark.skipif(os.name != "posix", reason="sends a POSIX signal")
@pytest.mark.parametrize("jobs", ["1", "2"])
def test_ctrl_c_ends_the_target_and_its_children(mlcanon, jobs):
    mlcanon.file("""
        import subprocess

        @implements("tree.gini")
        def gini(p):
            child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
            with open("draft", "w") as file:
                file.write(f"{os.getpid()} {child.pid}")
            os.rename("draft", "pids")
            time.sleep(600)

        implements("tree.entropy")(lambda p: 0)  # of two jobs, the suite's own process takes this
    """)
    with subprocess.Popen(
        [*COMMAND, "check", "adapter.py", "--jobs", jobs],
        stderr=subprocess.PIPE,
        # A background job inherits an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as suite:
        while not Path("pids").exists() and suite.poll() is None:
            time.sleep(0.05)
        suite.send_signal(signal.SIGINT)
        assert b"Traceback" not in suite.communicate(timeout=60)[1]
    assert suite.returncode == 130
    assert not any(map(is_running, Path("pids").read_text().split()))
