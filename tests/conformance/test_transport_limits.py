"""`mlcanon check` on targets that pass a limit: a verdict after a few tries."""

import sys
import tracemalloc
from pathlib import Path

import pytest

from mlcanon.conformance.transport._framing import Unreadable
from mlcanon.conformance.transport.limits import MAX_LINE_BYTES, MAX_VALUES
from mlcanon.conformance.transport.protocol import read_reply
from support.transport import raw_command

CASES = 8


def target(code):
    """tree.gini runs `code` first, and tree.misclassification is sound. Each try leaves a mark."""
    return raw_command(f"""
        send(protocol=1, implements=[{{"id": "tree.gini"}}, {{"id": "tree.misclassification"}}])
        for line in sys.stdin:
            request = json.loads(line)
            n, p = request["request"], request["inputs"]["p"]
            if request["id"] == "tree.gini":
                with open("tries", "a") as file:
                    file.write(".")
                answer = 1 - sum(x * x for x in p)
                exec({code!r})
                send(request=n, answer=answer)
            else:
                send(request=n, answer=1 - max(p))
    """)


def run(mlcanon, code):
    done, results = mlcanon.results("--cases", CASES, "--", *target(code))
    assert results["tree.misclassification"]["verdict"] == "pass"
    return done.code, results["tree.gini"]


ANSWER = """write('{"request": %d, "answer": ' % n + """
BEYOND = {
    "endless output": (r"while True: write('y\n' * 10**5)", "hang", "more than 64 MiB", 2),
    "endless errors": ("while True: os.write(2, b'y' * 10**5)", "hang", "more than 64 MiB", 2),
    "endless line": ("while True: write('x' * 10**5)", "answer", "more than 8 MiB", 6),
    "out of order": ("n += 1", "answer", "Send one reply to each request", 6),
    "many values": (ANSWER + r"'[' + '[],' * 10**5 + '0]}\n')", "answer", "50,000 values", 6),
    "deep": (ANSWER + r"'[' * 45000 + ']' * 45000 + '}\n')", "answer", "nested more than 32", 6),
}


@pytest.mark.parametrize("name", BEYOND)
def test_an_entry_is_given_up_and_the_next_is_judged(mlcanon, name):
    code, check, cause, tries = BEYOND[name]
    exit_code, result = run(mlcanon, code)
    finding = result["findings"][0]
    assert (exit_code, result["verdict"], finding["check"]) == (1, "error", check)
    assert cause in finding["diagnosis"]
    assert (len(Path("tries").read_text()), result["not_run"]) == (tries, CASES - tries)


@pytest.mark.parametrize("item", [b"[[[]]],", b"{},", b"na,"])
def test_a_full_line_of_small_values_is_refused_in_little_memory(item):
    line = b'{"request": 1, "answer": [' + item * (MAX_LINE_BYTES // len(item) - 10) + b"0]}"
    tracemalloc.start()
    try:
        with pytest.raises(Unreadable, match="values"):
            read_reply(line, 1)
        assert tracemalloc.get_traced_memory()[1] < MAX_LINE_BYTES
    finally:
        tracemalloc.stop()


def test_the_limit_on_values_is_counted_as_stated():
    most = b'{"request": 1, "answer": [' + b"0," * (MAX_VALUES - 3)
    assert len(read_reply(most + b"0]}", 1).answer) == MAX_VALUES - 2
    with pytest.raises(Unreadable, match="values"):
        read_reply(most + b"0,0]}", 1)


def test_progress_does_not_put_the_timeout_off(mlcanon):
    code = r"while True: write('working\n'); time.sleep(0.01)"
    done, results = mlcanon.results("--only", "tree.gini", "--timeout", 0.05, "--", *target(code))
    assert (done.code, results["tree.gini"]["cases"]) == (1, 2)
    assert "no reply within" in results["tree.gini"]["findings"][0]["diagnosis"]


def test_a_full_standard_error_blocks_nobody(mlcanon):
    exit_code, result = run(mlcanon, "sys.stderr.write('w' * 10**6)")
    assert (exit_code, result["judged"]) == (0, CASES)


def test_large_malformed_answers_are_not_kept(mlcanon):
    code = "answer = ['x' * 2000] * 10"
    done, results = mlcanon.results("--only", "tree.gini", "--cases", 1, "--", *target(code))
    assert (done.code, results["tree.gini"]["findings"][0]["check"]) == (1, "answer")
    assert Path("report.json").stat().st_size < 10_000


@pytest.mark.skipif(sys.platform != "linux", reason="the test reads /proc")
@pytest.mark.parametrize(("ending", "verdict"), [("", "pass"), ("os._exit(0)", "error")])
def test_children_that_hold_the_pipes_are_ended(mlcanon, ending, verdict):
    code = (
        "if os.fork() == 0:\n"
        "    os.setsid()\n"
        "    if child := os.fork():\n"
        "        with open('children', 'a') as file: print(child, file=file)\n"
        "    else:\n"
        "        time.sleep(600)\n"
        "    os._exit(0)\n"
        f"os.wait(); {ending}"
    )
    _, results = mlcanon.results("--cases", 1, "--", *target(code))
    assert results["tree.gini"]["verdict"] == verdict
    assert {one["check"] for one in results["tree.gini"]["findings"]} <= {"crash"}
    children = Path("children").read_text().split()
    assert children
    assert not [pid for pid in children if Path("/proc", pid).exists()]
