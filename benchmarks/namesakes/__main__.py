"""Compares the estimators with their namesakes, and exits with 1 if one does worse on real data."""

import argparse
import sys
import warnings
from fnmatch import fnmatchcase

from benchmarks.namesakes.comparing import compare
from benchmarks.namesakes.their_tests import run
from mlcanon.reference import estimators


def main() -> int:
    parser = argparse.ArgumentParser("python -m benchmarks.namesakes", description=__doc__)
    add = parser.add_argument
    add("--part", action="append", choices=["data", "tests"], help="by default, data")
    add("--only", action="append", metavar="GLOB", help="of the classes' names")
    options = parser.parse_args()
    globs, parts = options.only or ["*"], options.part or ["data"]
    names = [
        name for name in sorted(estimators.__all__) if any(fnmatchcase(name, g) for g in globs)
    ]
    if not names:
        parser.error(f"--only matches none of {', '.join(estimators.__all__)}")
    with warnings.catch_warnings(action="ignore"):
        shortfalls = list(compare(names)) if "data" in parts else []
    if "tests" in parts:
        run(names)
    print("", *shortfalls, sep="\n")
    return int(bool(shortfalls))


if __name__ == "__main__":
    sys.exit(main())
