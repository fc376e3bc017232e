"""The unmutated run of a family: its cases, their answers, and the code that each one reaches."""

import copyreg
import hashlib
import os
import pickle
import re
import sys
import time
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path

from benchmarks.mutation import asking, large
from benchmarks.mutation.probes import Probes
from benchmarks.mutation.source import Modules, Place, folder, imported_by
from mlcanon.conformance import families
from mlcanon.conformance.cases.classes import FINDING_CLASSES, InputClass
from mlcanon.conformance.cases.generate import Case
from mlcanon.conformance.judging.ask import cases_for
from mlcanon.conformance.judging.checks import Checked, Failure
from mlcanon.conformance.judging.declared import entry_for

_KEPT_FOR_A_FAMILY = 8
_JUDGES = ("cases", "conditions", "families", "judging")


@dataclass(frozen=True, eq=False)
class Run:
    """One default case, and what the unmutated reference made of it."""

    id: str
    case: Case
    answer: asking.Message
    seconds: float
    tallied: Checked | None
    """Only where a tally will need it. Any other case is judged when a mutant fails on it."""


@dataclass(frozen=True)
class Trace:
    runs: tuple[Run, ...]
    passes: Mapping[Place, int]
    """Bit i is set if run i passes the place."""
    seconds: float

    def reaching(self, places: Iterable[Place]) -> list[Run]:
        bits = 0
        for place in places:
            bits |= self.passes.get(place, 0)
        return [run for at, run in enumerate(self.runs) if bits >> at & 1] if bits else []


def _class_named(name: str) -> InputClass:
    return FINDING_CLASSES[name]


copyreg.pickle(InputClass, lambda one: (_class_named, (one.name,)))  # it holds closures


def _plain(checked: Checked) -> Checked:
    """Its part in tallies, without the values that a report would show, which may not pickle."""

    def bare(failure: Failure) -> Failure:
        return Failure(failure.check, replace(failure.case), failure.verdict)

    tallied = {check: one and bare(one) for check, one in checked.tallied.items()}
    return Checked(replace(checked.case), checked.reply, tallied=tallied)


def record(modules: Modules, family: str, is_large: bool) -> Trace:
    """Of its large cases or its small ones. It replaces the reference, so it belongs in a fork."""
    began, probes = time.process_time(), Probes(modules)
    runs: list[Run] = []
    passes: dict[Place, int] = defaultdict(int)
    for id in asking.offered(family):
        offer = asking.offer(id)
        has_tally = not is_large and any(one.mostly for one in families.checks(entry_for(offer)))
        for case in large.cases(offer) if is_large else cases_for(offer, 0, None):
            if not runs:  # so that no case is timed with the imports
                asking.ask(id, case)
            start = time.process_time()
            answer = asking.ask(id, case)
            seconds = time.process_time() - start
            for place in probes.take():
                passes[place] |= 1 << len(runs)
            tallied = has_tally and not case.forms and _plain(asking.checked(id, case, answer))
            runs.append(Run(id, replace(case), answer, seconds, tallied or None))
    return Trace(tuple(runs), dict(passes), time.process_time() - began)


def _spec_files(family: str) -> list[Path]:
    root, parts, files = folder("mlcanon.spec"), [family, "language", "evaluation", "catalogue"], []
    for part in parts:
        for file in sorted(set((root / part).rglob("*.py")) - {root / part / "laws.py"}):
            files.append(file)
            named = re.findall(r"mlcanon\.spec(?:\.| import )(\w+)", file.read_text("utf-8"))
            parts += sorted(set(named) - set(parts))
    return files


def path(cache: Path, modules: Modules, family: str, is_large: bool) -> Path:
    """Named by everything that the trace depends on."""
    suite, here = folder("mlcanon.conformance"), Path(__file__).parent
    files = [
        *_spec_files(family),
        *sorted(file for room in _JUDGES for file in (suite / room).rglob("*.py")),
        *(suite / "transport" / name for name in ("_serving.py", "_values.py", "protocol.py")),
        suite / "targets" / "reference_adapter.py",
        *(here / f"{name}.py" for name in ("asking", "loading", "native", "probes", "tracing")),
        *[here / "large.py"] * is_large,
    ]
    texts = [file.read_text("utf-8") for file in files]
    texts += [modules[name].text for name in sorted(imported_by(modules, family))]
    texts += [sys.version, *map(version, ("numpy", "scipy", "sympy", "python-flint"))]
    return cache / f"{family}-{hashlib.sha256(repr(texts).encode()).hexdigest()[:20]}.pickle"


def load(file: Path) -> Trace | None:
    try:
        trace: Trace = pickle.loads(file.read_bytes())
    except FileNotFoundError:
        return None
    return trace


def store(file: Path, trace: Trace) -> None:
    """Whole or not at all, since several runs may share the folder."""
    file.parent.mkdir(parents=True, exist_ok=True)
    partial = file.with_suffix(f".{os.getpid()}")
    partial.write_bytes(pickle.dumps(trace))
    partial.replace(file)
    siblings = file.parent.glob(f"{file.name.partition('-')[0]}-*.pickle")
    for old in sorted(siblings, key=os.path.getmtime)[:-_KEPT_FOR_A_FAMILY]:
        old.unlink(missing_ok=True)
