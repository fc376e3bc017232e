"""What pip would choose on platforms that the tests do not run on."""

import tomllib

import pytest
from packaging.requirements import Requirement

INTEL_MAC = {"sys_platform": "darwin", "platform_machine": "x86_64"}
ARM_MAC = {"sys_platform": "darwin", "platform_machine": "arm64"}


def admits(lines, platform, version):
    needs = [one for one in map(Requirement, lines) if one.name == "numba"]
    return all(
        version in one.specifier for one in needs if not one.marker or one.marker.evaluate(platform)
    )


@pytest.mark.parametrize(
    ("platform", "version", "has_a_wheel"),
    [(INTEL_MAC, "0.62.1", True), (INTEL_MAC, "0.68.1", False), (ARM_MAC, "0.68.1", True)],
)
def test_only_a_numba_with_a_wheel_is_chosen(pytestconfig, platform, version, has_a_wheel):
    root = pytestconfig.rootpath
    declared = tomllib.loads((root / "pyproject.toml").read_text())["project"]["dependencies"]
    lines = (root / ".ci" / "constraints.txt").read_text().splitlines()
    pinned = [line for line in lines if not line.startswith("#")]
    assert admits(declared, platform, version) == admits(pinned, platform, version) == has_a_wheel
