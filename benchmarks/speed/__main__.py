"""Times the reference and the judges, and exits with 1 if a target is missed. Run nothing else."""

import argparse
import os
import platform
import sys
import warnings
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from importlib import metadata

from benchmarks.speed.growth import growth
from benchmarks.speed.judging import judging
from benchmarks.speed.ratios import answers, fits, variations
from benchmarks.speed.startup import startup
from benchmarks.speed.workloads import WORKLOADS
from mlcanon.spec import Formula, Problem, entries

PARTS = ("ratios", "shapes", "growth", "judging", "startup")
_OF_ENTRIES = ("judging", "startup")
_PACKAGES = (
    *("numpy", "scipy", "numba", "scikit-learn", "scikit-learn-intelex"),
    *("lightgbm", "xgboost-cpu", "skglm", "celer", "glum", "faiss-cpu"),
)


def _machine() -> Iterator[str]:
    yield f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores"
    yield f"Python {platform.python_version()}"
    for name in _PACKAGES:
        with suppress(metadata.PackageNotFoundError):
            yield f"{name} {metadata.version(name)}"


def main() -> int:
    parser = argparse.ArgumentParser("python -m benchmarks.speed", description=__doc__)
    add = parser.add_argument
    add("--part", action="append", choices=[*PARTS, "answers"], help="by default, all timed ones")
    add("--only", action="append", metavar="GLOB", help="of workloads' names, or of entries' ids")
    add("--rounds", type=int, choices=range(1, 100), default=5, metavar="N", help="best of; 5")
    add("--sklearn-only", action="store_true", help="leave out the other peers")
    options = parser.parse_args()

    def wanted(*names: str) -> bool:
        return any(fnmatchcase(name, glob) for name in names for glob in options.only or ["*"])

    workloads = [one for one in WORKLOADS if wanted(one.name, one.entry)]
    named = options.part or PARTS
    chosen = [entries[id] for id in entries if wanted(id)] if {*named} & {*_OF_ENTRIES} else []
    if not workloads and not chosen:
        parser.error(f"--only matches none of {', '.join(one.name for one in WORKLOADS)}")
    others = not options.sklearn_only
    parts = {
        "ratios": fits(workloads, others, options.rounds),
        "answers": answers(workloads, others),
        "shapes": variations(workloads, others, options.rounds),
        "growth": growth([one for one in workloads if one.growth_rows], options.rounds),
        "judging": judging([one for one in chosen if isinstance(one, Problem)]),
        "startup": startup([one for one in chosen if isinstance(one, Formula | Problem)]),
    }
    print(", ".join(_machine()))
    warnings.simplefilter("ignore")  # a fit with a set number of steps is not meant to converge
    asked = [name for name in named if (chosen if name in _OF_ENTRIES else workloads)]
    shortfalls = [line for name in asked for line in parts[name]]
    print("", *(shortfalls or ["Every target is met."]), sep="\n")
    return int(bool(shortfalls))


if __name__ == "__main__":
    sys.exit(main())
