"""Property tests are seeded and quick. HYPOTHESIS_PROFILE=deep searches longer, and at random."""

import gc
import os
import re
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from mlcanon.conformance.transport.garbage import collect_seldom
from mlcanon.spec.catalogue.registry import families

collect_seldom()
pytest.register_assert_rewrite("support.judging")

_patient = settings(deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow])
settings.register_profile("quick", _patient, max_examples=25, derandomize=True)
settings.register_profile("deep", _patient, max_examples=1000, derandomize=False)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))


def _seeds(text):
    first, _, end = text.rpartition(":")
    return range(int(first or 0), int(end))


def pytest_addoption(parser):
    parser.addoption(
        "--seeds",
        type=_seeds,
        metavar="[FIRST:]END",
        help="run tests/measures in full on these seeds, and not on a sample",
    )


@pytest.hookimpl(tryfirst=True)  # xdist reads the marks in this hook
def pytest_collection_modifyitems(items):
    """A family's tests share a worker, so its kernels compile and its cases are drawn only once."""
    family = re.compile(rf"(?<![a-z])({'|'.join(families())})(?![a-z])")
    for item in items:
        if found := family.search(item.nodeid):
            item.add_marker(pytest.mark.xdist_group(found[1]))


def pytest_collection_finish():
    gc.freeze()  # the modules and the tests stay to the end


@pytest.fixture(scope="session")
def published_data():
    """The folder of other people's data sets, which this repository does not carry."""
    beside = Path(__file__).resolve().parents[2] / "shared" / "data"
    folder = Path(os.environ.get("MLCANON_DATA", beside))
    if not folder.is_dir():
        pytest.skip("the published data sets are absent: set MLCANON_DATA to their folder")
    return folder
