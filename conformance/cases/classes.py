"""All input classes. Their names are public: baselines refer to them."""

from dataclasses import replace

from mlcanon.conformance.adapter import _SPARSE
from mlcanon.conformance.cases import edits, forms, large_edits
from mlcanon.conformance.cases.edits import Edit
from mlcanon.conformance.cases.input_class import InputClass, always
from mlcanon.conformance.cases.small_classes import CLASSES

__all__ = ["CLASSES", "FINDING_CLASSES", "FORMS", "GIVEN", "LARGE", "InputClass"]

_PATH = "Look for a block, a cache, a thread or a sample that only so large an input brings in."


def _large(name: str, text: str, hint: str = _PATH, *, hard: bool = False) -> InputClass:
    return InputClass(name, text, hard=hard, shape=large_edits.give_signal, hint=hint, large=True)


def _in_form(form: str, text: str, hint: str, move: Edit | None = None) -> InputClass:
    return InputClass(
        form,
        text,
        lambda variables: bool(forms.takers(form, variables)),
        sizes={"d": (4, 5), "n": (11, 14)} if form in _SPARSE else {},
        move=move,
        ladder=dict.fromkeys(
            ("float64", "float32"), (2, 0, -2) if form == "integer" else (2, 1, 0)
        ),
        hint=hint,
        form=form,
    )


_ZEROS = "Look for zeros that are left out of a mean or a count, or stored ones that are put in."
_ORDER = "Look for a merge or a search that takes the indices to be sorted."
_LAYOUT = "Look for code that reads the array's memory without its strides."
_FORMS = [
    _in_form("csr", "sparse rows", _ZEROS, forms.thin_out),
    _in_form("csc", "sparse columns", _ZEROS, forms.thin_out),
    _in_form("coo", "sparse coordinates", _ZEROS, forms.thin_out),
    _in_form("csr_unsorted", "sparse rows whose indices fall", _ORDER, forms.thin_out),
    _in_form("csc_unsorted", "sparse columns whose indices fall", _ORDER, forms.thin_out),
    _in_form("column_major", "column-major arrays", _LAYOUT),
    _in_form("strided", "strided arrays", _LAYOUT),
    _in_form(
        "integer",
        "integer arrays",
        "Look for a difference, a product or a result that keeps the input's type.",
        forms.make_whole,
    ),
]
FORMS = {input_class.name: input_class for input_class in _FORMS}
_LARGE = [
    _large("many_rows", "many rows"),
    replace(
        _large("many_raw_rows", "many sorted rows, in raw units", hard=True),
        move=large_edits.make_raw,
        ladder={"float64": (8,), "float32": (8,)},
        optional=True,
        hint="Look for a cut-off that grows with the rows, a narrow sum, or a sample of the first.",
    ),
    replace(
        _large("fill_value", "many rows, a repeated column, and one fill value", hard=True),
        ladder={"float64": (26,), "float32": (19,)},
        optional=True,
        hint=CLASSES["filled_cells"].hint,
    ),
    _large("many_columns", "hundreds of features"),
    _large("wide_table", "far more features than rows"),
    _large("many_classes", "many classes or clusters"),
    _large("many_queries", "thousands of queries"),
    replace(
        _large("many_raw_queries", "thousands of queries, and a large offset", hard=True),
        move=edits.offset("features"),
        ladder={"float64": (27,), "float32": (10,)},
        hint="Look for squares that are multiplied out only when there are many queries.",
    ),
    _large("large_arrays", "large layers, images or tables"),
    _large("many_steps", "a solution that takes many steps", "Look for a cap on the steps."),
    _large("large_C", "a large C", "Look for a cap on the steps, or a narrow cache.", hard=True),
    _large("thin_margin", "a thin margin", "Look for a cap on the steps, or on α.", hard=True),
    replace(
        _large("large_csr", "a large sparse table, in raw units", hard=True),
        needs=FORMS["csr"].needs,
        move=forms.thin_out_in_raw_units,
        ladder={"float64": (6,), "float32": (3,)},
        hint="Look for an iterative solver that only sparse data get, and for its stopping rule.",
        form="csr",
    ),
]
LARGE = {input_class.name: input_class for input_class in _LARGE}
"""`families.ladders_of` says which of them an entry has."""
GIVEN = InputClass("given", "the given values", always)
"""The class of a user's own data."""
_OF_RELATIONS = [
    InputClass("several_classes", "three classes", always),
    InputClass("several_targets", "several targets", always),
]
FINDING_CLASSES = {
    **CLASSES,
    **FORMS,
    **LARGE,
    **{one.name: one for one in (*_OF_RELATIONS, GIVEN)},
}
"""All that a finding can have, in the order of a report."""
