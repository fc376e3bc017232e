"""Rewrites the reference to record what runs, which is far quicker than a tracing hook."""

import ast
from types import CodeType

from benchmarks.mutation import loading, native, rule
from benchmarks.mutation.source import Module, Modules, Place

_MOST_PLACES = 1 << 15


class Probes:
    """Once installed, notes each statement that runs, and each default that is used."""

    def __init__(self, modules: Modules) -> None:
        self._places: list[Place] = []
        self._unseen: dict[str, list[Place]] = {}
        self._hits = [False] * _MOST_PLACES
        loading.install(modules, self._code, _probe_hits=self._hits, _probe_unset=object())

    def take(self) -> list[Place]:
        """The places that were passed since the last call."""
        passed = [place for place, hit in zip(self._places, self._hits, strict=False) if hit]
        self._hits[: len(self._places)] = [False] * len(self._places)
        # A compiled kernel takes no notes, so all of it counts as run when its module is.
        entered = {module for module, _, _ in passed}
        return passed + [place for name in entered for place in self._unseen.get(name, ())]

    def _note(self, place: Place) -> str:
        self._places.append(place)
        return f"_probe_hits[{len(self._places) - 1}] = True"

    def _code(self, module: Module) -> CodeType:
        tree = ast.parse(module.text)
        functions = [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)]
        kernels = [one for one in functions if one.name in native.KERNELS.get(module.name, ())]
        inside = (node for one in kernels for node in ast.walk(one) if isinstance(node, ast.stmt))
        self._unseen[module.name] = [module.place(node) for node in inside]
        functions = [one for one in functions if one not in kernels]
        for node in dict.fromkeys(node for one in functions for node in ast.walk(one)):
            for field in ("body", "orelse", "finalbody"):
                if isinstance(block := getattr(node, field, None), list):
                    notes = [ast.parse(self._note(module.place(one))).body[0] for one in block]
                    block[:] = [part for pair in zip(notes, block, strict=True) for part in pair]
        for function in functions:
            for name, value in rule.defaults(function):
                note, text = self._note(module.place(value)), ast.unparse(value)
                function.body[:0] = ast.parse(
                    f"if {name} is _probe_unset: {note}; {name} = {text}"
                ).body
            unset, given = ast.Name("_probe_unset"), function.args
            given.defaults = [unset for _ in given.defaults]
            given.kw_defaults = [one and unset for one in given.kw_defaults]
        return loading.compiled(module, ast.unparse(tree))
