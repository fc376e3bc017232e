"""The benchmark's fits, under a name that a spawned worker can import."""

import pickle

from benchmarks.speed.workloads import WORKLOADS

BY_NAME = {workload.name: workload for workload in WORKLOADS}


def answer(name):
    """With enough rows that the work is shared among threads."""
    ours = BY_NAME[name].build(max(200, BY_NAME[name].rows // 10)).ours
    model = ours.solve()
    return ours.flaw(model), pickle.dumps(ours.predict and ours.predict(model))
