"""The JSON Schema accepts what mlcanon writes, names all of it, and rejects what is broken."""

import copy
import json
import re
import subprocess
from functools import reduce
from importlib.resources import files
from operator import getitem
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator, ValidationError

from mlcanon.conformance.judging.ask import cases_for
from mlcanon.conformance.transport.protocol import Offer, read_handshake, read_reply, write_request
from mlcanon.conformance.transport.session import python_command
from mlcanon.spec import entries
from support.schemas import SCHEMA, validate, validator
from support.transport import HEADER, PATIENCE, adapter_command

KINDS = ["handshake", "request", "reply", "report", "baseline", "vectors"]

ADAPTER = """
import numpy as np
describe("mylib", "2.0")
implements("tree.gini", dtype="float32")(lambda p: 1 - (p**2).sum())
implements("tree.entropy", conventions=["nats"])(lambda p: 1 / 0)
implements("tree.misclassification")(lambda p: __import__("warnings").warn("none"))
implements("kernel.linear", label="odd")(lambda X, Z: np.array([[np.nan, np.inf, -np.inf]]))
implements("mlp.fit", dtype="float32")(lambda weights, **_: {"weights": weights, "cost": np.nan})
@implements("svm.fit", tolerance=1e-3)
def svm(X):
    raise Unsupported("no kernels")
"""


def named(data, kind):
    """The schema allows unknown fields, so it takes this to notice one that it lacks."""
    assert data.keys() <= SCHEMA["$defs"][kind]["properties"].keys()


def test_the_schema_is_one_and_needs_no_other_file():
    Draft202012Validator.check_schema(SCHEMA)
    references = re.findall(r'"\$(?:ref|id)": "(.*?)"', json.dumps(SCHEMA))
    assert set(references) == {f"#/$defs/{name}" for name in SCHEMA["$defs"]}
    assert SCHEMA["anyOf"] == [{"$ref": f"#/$defs/{kind}"} for kind in KINDS]


def test_real_traffic(tmp_path):
    (tmp_path / "adapter.py").write_text(HEADER + ADAPTER)
    command, pipe = python_command(tmp_path / "adapter.py"), subprocess.PIPE
    requests, replies = [], []
    with subprocess.Popen(command, stdin=pipe, stdout=pipe) as target:
        line = target.stdout.readline()
        named(handshake := validate("handshake", line), "handshake")
        for offer in read_handshake(line).offers:
            for case in cases_for(offer, 0, 2):
                request = write_request(len(requests) + 1, offer, case.inputs)
                target.stdin.write(request)
                target.stdin.flush()
                requests.append(validate("request", request))
                replies.append(validate("reply", target.stdout.readline()))
    for kind, messages in [("offer", handshake["implements"]), ("request", requests)]:
        for message in messages:
            named(message, kind)
    assert {key for one in replies for key in one} == set(SCHEMA["$defs"]["reply"]["properties"])
    assert [["NaN", "Infinity", "-Infinity"]] in [one.get("answer") for one in replies]
    types = {kind for one in requests for kind in one["types"].values()}
    assert types == {"float64", "float32", "float32[]", "int64"}


def test_the_handshake_of_an_adapter_that_cannot_start(tmp_path):
    command = adapter_command(tmp_path, "import absent_library")
    line = subprocess.run(command, capture_output=True, timeout=PATIENCE).stdout
    assert "absent_library" in validate("handshake", line)["error"]


def test_every_entry_has_a_valid_request():
    for id, entry in entries.items():
        if entry.kind in ("formula", "problem"):
            (case,) = cases_for(Offer(id), 0, 1)
            validate("request", write_request(1, Offer(id), case.inputs))


def test_the_messages_in_the_docs_are_valid_and_are_read():
    page = (Path(__file__).parents[2] / "docs" / "protocol.md").read_text(encoding="utf-8")
    seen = []
    for line in re.findall(r'\{"(?:protocol|request)": [^`\n]*\}', page):
        kind = "handshake" if "protocol" in line else "request" if "types" in line else "reply"
        seen.append(kind)
        validate(kind, line)
        assert (read_reply(line.encode(), 1) is not None) == (kind == "reply")
    assert set(seen) == {"handshake", "request", "reply"}


def test_a_real_report_and_baseline(mlcanon):
    gone = {"id": "tree.gini", "check": "crash", "input_class": "plain", "verdict": "error"}
    Path("old.json").write_text(json.dumps({"schema": 1, "cases": 1, "findings": [gone]}))
    options = [mlcanon.file(HEADER + ADAPTER), "--cases", 1, "--only", "tree", "--only", "svm"]
    mlcanon("check", *options, "--only", "kernel", "--baseline", "old.json", "--json", "out.json")
    named(report := validate("report", Path("out.json").read_bytes()), "report")
    assert {one["verdict"] for one in report["results"]} == {"pass", "error", "unchecked"}
    named(report["gone"][0], "known")
    for result in report["results"]:
        named(result, "result")
        for finding in result["findings"]:
            named(finding, "finding")
    mlcanon("check", *options, "--baseline", "new.json", "--update-baseline")
    assert validate("baseline", Path("new.json").read_bytes())["findings"]


def test_every_bundled_baseline():
    bundled = [one for one in files("mlcanon.conformance.targets").iterdir() if ".json" in one.name]
    examples = list((Path(__file__).parents[2] / "conformance/examples").glob("*/*baseline*.json"))
    assert len(bundled) >= 3
    for path in bundled + examples:
        validate("baseline", path.read_bytes())


def test_real_vectors(mlcanon):
    ids = ["qlearning.optimal_values", "lda.fit", "pca.fit", "qlearning.epsilon_greedy"]
    fields = set()
    for id in ids:
        assert mlcanon("vectors", id, "--cases", 2, "-o", "out").code == 0
        named(vectors := validate("vectors", Path("out", f"{id}.json").read_bytes()), "vectors")
        for case in vectors["cases"]:
            named(case, "vector")
            fields.update(*case["outputs"].values())
    assert fields == set(SCHEMA["$defs"]["expectation"]["properties"])


KNOWN = {"id": "a.b", "check": "value", "input_class": "plain", "verdict": "wrong"}
OPTIONS = {"conventions": [], "dtype": "float64", "tolerance": None}
FINDING = KNOWN | {"known": False, "reason": "", "input": {"p": [1.0]}, "got": "NaN"}
FINDING |= {"expected": 0, "diagnosis": "", "failures": 1, "offsets": {}}
RESULT = {"id": "a.b", "label": "x", "verdict": "wrong", "findings": [FINDING], **OPTIONS}
RESULT |= dict.fromkeys(["cases", "judged", "declined", "refused", "not_run"], 1)
RESULT |= {"unjudged_classes": [], "unjudged_outputs": []}
OUTPUT = {"shape": [2], "expected": [1, None], "allowance": [0, None]}
SOUND = {
    "handshake": {"protocol": 1, "implements": [{"id": "a.b"}]},
    "request": {"request": 1, "id": "a.b", "label": "x", "inputs": {"X": [[1]]}, "types": {}},
    "reply": {"request": 1, "answer": {"coef": [1, "NaN"]}},
    "report": {"schema": 1, "passed": False, "mlcanon": "1", "target": "t", "target_version": None}
    | {"seed": 0, "cases": None, "strict": False, "results": [RESULT], "gone": [], "notes": []},
    "baseline": {"schema": 1, "findings": [KNOWN]},
    "vectors": {"schema": 1, "mlcanon": "1", "id": "a.b", "kind": "formula", "seed": 0, **OPTIONS}
    | {"optional": [], "left_out": {}}
    | {"cases": [{"input_class": "plain", "hard": False, "inputs": {}, "outputs": {"v": OUTPUT}}]},
}
ABSENT = object()
BREAKS = {
    "handshake": [
        ("protocol", 2),
        ("implements", ABSENT),
        ("implements", []),
        ("error", "beside implements"),
        ("implements/0/id", "gini"),
        ("implements/0/dtype", "half"),
        ("implements/0/tolerance", 0.1),
    ],
    "request": [("request", 1.5), ("inputs/X", [["1"]]), ("inputs/X", []), ("types/X", "int32")],
    "reply": [
        ("request", ABSENT),
        ("answer", ABSENT),
        ("answer", None),
        ("error", "beside an answer"),
        ("answer/coef/1", "nan"),
        ("answer/coef", {"0": 1}),
    ],
    "report": [
        ("schema", 2),
        ("passed", ABSENT),
        ("results/0/verdict", "fine"),
        ("results/0/judged", -1),
        ("results/0/findings/0/verdict", "pass"),
        ("results/0/findings/0/input", ABSENT),
    ],
    "baseline": [
        ("schema", ABSENT),
        ("seeds", 0),
        ("findings/0/check", ABSENT),
        ("findings/0/reasons", ""),
        ("findings/0/intermittent", "yes"),
    ],
    "vectors": [
        ("kind", "law"),
        ("left_out/v", "never"),
        ("cases/0/outputs", {}),
        ("cases/0/outputs/v/allowance/0", -1),
        ("cases/0/outputs/v/expected/0", "NaN"),
        ("cases/0/outputs/v/up_to", "sign"),
        ("cases/0/outputs/v/alternatives", [{"at": 0}]),
    ],
}


@pytest.mark.parametrize("kind", KINDS)
def test_broken_data_is_rejected(kind):
    assert [other for other in KINDS if validator(other).is_valid(SOUND[kind])] == [kind]
    for path, value in BREAKS[kind]:
        broken = copy.deepcopy(SOUND[kind])
        *parents, last = [int(key) if key.isdigit() else key for key in path.split("/")]
        if value is ABSENT:
            del reduce(getitem, parents, broken)[last]
        else:
            reduce(getitem, parents, broken)[last] = value
        with pytest.raises(ValidationError):
            validate(kind, json.dumps(broken))
        assert not Draft202012Validator(SCHEMA).is_valid(broken), path


def test_a_bare_nan_is_no_json():
    with pytest.raises(ValueError, match="NaN is not JSON"):
        validate("reply", '{"request": 1, "answer": NaN}')
