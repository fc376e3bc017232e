"""Python that shows a finding without mlcanon: the library's own calls, or the adapter's."""

import inspect
import json
import os
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from mlcanon.conformance import adapter
from mlcanon.conformance.cases.generate import Case
from mlcanon.conformance.judging.results import Finding
from mlcanon.conformance.reporting.text import printable
from mlcanon.conformance.transport import _forms
from mlcanon.conformance.transport.protocol import Offer, write_request

_STAND_IN = """\
import runpy
import sys
import types

try:
    from numpy import array
except ImportError:
    def array(values, dtype): return values

# The adapter is loaded with a stand-in for mlcanon.
offered = {{}}
def implements(id, label="default", **options):
    return lambda function: offered.setdefault((id, label), function)
stand_in = sys.modules["mlcanon.conformance.adapter"] = types.ModuleType("adapter")
stand_in.implements, stand_in.describe = implements, lambda name, version=None: None
stand_in.Unsupported = type("Unsupported", (Exception,), {{}})
{private}sys.argv = {arguments!a}
sys.path.append({folder!a})
runpy.run_path(sys.argv[0])"""
_PRIVATE = "stand_in._DENSE = stand_in._FORMS = stand_in._LAYOUTS = stand_in._SPARSE = ()\n"
_LONGEST_COMMENT = 600


def _comment(text: str) -> list[str]:
    shown = printable(" ".join(text.split()))[:_LONGEST_COMMENT]
    return textwrap.wrap(shown, 98, initial_indent="# ", subsequent_indent="# ")


def _formed(forms: Mapping[str, str]) -> Iterator[str]:
    if not set(forms.values()).isdisjoint((*adapter._SPARSE, *adapter._LAYOUTS)):
        yield "\nimport importlib\nfrom typing import Any\n"
        yield f"_SPARSE, _FILLING = {adapter._SPARSE}, {_forms._FILLING}\n"
        yield inspect.getsource(_forms.formed)
        yield inspect.getsource(_forms._sparse)
    for name, form in forms.items():
        is_type = form not in adapter._FORMS
        yield f"{name} = " + (
            f"{name}.astype({form!r})" if is_type else f"formed({name}, {form!r})"
        )


def _arguments(offer: Offer, case: Case, finding: Finding, maker: str) -> dict[str, str]:
    """The source of each that the function takes, with the types that the worker gives them."""
    sources = dict.fromkeys(offer.required, "None")
    for name, value in case.inputs.items():
        if not (offer.any_inputs or name in offer.inputs):
            continue
        is_stored = name in finding.input
        # One number of a large input tells its type.
        sample = value if is_stored else _first(value)
        request = json.loads(write_request(1, offer, {name: sample}))
        data, kind = request["inputs"][name], request["types"].get(name, "")
        text = repr(data) if is_stored else f"given[{name!r}]"
        if kind.endswith("[]"):
            text = f"[{maker}(part, {kind[:-2]!r}) for part in {text}]"
        elif isinstance(data, list):
            text = f"{maker}({text}, {kind!r})"
        sources[name] = text
    return sources


def _first(value: Any) -> object:
    if isinstance(value, list):
        return list(map(_first, value))
    return value.flat[:1] if getattr(value, "ndim", 0) else value


def _inputs(arguments: Mapping[str, str], case: Case, finding: Finding, name: str) -> list[str]:
    lines = [f"{key} = {source}" for key, source in arguments.items()]
    if finding.recipe:
        advice = f"First write input.json: repeat the check with --input {name} > input.json"
        lines[:0] = [*_comment(advice), "import json", 'given = json.load(open("input.json"))']
    return [*lines, *_formed({key: case.forms[key] for key in case.forms if key in arguments})]


def needed(finding: Finding) -> list[str]:
    """The outputs that a script prints."""
    compared = finding.compared.partition("[")[0]
    return compared.split(" and ") if compared else list(finding.outputs)


def _prints(finding: Finding, sources: Sequence[str]) -> list[str]:
    """Where `got` is worked out from the outputs, those stand beside the condition."""
    _, bracket, index = finding.compared.partition("[")
    got, expected = ", ".join(sources), repr(finding.expected)
    lines = _comment(finding._wording.text())
    if bracket:
        lines.insert(0, "from numpy import hstack, ravel")
        got = f"hstack([ravel(part) for part in [{got}]])[{index}"
    if finding.expected is None and finding.compared:
        expected = '"finite numbers"'
    elif (
        not finding.compared and not isinstance(finding.got, Mapping) and finding._wording.statement
    ):
        lines += _comment(f"From these it finds {finding.got}, where {finding.expected} is due.")
        expected = repr(f"that {finding._wording.statement}")
    return [*lines, f'print("got     ", {got})', f'print("expected", {expected})']


def of_library(offer: Offer, case: Case, finding: Finding, name: str, calls: Any) -> str:
    """From a worker's transcript. Empty if that does not give what the finding is about."""
    if not calls or calls["raises"] != (finding.check == "exception"):
        return ""
    sources = [calls["outputs"].get(one) for one in needed(finding)]
    if not calls["raises"] and not all(sources):
        if finding.compared or not calls["others"]:
            return ""
        sources = [*calls["others"], *filter(None, sources)]
    ending = _comment(finding.diagnosis) if calls["raises"] else _prints(finding, sources)
    arguments = _arguments(offer, case, finding, "np.array")
    read = {key: text for key, text in arguments.items() if "(" in text}
    parts = [["import numpy as np", *calls["imports"]], _inputs(read, case, finding, name)]
    return "\n\n".join("\n".join(part) for part in (*parts, calls["lines"], ending) if part)


def of_adapter(
    offer: Offer, case: Case, finding: Finding, name: str, command: Sequence[str], is_ours: bool
) -> str:
    """`command` is the adapter's path, and its arguments."""
    path = command[0].removeprefix(os.path.realpath("") + os.sep)
    loading = _STAND_IN.format(
        private=_PRIVATE * is_ours,
        arguments=[path, *command[1:]],
        folder=os.path.dirname(path) or ".",
    )
    arguments = _arguments(offer, case, finding, "array")
    keywords = ", ".join(f"{key}={key}" for key in arguments)
    call = f"answer = offered[{offer.id!a}, {offer.label!a}]({keywords})"
    sources = [f"answer[{one!r}]" for one in needed(finding) if one != "value"] or ["answer"]
    ending = (
        _prints(finding, sources)
        if finding.outputs
        else [*_comment(finding.diagnosis), "print(answer)"]
    )
    return "\n".join([loading, "", *_inputs(arguments, case, finding, name), call, "", *ending])
