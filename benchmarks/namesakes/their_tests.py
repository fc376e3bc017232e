"""scikit-learn's own installed tests, with our classes where they name the namesakes.

Its own code keeps its own classes. A test counts for each of ours that it makes or fits.
"""

import inspect
import os
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Generator, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import pytest
import sklearn

from benchmarks.namesakes.comparing import namesakes
from benchmarks.speed.tables import heading, row
from mlcanon.reference import estimators

# The tests of `sklearn.svm._classes` and the like are in files of other names.
FILES = {
    "_classes": ["svm", "sparse", "tree"],
    "_classification": ["neighbors"],
    "_coordinate_descent": ["coordinate_descent", "sparse_coordinate_descent"],
    "_gb": ["gradient_boosting"],
    "_kmeans": ["k_means"],
    "_multilayer_perceptron": ["mlp"],
    "_regression": ["neighbors"],
    "_unsupervised": ["neighbors"],
}
# The first pattern that a failure's type and message match gives its kind.
KINDS = {
    "lacks a parameter": r"unexpected keyword|Invalid parameter|positional argument",
    "lacks an attribute": r"^AttributeError",
    "other error or warning": r"DID NOT|Regex pattern|^\w+Warning",
    "refuses": r"^(Value|Type)Error",
    "other": "",
}


def _files(name: str) -> Iterator[Path]:
    *package, module = namesakes()[name].__module__.split(".")[1:]
    folder = Path(sklearn.__file__).parent.joinpath(*package, "tests")
    for stem in FILES.get(module, [module.lstrip("_")]):
        yield from folder.glob(f"test_{stem}.py")


def _text(item: Any) -> str:
    """A test's source, with its parameters and whatever its module has under a name in it."""
    source = inspect.getsource(item.function)
    parts = [source, repr(getattr(getattr(item, "callspec", None), "params", ""))]
    for word in {*re.findall(r"\w+", source)} & vars(item.module).keys():
        value = vars(item.module)[word]
        if isinstance(value, dict | list | tuple):
            parts.append(repr(value))
        elif getattr(value, "__module__", None) == item.module.__name__:
            with suppress(TypeError):
                parts.append(inspect.getsource(value))
    return " ".join(parts)


class _Unmade:
    """Stands for an instance that cannot be made, so that only the tests which use it fail."""

    def __init__(self, name: str, error: TypeError, plugin: "_Exchange") -> None:
        self.failure = name, error, plugin

    def __repr__(self) -> str:
        return self.failure[0]

    def __getattr__(self, attribute: str) -> object:
        if attribute.startswith("__") or attribute == "failure":
            raise AttributeError(attribute)
        name, error, plugin = self.failure
        plugin.used.add(name)
        raise AttributeError(attribute) if plugin.collecting else error


class _Exchange:
    """A plugin of pytest."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names, self.collecting = names, True
        self.used: set[str] = set()
        self.outcomes: dict[str, Counter[str]] = defaultdict(Counter)
        self.failures: Counter[str] = Counter()
        self.private = pytest.MonkeyPatch()

    def _watch(self, name: str) -> None:
        kind = getattr(estimators, name)

        def new(made: type, *arguments: object, **keywords: object) -> object:
            self.used.add(name)
            try:
                inspect.signature(kind.__init__).bind(None, *arguments, **keywords)
            except TypeError as error:
                if self.collecting:
                    return _Unmade(name, error, self)
            return object.__new__(made)

        def fitted(model: object) -> bool:
            self.used.add(name)
            return hasattr(model, "model_")

        kind.__new__, kind.__sklearn_is_fitted__ = new, fitted

    def pytest_sessionstart(self) -> None:
        for name in self.names:
            self._watch(name)
            home = namesakes()[name].__module__
            self.private.setattr(sys.modules[home], name, getattr(estimators, name))
        for name in self.names:
            public = ".".join(namesakes()[name].__module__.split(".")[:2])
            setattr(sys.modules[public], name, getattr(estimators, name))

    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        self.private.undo()
        self.collecting, named = False, re.compile(rf"\b({'|'.join(self.names)})\b")
        items[:] = [item for item in items if named.search(_text(item))]

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self.failures[f"{report.nodeid} was not collected: {report.longreprtext[-300:]}"] += 1

    def pytest_runtest_setup(self) -> None:
        self.used.clear()

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Function, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if self.used and (report.failed or (report.passed and call.when == "call")):
            kind = "passes"
            if call.excinfo:
                said = " ".join(f"{call.excinfo.typename}: {call.excinfo.value}".split())
                kind = next(kind for kind, pattern in KINDS.items() if re.search(pattern, said))
                place = f"{item.path.name}::{item.originalname}"
                self.failures[f"{kind}: {place}: {re.sub(r'[0-9.e+-]{6,}', '…', said)[:140]}"] += 1
            for name in (*self.used, "all"):
                self.outcomes[name][kind] += 1
        return report


def run(names: Sequence[str]) -> None:
    """Prints the share that passes, and each failure. It leaves scikit-learn patched."""
    plugin = _Exchange(names)
    files = sorted({str(file) for name in names for file in _files(name)})
    options = ["-p", "no:cacheprovider", "-p", "no:terminal", "--continue-on-collection-errors"]
    pytest.main([*files, "-c", os.devnull, *options], [plugin])
    heading("scikit-learn's tests", "estimator", "tests", "share that passes", *KINDS)
    for name in (*names, "all"):
        counts = plugin.outcomes[name]
        share = f"{counts['passes'] / counts.total():.0%}" if counts else ""
        row([f"`{name}`", counts.total(), share, *(counts[kind] or "" for kind in KINDS)])
    print("", *(f"{n} × {line}" for line, n in sorted(plugin.failures.items())), sep="\n")
