"""The harness that scores the suite on mutants of the reference."""

import ast
import json
import subprocess
import sys
from fractions import Fraction
from pathlib import Path
from textwrap import dedent

import pytest

from benchmarks.mutation import large, listed, report, rule, sampling, source, survivors
from benchmarks.mutation.mutants import Program, mutants
from benchmarks.mutation.outcome import Outcome
from benchmarks.mutation.report import Row, Score
from benchmarks.mutation.study import Study
from mlcanon.conformance import families
from mlcanon.conformance.transport.protocol import Offer
from mlcanon.spec import entries

ROOT = Path(__file__).resolve().parents[2]


def module(text, path="toy/_code.py"):
    return source.Module(path, dedent(text))


def results(statement):
    return {one.after for one in mutants(module(f"def f():\n    {statement}"))}


def kept(text):
    """The lines that hold a mutant, of those that the rule keeps before any case is traced."""
    own = module(text)
    program, lines = Program({own.name: own}), own.text.splitlines()
    live = (one for one in mutants(own) if not program.reach(own, one.site.node).left_out)
    return {lines[one.line - 1].strip() for one in live}


@pytest.fixture(scope="module")
def reference():
    return source.read()


@pytest.mark.parametrize(
    ("statement", "expected"),
    [
        ("a + b * c", {"a - b * c", "a + b / c"}),
        ("a -= b", {"a += b"}),
        ("-a", {"a"}),
        ("not a", {"a"}),
        ("f(0)", {"f(1)", "f(-1)"}),
        ("0 ** a", {"1 ** a", "(-1) ** a", "0 * a"}),
        ("f(0.5, 0.0)", {"f(1.0, 0.0)", "f(0.25, 0.0)", "f(0.5, 1.0)"}),
        ("f(True, None, 'text')", {"f(False, None, 'text')"}),
        ("a < b", {"a <= b", "a >= b"}),
        ("a == b is c", {"a != b is c", "a == b is not c"}),
        ("a and b", {"a or b"}),
        ("range(n)", {"range(1, n)", "range(n - 1)", "range(n + 1)"}),
        ("range(a, b)", {"range(a + 1, b)", "range(a, b - 1)", "range(a, b + 1)"}),
        ("X[i, j]", {"X[i - 1, j]", "X[i, j - 1]", "X[j, i]"}),
        ("X[a:b]", {"X[a + 1:b]", "X[a:b - 1]"}),
        ("X[2]", {"X[3]", "X[1]"}),
        ("min(a.argmax(), b.max)", {"max(a.argmax(), b.max)", "min(a.argmin(), b.max)"}),
    ],
)
def test_operators(statement, expected):
    assert results(statement) == expected


def test_a_mutant_changes_its_own_place_alone():
    own = module("def f(a, b):\n    return [a + b, a + b]")
    answers = []
    for one in mutants(own):
        exec(one.source(), names := {})
        answers.append(names["f"](5, 2))
    assert answers == [[3, 7], [7, 3]]
    assert ast.dump(own.tree) == ast.dump(ast.parse(own.text))


def test_ids_are_distinct_and_survive_edits_elsewhere():
    text = "class A:\n    def f(self):\n        a += b\n        a += b\n"
    ids = [one.id for one in mutants(module(text))]
    assert ids == ["toy._code.A.f: a += b => a -= b", "toy._code.A.f: a += b => a -= b #2"]
    edited = "def g():\n    a += b\n" + text.replace("self):", "self):\n        c = a + b")
    assert set(ids) < {one.id for one in mutants(module(edited))}


def test_the_rule_leaves_out_validation_with_what_only_serves_it():
    assert kept("""
        from mlcanon.reference._core import validate
        LIMIT = 10
        FLOOR = 1e-300
        def f(
            x: tuple[int, 1],
            most=3,
            scale=2.0,
        ):
            x = validate.real("x", x, above=0)
            size = abs(x) + 1
            if size > LIMIT * most:
                raise ValueError(f"{x + 1}")
            return max(x, FLOOR) * scale
    """) == {
        "FLOOR = 1e-300",
        "scale=2.0,",
        "return max(x, FLOOR) * scale",
    }


def test_the_rule_leaves_out_work_estimates_progress_and_warnings():
    assert kept("""
        from mlcanon.reference._core import convergence
        from mlcanon.reference._core import threads
        from mlcanon.reference._core.progress import Progress
        def f(n, table, progress=False):
            late = 0
            with Progress("f", enabled=progress, total=n + 1) as shown:
                shown.update(n - 1)
                table.update(n - 2)
                late += n > 5
            if late > 1:
                convergence.warn("late" * 2)
            return threads.over_blocks(
                g,
                n - 3,
                8 * n,
            )
    """) == {"table.update(n - 2)", "n - 3,"}


def test_a_constant_counts_if_any_module_computes_with_it():
    text = "A, B, C = 1.5, 2.5, 3.5\nD = 4 * C\nE = 5.5\nRED, GREEN = range(2)"
    user = """
        from mlcanon.reference.toy import _code
        from mlcanon.reference.toy._code import A, RED
        def f():
            return A, _code.D, RED
    """
    own, other = module(text), module(user, "toy/_user.py")
    program = Program({own.name: own, other.name: other})
    live = [one for one in mutants(own) if not program.reach(own, one.site.node).left_out]
    assert {one.id.partition(":")[0][-1] for one in live} == {"A", "C", "D"}
    assert {program.reach(own, one.site.node).lines for one in live} == {
        frozenset([("toy._user", 5, 4)])
    }


def test_every_listed_part_exists(reference):
    entries = [e for table in (listed.SPEED, listed.NO_OUTPUT) for es in table.values() for e in es]
    assert [e for e in entries if not any(rule.named(one, e) for one in reference.values())] == []


def test_quotas_give_each_family_its_floor_and_the_rest_in_proportion():
    sizes = {"few": 7, "some": 40, "many": 1000, "most": 3000}
    assert sampling.quotas(sizes, 419) == {"few": 7, "some": 12, "many": 100, "most": 300}
    assert sampling.quotas(sizes, 10**6) == sizes


def test_a_sample_is_stable_and_a_fresh_one_is_apart():
    ids = [str(number) for number in range(500)]
    first = set(sampling.draw(ids, 0, 50))
    assert len(first - set(sampling.draw([*ids[1:], "new"], 0, 50))) <= 1
    second = set(sampling.draw(ids, 1, 200, [(0, 50)]))
    third = set(sampling.draw(ids, 2, 200, [(0, 50), (1, 200)]))
    assert len(first | second | third) == 450


def test_the_score_sets_aside_only_survivors_with_a_reason():
    (mutant,) = mutants(module("def f():\n    a + b"))
    equivalent, allowed = survivors.Reason("equivalent", "why"), survivors.Reason("allowed", "why")
    caught = [Row(mutant, Outcome(caught="wrong"), why) for why in (None, None, equivalent)]
    left = [Row(mutant, Outcome(), why) for why in (None, equivalent, equivalent, allowed)]
    score = report.scores([*caught, *left, Row(mutant, Outcome(unfinished=True), None)])["toy"]
    assert score == Score(caught=3, equivalent=2, allowed=1, missed=2)
    assert (score.raw, score.adjusted) == (Fraction(3, 8), Fraction(3, 5))


def test_the_goals_are_85_percent_in_a_family_and_95_overall():
    met = {"a": Score(17, missed=3), "b": Score(equivalent=2), "all": Score(19, missed=1)}
    assert report.shortfalls(met) == []
    short = {"a": Score(16, 50, missed=3), "all": Score(18, missed=1)}
    assert report.shortfalls(short) == ["a", "all"]


def test_the_weighted_score_undoes_the_floors():
    drawn = {"few": Score(10), "many": Score(5, missed=5), "all": Score(15, missed=5)}
    score, error = report.weighted(drawn, {"few": 10, "many": 90})
    # All of `few` was drawn. Of `many`, a half has the variance (1 − 10/90)·¼/9.
    assert score == pytest.approx(0.1 + 0.9 / 2)
    assert error == pytest.approx(0.9 * (8 / 9 / 4 / 9) ** 0.5)


def test_reduced_cases_keep_their_ladders_and_their_shapes():
    offer = Offer("linear.fit", any_inputs=True, large=True, forms=("csr",))
    cases = {case.input_class.name: case for case in large.cases(offer)}
    assert {name: case.inputs["X"].shape for name, case in cases.items()} == {
        "many_rows": (137, 5),
        "many_raw_rows": (137, 4),
        "fill_value": (137, 4),
        "many_columns": (55, 21),
        "wide_table": (11, 41),
        "large_csr": (41, 11),
    }
    assert cases["large_csr"].forms["X"] == "csr"
    assert families.ladders_of(entries["linear.fit"])["wide_table"].sizes(301)["n"] == 37


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ('kind = "hard"\nreason = "x"\nids = ["toy.f: a => b"]', "give a kind"),
        ('kind = "allowed"\nreason = " "\nids = ["toy.f: a => b"]', "a reason"),
        ('kind = "allowed"\nreason = "x"\nids = ["svm.f: a => b"]', "no id of toy"),
        ('kind = "allowed"\nreason = "x"\nids = ["toy.f", "toy.f"]', "two reasons"),
    ],
)
def test_a_bad_reason_is_refused(tmp_path, fields, message):
    (tmp_path / "toy.toml").write_text(f"[[survivors]]\n{fields}")
    with pytest.raises(ValueError, match=message):
        survivors.read("toy", tmp_path)


def test_the_reasons_name_existing_mutants(reference):
    written = {id for file in survivors.FOLDER.glob("*.toml") for id in survivors.read(file.stem)}
    used = [m for m in reference.values() if any(id.startswith(f"{m.name}.") for id in written)]
    assert written - {one.id for own in used for one in mutants(own)} == set()


@pytest.mark.skipif(sys.platform != "linux", reason="the harness forks, and caps memory")
def test_a_small_sample(tmp_path):
    size = 12 * len(Study(tmp_path, 1, print).sizes)
    options = [
        "--only=reinforce",
        f"--sample={size}",
        f"--cache={tmp_path}",
        f"--json={tmp_path}/out",
    ]
    command = [sys.executable, "-m", "benchmarks.mutation", *options]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode in (0, 1), done.stderr
    found = json.loads((tmp_path / "out").read_text())
    score = found["scores"]["all"]
    assert done.returncode == (score["score"] < 0.95)
    assert score["mutants"] == 12
    assert score["raw"] >= 0.75
    # A harness that broke every mutant would catch them all, as errors.
    assert sum(one["caught"] == "wrong" for one in found["mutants"]) >= 4
    assert not any(one["unfinished"] for one in found["mutants"])
    assert found["population"]["reinforce"]["not reached"] > 0  # `train`
