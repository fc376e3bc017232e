"""Whatever interrupts a write, the file is the old one or the new one, whole."""

import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from mlcanon.conformance.base import files
from support.cli import without_numpy  # noqa: F401

resource = pytest.importorskip("resource")

# The signal comes when the new content is on the disk and has not yet replaced the old.
INTERRUPTED = """
import os, pathlib, signal, sys
from mlcanon.conformance.base import files

for number in map(int, sys.argv[1:]):
    if child := os.fork():
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
        continue
    for other in signal.SIGTERM, signal.SIGHUP:
        signal.signal(other, signal.SIG_DFL)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    os.fsync = lambda _: os.kill(os.getpid(), number)
    try:
        files.write_bytes(pathlib.Path(str(number), "file"), b"new", "report")
    except KeyboardInterrupt:
        os._exit(130)
    os._exit(0)
"""


def test_a_signal_during_the_write(tmp_path):
    numbers = [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL]
    paths = [tmp_path / str(int(number)) / "file" for number in numbers]
    for path in paths:
        path.parent.mkdir()
        path.write_text("old")
    command = [sys.executable, "-c", INTERRUPTED, *(path.parent.name for path in paths)]
    codes = subprocess.check_output(command, cwd=tmp_path).split()
    assert list(map(int, codes)) == [130, *(-number for number in numbers[1:])]
    assert [path.read_text() for path in paths] == ["old", "new", "new", "old"]
    assert [os.listdir(path.parent) for path in paths[:3]] == [["file"]] * 3


@pytest.mark.parametrize("options", [["--json"], ["--junit"], ["--update-baseline", "--baseline"]])
@pytest.mark.usefixtures("without_numpy")
def test_a_disk_that_fills_up(mlcanon, monkeypatch, options):
    """The limit on a file's size stands for the disk. It holds only while mlcanon writes."""
    write, limits = files._replace, resource.getrlimit(resource.RLIMIT_FSIZE)

    def cramped(*arguments):
        resource.setrlimit(resource.RLIMIT_FSIZE, (20, limits[1]))
        try:
            write(*arguments)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)

    monkeypatch.setattr(files, "_replace", cramped)
    Path("file").write_text('{"schema": 1}')
    run = mlcanon("check", mlcanon.adapter(gini="0"), "--cases", 1, *options, "file")
    assert (run.code, "cannot write the" in run.err) == (2, True)
    assert Path("file").read_text() == '{"schema": 1}'
    assert sorted(os.listdir()) == ["adapter.py", "file"]


def test_a_link_and_the_permissions_stay_and_any_thread_may_write(tmp_path):
    real, link = tmp_path / ("n" * 250), tmp_path / "link"
    real.touch(0o600)
    link.symlink_to(real)
    writer = threading.Thread(target=files.write_bytes, args=(link, b"new", "report"))
    writer.start()
    writer.join()
    assert (link.is_symlink(), real.read_text()) == (True, "new")
    assert real.stat().st_mode & 0o777 == 0o600


def test_a_log_that_is_reached_as_a_stream_is_added_to(tmp_path):
    with (tmp_path / "log").open("a") as log:
        print("before", file=log, flush=True)
        files.write_bytes(Path(f"/dev/fd/{log.fileno()}"), b"new", "report")
    assert (tmp_path / "log").read_text() == "before\nnew"
