"""`mlcanon vectors`, and the example that consumes its files."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from support.schemas import validate

EXAMPLE = Path(__file__).parents[2] / "conformance" / "examples" / "vectors"


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def test_the_seed_alone_decides_the_bytes(mlcanon):
    for folder, glob, seed in (
        ("a", "tree.gini", 0),
        ("b/c", "tree.g*i", 0),
        ("d", "tree.gini", 1),
    ):
        assert mlcanon("vectors", glob, "-o", folder, "--cases", 3, "--seed", seed).code == 0
    assert contents("a") == contents("b/c")
    first, other = (json.loads(contents(folder)["tree.gini.json"]) for folder in "ad")
    assert len(first["cases"]) == len(other["cases"]) == 3
    assert first["cases"] != other["cases"]


@pytest.mark.parametrize(
    "id", ["tree.gini", "tree.best_split", "pca.fit", "qlearning.epsilon_greedy", "kmeans.fit"]
)
def test_a_file_meets_the_schema(mlcanon, id):
    mlcanon("vectors", id, "-o", ".", "--cases", 6)
    validate("vectors", Path(f"{id}.json").read_text())


def test_it_says_what_is_left_out_and_which_cases_are_hard(mlcanon):
    run = mlcanon("vectors", "linear.fit", "-o", ".", "--cases", 20)
    assert "left out of some cases: coef, intercept" in run.out
    assert "Wrote 20 cases to 1 file in .: " in run.out
    file = json.loads(Path("linear.fit.json").read_text())
    assert file["left_out"] == {"coef": "sometimes", "intercept": "sometimes"}
    assert file["optional"] == ["sample_weight"]
    assert {(case["input_class"], case["hard"]) for case in file["cases"]} >= {
        ("plain", False),
        ("offset", True),
    }
    assert "0 cases  left out: centers" in mlcanon("vectors", "kmeans.fit", "-o", ".").out


def test_options_go_to_the_entries_that_take_them(mlcanon):
    options = ["--convention", "times n", "--tolerance", 1e-4, "--dtype", "float32", "--cases", 1]
    assert mlcanon("vectors", "tree.[bg]*[it]", "-o", ".", *options).code == 0
    files = [json.loads(Path(f"tree.{name}.json").read_text()) for name in ("best_split", "gini")]
    assert [(file["conventions"], file["tolerance"], file["dtype"]) for file in files] == [
        (["times n"], 1e-4, "float32"),
        ([], None, "float32"),
    ]


def test_it_replaces_its_own_files_and_keeps_the_rest(mlcanon):
    mlcanon("vectors", "tree.entropy", "-o", ".", "--cases", 1)
    Path("notes.txt").write_text("mine")
    before = contents(".")
    for cases in (1, 2):
        assert mlcanon("vectors", "tree.gini", "-o", ".", "--cases", cases).code == 0
    after = contents(".")
    assert len(json.loads(after.pop("tree.gini.json"))["cases"]) == 2
    assert after == before


@pytest.mark.parametrize("content", ["mine", "[1]", '{"id": "tree.entropy", "cases": []}'])
def test_another_file_of_the_same_name_stops_it_before_it_writes(mlcanon, content):
    Path("tree.gini.json").write_text(content)
    run = mlcanon("vectors", "tree", "-o", ".")
    assert run.code == 2
    assert "tree.gini.json does not hold" in run.err
    assert contents(".") == {"tree.gini.json": content.encode()}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["tree.ginni"], "matches none of the formulas and problems"),
        (["svm.duality"], "matches none of the formulas and problems"),
        (["tree", "--cases", 0], "--cases must be at least 1"),
        (["tree", "--dtype", "float16"], "'float64' or 'float32'"),
        (["tree", "--tolerance", "nan"], "at most 0.01"),
        (["tree.gini", "--tolerance", 1e-3], "only a problem takes a tolerance"),
        (["tree", "--convention", "nat"], '"nats"'),
        (["lda.fit", "--convention", "divisor n", "--convention", "divisor n-1"], "only one of"),
    ],
)
def test_bad_usage_is_named_and_writes_nothing(mlcanon, arguments, cause):
    run = mlcanon("vectors", *arguments, "-o", "out")
    assert run.code == 2
    assert cause in run.err
    assert contents(".") == {}


def test_a_file_is_no_folder(mlcanon):
    Path("out").write_text("mine")
    assert "out: it is a file" in mlcanon("vectors", "tree.gini", "-o", "out").err


def node_test():
    command = ["node", "--test", "--test-reporter=tap"]
    run = subprocess.run(command, capture_output=True, text=True, timeout=120)
    failed = [line.split()[-1] for line in run.stdout.splitlines() if line.startswith("not ok")]
    return run.returncode, failed


@pytest.mark.languages
def test_the_node_example_passes_right_code_and_fails_wrong_code(mlcanon):
    shutil.copytree(EXAMPLE, ".", dirs_exist_ok=True)
    slips = {
        "tree.gini": ("share * share", "share * share * (1 + 1e-9)"),
        "qlearning.epsilon_greedy": ("a === best", "q[a] === q[best]"),
        "svm.classify": ("+ b >= 0", "- b >= 0"),
        "lda.fit": ("classes.map(mean)", "classes.map(mean).reverse()"),
    }
    for id in slips:
        mlcanon("vectors", id, "-o", "vectors", "--cases", 24)
    assert node_test() == (0, [])

    source = Path("library.mjs").read_text()
    for right, wrong in slips.values():
        source = source.replace(right, wrong)
    Path("library.mjs").write_text(source)
    assert node_test() == (1, [*slips])
