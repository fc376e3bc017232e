"""Files of every format stay readable. No test here draws a case, so a release may add any."""

import json
import re
import shutil
from pathlib import Path

import pytest
from jsonschema import ValidationError

from mlcanon.conformance import check
from mlcanon.conformance.reporting import baseline_file
from mlcanon.conformance.targets.reference_adapter import solver
from mlcanon.spec import entries
from support.schemas import validate
from support.vectors import verdicts

FOLDER = Path(__file__).parents[1] / "fixtures" / "format-1"
FILES = {"baseline": "baseline.json", "report": "report.json", "vectors": "lda.fit.json"}


def stored(kind):
    return validate(kind, (FOLDER / FILES[kind]).read_bytes())


def holds(new, old):
    """A later release may add fields, and may change none."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


@pytest.mark.parametrize("format", range(1, baseline_file.SCHEMA + 1))
def test_the_baseline_is_read_whole(format, tmp_path):
    path = FOLDER.with_name(f"format-{format}") / "baseline.json"
    baseline_file.write(baseline_file.read(path), tmp_path / "copy.json")
    copy = validate("baseline", (tmp_path / "copy.json").read_bytes())
    assert holds(copy, validate("baseline", path.read_bytes()) | {"schema": baseline_file.SCHEMA})


def test_the_report_replays_and_the_baseline_knows_its_findings():
    options = {"replay": FOLDER / "report.json", "baseline": FOLDER / "baseline.json"}
    report, old = check(FOLDER / "adapter.py", **options), stored("report")
    assert report.passed
    assert report.to_dict().keys() >= old.keys()
    failing = [result for result in old["results"] if result["findings"]]
    assert len(failing) == 2
    for now, then in zip(report.to_dict()["results"], failing, strict=True):
        assert now.keys() >= then.keys()
        # Those two tell of the whole run.
        kept = [
            {key: value for key, value in one.items() if key not in ("diagnosis", "failures")}
            for one in then["findings"]
        ]
        assert holds(
            now, {"findings": kept, **{key: then[key] for key in ("id", "label", "dtype")}}
        )


def test_the_lda_vectors_accept_the_reference_and_not_just_anything():
    file, reference = stored("vectors"), solver(entries["lda.fit"])
    outputs = {name for case in file["cases"] for name in case["outputs"]}
    found = verdicts(file, reference)
    assert found.keys() == outputs >= {"means", "direction", "labels"}
    assert all(all(passes) for passes in found.values())
    shifted = verdicts(file, lambda **given: reference(**given | {"X": given["X"] + 1e-9}))
    assert not any(shifted["means"])


@pytest.mark.parametrize(
    ("kind", "arguments"),
    [
        ("baseline", ["check", "adapter.py", "--baseline", "baseline.json"]),
        ("baseline", ["check", "adapter.py", "--baseline", "baseline.json", "--update-baseline"]),
        ("report", ["check", "adapter.py", "--replay", "report.json"]),
        ("vectors", ["vectors", "lda.fit", "-o", "."]),
    ],
)
def test_a_later_format_is_refused_and_left_alone(mlcanon, kind, arguments):
    shutil.copy(FOLDER / "adapter.py", ".")
    later = json.dumps(stored(kind) | {"schema": 99})
    Path(FILES[kind]).write_text(later)
    run = mlcanon(*arguments)
    assert (run.code, FILES[kind] in run.err) == (2, True)
    assert re.search(r"its format is 99, and this mlcanon reads \d: upgrade mlcanon", run.err)
    assert Path(FILES[kind]).read_text() == later
    with pytest.raises(ValidationError):
        validate(kind, later)
