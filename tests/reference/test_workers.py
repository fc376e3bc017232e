"""A fit gives the same answer on several threads at once, and in forked and spawned workers."""

import multiprocessing
from concurrent.futures import ThreadPoolExecutor

import pytest

from mlcanon.reference._core import threads
from support.workloads import BY_NAME, answer

pytestmark = pytest.mark.filterwarnings(
    "ignore:.*fork:DeprecationWarning", "ignore::mlcanon.reference.ConvergenceWarning"
)

QUICK = ("svm-rbf", "forest", "least-squares", "kmeans")
PATIENCE = 300


@pytest.mark.parametrize(
    "names",
    [pytest.param(QUICK, id="some"), pytest.param([*BY_NAME], id="all", marks=pytest.mark.slow)],
)
def test_threads_and_workers_agree_with_one_thread(names, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(threads, "count", lambda: 1)
        alone = [*map(answer, names)]
    with ThreadPoolExecutor(4) as pool:
        doubled = [*pool.map(answer, [name for name in names for _ in range(2)])]
    assert doubled[::2] == doubled[1::2] == alone
    for method in {"fork", "spawn"} & set(multiprocessing.get_all_start_methods()):
        with multiprocessing.get_context(method).Pool(1) as workers:
            assert workers.map_async(answer, names).get(PATIENCE) == alone, method
