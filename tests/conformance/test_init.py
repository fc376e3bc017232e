"""`mlcanon init`, and each template run by the command that it prints."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

languages = pytest.mark.languages
AWKWARD = "-my adapter's $HOME [é]"
FILES = {
    "python": ["adapter.py"],
    "node": ["adapter.mjs", "mlcanon.mjs"],
    "r": ["adapter.R", "mlcanon.R"],
    "c": ["adapter.c", "mlcanon.c", "mlcanon.h"],
}
# In the formula the kernel loses its γ, and in the problem the weights are ignored.
FAULTS = {
    "python": {"-gamma * ": "-", "if sample_weight is None": "if True"},
    "node": {"-gamma * ": "-", "sample_weight ?? ": ""},
    "r": {"-gamma * ": "-", "sample_weight * ": ""},
    "c": {"-gamma * ": "-", "weights ? weights[i] : 1": "1"},
}


def printed_command(mlcanon, *arguments):
    run = mlcanon("init", *arguments)
    assert (run.code, run.err) == (0, "")
    return run.out.splitlines()[-1].strip()


def everything():
    return sorted(str(path) for path in Path().rglob("*"))


@pytest.mark.parametrize(
    "language", ["python", *(pytest.param(name, marks=languages) for name in ("node", "r", "c"))]
)
def test_a_template_passes_until_faults_are_planted(mlcanon, language):
    command = printed_command(mlcanon, language, "--", AWKWARD)

    def check():
        if language == "python":  # a plain command, which is quicker in this process
            run = mlcanon(*shlex.split(command)[1:])
            return run.code, run.out + run.err
        path = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
        environment = {**os.environ, "PATH": path}
        done = subprocess.run(command, shell=True, env=environment, capture_output=True, text=True)
        return done.returncode, done.stdout + done.stderr

    code, text = check()
    assert code == 0, text
    assert "OK: 2 pass." in text

    adapter = Path(AWKWARD, FILES[language][0])
    source = adapter.read_text()
    for right, wrong in FAULTS[language].items():
        assert source.count(right) == 1
        source = source.replace(right, wrong)
    adapter.write_text(source)
    code, text = check()
    assert code == 1, text
    assert "2 wrong" in text
    assert '"weights ignored"' in text


@pytest.mark.parametrize(
    ("language", "command"),
    [
        ("python", "mlcanon check ./adapter.py"),
        ("node", "mlcanon check -- node ./adapter.mjs"),
        ("R", "mlcanon check -- Rscript ./adapter.R"),
        ("c", "cc -o ./adapter ./adapter.c ./mlcanon.c -lm && mlcanon check -- ./adapter"),
    ],
)
def test_the_default_folder_is_the_current_one(mlcanon, language, command):
    assert printed_command(mlcanon, language) == command
    assert everything() == FILES[language.lower()]


def test_missing_folders_are_made(mlcanon, tmp_path):
    adapter = tmp_path / "a" / "b c" / "adapter.py"
    assert shlex.split(printed_command(mlcanon, "python", adapter.parent))[-1] == str(adapter)
    assert adapter.is_file()


# The compiler would overwrite `adapter`.
@pytest.mark.parametrize("name", ["adapter.c", "mlcanon.h", "adapter"])
@pytest.mark.parametrize("kind", ["file", "folder", "dangling link"])
def test_nothing_is_written_if_anything_is_in_the_way(mlcanon, name, kind):
    path = Path(name)
    if kind == "file":
        path.write_text("mine")
    elif kind == "folder":
        path.mkdir()
    else:
        path.symlink_to("elsewhere")
    run = mlcanon("init", "c")
    assert (run.code, run.out) == (2, "")
    assert f"{name} is in the way" in run.err
    assert os.listdir() == [name]
    assert kind != "file" or path.read_text() == "mine"


def test_a_file_that_appears_meanwhile_is_kept_and_the_rest_are_taken_back(mlcanon, monkeypatch):
    Path("mlcanon.h").write_text("mine")
    monkeypatch.setattr(os.path, "lexists", lambda path: False)
    run = mlcanon("init", "c")
    assert run.code == 2
    assert "cannot write mlcanon.h" in run.err
    assert everything() == ["mlcanon.h"]
    assert Path("mlcanon.h").read_text() == "mine"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["rust"], "Choose one of python, node, r, c"),
        (["r", "file"], "file is not a folder"),
        (["r", "file/below"], "file is not a folder"),
        (["r", "new/" + "x" * 300], "File name too long"),
        (["r", "two\nlines"], "cannot be printed"),
        (["r", "a\ttab"], "cannot be printed"),
    ],
)
def test_bad_arguments_leave_nothing_behind(mlcanon, arguments, message):
    Path("file").touch()
    run = mlcanon("init", *arguments)
    assert run.code == 2
    assert message in run.err
    assert everything() == ["file"]


@languages
def test_an_exception_in_node_names_its_line(mlcanon):
    printed_command(mlcanon, "node")
    lines = [
        'import { implement, serve } from "./mlcanon.mjs";',
        'implement("tree.gini", {}, ({ shares }) => shares[0]);',
        'implement("tree.entropy", {}, () => Buffer.alloc(-1));',
        "serve();",
    ]
    Path("mine.mjs").write_text("\n".join(lines))
    run = mlcanon("check", "--cases", 1, "--", "node", "mine.mjs")
    assert (run.code, "(mine.mjs:2)" in run.out, "(mine.mjs:3)" in run.out) == (1, True, True)
