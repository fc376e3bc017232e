"""The ladders of the fits that sum their rows by group.

Such a fit pays for rows and queries apart, so only one ladder has many queries. Code turns to
threads at about 2²¹ numbers, which the raw, weighted table and the many classes' scores exceed.
"""

from functools import partial

from mlcanon.conformance.families.ladders import USUAL_ROWS, Ladder

ladder = partial(Ladder, queries_repeat_rows=False)


def by_group(groups: str, **sizes: int) -> dict[str, Ladder]:
    """`groups` is the size that counts them. `sizes` hold wherever it does not climb."""
    few = {"m": 73, **sizes}
    return {
        "many_rows": ladder("n", {2_003: 2, USUAL_ROWS: 1}, lambda _: few | {"d": 9}),
        "many_raw_rows": ladder("n", {2_003: 1, USUAL_ROWS: 1}, lambda _: few | {"d": 33}),
        "many_columns": ladder("d", {259: 1}, lambda d: few | {"n": 3 * d + 20}, least=2),
        "many_classes": ladder(
            groups, {259: 1}, lambda K: {"n": 7 * K + 20, "d": 17, "m": 521}, least=2
        ),
        "many_queries": ladder("m", {4_999: 1}, lambda _: few | {"n": 173, "d": 9}, least=1),
    }
