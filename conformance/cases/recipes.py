"""Large cases, each made from a recipe that is small enough to store."""

import zlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from mlcanon.conformance import families
from mlcanon.conformance.cases.classes import LARGE, InputClass
from mlcanon.conformance.cases.generate import Case, Recipe, Slot, drawn, settings_for
from mlcanon.conformance.families.ladders import SMALL_ROWS, Ladder
from mlcanon.spec.catalogue.judged import Judged
from mlcanon.spec.language.draw import Bulk, Draw, seeded
from mlcanon.spec.language.variables import applicable

_TRIES = 4


@dataclass(frozen=True)
class Climb:
    """A ladder, and the recipes to take up it, the first choice first."""

    input_class: InputClass
    ladder: Ladder
    recipes: Sequence[Recipe]


def _recipes(
    entry: Judged, kind: InputClass, ladder: Ladder, seed: int, optional: Collection[str]
) -> list[Recipe]:
    """Every other one has the optional inputs, and each setting comes both ways."""

    def place(words: Mapping[str, str]) -> int:
        chosen = (at for at, some in enumerate(ladder.words) if some.items() <= words.items())
        return next(chosen, len(ladder.words))

    shuffled = Draw(seeded(seed, entry.id, kind.name)).shuffled(settings_for(entry, optional))
    places = list(map(place, shuffled))
    # The first setting for each wish, then the second for each, and then those of no wish.
    ranks = [(at == len(ladder.words), places[:i].count(at), at) for i, at in enumerate(places)]
    settings = [shuffled[i] for i in sorted(range(len(ranks)), key=ranks.__getitem__)]
    recipes = []
    for flip in kind.optional, not kind.optional:
        for turn, words in enumerate(settings):
            inputs = applicable(entry.inputs, words) if (turn + flip) % 2 else []
            names = (one.name for one in inputs if one.name in optional and not one.domain.words)
            recipe = Recipe(seed=seed, size=0, words=dict(words), optional=tuple(names))
            recipes += [recipe] * (recipe not in recipes)
    return recipes


def climbs(
    entry: Judged, seed: int, rows: int, optional: Collection[str], forms: Collection[str] = ()
) -> list[Climb]:
    found = []
    for name, whole in families.ladders_of(entry).items() if rows > SMALL_ROWS else ():
        ladder, kind = whole.up_to(rows, families.most_rows(entry)), LARGE[name]
        if ladder.rungs and (not kind.form or (kind.form in forms and kind.suits(entry.inputs))):
            found.append(Climb(kind, ladder, _recipes(entry, kind, ladder, seed, optional)))
    return found


def case_of(entry: Judged, kind: InputClass, recipe: Recipe, dtype: str) -> Case | None:
    """At another size, its settings and its first rows stay much the same."""
    ladder = families.ladders_of(entry)[kind.name]
    # Many libraries fix a setting at 1, and decline every other case.
    traits = {kind.name, "large", "full_mantissa", *["unit_settings"] * (recipe.turn % 2)}
    for tried in range(_TRIES):
        key = recipe.seed, entry.id, kind.name, *recipe.words.values(), recipe.turn, tried
        depth = kind.ladder.get(dtype, (0,))[0]
        draw = Draw(Bulk(*key), frozenset(traits), depth, ladder.sizes(recipe.size))
        slot = Slot(kind, recipe.words)
        if case := drawn(entry, slot, draw, dtype, recipe.optional, ladder.queries_repeat_rows):
            return replace(case, recipe=recipe)
    return None


def checksum(case: Case) -> int:
    """Tells whether a stored recipe still gives the inputs that it gave."""
    total = 0
    for value in case.inputs.values():
        for part in value if isinstance(value, list) else [value]:
            if not isinstance(part, str):
                total = zlib.crc32(np.ascontiguousarray(part, "<f8").data, total)
    return total
