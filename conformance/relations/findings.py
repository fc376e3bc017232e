"""A difference as a finding, with a script that shows it with the library alone."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import cast

import numpy as np

from mlcanon.conformance.cases.classes import FINDING_CLASSES
from mlcanon.conformance.judging.results import Finding, Json, Verdict, Wording
from mlcanon.conformance.relations.calls import Call, Lost
from mlcanon.conformance.relations.comparing import NOT_FINITE, largest
from mlcanon.conformance.relations.data import Array
from mlcanon.conformance.relations.deciding import Decision
from mlcanon.conformance.relations.effort import patience
from mlcanon.conformance.relations.trials import Trial
from mlcanon.conformance.transport.protocol import to_json
from mlcanon.spec.catalogue.relations import Relation

_ONLY_IMPRECISE = 1e-3
_SEEDS, _SHOWN = 200, 6
_INVARIANTS = {"names": "[:, None] == out", "axes": " @ out.T"}
_UP_TO = {"names": "the clusters' names", "axes": "the order, signs and rotation of its columns"}


def _script(trial: Trial, calls: Sequence[Call], lines: Sequence[str]) -> str:
    """The imports come first, and then the data that the calls read."""
    read = {name: array for call in calls for name, array in call.reads(trial.case.data).items()}
    data = [
        f"{name} = np.array({array.tolist()})".replace("nan", "np.nan")
        for name, array in read.items()
    ]
    moved = [line for line in lines if re.match(r"\s*(from \S+ )?import ", line)]
    imports = dict.fromkeys(
        ["import numpy as np", *map(str.strip, moved), *trial.model.subject.imports]
    )
    return "\n".join([*imports, "", *data, *(line for line in lines if line not in moved)])


def _unseeded(code: str) -> list[str]:
    return re.sub(r"=seed\b", "=0", code).splitlines()


def _brief(value: Array) -> str:
    numbers = [f"{one:.6g}" for one in value.flat[:_SHOWN]]
    return ", ".join(numbers + ["..."] * (value.size > _SHOWN))


def _once(calls: Sequence[Call], name: str, values: Sequence[Array]) -> list[str]:
    lines, done = [], ""
    for call, value in zip(calls, values, strict=True):
        lines += _unseeded(call.code.removeprefix(done).strip())
        lines += _unseeded(f"print({call.asked[name]})  # {_brief(value)}")
        done = call.code
    return lines


def _over_seeds(calls: Sequence[Call], name: str, up_to: str | None) -> list[str]:
    lines = ["first, second = [], []", f"for seed in range({_SEEDS}):", "    np.random.seed(seed)"]
    for side, call in zip(("first", "second"), calls, strict=True):
        source = call.asked[name]
        body = [*call.code.splitlines(), *([f"out = {source}"] if up_to else [])]
        body.append(f"{side}.append({'out' + _INVARIANTS[up_to] if up_to else source})")
        lines += [f"    {line}" for line in body]
    return [*lines, "print(np.mean(first, axis=0))", "print(np.mean(second, axis=0))"]


def _finding(
    trial: Trial, check: str, verdict: Verdict, wording: Wording, script: str, **more: object
) -> Finding:
    fields = {"got": None, "expected": None, **more}
    return Finding(
        check=check,
        input_class=trial.case.input_class,
        verdict=verdict,
        input={name: cast(Json, to_json(array)) for name, array in trial.case.data.items()},
        diagnosis=wording.text(),
        failures=1,
        script=script,
        _wording=wording,
        **fields,  # type: ignore[arg-type]
    )


def of_loss(trial: Trial, lost: Lost) -> Finding:
    trial = replace(trial, case=replace(trial.case, data=lost.data))
    lines = _unseeded("\n".join([lost.call.code, *list(lost.call.asked.values())[:1]]))
    script = _script(trial, [lost.call], lines)
    return _finding(trial, lost.check, "error", Wording(remarks=str(lost)), script)


def of_difference(
    relation: Relation, check: str, decision: Decision, conventions: Sequence[str]
) -> Finding:
    seen = decision.comparison
    differences = decision.mean or seen.differences
    name = max(differences, key=lambda one: largest({one: differences[one]}))
    error, up_to, trial = largest(differences), seen.up_to(name), seen.trial
    calls = [Call(one.code, {name: one.asked[name]}) for one in (seen.pair.expected, seen.pair.got)]
    values = [seen.expected.values[name], seen.got.values[name]]
    lines = _over_seeds(calls, name, up_to) if decision.mean else _once(calls, name, values)

    verdict: Verdict = "unstable" if FINDING_CLASSES[trial.case.input_class].hard else "wrong"
    if error < _ONLY_IMPRECISE or (decision.stops_early and verdict == "wrong"):
        verdict = "imprecise"
    is_finite = all(np.isfinite(one).all() for one in values) or error < NOT_FINITE / 1e6
    said = f"{name} differs by {error:.2g} of its size" if is_finite else f"{name} is not finite"
    said += f", up to {_UP_TO[up_to]}" if up_to else ""
    remarks = [said + (", in the mean over many seeds." if decision.mean else ".")]
    if decision.stops_early:
        settings = ", ".join(f"{key}={value}" for key, value in patience(trial.model).items())
        remarks.append(f"A solver stops early and does not warn: the two agree with {settings}.")
    for one in conventions:
        remarks.append(f'This is the convention "{one}": {relation.conventions[one]}.')
    if conventions:
        remarks.append("If it is meant, declare it with --convention.")
    return _finding(
        trial,
        check,
        "convention" if conventions else verdict,
        Wording(relation.checks[check], " ".join(remarks)),
        _script(trial, calls, lines),
        expected=None if decision.mean else to_json(values[0]),
        got=None if decision.mean else to_json(values[1]),
        variants=tuple(conventions),
        error=float(f"{error:.2g}") if is_finite else float("inf"),
        outputs=(name,),
        compared=name,
        warned=seen.expected.warned or seen.got.warned,
    )
