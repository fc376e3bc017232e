"""What a user's type checker and imports see."""

import dataclasses
import importlib
import inspect
import subprocess
import sys
import typing

import pytest

from mlcanon.spec.catalogue.registry import families
from support.surface import MODULES, surface

# The adapter module runs on Python 3.7, so it imports these for type checkers alone.
FOR_CHECKERS_ONLY = {name: getattr(typing, name) for name in ("Callable", "Iterable", "Literal")}
FOR_CHECKERS_ONLY |= {"_P": typing.ParamSpec("_P"), "_R": typing.TypeVar("_R")}

# mypy --strict reports an ignore comment that is not needed, so each one proves a rejection.
SCRIPT = """
# mypy: disallow-any-expr
import numpy as np
from mlcanon.conformance import Report, check, judge
from mlcanon.conformance.adapter import implements
from mlcanon.reference import kernel, lda, svm, tree
from mlcanon.spec import Formula, entries

X, y = [[0.0, 1.0], [1.0, 0.0], [2.0, 2.0]], [-1, 1, 1]
model = svm.fit(X, y, C=1.0, kernel="rbf")
gap: float = model.duality_gap
impurity: float = tree.gini([0.5, 0.5])
gram = kernel.rbf(X, X, 0.5)
dual: float = svm.dual_objective(gram, model.labels(X), model.alpha)
means = lda.fit(X, [0, 1, 1]).means
report: Report = check("reference", only=["tree.*"], seed=1)
verdicts: list[str] = [finding.verdict for r in report.results for finding in r.findings]
passed: bool = judge("svm.fit_hard", {"X": X, "y": y}, {"b": model.b}).verdict == "pass"
entry = entries["tree.gini"]
if isinstance(entry, Formula):
    value, expression, latex = entry.evaluate(p=[1.0]), entry.expression, entry.latex()

@implements("tree.gini", dtype="float32")
def gini(p: list[float]) -> float:
    return 1 - sum(share * share for share in p)

mine: float = gini([1.0])

tree.gini("abc")  # type: ignore[arg-type]
svm.fit(X, y, C="1")  # type: ignore[arg-type]
svm.fit(X, y, kernel="cubic")  # type: ignore[arg-type]
model.b = 0.0  # type: ignore[misc]
check("reference", seed="1")  # type: ignore[arg-type]
gini("abc")  # type: ignore[arg-type]
"""


def test_mypy_accepts_a_users_script_and_rejects_wrong_types(tmp_path, pytestconfig):
    (tmp_path / "script.py").write_text(SCRIPT)
    # From the root, mypy finds the cache that checking the packages has left.
    mypy = [sys.executable, "-m", "mypy", "--strict", tmp_path / "script.py"]
    done = subprocess.run(mypy, cwd=pytestconfig.rootpath, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


def test_all_that_was_released_is_still_there(pytestconfig):
    pinned = pytestconfig.rootpath / "tests" / "fixtures" / "surface.txt"
    lines = [line.split(" | ") for line in pinned.read_text(encoding="utf-8").splitlines()]
    now = surface()
    lost = {name: set(facts) - set(now.get(name, ())) for name, *facts in lines}
    assert len(lost) > 400
    assert {name: facts for name, facts in lost.items() if facts} == {}


def public_signatures(module):
    for name in module.__all__:
        thing = getattr(module, name)
        if inspect.isfunction(thing) or dataclasses.is_dataclass(thing):
            yield name, thing
        for member, value in inspect.getmembers(thing) if inspect.isclass(thing) else ():
            function = value.fget if isinstance(value, property) else value
            if inspect.isfunction(function) and not member.startswith("_"):
                yield f"{name}.{member}", function


def holds_any(hint):
    parts = hint if isinstance(hint, list) else typing.get_args(hint)
    return hint is typing.Any or any(map(holds_any, parts))


@pytest.mark.parametrize("name", MODULES)
def test_no_public_signature_holds_any(name):
    module = importlib.import_module(f"mlcanon.{name}")
    assert module.__all__
    for label, thing in public_signatures(module):
        hints = typing.get_type_hints(thing, localns=FOR_CHECKERS_ONLY)
        loose = [key for key, hint in hints.items() if holds_any(hint) and key[0] != "_"]
        assert not loose, label


@pytest.mark.parametrize(
    ("imports", "absent"),
    [
        ([f"reference.{one}" for one in families()], {"sympy", "flint", "pytest", "sklearn"}),
        (["conformance.adapter"], {"sympy", "numpy", "numba"}),
        (["conformance.cli"], {"numba", "scipy", "mlcanon.spec.svm"}),
    ],
)
def test_an_import_loads_nothing_that_it_does_not_need(imports, absent):
    code = f"import sys, {', '.join(f'mlcanon.{name}' for name in imports)}; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    assert absent.isdisjoint(loaded.stdout.split())
