"""Pairs that hold the same data in two forms: sparse, laid out, typed or labelled otherwise."""

from functools import partial

import numpy as np

from mlcanon.conformance.relations.pairs.pair import Checks, Pair, is_telling
from mlcanon.conformance.relations.trials import SCORES, Output, Trial

_SPARSE = "from scipy import sparse"
_STORED = """
def with_zeros(A):
    return sparse.csr_matrix((A.flatten(), np.nonzero(np.ones_like(A))))"""
_WIDE = """
def wide(A):
    A = sparse.csr_matrix(A)
    A.indices, A.indptr = A.indices.astype(np.int64), A.indptr.astype(np.int64)
    return A"""
_FRAME = """import pandas as pd
def frame(A):
    return (pd.DataFrame if A.ndim == 2 else pd.Series)(A, index=range(len(A), 0, -1))"""
# These name a class, or a place in the order of the classes.
_ABOUT_CLASSES = r"class_weight|(class_)?priors?|scale_pos_weight|pos_label|constant|threshold"


def _other_fit(trial: Trial, spelt: dict[str, str], before: str = "") -> Pair:
    def ask(output: Output, source: str) -> str | None:
        return source if is_telling(trial, output) else None

    return Pair(trial.call(ask=ask), trial.call(spelt, before=before, ask=ask))


def _sparse(form: str, helper: str, trial: Trial) -> Pair | None:
    arrays = trial.case.data
    is_indicator = "p" in trial.labelled and arrays["y"].ndim == 2
    names = ("X", "Q") if "X" in arrays else ("y", "p") * is_indicator
    return _other_fit(trial, trial.each(form, *names), _SPARSE + helper) if names else None


def _layout(form: str, helper: str, trial: Trial) -> Pair:
    spelt = trial.each(form, "X", "y", "p", "w", "Q")
    return Pair(trial.call(), trial.call(spelt, before=helper), same_draws=True)


def _whole(dtype: str, trial: Trial) -> Pair | None:
    arrays = trial.case.data
    names = [name for name in ("X", "y", "p", "Q") if name in arrays and name not in trial.labelled]
    whole = [name for name in names if np.isin(arrays[name], range(256)).all()]
    if not whole or not set(names) - {"y"} <= set(whole):
        return None
    return Pair(
        trial.call(), trial.call(trial.each(f"{{}}.astype({dtype})", *whole)), same_draws=True
    )


def _float32(trial: Trial) -> Pair | None:
    names = ("X", "Q") if "X" in trial.case.data else {"y", "p"} - set(trial.labelled)
    pair = _other_fit(trial, trial.each("{}.astype(np.float32)", *names))
    is_posed = trial.case.input_class != "wide"  # or else the precision decides the rank
    return Pair(pair.expected, pair.got, is_float32=True) if names and is_posed else None


def _classes(trial: Trial) -> int:
    """0 where there are none to rename."""
    y = trial.case.data["y"]
    values = trial.model.values(_ABOUT_CLASSES).values()
    is_named = trial.kind != "metric" and any(not isinstance(v, str | None) for v in values)
    return 0 if is_named or not trial.labelled or y.ndim > 1 else int(y.max()) + 1


def _renamed(names: list[str] | list[int], trial: Trial) -> Pair | None:
    """The names keep the classes' order."""
    if not (count := _classes(trial)):
        return None
    names, model = names[:count], trial.model
    if trial.kind == "metric" and model.has("pos_label"):
        model = model.pin("pos_label", repr(names[1]))
    elif (
        trial.kind == "metric" and names[0] == -3
    ):  # with no way to say so, 1 is the positive class
        names = [-1, 1, 2][:count]

    def ask(output: Output, source: str) -> str:
        is_labels = output.name == "predict"
        return f"[names.index(k) if k in names else -1 for k in {source}]" if is_labels else source

    spelt = trial.each("np.array(names)[{}]", *trial.labelled)
    got = trial.call(spelt, model=model, before=f"names = {names}", ask=ask)
    return Pair(trial.call(), got, same_draws=True)


def _unsigned(trial: Trial) -> Pair | None:
    spelt = trial.each("{}.astype(np.uint8)", *trial.labelled)
    return Pair(trial.call(), trial.call(spelt), same_draws=True) if spelt else None


def _reversed(trial: Trial) -> Pair | None:
    """Only scores are compared, since a tie between classes goes by their order."""
    count = _classes(trial)
    scores = SCORES[:1] if trial.model.has("decision_function_shape", "ovo") else SCORES
    # A sign constraint favours one order, and votes on two classes lie between 0 and 1.
    is_lopsided = trial.model.has("positive", True) or (count == 2 and trial.model.is_a("OneVsOne"))
    if not count or not trial.gives(*scores) or is_lopsided:
        return None

    def ask(output: Output, source: str) -> str | None:
        is_margin = output.name == "decision_function" and count == 2
        return (
            None
            if output.name not in scores
            else f"-{source}"
            if is_margin
            else f"{source}[:, ::-1]"
        )

    expected = trial.call(ask=lambda output, source: source if output.name in scores else None)
    got = trial.call({"y": f"{count - 1} - y"}, ask=ask)
    return Pair(expected, got, counts_may_tie=trial.is_stepwise)


SPARSE: Checks = {
    "csr": partial(_sparse, "sparse.csr_matrix({})", ""),
    "csc": partial(_sparse, "sparse.csc_matrix({})", ""),
    "coo": partial(_sparse, "sparse.coo_matrix({})", ""),
    "unsorted_indices": partial(_sparse, "sparse.csr_matrix({}[:, ::-1])[:, ::-1]", ""),
    "stored_zeros": partial(_sparse, "with_zeros({})", _STORED),
    "int64_indices": partial(_sparse, "wide({})", _WIDE),
}
LAYOUT: Checks = {
    "column_major": partial(_layout, "np.asfortranarray({})", ""),
    "strided": partial(_layout, "{}.repeat(2, axis=-1)[..., ::2]", ""),
    "read_only": partial(_layout, "np.broadcast_to({0}, {0}.shape)", ""),
    "lists": partial(_layout, "{}.tolist()", ""),
    "data_frames": partial(_layout, "frame({})", _FRAME),
}
DTYPE: Checks = {
    "int64": partial(_whole, "np.int64"),
    "uint8": partial(_whole, "np.uint8"),
    "float32": _float32,
}
LABELS: Checks = {
    "strings": partial(_renamed, ["ant", "bee", "cat"]),
    "negative": partial(_renamed, [-3, -2, 5]),
    "unsigned": _unsigned,
    "reordered": _reversed,
}
