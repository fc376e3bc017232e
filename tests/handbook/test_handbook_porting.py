"""A page holds all that it takes to implement its entry."""

import math
import re
from itertools import islice

import numpy as np
import pytest
import sympy
from sympy.core.function import AppliedUndef

from mlcanon.conformance import families as judged
from mlcanon.conformance.cases.generate import generate
from mlcanon.conformance.handbook import families, judging, signs, site
from mlcanon.conformance.handbook.values import Example, value_of
from mlcanon.spec import Formula, Law, Problem, entries
from mlcanon.spec.catalogue import describe, registry
from mlcanon.spec.catalogue.typeset import typeset
from mlcanon.spec.language.nodes import Greatest
from mlcanon.spec.language.rewrite import free, parts
from mlcanon.spec.language.statements import Repeat, every_step
from mlcanon.spec.printing import MATHML, TEXT, text
from support.handbook import shows, visible

FAMILY = {entry.id: family for family in families.families() for entry in family.entries}
JUDGED = [entry for entry in entries.values() if isinstance(entry, Formula | Problem)]
PROBLEMS = [entry for entry in JUDGED if isinstance(entry, Problem)]


def cases(entry, number):
    return generate(entry, 0, number, "float64", [one.name for one in entry.inputs])


@pytest.fixture
def page(monkeypatch):
    """Without the example's values, which take most of the time."""
    monkeypatch.setattr(site, "illustrate", lambda entry: (Example(cases(entry, 1)[0], {}), {}))
    return site.entry_page


def test_every_symbol_is_explained_and_every_letter_is_used():
    for entry in JUDGED:
        forms, letters = sympy.Tuple(*signs.expressions(entry)), getattr(entry, "letters", {})
        used = {one.name for one in (*free(forms), *forms.atoms(AppliedUndef))}
        variables = {one.name for one in (*entry.inputs, *entry.outputs)} - {"value"}
        steps = every_step(entry.statement().steps)
        counters = {one.limit[0].name for one in steps if isinstance(one, Repeat)}
        sizes = describe.sizes(entry).keys()
        assert used <= variables | sizes | counters | letters.keys(), entry.id
        assert letters.keys() <= used | sizes, entry.id
        assert all(map(FAMILY[entry.id].meaning, variables)), entry.id


@pytest.mark.slow
@pytest.mark.parametrize("entry", PROBLEMS, ids=lambda entry: entry.id)
def test_a_problems_page_has_all_of_it(entry, page):
    html, stated = page(entry.id), typeset(entry.statement(), MATHML)
    maths = [line.maths for line in stated.task] + [*stated.definitions, *stated.of_scales]
    maths += [one for _, claims in stated.conditions for one in claims]
    maths += [one for scales in stated.scales.values() for one in scales]
    assert all(one.text in html for one in maths)
    assert all(one.claim is not None or one.detail for one, _ in stated.conditions)
    words = [part for one, _ in stated.conditions for part in (one.text, one.detail)]
    words += [row.domain for row in describe.rows(entry, entry.inputs)]
    words += [*entry.letters.values(), entry.note, *(one.text for one in entry.requires)]
    words += [*judging.tolerance(entry), *judging.large_cases(entry).values()]
    words += [entry.explain(name) for name in (*entry.conventions, *entry.mistakes)]
    seen = visible(html)
    assert [one for one in words if re.sub(r"\s|`", "", one) not in seen] == []
    assert seen.count("optional(default") == sum(bool(one.default) for one in entry.inputs)
    assert ("Anoptionalinput" in seen) == any(one.default for one in entry.inputs)
    assert judging.large_cases(entry)
    if any(name in describe.sizes(entry) for name in ("n", "T")):
        assert f"judgetakesatmost{judged.most_rows(entry):,}" in seen


def test_the_svms_page_says_what_the_textbook_does(page):
    html = page("svm.fit")
    wanted = [
        *("minimise 1 2 ∑ j < d w j 2 +", "its dual: maximise ∑ i < n α i −", "polynomial", "rbf"),
        *("optional (default all 1)", "of no effect if kernel is linear", "It needs alpha."),
        "miss each condition by 1e-6",
        "at most 50,000 rows, or 10,000,000 if kernel is linear",
    ]
    assert [one for one in wanted if not shows(html, one)] == []
    assert shows(page("gboost.fit"), "If loss is log_loss, a solver may also miss")
    assert shows(page("lda.fit"), "optional (default the class shares)")
    assert shows(page("glm.fit"), "‖x‖ The Euclidean length")


def test_laws_and_their_entries_link_to_each_other(page):
    for law in (entry for entry in entries.values() if isinstance(entry, Law)):
        assert law.subjects, law.id
        assert all(isinstance(entries[id], Formula | Problem) for id in law.subjects)
        assert all(law in registry.laws_about(id, registry.folders()) for id in law.subjects)
    for law, id in ("svm.kkt_is_optimal", "svm.fit"), ("gp.variance_range", "kernel.linear"):
        for here, there in (law, id), (id, law):
            assert f'href="{there}.html"' in page(here).partition("<main")[2]


def test_formulas_read_as_a_textbook_sets_them():
    joint = "J[k] = priors[k]*product(likelihoods[k, j] for j < d)"
    assert text(entries["bayes.posterior"].written())[1:] == [joint]
    assert text(entries["tree.information_gain"].written())[0].startswith("H_P - sum(H[v]*")
    for id, wanted in {"bayes.fit_multinomial": "product(p[k, j]**", "tree.fit": "g_P - "}.items():
        assert any(wanted in x.text for x in typeset(entries[id].statement(), TEXT).definitions)


def _any_answer(values):
    """Values for what an objective is taken over."""
    n, rng = values["n"], np.random.default_rng(0)
    P = rng.random((n, n)) * (1 - np.eye(n))
    split = {"feature": 0, "threshold": np.nanmedian(values["X"][:, 0]), "missing_left": 0}
    return {
        **split,
        "K": 2,  # regression has no classes, but the other criteria name them
        "absent": np.zeros(values["X"].shape, dtype=np.int64),
        "P": P / P.sum(),
        "embedding": rng.random((n, values.get("dimensions", 1))),
    }


def _forms(entry):
    if isinstance(entry, Formula):
        return [entry.value, *map(entry.form, (*entry.conventions, *entry.mistakes))]
    statement = entry.statement()
    claims = (one.claim for one in statement.conditions if hasattr(one.claim, "value"))
    objectives = filter(None, (statement.minimise, statement.maximise))
    return [*objectives, *(one.value for one in claims if not parts(one, Greatest))]


@pytest.mark.parametrize("number", [2, pytest.param(40, marks=pytest.mark.slow)])
@pytest.mark.parametrize(
    # tree.fit's parts are those of tree.best_split, at a node's weights.
    "id",
    [entry.id for entry in JUDGED if entry.statement().textbook and entry.id != "tree.fit"],
)
def test_the_textbooks_form_has_the_same_value(id, number):
    entry, compared = entries[id], 0
    written = entry.statement().written
    for case in islice((x for x in cases(entry, 2 * number) if not x.input_class.hard), number):
        values = {**(_any_answer(case.values) if isinstance(entry, Problem) else {}), **case.values}
        for form in (one for one in _forms(entry) if written(one) != one):
            if (right := value_of(form, values)) is not None:
                np.testing.assert_array_equal(value_of(written(form), values), right)
                compared += 1
    assert compared


def test_every_space_holds_the_training_data():
    for entry in PROBLEMS:
        terms = sympy.Add.make_args(sympy.expand(entry.cost.space))
        for one in entry.inputs:
            sizes = [axis for axis in one.shape if axis.is_Symbol]
            # A network's weights are its p, and its outputs are among its h units.
            if one.name in ("query", "Y") or one.member or not sizes:
                continue
            quotients = (term / math.prod(sizes) for term in terms)
            assert any(sympy.denom(x).is_number for x in quotients), (entry.id, one.name)


def test_each_row_of_costs_explains_its_letters():
    rows = re.findall(r'<tbody id="([^"]*)".*?"remark">(.*?)</tr>', site._render("costs"), re.S)
    assert len(rows) == len(PROBLEMS)
    for id, remark in rows:
        cost = entries[id].cost
        names = {one.name for term in describe.cost_terms(cost).values() for one in free(term)}
        for name in names - {"n", "d"}:
            in_words = re.search(rf"\b{name} (≤ n )?(is|counts) ", cost.where)
            assert in_words or f"{MATHML.name(name)}</math> is the" in remark, (id, name)


def test_the_notation_explains_the_marks_of_titles_and_notes():
    notation = site._render("notation")
    assert all(shows(notation, f"{sample} {meaning}") for sample, meaning in signs.MARKS.values())
    assert {"‖", "ᵀ", "Π", "O("} <= signs.MARKS.keys()
