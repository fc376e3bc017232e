"""The reference's source, read once, so that an edit during a run changes nothing in it."""

import ast
import importlib.util
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TypeAlias

PACKAGE = "mlcanon.reference"

Place: TypeAlias = tuple[str, int, int]
"""The module, line and column of a statement or of a parameter's default."""


def family_of(name: str) -> str:
    """Of a module or a mutant. What a family shares with others still counts as its own."""
    return name.removeprefix("_shared.").partition(".")[0].lstrip("_")


@dataclass(frozen=True, eq=False)
class Module:
    path: str
    """Below the reference's folder, such as svm/_smo.py."""
    text: str

    @cached_property
    def name(self) -> str:
        """Below the package, such as svm._smo."""
        return self.path.removesuffix(".py").removesuffix("__init__").strip("/").replace("/", ".")

    @property
    def family(self) -> str:
        return family_of(self.name)

    @cached_property
    def tree(self) -> ast.Module:
        return ast.parse(self.text)

    @cached_property
    def parents(self) -> Mapping[ast.AST, ast.AST]:
        """Of every node but operators and contexts, which are shared. A parent comes first."""
        found: dict[ast.AST, ast.AST] = {}
        nodes: list[ast.AST] = [self.tree]
        for node in nodes:
            for child in ast.iter_child_nodes(node):
                if child._fields or isinstance(child, ast.stmt):
                    found[child] = node
                    nodes.append(child)
        return found

    @cached_property
    def imports(self) -> Mapping[str, str]:
        """The dotted name, below the package, of each name that is imported from the package."""
        return {
            alias.asname or alias.name: f"{node.module}.{alias.name}"[len(PACKAGE) + 1 :]
            for node in self.tree.body
            if isinstance(node, ast.ImportFrom) and (node.module or "").startswith(PACKAGE)
            for alias in node.names
        }

    def lineage(self, node: ast.AST) -> Iterator[ast.AST]:
        """The node, and then whatever holds it."""
        while node is not self.tree:
            yield node
            node = self.parents[node]

    def scope(self, node: ast.AST) -> str:
        """The dotted names of the classes and functions around a node."""
        around = (n for n in self.lineage(node) if isinstance(n, ast.FunctionDef | ast.ClassDef))
        return ".".join(reversed([one.name for one in around]))

    def resolve(self, node: ast.AST) -> str:
        """The dotted name of a name or of an imported module's attribute, were it global."""
        if isinstance(node, ast.Name):
            return self.imports.get(node.id, f"{self.name}.{node.id}")
        if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
            return f"{self.resolve(node.value)}.{node.attr}"
        return ""

    def place(self, node: ast.stmt | ast.expr) -> Place:
        return self.name, node.lineno, node.col_offset


Modules: TypeAlias = Mapping[str, Module]


def folder(package: str) -> Path:
    """Where a package is installed."""
    spec = importlib.util.find_spec(package)
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError(f"{package} is not installed")
    return Path(spec.origin).parent


def read() -> Modules:
    root = folder(PACKAGE)
    # The `reference` target calls none of this code.
    unused = {*root.glob("estimators/*.py"), *root.glob("*/textbook.py")}
    paths = sorted(set(root.rglob("*.py")) - unused)
    modules = (Module(one.relative_to(root).as_posix(), one.read_text("utf-8")) for one in paths)
    return {module.name: module for module in modules}


def imported_by(modules: Modules, family: str) -> set[str]:
    """The modules whose code a family can call."""
    found = [family]
    for name in found:
        for dotted in modules[name].imports.values():
            target = dotted if dotted in modules else dotted.rpartition(".")[0]
            if target not in found:
                found.append(target)
    return set(found)
