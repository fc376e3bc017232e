import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import psutil
import pytest

from benchmarks.speed.measuring import allocated_peak
from mlcanon.reference import gp, kernel, tsne
from mlcanon.reference._core import memory, threads

linux = pytest.mark.skipif(sys.platform != "linux", reason="these limits are Linux's")

# The calls that build square matrices from X alone, and how many they hold at once.
FROM_ROWS = {
    "gp.fit": (1, lambda X: gp.fit(X, X[:, 0], 1, 1, 1)),
    "kernel.linear": (1, lambda X: kernel.linear(X, X)),
    "kernel.polynomial": (1, lambda X: kernel.polynomial(X, X, 1, 1, 2)),
    "kernel.rbf": (1, lambda X: kernel.rbf(X, X, 1)),
    "kernel.squared_distance": (1, lambda X: kernel.squared_distance(X, X)),
    "tsne.bandwidths": (2, lambda X: tsne.bandwidths(X, 30)),
    "tsne.conditional": (1, lambda X: tsne.conditional(X, np.ones(len(X)))),
    "tsne.fit": (2, lambda X: tsne.fit(X, exaggerated_iterations=1, tolerance=100)),
    "tsne.similarities": (1, tsne.similarities),
}
FROM_A_MATRIX = {
    "gp.likelihood_gradient": (1, lambda X, P: gp.likelihood_gradient(P, X[:, 0], 1)),
    "gp.log_marginal_likelihood": (1, lambda X, P: gp.log_marginal_likelihood(P, X[:, 0], 1)),
    "gp.mean": (1, lambda X, P: gp.mean(P, P, X[:, 0], 1)),
    "gp.noisy_covariance": (1, lambda X, P: gp.noisy_covariance(P, 1)),
    "gp.variance": (2, lambda X, P: gp.variance(P, P, np.ones(len(X)), 1)),
    "tsne.cost": (1, lambda X, P: tsne.cost(P, X)),
    "tsne.gradient": (1, lambda X, P: tsne.gradient(P, 1e70 * X)),  # its dearer way
    "tsne.joint": (1, lambda X, P: tsne.joint(P)),
}


@pytest.mark.parametrize("name", FROM_ROWS)
def test_a_million_rows_are_refused_before_any_work(name):
    matrices, call = FROM_ROWS[name]
    X = np.arange(1e6)[:, None]
    message = rf"{name} needs {8 * matrices}.0 TB .* 1,000,000 rows, .* only [\d.,]+ .B more: \w+"

    def refuse():
        with pytest.raises(MemoryError, match=message):
            call(X)

    assert allocated_peak(refuse) < 2 * X.nbytes


@pytest.mark.parametrize("name", [*FROM_ROWS, *FROM_A_MATRIX])
def test_what_is_asked_for_is_the_true_peak(name, monkeypatch):
    n = 400
    X = np.random.default_rng(0).standard_normal((n, 2))
    P = (1 - np.eye(n)) / (n - 1) / (1 if name == "tsne.joint" else n)
    P[0, 1] *= 1 + 1e-9  # symmetric only to rounding, which takes a closer look
    matrices, call = {**FROM_ROWS, **FROM_A_MATRIX}[name]
    arguments = (X,) if name in FROM_ROWS else (X, P)
    call(*arguments)  # compiling takes memory too
    with monkeypatch.context() as patch:
        patch.setattr(threads, "BLOCK_WORK", 1 << 14)
        patch.setattr(threads, "count", lambda: 1)
        asked = []
        patch.setattr(memory, "require", lambda call, subject, size, remedy: asked.append(size))
        peak = allocated_peak(lambda: call(*arguments)) / P.nbytes
    assert peak == pytest.approx(max(asked) / P.size, abs=0.2)
    assert max(asked) // P.size == matrices

    monkeypatch.setattr(memory, "SMALL", 0)
    monkeypatch.setattr(memory, "available", lambda: matrices * P.nbytes - 1)
    with pytest.raises(MemoryError, match=f"{name} needs .* 400 rows"):
        call(*arguments)


def test_a_small_call_does_not_ask_the_system(monkeypatch):
    monkeypatch.setattr(memory, "available", lambda: 0)
    assert kernel.linear([[2]], [[3]]) == 6


def test_the_message(monkeypatch):
    monkeypatch.setattr(memory, "available", lambda: 512e6)
    memory.require("f", "9 rows", 64_000_000, "use 8")
    with pytest.raises(MemoryError) as caught:
        memory.require("f", "9 rows", 10**9, "use 8")
    assert str(caught.value) == (
        "f needs 8.0 GB of memory for 9 rows, but this process can have only 512 MB more: use 8"
    )


@linux
@pytest.mark.parametrize(
    ("groups", "files", "limit"),
    [
        ("0::/a/b", {"a/b/memory.max": "max", "a/memory.max": 10**8}, 10**8),
        ("0::/a/b", {"a/b/memory.max": 10**7, "a/memory.max": 10**8}, 10**7),
        ("0::/", {"memory.max": 10**8}, 10**8),
        ("5:cpu:/c\n4:memory:/unseen\n0::/", {"memory/memory.limit_in_bytes": 10**8}, 10**8),
        ("4:memory:/a", {"memory/a/memory.limit_in_bytes": 2**63 - 4096}, 10**9),
        ("0::/a", {"b/memory.max": 10**8}, 10**9),
        (None, {}, 10**9),
    ],
)
def test_the_tightest_limit_counts_less_what_is_held(groups, files, limit, tmp_path, monkeypatch):
    for name, text in ({"cgroup": groups, **files} if groups else {}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    monkeypatch.setattr(memory, "_OWN_GROUPS", tmp_path / "cgroup")
    monkeypatch.setattr(memory, "_CGROUPS", tmp_path)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(total=10**9))
    used = SimpleNamespace(vms=9000, rss=300, shared=200)
    monkeypatch.setattr(psutil.Process, "memory_info", lambda _: used)
    assert memory.available() == limit - 100


@linux
def test_a_limit_on_addresses_counts():
    code = f"""
import resource, runpy
available = runpy.run_path({memory.__file__!r})["available"]
resource.setrlimit(resource.RLIMIT_AS, (300_000_000, resource.RLIM_INFINITY))
before, held = available(), bytearray(100_000_000)
print(before, available())
"""
    output = subprocess.check_output([sys.executable, "-c", code], text=True)
    before, after = map(float, output.split())
    assert 2e8 < before < 3e8
    assert before - after == pytest.approx(1e8, rel=0.05)
