"""Sessions with targets that speak the protocol themselves, well or badly."""

import re
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

from mlcanon.conformance.base.errors import UsageError
from mlcanon.conformance.transport import session as session_module
from mlcanon.conformance.transport.limits import MAX_LINE_BYTES
from mlcanon.conformance.transport.protocol import Reply
from mlcanon.conformance.transport.session import Session
from support.transport import PATIENCE, ask, raw_command

OBEDIENT = raw_command(r"""
    write(b"banner \xff\nloading... ")
    greet()
    for line in sys.stdin:
        request = json.loads(line)
        n = request["request"]
        exec(request["inputs"]["code"])
        send(request=n, answer=os.getpid())
""")


@pytest.fixture(scope="module")
def obedient():
    with Session(OBEDIENT, PATIENCE) as session:
        yield session


@pytest.mark.languages
def test_the_example_in_the_docs():
    page = (Path(__file__).parents[2] / "docs" / "protocol.md").read_text(encoding="utf-8")
    (source,) = re.findall(r"```js\n(.*?)```", page, re.DOTALL)
    with Session(["node", "-e", source], PATIENCE) as session:
        assert ask(session, "tree.gini", p=np.array([0.25, 0.75])) == Reply("answer", 0.375)


@pytest.mark.parametrize(
    "code",
    ["write(line)", "write('progress\\n' * 10**5 + '99%')", "sys.stderr.write('x' * 10**7)"],
)
def test_noise_is_no_failure(obedient, code):
    before = ask(obedient, "f", code="")
    assert before.kind == "answer"
    assert ask(obedient, "f", code=code) == before


@pytest.mark.parametrize(
    ("code", "kind", "message"),
    [
        ("sys.exit('last words')", "crashed", "code 1 before its reply.*last words"),
        ("os.kill(os.getpid(), 9)", "crashed", "SIGKILL"),
        ("os.close(1); sys.stdin.read()", "crashed", "before its reply"),
        ("send(request=n + 1, answer=0)", "garbled", "has the number"),
        ("while True: write('x' * 10**5)", "garbled", "a line of more than 8 MiB"),
        ("while True: write('y\\n' * 10**5)", "hung", "more than 64 MiB"),
        ("while True: os.write(2, b'y' * 10**5)", "hung", "more than 64 MiB"),
    ],
)
def test_a_bad_turn_costs_one_case_and_little_memory(obedient, code, kind, message):
    before = ask(obedient, "f", code="")
    tracemalloc.start()
    try:
        reply = ask(obedient, "f", code=code)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert reply.kind == kind
    assert re.search(message, reply.message, re.DOTALL)
    assert peak < 2 * MAX_LINE_BYTES
    after = ask(obedient, "f", code="")
    assert after.kind == "answer"
    assert after.answer != before.answer


def test_a_hang_suggests_flushing_and_shows_what_came(obedient):
    reply = ask(obedient, "f", 0.5, code="write('half a line'); time.sleep(600)")
    assert reply.kind == "hung"
    assert "flush" in reply.message
    assert "half a line" in reply.message
    assert ask(obedient, "f", code="").kind == "answer"


def test_no_message_is_lost_when_several_arrive_together():
    lines = '{"protocol":1,"implements":{"id":"f"}}\n{"request":1,"answer":5}'
    with Session(raw_command(f"write({lines!r})"), PATIENCE) as session:
        assert ask(session, "f") == Reply("answer", 5)
        assert ask(session, "f").kind == "crashed"


def test_a_target_that_never_reads_cannot_block_us():
    with Session(raw_command("greet(); time.sleep(600)"), 0.1) as session:
        assert ask(session, "f", text="x" * 10**7).kind == "hung"


def test_the_first_request_in_each_process_may_be_slow_until_it_hangs():
    slow = "time.sleep(0.3)"
    with Session(OBEDIENT, 0.05, first_timeout=PATIENCE) as session:
        assert ask(session, "f", code=f"{slow}; sys.exit()").kind == "crashed"
        assert ask(session, "f", code=slow).kind == "answer"
        for _ in range(2):
            assert "within 0.05 s" in ask(session, "f", code="time.sleep(600)").message


def test_a_slow_start_is_no_hang():
    with Session(raw_command("time.sleep(0.2); greet()"), 0.01) as session:
        assert session.handshake.offers[0].id == "f"


def test_a_failed_restart_is_a_crash(tmp_path):
    source = f"os.mkdir({str(tmp_path / 'once')!r}); greet()"
    with Session(raw_command(source), PATIENCE) as session:
        first, second = ask(session, "f"), ask(session, "f")
    assert first.kind == second.kind == "crashed"
    assert re.search("could not be restarted.*FileExistsError", second.message, re.DOTALL)


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ([], "command is empty"),
        (["mlcanon-absent-program"], "cannot start mlcanon-absent-program: No such file"),
        ([str(Path(__file__).parent)], "cannot start .*Permission denied"),
        (raw_command("sys.exit('no config')"), "(?s)code 1 before its handshake.*no config"),
        (raw_command("pass"), "code 0 before its handshake.*calling serve"),
        (raw_command("print('usage: tool')"), "no handshake: usage: tool"),
        (raw_command("send(protocol=2); time.sleep(600)"), "speaks protocol 2"),
    ],
)
def test_a_target_that_cannot_start(command, cause):
    with pytest.raises(UsageError, match=cause):
        Session(command, PATIENCE)


def test_a_silent_target(monkeypatch):
    monkeypatch.setattr(session_module, "START_SECONDS", 0.1)
    with pytest.raises(UsageError, match=r"no handshake within 0\.2 s.*flush"):
        Session(raw_command("time.sleep(600)"), 0.2)


@pytest.mark.parametrize("timeout", [0, -1, np.nan])
def test_a_bad_timeout(timeout):
    with pytest.raises(UsageError, match="positive number of seconds"):
        Session(OBEDIENT, timeout)
