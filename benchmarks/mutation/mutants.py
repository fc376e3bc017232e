"""Every mutant of the reference, with its id and the places that show whether a case reaches it."""

import ast
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

from benchmarks.mutation import operators, rule
from benchmarks.mutation.rule import Clause
from benchmarks.mutation.source import Module, Modules, Place

# An id quotes as much around the change as fits this, so that few ids need a number.
_QUOTED_CHARACTERS = 60


@dataclass(frozen=True, eq=False)
class Site:
    module: Module
    kind: str
    node: ast.AST
    replacement: ast.AST

    @contextmanager
    def applied(self) -> Iterator[None]:
        parent = self.module.parents[self.node]
        for name, value in ast.iter_fields(parent):
            if value is self.node:
                setattr(parent, name, self.replacement)
                break
            if isinstance(value, list) and self.node in value:
                changed = [self.replacement if one is self.node else one for one in value]
                setattr(parent, name, changed)
                break
        try:
            yield
        finally:
            setattr(parent, name, value)


@dataclass(frozen=True, eq=False)
class Mutant:
    id: str
    """`module.function: before => after`, and ` #2` from the second alike in that function."""
    site: Site
    line: int
    before: str
    after: str

    @property
    def family(self) -> str:
        return self.site.module.family

    def source(self) -> str:
        """The whole of the mutated module."""
        with self.site.applied():
            return ast.unparse(self.site.module.tree)


@dataclass(frozen=True)
class Reach:
    """A case enters a mutant's function at one of `entries`, and runs it at one of `lines`."""

    left_out: Clause | None = None
    entries: frozenset[Place] = frozenset()
    lines: frozenset[Place] = frozenset()


def sites(module: Module) -> list[Site]:
    marks = rule.left_out(module)
    live = (node for node in module.parents if marks.get(node) != "inert")
    found = (Site(module, *change) for node in live for change in operators.changes(node))
    return sorted(found, key=lambda site: _position(site.node))


def _position(node: ast.AST) -> tuple[int, int]:
    return vars(node)["lineno"], vars(node)["col_offset"]


def _quoted(site: Site, texts: dict[ast.AST, str]) -> ast.AST:
    """The largest short expression or simple statement around the change."""
    best = site.node
    for node in site.module.lineage(site.node):
        if isinstance(node, ast.stmt | ast.ExceptHandler) and hasattr(node, "body"):
            break
        if isinstance(node, ast.arguments):
            break
        if node not in texts:
            texts[node] = ast.unparse(node).strip()
        if len(texts[node]) > _QUOTED_CHARACTERS:
            break
        best = node
    return best


def mutants(module: Module) -> Iterator[Mutant]:
    """In the order of the source, and including those that the rule leaves out."""
    seen: Counter[str] = Counter()
    texts: dict[ast.AST, str] = {}
    names = {node: name for name, node in reversed(list(rule.definitions(module)))}
    functions = [node for node in module.parents if isinstance(node, ast.FunctionDef)]
    labels: dict[ast.AST, str] = {
        value: f"{name}=" for one in functions for name, value in rule.defaults(one)
    }
    for site in sites(module):
        quoted = _quoted(site, texts)
        label = labels.get(quoted, "")
        before = label + texts[quoted]
        with site.applied():
            after = label + ast.unparse(site.replacement if quoted is site.node else quoted).strip()
        constant = (names[one] for one in module.lineage(site.node) if one in names)
        id = f"{module.name}.{module.scope(site.node) or next(constant, '')}: {before} => {after}"
        seen[id] += 1
        number = f" #{seen[id]}" if seen[id] > 1 else ""
        yield Mutant(id + number, site, _position(site.node)[0], before, after)


def _union(parts: Iterable[Reach]) -> Reach:
    every = list(parts)
    if live := [part for part in every if not part.left_out]:
        entries = frozenset[Place]().union(*(part.entries for part in live))
        return Reach(None, entries, frozenset[Place]().union(*(part.lines for part in live)))
    return every[0] if every else Reach("not reached")


class Program:
    """Follows a node to the statements that depend on it, which for a constant are its readers."""

    def __init__(self, modules: Modules) -> None:
        self.modules = modules
        self._constants: dict[ast.AST, list[str]] = defaultdict(list)
        for module in modules.values():
            for name, node in rule.definitions(module):
                if isinstance(node, ast.expr):
                    self._constants[node].append(f"{module.name}.{name}")
        known = {name for names in self._constants.values() for name in names}
        self._readers: dict[str, list[tuple[Module, ast.AST]]] = defaultdict(list)
        for module in modules.values():
            for node in module.parents:
                if isinstance(node, ast.Name | ast.Attribute) and type(node.ctx) is ast.Load:  # noqa: SIM102
                    if (name := module.resolve(node)) in known:
                        self._readers[name].append((module, node))

    def reach(self, module: Module, node: ast.AST) -> Reach:
        if clause := rule.left_out(module).get(node):
            return Reach(clause)
        statement = None
        for inner in module.lineage(node):
            outer = module.parents[inner]
            if inner in self._constants:
                readers = (one for name in self._constants[inner] for one in self._readers[name])
                return _union(self.reach(*reader) for reader in readers)
            if isinstance(inner, ast.stmt):
                statement = statement or inner
            if isinstance(inner, ast.expr) and isinstance(outer, ast.arguments):
                default = frozenset([module.place(inner)])
                return Reach(None, default, default)
            if isinstance(outer, ast.FunctionDef) and statement:
                first, own = module.place(outer.body[0]), module.place(statement)
                return Reach(None, frozenset([first]), frozenset([own]))
            if isinstance(outer, ast.ClassDef):
                methods = (one for one in outer.body if isinstance(one, ast.FunctionDef))
                firsts = frozenset(module.place(method.body[0]) for method in methods)
                return Reach(None, firsts, firsts)
        return Reach("not reached")

    def candidates(self) -> Mapping[str, int]:
        """How many mutants each module has, before any case is traced."""
        return {
            name: sum(not self.reach(module, site.node).left_out for site in sites(module))
            for name, module in self.modules.items()
        }
