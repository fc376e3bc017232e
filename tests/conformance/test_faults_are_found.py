"""No missed faults: wrong code gets the right verdict, under the right name."""

from functools import partial

import numpy as np
import pytest

from mlcanon.conformance import judge
from mlcanon.conformance.adapter import Unsupported
from mlcanon.spec import Formula, entries
from mlcanon.spec.core.arithmetic import Undecided
from mlcanon.spec.core.conditions import choices, is_choice
from mlcanon.spec.core.oracle import evaluate
from support import solvers, textbook
from support.judging import checks, diagnoses, examine

FORMULAS = [entry for entry in entries.values() if isinstance(entry, Formula)]


def following(formula, name):
    """An implementation of one of the formula's variants."""
    form = formula.variant(name).settings["value"]

    def implementation(**inputs):
        values = formula.bind(inputs)
        if is_choice(form):
            shortfall, label = choices(form, lambda gaps: evaluate(gaps, values))
            return label(shortfall.argmin(axis=-1))
        try:
            return evaluate(form, values)
        except Undecided:
            raise Unsupported from None

    return implementation


@pytest.mark.parametrize(("id", "name"), [(f.id, name) for f in FORMULAS for name in f.mistakes])
def test_a_formulas_mistake_is_named(id, name):
    result = examine(id, following(entries[id], name), cases=30, hard=False)
    assert result.verdict == "wrong"
    assert f'mistake "{name}"' in result.findings[0].diagnosis


@pytest.mark.parametrize(("id", "name"), [(f.id, name) for f in FORMULAS for name in f.conventions])
def test_a_formulas_convention_is_named_and_passes_once_declared(id, name):
    implementation = following(entries[id], name)
    result = examine(id, implementation, cases=30, hard=False)
    assert result.verdict == "convention"
    assert f'conventions=["{name}"]' in result.findings[0].diagnosis
    assert examine(id, implementation, cases=30, conventions=(name,)).verdict == "pass"


def changed(solver, inputs=lambda v: {}, **outputs):
    """The solver with other inputs, and with `name=function(value, inputs)` for outputs."""

    def implementation(**given):
        answer = solver(**{**given, **inputs(given)})
        edits = {name: edit for name, edit in outputs.items() if name in answer}
        return answer | {
            name: edit(np.asarray(answer[name]), given) for name, edit in edits.items()
        }

    return implementation


def unweighted(v):
    return {"sample_weight": np.ones(len(v["y"]))}


def in_nats(*criteria):
    return lambda value, v: value * np.log(2) if v["criterion"] in criteria else value


def by_first_label(value, v):
    return value * v["y"][0]


def doubled(value, v):
    return 2 * value


def always_gini(v):
    return {} if v["criterion"] == "squared_error" else {"criterion": "gini"}


def just_above(threshold, v):
    return np.nextafter(threshold, np.inf)


SVM_CONVENTIONS = {
    "b is rho": changed(solvers.svm, b=lambda b, v: -b),
    "alpha times y": changed(solvers.svm, alpha=lambda alpha, v: alpha * v["y"]),
    "first label positive": changed(
        solvers.svm, w=by_first_label, b=by_first_label, decision=by_first_label
    ),
}
VARIANTS = {
    "svm.fit_hard": SVM_CONVENTIONS
    | {"no half in the objective": changed(solvers.svm, alpha=doubled)},
    "svm.fit": SVM_CONVENTIONS
    | {
        "no half in the objective": changed(
            solvers.svm, lambda v: {"C": v["C"] / 2}, alpha=doubled
        ),
        "C divided by n": changed(solvers.svm, lambda v: {"C": v["C"] / len(v["y"])}),
        "C taken for lambda": changed(solvers.svm, lambda v: {"C": 1 / v["C"], "stop": 1e-4}),
        "weights ignored": changed(solvers.svm, unweighted),
    },
    "lda.fit": {
        "divisor n": changed(solvers.lda, lambda v: {"divisor": len(v["y"])}),
        "divisor n-1": changed(solvers.lda, lambda v: {"divisor": len(v["y"]) - 1}),
        "given priors ignored": changed(solvers.lda, lambda v: {"priors": None}),
        "uniform priors": changed(
            solvers.lda, lambda v: {"priors": np.ones(v["y"].max() + 1) / (v["y"].max() + 1)}
        ),
    },
    "tree.best_split": {
        "nats": changed(solvers.best_split, gain=in_nats("entropy")),
        "times n": changed(
            solvers.best_split,
            gain=lambda gain, v: gain * v.get("sample_weight", np.ones(len(v["y"]))).sum(),
        ),
        "left is x < t": lambda X, y, criterion: dict(
            zip(
                ["gain", "feature", "threshold"],
                np.delete(solvers.ranked_splits(X, y, criterion, np.ones(len(y)))[0], 2),
                strict=True,
            )
        ),
        "weights ignored": changed(solvers.best_split, unweighted),
        "always gini": changed(solvers.best_split, always_gini),
    },
    "tree.fit": {
        "nats": changed(solvers.tree, impurity=in_nats("entropy", "gain_ratio")),
        "left is x < t": changed(solvers.tree, threshold=just_above),
        "weights ignored": changed(solvers.tree, unweighted),
        "always gini": changed(solvers.tree, always_gini),
        "one level too few": changed(solvers.tree, lambda v: {"max_depth": v["max_depth"] - 1}),
        "one level too many": changed(solvers.tree, lambda v: {"max_depth": v["max_depth"] + 1}),
    },
}


def ordinary_cases(id, name):
    """The classes with optional inputs come last in a turn."""
    return 80 if "ignored" in name else 20


@pytest.mark.parametrize(
    ("id", "name"),
    [(id, name) for id in VARIANTS for name in (*entries[id].conventions, *entries[id].mistakes)],
)
def test_a_problems_variant_is_named(id, name):
    result = examine(id, VARIANTS[id][name], cases=ordinary_cases(id, name), hard=False)
    assert f'"{name}"' in diagnoses(result)
    if name in entries[id].mistakes:
        assert result.verdict == "wrong"
    else:
        assert result.verdict == "convention"
        declared = examine(
            id, VARIANTS[id][name], cases=ordinary_cases(id, name), conventions=(name,)
        )
        assert declared.verdict == "pass"


def test_two_conventions_at_once_are_both_named():
    both = changed(VARIANTS["tree.best_split"]["times n"], gain=in_nats("entropy"))
    assert 'conventions=["nats", "times n"]' in diagnoses(
        examine("tree.best_split", both, cases=40)
    )


def test_a_convention_that_is_declared_and_not_followed():
    result = examine("tree.entropy", textbook.entropy, conventions=("nats",))
    assert result.verdict == "wrong"
    assert "right without the conventions" in diagnoses(result)


def test_a_fault_under_a_convention_is_still_wrong():
    def nats_of_the_first_four(p):
        return textbook.entropy(p[:4]) * np.log(2)

    result = examine("tree.entropy", nats_of_the_first_four)
    assert result.verdict == "wrong"
    assert {"wrong", "convention"} <= {finding.verdict for finding in result.findings}


# x = 0, 1, 2, 3 with alternating labels and C = 1: the optimum has α = 5/9, 1, 1, 5/9.
ALTERNATING = {"X": [[0], [1], [2], [3]], "y": [-1, 1, -1, 1], "C": 1}
ALTERNATING |= {"kernel": "linear", "gamma": 1, "coef0": 0, "degree": 1}


@pytest.mark.parametrize(
    ("alpha", "broken"),
    [
        ([5 / 9, 1, 1, 5 / 9], set()),
        ([13 / 18, 1.5, 1.5, 13 / 18], {"box"}),  # the same w = 2/3, from larger multipliers
        ([0.25, 1, 1, 5 / 9], {"balance"}),  # row 0 lies at the origin, so w stays
        ([0.25, 1, 1, 0.25], {"complementary_slackness", "duality_gap"}),
    ],
)
def test_an_svm_is_told_the_condition_that_it_broke(alpha, broken):
    assert checks(judge("svm.fit", ALTERNATING, {"alpha": alpha})) == broken


def test_the_hard_margin_tells_feasibility_from_slackness():
    data = {"X": [[0], [1]], "y": [-1, 1]}
    assert checks(judge("svm.fit_hard", data, {"alpha": [0, 0], "b": 0})) == {"margins"}
    too_large = judge("svm.fit_hard", data, {"alpha": [4, 4], "b": -2})
    assert checks(too_large) == {"complementary_slackness", "duality_gap"}


SOLVERS = {
    "svm.fit": solvers.svm,
    "svm.fit_hard": solvers.svm,
    "lda.fit": solvers.lda,
    "tree.best_split": solvers.best_split,
    "tree.fit": solvers.tree,
}
NODE_ARRAYS = ["feature", "threshold", "left", "right"]


def nudged(name):
    def edit(value, inputs):
        value = value.astype(float)
        if name == "labels":
            flipped = (
                -value[-1] if inputs["y"].min() < 0 else (value[-1] + 1) % (inputs["y"].max() + 1)
            )
            return np.append(value[:-1], flipped)
        value.flat[0] += 1 if name in NODE_ARRAYS else 1e-3 * np.nanmax(np.abs(value), initial=0)
        return value

    return edit


@pytest.mark.parametrize(
    ("id", "name"), [(id, output.name) for id in SOLVERS for output in entries[id].outputs]
)
def test_each_output_is_rejected_when_slightly_wrong(id, name):
    is_array = id == "tree.fit" and name in [*NODE_ARRAYS, "impurity"]
    keep = [name, *NODE_ARRAYS] if is_array else [name]
    result = examine(id, changed(SOLVERS[id], **{name: nudged(name)}), keep=keep, cases=15)
    assert result.fails(strict=True)
    assert result.findings


def test_an_output_that_cannot_be_judged_alone_does_not_pass():
    alone = examine("tree.fit", solvers.tree, keep=["left", "impurity"], cases=10)
    assert (alone.verdict, alone.unjudged_outputs) == ("unchecked", ("impurity", "left"))
    beside = examine("tree.fit", solvers.tree, keep=["left", "labels"], cases=10)
    assert (beside.verdict, beside.unjudged_outputs) == ("pass", ("left",))


@pytest.mark.parametrize("keep", [["labels"], ["alpha"], ["w", "b"], ["decision"]])
def test_an_svm_that_solves_for_another_c_is_caught_by_any_output(keep):
    other = changed(solvers.svm, lambda v: {"C": 2 * v["C"]})
    assert examine("svm.fit", other, keep=keep, cases=24, hard=False).verdict == "wrong"


@pytest.mark.parametrize("keep", [None, ["w", "b"], ["labels", "decision"]])
def test_an_early_stop_is_imprecise(keep):
    result = examine("svm.fit", partial(solvers.svm, stop=1e-3), keep=keep, cases=42)
    assert (result.verdict, result.fails(), result.fails(strict=True)) == ("imprecise", False, True)


@pytest.mark.parametrize(
    ("fault", "check"), [({"rank": 1}, "best_split"), ({"least_gain": 0.05}, "missing_split")]
)
def test_a_greedy_step_that_is_not_the_best(fault, check):
    faulty = partial(solvers.tree, **fault)
    assert check in checks(examine("tree.fit", faulty, cases=60))
    assert examine("tree.fit", faulty, keep=["probabilities"], cases=60).verdict == "wrong"


@pytest.mark.parametrize("seed", range(3))
def test_a_small_least_gain_is_found_on_weak_signals(seed):
    def pruned(X, y, criterion, max_depth, query):
        if criterion != "gini":
            raise Unsupported
        return solvers.tree(X, y, criterion, max_depth, query, least_gain=0.01)

    found = {(f.check, f.input_class) for f in examine("tree.fit", pruned, seed=seed).findings}
    assert ("missing_split", "weak_signal") in found


@pytest.mark.parametrize("left", [[0, -1, -1], [7, -1, -1], [2, -1, -1], [1.5, -1, -1]])
def test_node_arrays_that_are_no_tree(left):
    data = {"X": [[0], [1]], "y": [0, 1], "criterion": "gini", "max_depth": 1}
    arrays = {"feature": [0, 0, 0], "threshold": [0.5, 0, 0], "left": left, "right": [2, -1, -1]}
    assert checks(judge("tree.fit", data, arrays)) == {"structure"}


def test_labels_that_contradict_the_probabilities():
    # The query lies between the two leaves' rows, so each output alone is right.
    data = {"X": [[0], [1]], "y": [0, 1], "criterion": "gini", "max_depth": 1, "query": [[0.5]]}
    answer = {"labels": [0], "probabilities": [[0, 1]]}
    assert checks(judge("tree.fit", data, answer)) == {"agreement"}


def uncentred_scatter(X, y):
    means = textbook.means(X, y)
    return X.T @ X - means.T @ (np.bincount(y).astype(X.dtype)[:, None] * means)


def unshifted_softmax(**inputs):
    odds = np.exp(textbook.discriminant(**inputs))
    return odds / odds.sum(axis=1, keepdims=True)


@pytest.mark.parametrize("dtype", ["float64", "float32"])
@pytest.mark.parametrize(
    ("id", "faulty", "input_class"),
    [
        ("lda.within_scatter", uncentred_scatter, "offset"),
        ("lda.posterior", unshifted_softmax, "saturation"),
        ("svm.margin", lambda w: 2 / max(np.linalg.norm(w), 1e-5), "huge_scale"),
        (
            "lda.boundary_normal",
            lambda means, covariance: np.linalg.pinv(covariance, 1e-6) @ (means[1] - means[0]),
            "mixed_scales",
        ),
    ],
)
def test_an_unstable_formula_is_found_on_its_hard_class(id, faulty, input_class, dtype):
    result = examine(id, faulty, dtype=dtype)
    assert (input_class, "unstable") in {(f.input_class, f.verdict) for f in result.findings}


@pytest.mark.parametrize(
    ("factor", "verdict"), [(1 + 1e-14, "pass"), (1 + 1e-9, "imprecise"), (1 + 1e-4, "wrong")]
)
def test_the_size_of_an_error_sets_the_verdict(factor, verdict):
    assert examine("svm.margin", lambda w: factor * 2 / np.linalg.norm(w)).verdict == verdict


def test_an_error_where_terms_cancel_is_measured_by_the_largest_term():
    assert judge("tree.gini", {"p": [1, 0]}, 1e-9).verdict == "imprecise"
    assert judge("tree.entropy", {"p": [1, 0]}, -1e-11).verdict == "imprecise"
    assert judge("tree.gini", {"p": [1, 0]}, 1e-16).verdict == "pass"


def test_an_answer_inside_an_allowance_that_swallows_it_earns_no_credit():
    data = {"X": [[2.0**50]], "Z": [[2.0**50 + 1]]}
    assert judge("kernel.squared_distance", data, [[0]]).verdict == "unchecked"
    assert judge("kernel.squared_distance", data, [[1e30]]).verdict == "wrong"


def test_an_exception_on_a_hard_input_is_a_refusal():
    def careful(w):
        if np.abs(w).max() > 1000:
            raise OverflowError("too large")
        return 2 / np.linalg.norm(w)

    result = examine("svm.margin", careful)
    assert (result.verdict, result.refused > 0) == ("pass", True)
    assert "tiny_scale" in result.unjudged_classes


def test_declining_everything_is_no_pass():
    def never(p):
        raise Unsupported

    result = examine("tree.gini", never)
    assert (result.verdict, result.declined, result.fails()) == ("unchecked", result.cases, True)
