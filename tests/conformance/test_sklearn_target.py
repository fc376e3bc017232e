"""The bundled scikit-learn target. `nox -s conformance` runs the whole of it."""

import pytest

from mlcanon.conformance import baseline, check
from mlcanon.conformance.targets import bundled, resolve

sklearn = pytest.importorskip("sklearn")


@pytest.mark.parametrize("target", [name for name in bundled() if resolve(name, None).baseline])
def test_a_bundled_baseline_has_a_version_and_every_reason(target):
    known = baseline.read(resolve(target, None).baseline)
    assert known.target_version
    assert all(one.reason for one in known.known.values())


@pytest.mark.skipif(sklearn.__version__ != "1.9.1", reason="these are the faults of 1.9.1")
def test_the_general_classes_find_the_known_faults(tmp_path):
    (empty := tmp_path / "empty.json").touch()
    report = check("sklearn", only=["kernel.rbf", "tree.fit"], baseline=empty, cases=125)
    found = {(r.id, f.check, f.input_class) for r in report.results for f in r.findings}
    assert not report.passed
    assert found >= {
        ("kernel.rbf", "value", "offset"),
        ("tree.fit", "missing_split", "target_offset"),
        ("tree.fit", "missing_split", "target_tiny_scale"),
        ("tree.fit", "missing_split", "tiny_scale"),
    }
