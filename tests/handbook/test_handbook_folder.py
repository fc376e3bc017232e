"""The handbook keeps to its own files."""

import json
import subprocess
import sys

import pytest

from mlcanon.conformance.base.errors import UsageError
from mlcanon.conformance.handbook import folder, site
from support.cli import Shell


@pytest.fixture
def mlcanon(tmp_path, monkeypatch, capsys):
    """With a site of one page."""
    monkeypatch.setattr(site, "files", lambda: iter([("index.html", b"ours")]))
    return Shell(tmp_path, monkeypatch, capsys)


def contents(path):
    return {one.name: one.read_bytes() for one in path.iterdir() if one.name != folder.MANIFEST}


def test_the_command_makes_the_folder_and_says_what_to_open(mlcanon, tmp_path):
    run = mlcanon("handbook", "-o", "a/b c")
    assert (run.code, run.err) == (0, "")
    assert (tmp_path / "a/b c/index.html").as_uri() in run.out
    assert contents(tmp_path / "a/b c") == {"index.html": b"ours"}


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["-o", "index.html"], "the folder index.html: it is a file"),
        (["-o", "index.html/site"], "Not a directory"),
        (["-o", "x" * 300], "too long"),
        (["-o", "."], "index.html is not as `mlcanon handbook` wrote it"),
        ([], "Missing option"),
    ],
)
def test_a_bad_folder_is_refused_before_any_work(mlcanon, tmp_path, monkeypatch, arguments, words):
    monkeypatch.delattr(site, "files")
    (tmp_path / "index.html").write_text("mine")
    run = mlcanon("handbook", *arguments)
    assert (run.code, words in run.err) == (2, True), run.err
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_a_second_build_replaces_and_removes_only_its_own(tmp_path):
    (tmp_path / "notes.html").write_text("mine")
    folder.write(tmp_path, {"a": b"1", "gone": b"1", "gone but edited": b"1"})
    (tmp_path / "copy").write_bytes(b"1")
    (tmp_path / "gone but edited").write_text("mine")
    folder.write(tmp_path, {"a": b"2"})
    kept = {"notes.html": b"mine", "copy": b"1", "gone but edited": b"mine"}
    assert contents(tmp_path) == {"a": b"2", **kept}


@pytest.mark.parametrize("kind", ["edited", "link", "dangling link", "folder"])
def test_what_has_taken_a_pages_place_stops_the_build(tmp_path, kind):
    out, page, other = tmp_path / "out", tmp_path / "out/b", tmp_path / "other"
    folder.write(out, {"a": b"1", "b": b"1"})
    page.rename(other)
    {
        "edited": lambda: page.write_text("mine"),
        "link": lambda: page.symlink_to(other),
        "dangling link": lambda: page.symlink_to(tmp_path / "nothing"),
        "folder": page.mkdir,
    }[kind]()
    with pytest.raises(UsageError, match="nothing was written"):
        folder.write(out, {"a": b"2", "b": b"2"})
    assert (out / "a").read_bytes() == other.read_bytes() == b"1"


@pytest.mark.parametrize("manifest", [b"", b"\xff", b"[]", b'{"a": 1}'])
def test_a_manifest_that_is_not_ours_is_kept(tmp_path, manifest):
    (tmp_path / folder.MANIFEST).write_bytes(manifest)
    with pytest.raises(UsageError, match="nothing was written"):
        folder.write(tmp_path, {"a": b"1"})
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [manifest]


def test_a_manifest_cannot_name_a_file_outside_its_folder(tmp_path):
    folder.write(tmp_path / "out", {"a": b"1"})
    (tmp_path / "mine").write_bytes(b"1")
    manifest = tmp_path / "out" / folder.MANIFEST
    manifest.write_text(json.dumps({"../mine": json.loads(manifest.read_text())["a"]}))
    folder.write(tmp_path / "out", {"b": b"1"})
    assert (tmp_path / "mine").exists()


def test_a_build_can_follow_one_that_was_interrupted(tmp_path, monkeypatch):
    folder.write(tmp_path, {"a": b"1", "b": b"1"})
    write = folder.write_bytes

    def interrupted(path, *rest):
        if path.name == "b":
            raise KeyboardInterrupt
        write(path, *rest)

    with monkeypatch.context() as patch:
        patch.setattr(folder, "write_bytes", interrupted)
        with pytest.raises(KeyboardInterrupt):
            folder.write(tmp_path, {"a": b"2", "b": b"2"})
    folder.write(tmp_path, {"a": b"3", "b": b"3"})
    assert contents(tmp_path) == {"a": b"3", "b": b"3"}


def test_the_other_commands_do_not_load_the_handbook():
    code = "import sys, mlcanon.conformance.cli; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "typer" in loaded
    assert not {"jinja2", "ziamath", "numba", "mlcanon.conformance.handbook"} & set(loaded)
