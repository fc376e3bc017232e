"""The script that tabulates every target's verdicts."""

import importlib.util
import shlex
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[2] / "conformance" / "examples" / "table.py"
TARGET = """
import json, sys
offers = [{"id": "tree.gini", "label": label} for label in ("right", "off")]
offers.append({"id": "tree.entropy"})
print(json.dumps({"protocol": 1, "version": "1|2", "implements": offers}), flush=True)
for line in sys.stdin:
    asked = json.loads(line)
    gini = 1 - sum(p * p for p in asked["inputs"]["p"])
    replies = {"right": {"answer": gini}, "off": {"answer": 7}, "default": {"error": "no"}}
    print(json.dumps({"request": asked["request"], **replies[asked["label"]]}), flush=True)
"""


@pytest.fixture
def script(tmp_path):
    """The script, with no bundled targets, and one example whose baseline is empty."""
    spec = importlib.util.spec_from_file_location("table", SCRIPT)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    module.HERE, module.bundled = tmp_path, list
    for name in ("toy", "no_target"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "baseline.json").touch()
    run = tmp_path / "toy" / "run"
    run.write_text(f"#!/bin/sh\nexec {shlex.join([sys.executable, '-c', TARGET])}\n")
    run.chmod(0o755)
    return module


def test_a_row_counts_the_verdicts_and_names_what_is_faulty(script, capsys):
    assert script.main([]) == 1
    printed = capsys.readouterr()
    assert printed.out.splitlines() == [
        "| target | version | `pass` | `wrong` | `error` | wrong or error |",
        "|---|---|---|---|---|---|",
        r"| `toy` | 1\|2 | 1 | 1 | 1 | `tree.entropy`, `tree.gini` (off) |",
    ]
    assert "toy fails against its baseline" in printed.err


def test_a_target_that_cannot_start_is_left_out_and_fails_the_run(script, tmp_path, capsys):
    (tmp_path / "toy" / "run").write_text("#!/bin/sh\nexit 3\n")
    assert script.main(["toy"]) == 2
    printed = capsys.readouterr()
    assert "toy is left out" in printed.err
    assert "toy" not in printed.out


def test_an_unknown_name_is_refused_with_the_choices(script, capsys):
    with pytest.raises(SystemExit, match="2"):
        script.main(["no_target"])
    assert "give any of toy" in capsys.readouterr().err
