"""Compiling: a cache that is stale, spoilt or full, and Ctrl-C."""

import ast
import importlib.util
import inspect
import os
import pkgutil
import re
import shutil
import subprocess
import sys
import typing
from pathlib import Path
from types import ModuleType

import numpy as np
import pytest

from mlcanon import reference
from mlcanon.reference._core import stamps

ROOT = Path(reference.__file__).parent
KERNEL = """
from mlcanon.reference._core.jit import kernel

@kernel
def scaled(x):
    return {} * x
"""
needs_posix = pytest.mark.skipif(sys.platform == "win32", reason="it limits the size of files")


def python(script, folder, **variables):
    # A .pyc is stamped by size and second, which an edit here may leave the same.
    settings = os.environ | {"PYTHONPATH": str(folder), "PYTHONDONTWRITEBYTECODE": "1"} | variables
    settings.pop("NUMBA_CACHE_DIR", None)
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, env=settings, cwd=folder
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.split()


@pytest.fixture
def package(tmp_path):
    """A copy of the reference, which a process in `tmp_path` imports."""
    copy = tmp_path / "mlcanon" / "reference"
    return shutil.copytree(ROOT, copy, ignore=shutil.ignore_patterns("__pycache__"))


@pytest.fixture
def source(tmp_path, monkeypatch):
    monkeypatch.setattr("numba.config.CACHE_DIR", "")
    monkeypatch.setitem(sys.modules, "scaling", None)
    file = tmp_path / "scaling.py"
    file.write_text(KERNEL.format(2))
    return file


def call(source, x=1.0):
    """What a new process would get, and whether from the cache."""
    module = sys.modules["scaling"] = ModuleType("scaling")
    exec(compile(source.read_text(), source, "exec"), vars(module))
    return module.scaled(x), bool(module.scaled.stats.cache_hits)


def cached(source):
    files = list(source.parent.glob("__pycache__/*"))
    assert files
    return files


def test_an_upgrade_of_another_file_is_compiled_even_if_it_came_during_a_run(package, tmp_path):
    (package / "_core" / "factor.py").write_text("FACTOR = 2\n")
    (package / "_core" / "between.py").write_text(
        "from mlcanon.reference._core.factor import FACTOR\n"
    )
    (package / "tsne" / "_scaling.py").write_text(
        "from mlcanon.reference._core import between\n" + KERNEL.format("between.FACTOR")
    )
    script = (
        "from mlcanon.reference.tsne._scaling import scaled\n"
        "open('mlcanon/reference/{}.py', 'a').write('FACTOR = 3')\n"
        "print(scaled(1), len(scaled.stats.cache_hits))"
    )
    assert python(script.format("_core/factor"), tmp_path) == ["2", "0"]
    assert python(script.format("svm/_smo"), tmp_path) == ["3", "0"]
    for file in package.rglob("*.py"):
        os.utime(file, (1e9, 1e9))
    assert python(script.format("tsne/_descent"), tmp_path) == ["3", "1"]
    assert len(list(package.glob("tsne/__pycache__/_scaling*"))) == 1


def test_a_stamp_covers_every_import_of_the_package():
    def file_of(module, name):
        spec = importlib.util.find_spec(module)
        inner = spec.submodule_search_locations and importlib.util.find_spec(f"{module}.{name}")
        return (inner or spec).origin

    for file in set(ROOT.rglob("*.py")) - {ROOT / "__init__.py"}:
        expected = set()
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                assert not any(one.name.startswith("mlcanon") for one in node.names), file
            elif isinstance(node, ast.ImportFrom):
                assert node.level == 0, file
                if node.module.startswith("mlcanon"):
                    expected |= {file_of(node.module, one.name) for one in node.names}
        assert stamps.reached(str(file))[str(file)][-1].imports == expected, file


def test_a_stamp_reaches_what_a_module_uses_and_no_other_family():
    reached = set(map(Path, stamps.reached(str(ROOT / "tsne" / "_bandwidths.py"))))
    assert ROOT / "_numerics" / "exp.py" in reached
    assert not {"svm", "tree", "gmm"} & {file.parent.name for file in reached}


def test_each_signature_is_cached_until_the_source_changes(source):
    assert [call(source, x) for x in (1.5, 1j)] == [(3, False), (2j, False)]
    assert [call(source, x) for x in (1.5, 1j)] == [(3, True), (2j, True)]
    source.write_text(KERNEL.format(10))
    assert call(source) == (10, False)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda content: b"",
        lambda content: content[: len(content) // 2],
        lambda content: content[::-1],
        lambda content: content.replace(b"scaled", b"scalds"),
    ],
    ids=["empty", "truncated", "garbage", "a sound pickle of other code"],
)
def test_a_spoilt_cache_is_replaced(source, spoil):
    call(source)
    for file in cached(source):
        file.write_bytes(spoil(file.read_bytes()))
    assert [call(source), call(source)] == [(2, False), (2, True)]


def test_a_cache_that_can_be_neither_read_nor_replaced_fails_no_call(source):
    call(source)
    files = cached(source)
    for file in files:
        file.unlink()
        file.mkdir()
    assert call(source) == (2, False)
    assert cached(source) == files


@needs_posix
def test_a_full_disk_fails_no_call_and_leaves_no_older_code_in_use(source):
    call(source)
    files = cached(source)
    source.write_text(KERNEL.format(10))
    script = (
        "import resource, scaling\n"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))\n"
        "print(scaling.scaled(1.0))"
    )
    assert python(script, source.parent) == ["10.0"]
    assert sorted(cached(source)) == sorted(files)
    assert [call(source), call(source)] == [(10, False), (10, True)]


INTERRUPTED = """
import signal, sys, threading
from mlcanon.reference._core import threads
from mlcanon.reference._core.jit import kernel

def interrupt_in(name):
    def watch(frame, event, _):
        if event == "call" and frame.f_code.co_name == name:
            sys.setprofile(None)
            signal.raise_signal(signal.SIGINT)
    sys.setprofile(watch)

def outcome(call):
    try:
        return call()
    except BaseException as error:
        return type(error).__name__

def fresh():
    inner = kernel(lambda x: x + 1)
    return kernel(lambda x: 2 * inner(x))

signal.signal(signal.SIGINT, signal.default_int_handler)
"""


def test_ctrl_c_in_a_compilation_is_a_keyboard_interrupt_and_the_next_call_works(tmp_path):
    # While numba fills its tables, in LLVM's two callbacks, in a destructor, and with a lock held.
    places = ["install_registry", "_raw_object_cache_notify", "_raw_object_cache_getbuffer"]
    places += ["__del__", "release"]
    script = f"""{INTERRUPTED}
for place in {places}:
    function = fresh()
    interrupt_in(place)
    print(outcome(lambda: function(1)), function(1))
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler

function = fresh()
interrupt_in("run_pass")
print(outcome(lambda: function(1)), len(function.signatures))

other = threading.Thread(target=lambda: print(fresh()(2)), daemon=True)
other.start()
other.join(60)

signal.signal(signal.SIGINT, lambda *_: print("handled"))
function = fresh()
interrupt_in("__del__")
print(function(1))
"""
    expected = ["KeyboardInterrupt", "4"] * len(places)
    expected += ["KeyboardInterrupt", "0", "6", "handled", "4"]
    assert python(script, tmp_path) == expected


def test_ctrl_c_while_the_librarys_threads_compile(tmp_path):
    script = f"""{INTERRUPTED}
barrier = threading.Barrier(2, timeout=60)
for on_main in (True, False):
    function = fresh()

    def work(_):
        barrier.wait()
        if (threading.current_thread() is threading.main_thread()) == on_main:
            interrupt_in("_raw_object_cache_notify")
            function(1)

    print(outcome(lambda: threads.run(work, range(2))), threads.run(function, range(2)))
"""
    found = python(script, tmp_path, NUMBA_NUM_THREADS="2")
    assert found == ["KeyboardInterrupt", "[2,", "4]"] * 2


def test_no_kernel_returns_a_named_tuple_or_an_array_that_is_an_argument_or_is_in_a_tuple():
    """numba runs Python to wrap these, and overlooks that it raised Ctrl-C."""

    def holds_array(hint):
        inner = typing.get_args(hint)
        return typing.get_origin(hint) is np.ndarray or any(map(holds_array, inner))

    kernels = {
        value.py_func: typing.get_type_hints(value.py_func)
        for found in pkgutil.walk_packages(reference.__path__, "mlcanon.reference.")
        for value in vars(importlib.import_module(found.name)).values()
        if hasattr(value, "py_func")
    }
    assert not [one for one, hints in kernels.items() if hasattr(hints["return"], "_fields")]
    returning = {one: hints for one, hints in kernels.items() if holds_array(hints["return"])}
    assert returning
    for function, hints in returning.items():
        assert typing.get_origin(hints["return"]) is np.ndarray, function
        returned = re.findall(r"return (\w+)$", inspect.getsource(function), re.MULTILINE)
        assert not hints.keys() & returned, function
