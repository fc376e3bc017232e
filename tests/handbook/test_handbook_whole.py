"""The whole handbook, built by the command and again in this process."""

import os
import subprocess

import pytest

from mlcanon.conformance.cases.shrink import complexity
from mlcanon.conformance.handbook import folder, site
from mlcanon.spec import Formula, entries
from support.cli import COMMAND
from support.handbook import broken_links, faults_of_calls


@pytest.mark.slow
def test_the_whole_handbook(tmp_path, monkeypatch):
    """One test, so that no worker of a parallel run has to build it again."""
    out, illustrate, found = tmp_path / "site", site.illustrate, {}
    other_hashes = {**os.environ, "PYTHONHASHSEED": "1"}
    subprocess.run([*COMMAND, "handbook", "-o", out], check=True, env=other_hashes)
    monkeypatch.setattr(site, "usual_jobs", lambda: 1)
    monkeypatch.setattr(site, "illustrate", lambda x: found.setdefault(x.id, illustrate(x)))
    files = dict(site.files())

    assert {path.name for path in out.iterdir()} == {*files, folder.MANIFEST}
    assert {f"{id}.html" for id in entries} <= files.keys()
    assert [name for name in files if (out / name).read_bytes() != files[name]] == []
    assert broken_links(out) == []

    for id, (example, witnesses) in found.items():
        entry = entries[id]
        assert witnesses.keys() == entry.mistakes.keys() | entry.conventions.keys(), id
        if isinstance(entry, Formula):
            assert complexity(example.case)[0] <= 50, id
            assert all(complexity(one.case)[0] <= 30 for one in witnesses.values()), id

    pages = {id: files[f"{id}.html"].decode() for id in found}
    assert faults_of_calls(pages, {id: one[0] for id, one in found.items()}) == []
