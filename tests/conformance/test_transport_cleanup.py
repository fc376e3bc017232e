"""No process outlives the run, however it ends."""

import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from mlcanon.conformance.transport.session import Session
from support.cli import COMMAND
from support.transport import PATIENCE, adapter_command, ask, raw_command

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the tests read /proc")

FAMILY = """
    import ctypes, os, signal, subprocess
    for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
        signal.signal(number, signal.SIG_IGN)
    @implements("family")
    def family():
        child = subprocess.Popen(["sleep", "120"])
        daemon = subprocess.check_output(
            "sleep 120 >/dev/null & echo $!", shell=True, start_new_session=True
        )
        return [os.getppid(), os.getpid(), child.pid, int(daemon)]
    @implements("stick")
    def stick(flag):
        open(flag, "w").close()
        ctypes.PyDLL(None).sleep(120)  # in C, holding the interpreter lock
    implements("crash")(lambda: os._exit(1))
"""

SUITE = """
import signal, sys
from mlcanon.conformance.transport.session import Session
for number in (signal.SIGTERM, signal.SIGHUP):
    signal.signal(number, signal.SIG_DFL)
signal.signal(signal.SIGINT, signal.default_int_handler)
with Session(sys.argv[2:], 120) as session:
    family, stick, _ = session.handshake.offers
    print(*session.ask(family, {}).answer, flush=True)
    session.ask(stick, {"flag": sys.argv[1]})
"""


def running(pids):
    def is_running(pid):
        try:
            return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
        except OSError:
            return False

    return [pid for pid in pids if is_running(pid)]


def eventually(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.01)
    return condition()


@pytest.mark.parametrize("ending", ["normal", "hang", "crash"])
def test_the_whole_family_ends(tmp_path, ending):
    with Session(adapter_command(tmp_path, FAMILY), PATIENCE) as session:
        pids = ask(session, "family").answer
        assert len(running(pids)) == 4
        if ending == "normal":
            session.close()
        elif ending == "crash":
            assert ask(session, "crash").kind == "crashed"
        else:
            reply = ask(session, "stick", 0.1, flag=str(tmp_path / "flag"))
            assert reply.kind == "hung"
            assert "flush" not in reply.message
        assert running(pids) == []


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP", "SIGKILL"])
def test_a_signal_to_the_suite_ends_the_family(tmp_path, name):
    flag = tmp_path / "flag"
    command = [sys.executable, "-c", SUITE, flag, *adapter_command(tmp_path, FAMILY)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, start_new_session=True) as suite:
        try:
            pids = suite.stdout.readline().decode().split()
            assert len(running(pids)) == 4
            assert eventually(flag.exists)
        finally:
            os.killpg(suite.pid, signal.Signals[name])
    assert suite.returncode == -signal.Signals[name]
    assert eventually(lambda: not running(pids))


def test_a_session_outlives_its_thread(tmp_path):
    with ThreadPoolExecutor(1) as pool:
        session = pool.submit(Session, adapter_command(tmp_path, FAMILY), 120).result()
    with session:
        pids = ask(session, "family").answer
        assert len(running(pids)) == 4
    assert running(pids) == []


def descendants(pid):
    table = subprocess.check_output(["ps", "-eo", "pid=,ppid="], text=True).splitlines()
    children = [int(child) for child, parent in map(str.split, table) if int(parent) == pid]
    return children + [one for child in children for one in descendants(child)]


@pytest.mark.parametrize("victim", ["suite", "job"])
def test_a_killed_process_of_two_jobs_leaves_none_behind(tmp_path, victim):
    """The second job takes tree.gini. It is the parent of its target's guardian."""
    source = """
        import os, time
        @implements("tree.gini")
        def gini(p):
            with open(f"/proc/{os.getppid()}/stat") as stat:
                os.symlink(stat.read().rpartition(")")[2].split()[1], "job")
            time.sleep(600)
        implements("tree.entropy")(lambda p: 0)
    """
    command = [*COMMAND, "check", "--jobs", "2", "--", *adapter_command(tmp_path, source)]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as suite:
        assert eventually((tmp_path / "job").is_symlink)
        pids, job = descendants(suite.pid), int(os.readlink(tmp_path / "job"))
        assert job in pids
        os.kill(suite.pid if victim == "suite" else job, signal.SIGKILL)
        errors = suite.communicate(timeout=PATIENCE)[1]
    assert eventually(lambda: not running(pids))
    if victim == "job":
        assert (suite.returncode, "try --jobs 1" in errors) == (2, True)


def test_a_target_may_finish_its_work_but_not_linger(tmp_path):
    flag = tmp_path / "flag"
    source = f"""
        greet()
        send(request=1, answer=os.getpid())
        sys.stdin.read()
        open({str(flag)!r}, "w").close()
        time.sleep(120)
    """
    descriptors, threads = set(os.listdir("/proc/self/fd")), set(threading.enumerate())
    with Session(raw_command(source), PATIENCE) as session:
        pids = [ask(session, "f").answer]
        assert running(pids)
    assert flag.exists()
    assert running(pids) == []
    assert len(os.listdir("/proc/self/fd")) <= len(descriptors)
    assert set(threading.enumerate()) <= threads
