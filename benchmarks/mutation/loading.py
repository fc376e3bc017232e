"""Imports the reference afresh from given code, so that every alias and constant follows it."""

import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from importlib.machinery import ModuleSpec
from types import CodeType, ModuleType

from benchmarks.mutation import large, native
from benchmarks.mutation.source import PACKAGE, Module, Modules, folder

# The globals that hold a threshold: their namespace and name, the real value and the lowered one.
_thresholds: list[tuple[dict[str, object], str, object, object]] = []


def filename(module: Module) -> str:
    return f"reference/{module.path}"


def compiled(module: Module, text: str) -> CodeType:
    return compile(text, filename(module), "exec", dont_inherit=True)


@cache
def unmutated(module: Module) -> CodeType:
    return compiled(module, module.text)


class _Importer:
    def __init__(
        self, modules: Modules, code: Callable[[Module], CodeType], names: Mapping[str, object]
    ) -> None:
        self._modules = {f"{PACKAGE}.{name}".rstrip("."): one for name, one in modules.items()}
        self._code, self._names, self._root = code, names, folder(PACKAGE)

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name not in self._modules:
            return None
        file = self._root / self._modules[name].path
        spec = ModuleSpec(name, self, origin=str(file))  # type: ignore[arg-type]
        if file.name == "__init__.py":
            spec.submodule_search_locations = [str(file.parent)]
        return spec

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        source, names = self._modules[module.__name__], vars(module)
        names.update(self._names)
        exec(self._code(source), names)
        for kernel in native.KERNELS.get(source.name, ()):
            names[kernel] = native.compiled(names[kernel])
        names.update(native.INSTRUCTIONS.get(source.name, {}))
        for name, value in names.items():
            if (dotted := source.imports.get(name, f"{source.name}.{name}")) in large.THRESHOLDS:
                _thresholds.append((names, name, value, large.THRESHOLDS[dotted]))


@contextmanager
def thresholds(*, lowered: bool) -> Iterator[None]:
    """Of the modules that are imported by now."""
    changed = list(_thresholds) if lowered else []
    for names, name, _, low in changed:
        names[name] = low
    try:
        yield
    finally:
        for names, name, real, _ in changed:
            names[name] = real


def install(modules: Modules, code: Callable[[Module], CodeType], **names: object) -> None:
    """From now on the reference is this code, with these further globals in each module."""
    importer = _Importer(modules, code, names)
    for name in [name for name in sys.modules if f"{name}.".startswith(f"{PACKAGE}.")]:
        del sys.modules[name]
    _thresholds.clear()
    sys.meta_path.insert(0, importer)
