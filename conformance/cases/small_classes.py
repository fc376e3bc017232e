"""The input classes of small, dense cases: the ordinary ones and the hard."""

from collections.abc import Sequence

from mlcanon.conformance.cases import edits
from mlcanon.conformance.cases.edits import Edit
from mlcanon.conformance.cases.input_class import InputClass, Needs, always, has_trait
from mlcanon.spec.language.variables import Variable, sizes_of


def _size(*names: str) -> Needs:
    return lambda variables: set(names) <= set(sizes_of(variables))


def _measured(group: str, *, shifts: bool = False) -> Needs:
    return lambda variables: any(
        variable.domain.measure.shifts or not shifts
        for variable in edits.in_group(variables, group)
        if variable.domain.measure
    )


def _table(variables: Sequence[Variable]) -> bool:
    return bool(edits.points(variables))


def _other_optional(variables: Sequence[Variable]) -> bool:
    return any(one.default and "uneven_weights" not in one.domain.traits for one in variables)


_TALL = {"n": (20, 24), "d": (1, 2)}
_BROAD = {"n": (9, 12), "d": (5, 6)}
_OFFSETS = {"float64": (27, 33, 20, 12, 40), "float32": (12, 13, 8, 11, 10)}
_SCALES = {"float64": (30, 40, 20, 10), "float32": (16, 24, 8)}
_CENTRE = "Look for squares taken before centring, or a cast to a narrower type."
_THRESHOLD = "Look for an absolute threshold, or a small constant that is added for safety."
_REMOTE = "Look for a rank cut-off, a centre or a scale that one remote value sets."


def _moves(group: str, prefix: str, noun: str) -> list[InputClass]:
    def hard(name: str, text: str, needs: Needs, move: Edit, hint: str) -> InputClass:
        ladder = _OFFSETS if name == "offset" else _SCALES
        shapes = (_TALL, _BROAD) if prefix + name == "offset" else ()
        return InputClass(
            prefix + name, text, needs, True, shapes=shapes, move=move, ladder=ladder, hint=hint
        )

    scaled, shifted = _measured(group), _measured(group, shifts=True)
    return [
        hard("offset", f"a large offset{noun}", shifted, edits.offset(group), _CENTRE),
        hard("tiny_scale", f"a tiny scale{noun}", scaled, edits.scale(group, -1), _THRESHOLD),
        hard("huge_scale", f"a huge scale{noun}", scaled, edits.scale(group, 1), _THRESHOLD),
    ]


_ALL = [
    InputClass("plain", "plain values", always),
    InputClass("one_feature", "one feature", _size("d"), sizes={"d": (1, 1)}),
    InputClass(
        "several_features", "three features or more", _size("d"), sizes={"d": (3, 5), "n": (8, 12)}
    ),
    InputClass("unbalanced", "unbalanced classes or clusters", sizes={"K": (3, 5), "n": (9, 14)}),
    InputClass("ties", "ties and duplicates", shape=edits.duplicate_rows),
    InputClass("zeros", "zeros"),
    InputClass("empty_group", "a group that has no rows"),
    InputClass(
        "separated",
        "perfectly separated classes",
        lambda variables: _table(variables) and has_trait("labels")(variables),
        shape=edits.separate,
    ),
    InputClass(
        "weak_signal",
        "features that barely tell the classes apart",
        lambda variables: has_trait("weak_signal")(variables) and has_trait("labels")(variables),
        sizes={"n": (18, 24), "d": (1, 2), "K": (2, 2)},
        shape=edits.blur,
    ),
    InputClass(
        "checkerboard",
        "targets that no single feature predicts",
        sizes={"n": (4, 4), "d": (2, 2), "K": (2, 2)},
    ),
    InputClass("constant_column", "a constant column", _table, shape=edits.constant_column),
    InputClass("collinear", "collinear columns", _table, shape=edits.collinear),
    InputClass(
        "wide", "more features than rows", _size("n", "d"), sizes={"n": (3, 5), "d": (6, 8)}
    ),
    InputClass("tall", "ten rows or more for each feature", _size("n"), sizes=_TALL),
    InputClass("one_query", "one query row", _size("m"), sizes={"m": (1, 1)}),
    InputClass("few_queries", "a few query rows", has_trait("query"), sizes={"m": (2, 5)}),
    InputClass(
        "square_query",
        "as many query rows as features, or one more",
        sizes={"d": (2, 4), "m": (5, 5)},
        shape=edits.square_query,
        ladder={"float64": (1, 0), "float32": (1, 0)},
    ),
    InputClass("uneven_weights", "uneven weights", optional=True),
    InputClass("zero_weights", "weights of zero", optional=True),
    InputClass("optional_inputs", "the optional inputs given", _other_optional, optional=True),
    InputClass(
        "missing",
        "missing values",
        lambda variables: any(one.name == "missing" for one in variables),
        shape=edits.leave_gaps,
        optional=True,
    ),
    InputClass(
        "large_leaves",
        "leaves of twenty rows or more",
        sizes={"n": (44, 72), "d": (1, 2), "K": (2, 3)},
        optional=True,
    ),
    InputClass(
        "full_mantissa",
        "numbers that use every bit",
        always,
        hard=True,
        hint="Look for a cast to a narrower type, or for numbers printed with too few digits.",
    ),
    *_moves("features", "", ""),
    *_moves("targets", "target_", " in the targets"),
    InputClass(
        "mixed_scales",
        "features of very different scales",
        lambda variables: _measured("features")(variables) and _size("d")(variables),
        hard=True,
        move=edits.mix_scales,
        ladder={"float64": (24, 12, 40, 30), "float32": (8, 12, 6)},
        hint="Look for a rank cut-off or a stopping rule that compares different columns.",
    ),
    InputClass(
        "tails",
        "some shares or weights near zero",
        hard=True,
        ladder={"float64": (20, 40, 10, 30), "float32": (10, 20, 6)},
        optional=True,
        hint="Look for clipping, or for a small part that is found by subtraction.",
    ),
    InputClass(
        "saturation",
        "rows that are far apart",
        _measured("features"),
        hard=True,
        shape=edits.separate,
        move=edits.stretch,
        ladder={"float64": (3, 5, 2, 4, 10), "float32": (2, 3, 1, 4, 7)},
        hint="Look for an exponential that overflows or underflows: work in logarithms.",
    ),
    InputClass(
        "near_singular",
        "a nearly singular matrix",
        lambda variables: _table(variables) or has_trait("near_singular")(variables),
        hard=True,
        shape=edits.nearly_collinear,
        ladder={"float64": (10, 14, 6, 17), "float32": (3, 4, 2, 5)},
        hint="Look for a rank cut-off, a ridge, or normal equations.",
    ),
    InputClass(
        "redundant_column",
        "a redundant column in an ill-conditioned table",
        hard=True,
        sizes={"d": (3, 4), "n": (8, 12)},
        ladder={"float64": (36, 38, 27, 32, 40), "float32": (10, 8, 12, 6, 11)},
        hint="Look for a rank cut-off that drops too much, or a less stable fallback.",
    ),
    InputClass(
        "leverage",
        "rows of very different lengths and weights",
        hard=True,
        sizes={"d": (3, 3), "n": (8, 10)},
        ladder={"float64": (12, 14, 12, 10, 13), "float32": (7, 8, 6, 4, 8)},
        optional=True,
        hint="Look for a full Newton step that overshoots: add a line search.",
    ),
    InputClass(
        "outlier",
        "one row far from the others",
        hard=True,
        sizes={"K": (3, 4)},
        ladder={"float64": (40, 33, 40, 27), "float32": (16, 13)},
        hint="Look for centring on a point that is far from the rows that matter.",
    ),
    InputClass(
        "uneven_clusters",
        "clusters at very different distances or scales",
        hard=True,
        sizes={"n": (6, 9), "d": (1, 2), "G": (2, 2)},
        ladder={"float64": (40, 7, 20, 33, 12), "float32": (12, 7, 10, 13, 8)},
        hint="Look for one centre, scale or search range that has to serve every cluster.",
    ),
    InputClass(
        "rare_class",
        "a class that is rare, except in a small group of rows",
        hard=True,
        sizes={"n": (36, 44), "d": (1, 2), "m": (2, 3)},
        ladder={"float64": (6, 0, 10, 3, 8), "float32": (4, 0, 6, 2, 5)},
        optional=True,
        hint="Look for a full Newton step that overshoots, or a stop that ignores the rare class.",
    ),
    InputClass(
        "many_features",
        "many features",
        _size("d"),
        hard=True,
        sizes={"d": (14, 20), "n": (4, 6)},
        hint="Look for a long product that overflows or underflows.",
    ),
    InputClass(
        "long_product",
        "dozens of factors that are all tiny or all huge",
        hard=True,
        sizes={"d": (44, 48), "n": (4, 5), "K": (2, 2), "m": (2, 3)},
        move=edits.scale("features", 1),
        ladder={"float64": (30, -30, 28), "float32": (8, -8, 6)},
        hint="Look for a product that underflows or overflows: add logarithms instead.",
    ),
    InputClass(
        "adjacent_floats",
        "feature values that are neighbouring floats",
        hard=True,
        ladder={"float64": (52,), "float32": (23,)},
        hint="Look for a midpoint that rounds to the larger value, or a cast to a narrower type.",
    ),
    InputClass(
        "domain_edge",
        "a setting at the edge of its domain",
        hard=True,
        hint="Look for 0·∞, ∞ − ∞ or 0/0, or for a small constant that is added for safety.",
    ),
    InputClass(
        "one_hot",
        "a full set of one-hot columns",
        _table,
        sizes={"d": (2, 4), "n": (7, 12)},
        shape=edits.one_hot,
    ),
    InputClass(
        "shifted_copy",
        "a column that is another plus a constant",
        _table,
        hard=True,
        shape=edits.shifted_copy,
        ladder={"float64": (7, 6, 8, 5, 7), "float32": (5, 4, 6, 3, 5)},
        hint="Look for a rank cut-off that takes the rounding of a column's mean for signal.",
    ),
    InputClass(
        "close_fit",
        "large values that are fitted almost exactly",
        hard=True,
        shape=edits.spread_groups,
        ladder={"float64": (27, 33, 20, 30, 24), "float32": (11, 12, 9, 10, 8)},
        hint="Look for a square that is multiplied out: subtract first.",
    ),
    InputClass(
        "large_exponents",
        "exponents that are all far from zero",
        hard=True,
        sizes={"m": (3, 5)},
        ladder={"float64": (-6, 6, -9, 9, -5), "float32": (-6, 6, -5, 5, -6)},
        hint="Look for an exponent that is clipped, or a small value that is found by subtraction.",
    ),
    InputClass(
        "wide_kernel",
        "a kernel that is much wider than the data, and little noise",
        hard=True,
        ladder={"float64": (15, 12, 17, 10, 14), "float32": (4, 5, 4, 3, 5)},
        hint="Look for an explicit inverse: solve with a factorisation instead.",
    ),
    InputClass(
        "large_counts",
        "large counts, of rows or of weight",
        hard=True,
        ladder={"float64": (17, 31, 24, 40, 20), "float32": (17, 31, 24, 40, 20)},
        optional=True,
        hint="Look for a product of counts that overflows: divide first, or use a wider type.",
    ),
    InputClass(
        "large_batch",
        "dozens of rows and queries, and a large offset",
        hard=True,
        sizes={"n": (32, 36), "m": (32, 36), "d": (2, 4)},
        move=edits.offset("features"),
        ladder={"float64": (27, 33, 30, 20, 40), "float32": (12, 13, 12, 11, 10)},
        hint="Look for squares that are multiplied out only when there are many rows.",
    ),
    InputClass(
        "missing_code",
        "a code such as 999 for an unknown value, beside one-hot columns",
        sizes={"d": (6, 6), "n": (9, 12)},
        optional=True,
    ),
    InputClass(
        "filled_cells",
        "a fill value in two columns, which others repeat",
        hard=True,
        sizes={"d": (6, 7), "n": (10, 12)},
        ladder={"float64": (27, 30, 33, 29, 26), "float32": (19, 20, 21, 19, 22)},
        hint=_REMOTE,
    ),
    InputClass(
        "remote_rows",
        "a few remote rows, and a repeated column",
        hard=True,
        sizes={"d": (4, 5), "n": (10, 12)},
        ladder={"float64": (27, 30, 29, 32, 12), "float32": (8, 10, 6, 11, 9)},
        optional=True,
        hint=_REMOTE,
    ),
    InputClass(
        "weightless_outliers",
        "remote rows that weigh nothing, or nearly nothing",
        lambda variables: (
            has_trait("weightless_outliers")(variables) and has_trait("zero_weights")(variables)
        ),
        hard=True,
        sizes={"d": (3, 4), "n": (10, 12)},
        ladder={"float64": (30, 40, 20, 36, 24), "float32": (16, 20, 12, 24, 18)},
        optional=True,
        hint="Look for a centre, a scale or a threshold that is found without the weights.",
    ),
]
CLASSES = {input_class.name: input_class for input_class in _ALL}
