"""What is mutated. The rule is fixed before any score is seen, and never to suit a survivor.

A mutant lies in a function of the reference that some default case of a catalogue id enters, in a
default that such a case leaves to the function, or in a numeric constant of a module or a class
that such a function reads. Reach is by function, so a branch that no case takes counts against the
suite. Numerical safeguards count, however hard they are to catch. Three kinds of code are left out.

(a) Validation: `_core.validate`, `_core.memory` and calls into them; `_core.sparse`; `raise`, with
    the guard or the handler that ends in it; the keywords `check_finite` and `strict`.
(b) Speed: `_core.threads`, `_core.progress`, `_core.jit` and what it imports; the work estimate
    that `over_blocks` takes; progress reports; the keywords that let LAPACK or numpy reuse memory;
    and the block sizes, cache sizes, work splitting and cost estimates in `listed.SPEED`.
(c) What reaches no catalogue output: functions that no case enters, and defaults that every case
    overrides; warnings; and the fields and options in `listed.NO_OUTPUT`.

What serves only such code goes with it: a variable, a default or a constant that is read nowhere
else, and an `if` or a loop that holds nothing else. Annotations, decorators, texts and the
numbering of an enumeration are not arithmetic, and make no mutants at all.
"""

import ast
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Literal, TypeAlias

from benchmarks.mutation import listed
from benchmarks.mutation.source import Module

Clause: TypeAlias = Literal[
    "validation", "speed", "speed, listed", "warnings", "no output, listed", "not reached", "inert"
]
Marks: TypeAlias = dict[ast.AST, Clause]

_MODULES: Mapping[str, Clause] = {
    "": "not reached",  # the package itself only finds its families
    "_core.formats": "not reached",  # no case pickles a model
    "_core.stored": "not reached",
    "_core.validate": "validation",
    "_core.memory": "validation",
    "_core.sparse": "validation",
    "_core.threads": "speed",
    "_core.jit": "speed",
    "_core.progress": "speed",
    "_core.cache": "speed",
    "_core.stamps": "speed",
    "_core.interrupts": "speed",
    "_core.convergence": "warnings",
}
_KEYWORDS: Mapping[str | None, Clause] = {
    **dict.fromkeys(("check_finite", "strict"), "validation"),
    **dict.fromkeys(("overwrite_a", "overwrite_b", "overwrite_c", "lwork", "copy"), "speed"),
    **dict.fromkeys(("progress", "report"), "speed"),
}
_LISTS: Mapping[Clause, listed.Table] = {
    "speed, listed": listed.SPEED,
    "no output, listed": listed.NO_OUTPUT,
}


def _is_report(module: Module, call: ast.Call) -> bool:
    """`name.update(…)`, inside `with Progress(…) as name`."""
    match call.func:
        case ast.Attribute(ast.Name(name), "update"):
            blocks = (one for one in module.lineage(call) if isinstance(one, ast.With))
            texts = [ast.unparse(item) for block in blocks for item in block.items]
            return any(one.startswith("Progress(") and one.endswith(f" as {name}") for one in texts)
    return False


def _by_form(module: Module, node: ast.AST) -> Iterator[tuple[ast.AST, Clause]]:
    match node:
        case ast.Name() | ast.Constant():
            return
        case ast.Call(function, arguments):
            name = module.resolve(function)
            if name.startswith(("_core.validate.", "_core.memory.")):
                yield node, "validation"
            elif name == "_core.threads.over_blocks":
                yield from ((work, "speed") for work in arguments[2:])
            elif name == "_core.progress.Progress" or _is_report(module, node):
                yield node, "speed"
            elif name == "_core.convergence.warn":
                yield node, "warnings"
            elif name.endswith(".field"):
                yield node, "inert"
        case ast.keyword(word) if word in _KEYWORDS:
            yield node, _KEYWORDS[word]
        case ast.Raise() | ast.ExceptHandler(body=[*_, ast.Raise()]):
            yield node, "validation"
        case ast.For(body=[*_, ast.Raise()]):
            yield node, "validation"
        case ast.If(test, [*_, ast.Raise()] as body):
            yield from ((part, "validation") for part in (test, *body))
        case ast.JoinedStr() | ast.Assign(value=ast.Call(ast.Name("range"))):
            yield node, "inert"
        case ast.AnnAssign(annotation=ast.Name("TypeAlias")):
            yield node, "inert"
        case ast.AnnAssign(annotation=hint) | ast.arg(annotation=ast.expr() as hint):
            yield hint, "inert"
        case ast.FunctionDef(decorator_list=decorators, returns=result):
            yield from ((part, "inert") for part in (*decorators, result) if part)
        case ast.ClassDef(decorator_list=decorators, bases=bases):
            yield from ((part, "inert") for part in (*decorators, *bases))


def definitions(module: Module) -> Iterator[tuple[str, ast.AST]]:
    """Each function, method and class, and the value of each constant, with its dotted name."""
    for node in module.tree.body:
        match node:
            case ast.FunctionDef(name):
                yield name, node
            case ast.ClassDef(name, body=members):
                yield name, node
                yield from ((f"{name}.{m.name}", m) for m in members if type(m) is ast.FunctionDef)
            case ast.Assign([ast.Tuple(names)], ast.Tuple(values)):
                yield from zip(map(ast.unparse, names), values, strict=True)
            case ast.Assign([ast.Tuple(names)], value):
                yield from ((ast.unparse(one), value) for one in names)
            case ast.Assign([ast.Name(name)], value):
                yield name, value
            case ast.AnnAssign(ast.Name(name), value=ast.expr() as value):
                yield name, value


def named(module: Module, entry: str) -> list[ast.AST]:
    """The nodes that an entry of `listed` names, if the entry is for this module."""
    where, _, text = entry.partition(": ")
    if where == module.name:
        return [module.tree]
    if not where.startswith(f"{module.name}."):
        return []
    whole = [node for name, node in definitions(module) if f"{module.name}.{name}" == where]
    if not text:
        return whole
    inside = [node for one in whole for node in ast.walk(one)]
    if text.endswith("="):
        return [one for one in inside if isinstance(one, ast.keyword) and one.arg == text[:-1]]
    wanted = ast.parse(text.removeprefix("if "), mode="eval").body

    def matches(node: ast.AST) -> bool:
        return type(node) is type(wanted) and ast.unparse(node) == ast.unparse(wanted)

    if text.startswith("if "):
        branches = (one for one in inside if isinstance(one, ast.If) and matches(one.test))
        return [part for branch in branches for part in (branch.test, *branch.body)]
    return list(filter(matches, inside))


def _mark(marks: Marks, node: ast.AST, clause: Clause) -> None:
    for part in ast.walk(node):
        if clause == "inert" or part not in marks:
            marks[part] = clause


def _assigned(node: ast.AST) -> list[str]:
    """The variables that a statement sets, if that is all that it sets."""
    match node:
        case ast.Assign(targets):
            parts = [p for one in targets for p in (one.elts if type(one) is ast.Tuple else [one])]
        case ast.AugAssign(target) | ast.AnnAssign(target):
            parts = [target]
        case _:
            return []
    names = [part.id for part in parts if isinstance(part, ast.Name)]
    return names if len(names) == len(parts) else []


def defaults(function: ast.FunctionDef) -> Iterator[tuple[str, ast.expr]]:
    given = function.args
    pairs = [
        *zip(reversed(given.posonlyargs + given.args), reversed(given.defaults), strict=False),
        *zip(given.kwonlyargs, given.kw_defaults, strict=True),
    ]
    return ((parameter.arg, value) for parameter, value in pairs if value)


def _follow(module: Module, function: ast.FunctionDef, marks: Marks) -> None:
    """Leave out what serves only code that is left out, until there is no more of it."""
    nodes = list(ast.walk(function))
    reads: dict[str, list[ast.AST]] = defaultdict(list)
    for node in nodes:
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
            reads[node.id].append(node)

    # Each piece of code, with what it serves.
    served: list[tuple[ast.AST, list[ast.AST]]] = []
    for node in nodes:
        match node:
            case ast.Expr(value):
                served.append((node, [value]))
            case ast.If(test, body, orelse) if not any(
                isinstance(one, ast.NamedExpr) for one in ast.walk(test)
            ):
                served.append((node, [*body, *orelse]))
            case ast.For(body=body, iter=ast.Tuple() | ast.Call(ast.Name("range"))):
                served.append((node, [*body]))
            case ast.With(body=body):
                served.append((node, [*body]))
            case ast.FunctionDef():
                served += [(value, reads[name]) for name, value in defaults(node)]
            case ast.Assign([ast.Tuple()], ast.Tuple(values)) if len(_assigned(node)) == len(
                values
            ):
                pairs = zip(_assigned(node), values, strict=True)
                served += [(value, reads[name]) for name, value in pairs]
            case ast.stmt() if variables := _assigned(node):
                served.append((node, [read for name in variables for read in reads[name]]))

    while True:
        before = len(marks)
        for node, users in served:
            clauses = [marks[user] for user in users if user in marks]
            if clauses and node not in marks:
                # A variable that only updates itself is not thereby in use.
                others = (user for user in users if user not in marks)
                if all(type(one) is ast.Name and node in module.lineage(one) for one in others):
                    _mark(marks, node, clauses[0])
        if len(marks) == before:
            return


@cache
def left_out(module: Module) -> Mapping[ast.AST, Clause]:
    """The clause for each node that is left out whatever the cases reach."""
    marks: Marks = {}
    for node in module.parents:
        for part, clause in _by_form(module, node):
            _mark(marks, part, clause)
    if module.name in _MODULES:
        _mark(marks, module.tree, _MODULES[module.name])
    for clause, table in _LISTS.items():
        for entries in table.values():
            for entry in entries:
                for part in named(module, entry):
                    _mark(marks, part, clause)
    for _, definition in definitions(module):
        if isinstance(definition, ast.FunctionDef):
            _follow(module, definition, marks)
    return marks
