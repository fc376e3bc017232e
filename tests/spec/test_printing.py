"""What is printed, read back as a reader would read it, has the oracle's value."""

import math
import re
from xml.etree import ElementTree

import numpy as np
import pytest
import sympy

from mlcanon.conformance.cases.generate import draw_case, slots
from mlcanon.spec import Formula, entries
from mlcanon.spec.evaluation.arithmetic import Undecided
from mlcanon.spec.evaluation.choices import is_choice
from mlcanon.spec.evaluation.oracle import evaluate
from mlcanon.spec.language.draw import seeded
from mlcanon.spec.language.nodes import Each, Named, Sum
from mlcanon.spec.language.symbols import array, d, i, index, j, n, scalar
from mlcanon.spec.printing import MATHML, TEXT, equations, latex, text
from support.reading import mathml_as_text, read

FORMULAS = {id: entry for id, entry in entries.items() if isinstance(entry, Formula)}
x, A, b = array("x"), array("A"), scalar("b")


def forms(entry):
    names = [*entry.conventions, *entry.mistakes]
    return [entry.value, *map(entry.form, names)]


def plain_cases(entry):
    """One for each setting of the words."""
    for slot in slots(entry):
        if slot.input_class.name == "plain":
            integer = seeded(entry.id, *slot.words.values())
            yield next(filter(None, (draw_case(entry, slot, integer) for _ in range(50))))


def sampled(id):
    """These families have the most kinds of bracket."""
    return pytest.param(id, marks=() if id.startswith(("tree.", "mlp.")) else pytest.mark.slow)


@pytest.mark.parametrize("id", list(map(sampled, FORMULAS)))
def test_text_and_mathml_mean_what_the_oracle_computes(id):
    entry, compared = FORMULAS[id], 0
    for case in plain_cases(entry):
        for form in forms(entry):
            if is_choice(form):  # the scores, whose ties the oracle breaks in a way of its own
                choice = form.function
                form = Each(choice.args[0], *form.limits, *getattr(choice, "limits", ()))
            try:
                right = evaluate(form, case.values)
            except Undecided:
                continue
            flat = [one.text for one in equations(form, TEXT, "value")]
            typeset = [mathml_as_text(one.text) for one in equations(form, MATHML, "value")]
            # The last element has indices of all sizes, and one from the middle has other ones.
            for place in {right.size - 1, right.size // 2}:
                at = [int(one) for one in np.unravel_index(place, right.shape)]
                for lines in (flat, typeset):
                    got = read(lines, case.values, at)
                    assert math.isclose(got, right[*at], rel_tol=1e-6, abs_tol=1e-9), lines
                    compared += 1
    assert compared


@pytest.mark.parametrize(
    ("id", "first"),
    [
        ("tree.entropy", "-sum(p[k]*log2(p[k]) for k < K)"),
        ("svm.hinge_loss", "[max(0, 1 - y[i]*z[i]) for i < n]"),
        ("cnn.output_size", "floor((input_size + 2*padding - filter_size)/stride) + 1"),
        (
            "bayes.gaussian",
            "[exp(-(x[j] - mean[j])**2/(2*variance[j]))/sqrt(2*pi*variance[j]) for j < d]",
        ),
        (
            "kmeans.assign",
            "[argmin(sum((X[i, j] - centers[k, j])**2 for j < d) for k < clusters) for i < n]",
        ),
    ],
)
def test_the_order_is_the_textbooks(id, first):
    assert text(FORMULAS[id].value)[0] == first


@pytest.mark.parametrize(
    ("expression", "wanted"),
    [
        (Sum(x[i], i < n) / n, r"\frac{1}{n} \sum_{i < n} x_{i}"),
        (Sum(x[i], i < n) - b, r"\left(\sum_{i < n} x_{i}\right) - b"),
        (Sum(x[i] - b, i < n), r"\sum_{i < n} (x_{i} - b)"),
        (Sum(x[i], i < n) ** 2, r"\left(\sum_{i < n} x_{i}\right)^{2}"),
        ((b**n) ** d, r"b^{n d}"),
        (sympy.Pow(x[0] ** b, d, evaluate=False), r"(x_{0}^{b})^{d}"),
        (scalar("rate") * scalar("gamma") * b, r"\gamma b \cdot \mathrm{rate}"),
        (array("S_W")[0, 1], r"(S_W)_{0, 1}"),
        (sympy.floor(b / 2), r"\left\lfloor \frac{b}{2}\right\rfloor "),
    ],
)
def test_latex(expression, wanted):
    assert latex(expression) == wanted


def test_an_index_that_is_bound_again_gets_a_prime():
    assert text(Each(x[i] / Sum(x[i], i < n), i < n)) == ["[x[i]/sum(x[i'] for i' < n) for i < n]"]


def test_an_index_gives_way_to_an_input_of_its_name():
    a = index("a")
    assert text(Sum(array("a")[a], a < n)) == ["sum(a[a'] for a' < n)"]


def test_two_values_of_one_name_are_told_apart():
    assert text(Named("Z", x[0]) / Named("Z", x[1])) == ["Z/Z'", "Z = x[0]", "Z' = x[1]"]
    assert text(b / Named("b", x[0])) == ["b/b'", "b' = x[0]"]


def test_one_value_under_two_indices_is_defined_once():
    t = index("t")
    rows = [Named("N", Sum(A[row, j], j < d)) for row in (i, t)]
    assert text(Each(rows[0] / Sum(rows[1], t < n), i < n)) == [
        "[N[i]/sum(N[t] for t < n) for i < n]",
        "N[i] = sum(A[i, j] for j < d)",
    ]


@pytest.mark.parametrize("id", list(map(sampled, FORMULAS)))
def test_mathml_gives_each_element_its_number_of_children(id):
    counts = dict.fromkeys(["msub", "msup", "mfrac", "munder"], 2) | {"msubsup": 3}
    for one in equations(FORMULAS[id].value, MATHML, "value"):
        for element in ElementTree.fromstring(f"<math>{one.text}{one.ranges}</math>").iter():
            assert len(element) == counts.get(element.tag, len(element))


def test_a_formula_in_jupyter():
    shown = entries["kernel.rbf"]._repr_markdown_()
    assert (
        r"$$\mathrm{value}_{i, q} = \exp(-\gamma D_{i, q}) \qquad \text{for } i < n, q < m$$"
        in shown
    )
    assert r"$$D_{i, q} = \sum_{j < d} (X_{i, j} - Z_{q, j})^{2}$$" in shown
    assert "| `gamma` | scalar | positive |" in shown


def test_a_problem_in_jupyter():
    shown = entries["svm.fit"]._repr_markdown_()
    assert r"$$\text{minimise} \quad " in shown
    assert "`balance`: Σαy = 0" in shown
    assert r"$$\sum_{i < n} \alpha_{i} y_{i} = 0$$" in shown
    assert "| `w` | length d | if kernel is linear |" in shown
    assert "space $O(n d + n^{2})$" in shown


def test_a_law_in_jupyter():
    assert "**Proof (numerical):** Not proved" in entries["tree.gain_range"]._repr_markdown_()
    shown = entries["linear.gradient_is_derivative"]._repr_markdown_()
    assert r"\frac{\partial \mathrm{linear.cost}}{\partial \beta_{r}} = " in shown
    assert "**Assumed, and not proved:**" in entries["svm.soft_kkt"]._repr_markdown_()
    assert r"\operatorname{fit\_transform}(X" in entries["relation.agreement"]._repr_markdown_()
    # Markdown would read the bars as columns.
    assert "&#124;w·x + b&#124;" in entries["svm.distance_is_least"]._repr_markdown_()


def test_every_entry_in_jupyter_has_markup_only_where_it_is_meant():
    for id, entry in entries.items():
        shown = entry._repr_markdown_()
        assert shown.startswith(f"**`{id}`** ({entry.kind})")
        prose = re.sub(r"\$\$.*\$\$|\$[^$]*\$|`[^`]*`|\*\*", "", shown)
        assert not re.search(r"[$\\*_<>`\[\]]", prose), id
