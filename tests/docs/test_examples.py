"""Every example of the manual runs. `nox -s docs` adds the commands, which install and compile."""

import ast
import re
import shlex

import pytest

from support import manual
from support.manual import PAGES, ROOT, Reader, blocks, spans

# CI runs this command itself, and so these tests.
TEST_COMMAND = (ROOT / ".ci" / "run").read_text().splitlines()[-1]
PLACEHOLDER = re.compile(r"\b[A-Z]{1,}\b|\.\.\.|…|\[")


def is_script(block):
    """A noxfile runs through nox, and a part of the project's source through its commands."""
    return block.language == "python" and not block.in_clone and "import nox" not in block.code


@pytest.mark.parametrize("page", [page for page in PAGES if any(map(is_script, blocks(page)))])
def test_the_python_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # The examples' offers must not meet those of other tests in this process.
    monkeypatch.setattr("mlcanon.conformance.adapter.implements", lambda *_, **__: lambda f: f)
    names = {"__name__": "example"}
    for block in filter(is_script, blocks(page)):
        exec(compile(block.code, block.where, "exec"), names)
    assert len(names) > 2


@pytest.mark.docs
@pytest.mark.parametrize("page", [page for page in PAGES if any(b.commands for b in blocks(page))])
def test_the_commands_run_and_print_what_is_shown(page, tmp_path):
    reader, printed = Reader(tmp_path), ""
    for block in blocks(page):
        reader.save(block)
        if commands := [one for one in block.commands if one != TEST_COMMAND]:
            printed = reader.shell(commands, block.in_clone)
        if block.language in ("console", "text") and printed:
            shown = [line for line in block.code.splitlines() if line.strip("… ")]
            lines = iter(line.rstrip() for line in printed.splitlines())
            assert all(line in lines for line in shown if line[:2] != "$ "), block.where


def in_sentences(program):
    found = {span for page in PAGES for span in spans(page) if span.split()[0] == program}
    return sorted(found - {program})


@pytest.mark.docs
def test_the_whole_commands_within_sentences_run(tmp_path):
    """Those with a placeholder or a file of the reader's have an example in a block."""
    reader = Reader(tmp_path)
    whole = [
        command
        for command in in_sentences("mlcanon")
        if not PLACEHOLDER.search(command)
        and not re.search(r"\.py|-- |^mlcanon (check|init|show|eval|vectors|handbook)$", command)
    ]
    assert len(whole) > 5
    reader.shell(whole)


def test_the_commands_within_sentences_name_real_flags():
    from typer.main import get_command

    from mlcanon.conformance.cli import app

    commands = get_command(app).commands
    for span in in_sentences("mlcanon"):
        _, name, *words = shlex.split(re.sub(r"[][]", "", span.partition(" -- ")[0]))
        flags = {flag for parameter in commands[name].params for flag in parameter.opts}
        assert {word for word in words if word.startswith("-")} <= flags, span


def test_the_manual_names_every_nox_session_and_no_other():
    source = ast.parse((ROOT / "noxfile.py").read_text())
    functions = [node for node in source.body if isinstance(node, ast.FunctionDef)]
    sessions = {one.name for one in functions if "nox.session" in ast.unparse(one.decorator_list)}
    texts = [*in_sentences("nox"), *(c for p in PAGES for b in blocks(p) for c in b.commands)]
    named = [re.findall(r"nox -s ((?:[a-z_]+ ?)+)", text) for text in texts]
    assert {name for found in named for names in found for name in names.split()} == sessions


def test_the_readme_gives_the_command_that_ci_runs():
    assert TEST_COMMAND in [command for block in blocks("README.md") for command in block.commands]


@pytest.mark.parametrize("page", PAGES)
def test_every_link_within_the_project_leads_somewhere(page):
    for target in re.findall(r"\]\((?!https://)([^)]+)\)", manual.prose(page)):
        name, _, anchor = target.partition("#")
        path = (ROOT / page).parent / name if name else ROOT / page
        assert path.exists(), target
        if anchor:
            titles = re.findall(r"^#+ (.*)", manual.prose(path), re.MULTILINE)
            slugs = [re.sub(r"[^\w -]", "", one).lower().replace(" ", "-") for one in titles]
            assert anchor in slugs, target
