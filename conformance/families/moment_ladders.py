"""The ladders of the fits that sum their rows by group.

Such a fit pays for rows and queries apart, so only one ladder has many queries. Code turns to
threads at about 2²¹ numbers, which the raw, weighted table and the many classes' scores exceed.
"""

from collections.abc import Mapping
from functools import partial

from mlcanon.conformance.families.ladders import USUAL_ROWS, Ladder

ladder = partial(Ladder, queries_repeat_rows=False)


def by_group(raw_columns: int = 33, **sizes: int) -> Mapping[str, Ladder]:
    """`sizes` take the place of the usual ones."""
    few = {"m": 73, "d": 5, **sizes}
    return {
        "many_rows": ladder("n", {2_003: 2, USUAL_ROWS: 1}, lambda _: few),
        "many_raw_rows": ladder("n", {USUAL_ROWS: 1}, lambda _: few | {"d": raw_columns}),
        "many_columns": ladder("d", {259: 1}, lambda d: few | {"n": 3 * d + 20}, least=2),
        "many_classes": ladder(
            "K", {259: 1}, lambda K: {"n": 7 * K + 20, "d": 17, "m": 521}, least=2
        ),
        "many_queries": ladder("m", {4_999: 1}, lambda _: few | {"n": 311}, least=1),
    }
