"""Without --seeds or -k, the costlier measures run on a fixed sample."""

import zlib

ONE_IN = {
    "test_forms.py": 6,
    "test_variants_are_named.py": 3,
    "test_realistic_faults.py": 3,
    "test_large_cases.py": 8,
}


def pytest_generate_tests(metafunc):
    if "seed" in metafunc.fixturenames:
        metafunc.parametrize("seed", metafunc.config.getoption("seeds") or range(2))


def pytest_collection_modifyitems(config, items):
    if config.getoption("seeds") or config.getoption("keyword"):
        return
    left_out = {
        item
        for item in items
        if item.path.name in ONE_IN and hasattr(item, "callspec")
        if zlib.crc32(item.name.encode()) % ONE_IN[item.path.name]
    }
    config.hook.pytest_deselected(items=list(left_out))
    items[:] = [item for item in items if item not in left_out]
