"""The small cases of each form that an offer names."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import Any

from mlcanon.conformance.adapter import _LAYOUTS, _SPARSE
from mlcanon.conformance.cases.classes import FORMS
from mlcanon.conformance.cases.forms import assigned
from mlcanon.conformance.cases.generate import Case, Slot, draw_case, settings_for
from mlcanon.spec.catalogue.judged import Judged
from mlcanon.spec.language.draw import Draw, seeded
from mlcanon.spec.language.variables import applicable

_TRIES_FOR_A_RUNG, _TRIES = 10, 30
# Code that takes every format converts most, so beside unsorted CSR these share the cases out.
_CONVERTED = ("csc", "coo", "csc_unsorted")
_CASES_FOR_A_TURN = 40  # of those that `--cases` asks for


def _covering(settings: Sequence[Mapping[str, str]]) -> list[Mapping[str, str]]:
    """Few, in which each word of each input comes."""
    chosen: list[Mapping[str, str]] = []
    unmet = {pair for words in settings for pair in words.items()}
    while unmet or not chosen:
        chosen.append(max(settings, key=lambda words: len(unmet.intersection(words.items()))))
        unmet.difference_update(chosen[-1].items())
    return chosen


def _drawn(
    entry: Judged, form: str, seed: int, number: int | None, dtype: str, optional: Collection[str]
) -> Iterator[Case]:
    """Every other one has the optional inputs."""
    kind, draw = FORMS[form], Draw(seeded(seed, entry.id, form))
    every = draw.shuffled(settings_for(entry, optional))
    if not (suited := [words for words in every if kind.suits(applicable(entry.inputs, words))]):
        return
    settings, flip = _covering(suited), draw.integer(0, 1)
    usual = max(len(settings), 3 if form == "integer" else 2)
    for turn in range(usual if number is None else number // _CASES_FOR_A_TURN):
        integer = seeded(seed, entry.id, form, turn)
        slot = Slot(replace(kind, optional=(turn + flip) % 2 == 1), settings[turn % len(settings)])
        # Many libraries fix a setting at 1, which round 4 does too.
        options: dict[str, Any] = {"round": 4 * (turn % 3 == 1), "optional": optional}
        rungs = (2 * turn + tried // _TRIES_FOR_A_RUNG for tried in range(_TRIES))
        tries = (draw_case(entry, slot, integer, rung=at, dtype=dtype, **options) for at in rungs)
        if case := next(filter(None, tries), None):
            yield case


def in_forms(
    entry: Judged,
    forms: Collection[str],
    seed: int,
    number: int | None,
    dtype: str,
    optional: Collection[str],
) -> Iterator[Case]:
    """The sparse forms have the same data, as do the layouts. One that no input takes has none."""
    data = cache(lambda form: list(_drawn(entry, form, seed, number, dtype, optional)))
    for form in (form for form in FORMS if form in forms):
        cases = data("csr" if form in _SPARSE else "strided" if form in _LAYOUTS else form)
        if form in _CONVERTED and "csr_unsorted" in forms and number is None:
            cases = cases[_CONVERTED.index(form) :: len(_CONVERTED)] or cases[:1]
        for case in cases:
            with suppress(ValueError):
                held = assigned(form, applicable(entry.inputs, case.values), case.inputs)
                yield replace(case, input_class=FORMS[form], forms=held)
