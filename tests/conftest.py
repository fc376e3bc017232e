"""Property tests are seeded and quick. HYPOTHESIS_PROFILE=deep searches longer, and at random."""

import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

_patient = settings(deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow])
settings.register_profile("quick", _patient, max_examples=25, derandomize=True)
settings.register_profile("deep", _patient, max_examples=1000, derandomize=False)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))


@pytest.fixture(scope="session")
def published_data():
    """The folder of other people's data sets, which this repository does not carry."""
    beside = Path(__file__).resolve().parents[2] / "shared" / "data"
    folder = Path(os.environ.get("MLCANON_DATA", beside))
    if not folder.is_dir():
        pytest.skip("the published data sets are absent: set MLCANON_DATA to their folder")
    return folder
