"""Every example of the manual runs. `nox -s docs` adds the commands, which install and compile."""

import ast
import json
import re
import shlex

import jsonschema
import pytest

from support import manual
from support.manual import PAGES, ROOT, Reader, blocks, spans

# CI runs this command itself, and so these tests.
TEST_COMMAND = (ROOT / ".ci" / "run").read_text().splitlines()[-1]
PLACEHOLDER = re.compile(r"\b[A-Z]+\b(?<!\.R)|\.\.\.|…|\[")
# These read their file without naming it.
READ_BY = {"noxfile.py": "nox", "pyproject.toml": "pytest"}


def is_script(block):
    """The Python examples that stand for a file run through their page's commands."""
    return block.language == "python" and not block.file


@pytest.mark.parametrize("page", PAGES)
def test_no_block_escapes_these_tests(page):
    found = blocks(page)
    assert not re.search(r"```|~~~", manual.prose(page)), "a fence that is indented, or unusual"
    for place, block in enumerate(found):
        before, after = found[:place], found[place + 1 :]
        if block.file:
            users = [c for one in after if one.in_clone == block.in_clone for c in one.commands]
            word = READ_BY.get(block.file, "mlcanon" if block.in_clone else block.file)
            assert any(word in command for command in users), block.where
        elif block.language == "text":
            assert block.output, block.where
            assert any(one.commands for one in before), block.where
        elif block.language not in ("json", "tree"):
            assert block.commands or (is_script(block) and not block.in_clone), block.where


def test_the_json_examples_fit_the_schema():
    schema = json.loads((ROOT / "conformance/schema/mlcanon.schema.json").read_text("utf-8"))
    examples = [block for page in PAGES for block in blocks(page) if block.language == "json"]
    assert examples
    for block in examples:
        jsonschema.validate(json.loads(block.code), schema)


@pytest.mark.parametrize("page", [page for page in PAGES if any(map(is_script, blocks(page)))])
def test_the_python_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for block in filter(is_script, blocks(page)):
        assert "@implements" not in block.code, "only a command calls an adapter's functions"
        exec(compile(block.code, block.where, "exec"), {"__name__": "__main__"})


@pytest.mark.docs
def test_the_readmes_script_passes_mypy(tmp_path):
    (block,) = filter(is_script, blocks("README.md"))
    (tmp_path / "script.py").write_text(block.code, encoding="utf-8")
    Reader(tmp_path).shell(["mypy --strict ../script.py"])


@pytest.mark.docs
@pytest.mark.parametrize("page", [page for page in PAGES if any(b.commands for b in blocks(page))])
def test_the_commands_run_and_print_what_is_shown(page, tmp_path):
    reader, printed = Reader(tmp_path), ""
    for block in blocks(page):
        reader.save(block)
        if commands := [one for one in block.commands if one != TEST_COMMAND]:
            printed = reader.shell(commands, block.in_clone)
        lines = iter(line.rstrip() for line in printed.splitlines())
        assert all(line in lines for line in block.output), f"{block.where}\n{printed[-3000:]}"


def in_sentences(program):
    found = {span for page in PAGES for span in spans(page) if span.split()[0] == program}
    return sorted(found - {program})


@pytest.mark.docs
def test_the_whole_commands_within_sentences_run(tmp_path):
    """A placeholder, or a command that lacks its argument, is a form: the next test has those."""
    names = {f"mlcanon {name}" for name in ("check", "init", "show", "eval", "vectors", "handbook")}
    spoken = [*in_sentences("mlcanon"), *in_sentences("cc")]
    whole = [one for one in spoken if not PLACEHOLDER.search(one) and one not in names]
    on_templates = [command for command in whole if "adapter" in command]
    templates = [f"mlcanon init {language}" for language in ("python", "node", "r", "c")]
    assert len(on_templates) >= len(templates)
    others = [command for command in whole if command not in (*on_templates, *templates)]
    Reader(tmp_path).shell([*templates, *on_templates, *others])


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
