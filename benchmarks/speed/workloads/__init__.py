"""The workloads: each module of this package lists its own, with their targets.

A flaw is computed by one plain function for all libraries, and never by the reference.
"""

import importlib
import pkgutil

from benchmarks.speed.contest import Workload

_ALL: list[Workload] = [
    workload
    for module in pkgutil.iter_modules(__path__, f"{__name__}.")
    for workload in importlib.import_module(module.name).WORKLOADS
]
WORKLOADS = sorted(_ALL, key=lambda one: not one.standing)
