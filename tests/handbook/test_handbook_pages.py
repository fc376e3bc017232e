"""What the handbook's pages say."""

import math
import re
from xml.etree import ElementTree

import numpy as np
import pytest
import sympy
from sympy.core.relational import Relational
from sympy.core.symbol import Str

from mlcanon.conformance.families import checks
from mlcanon.conformance.handbook import display, families, notation, signs, site
from mlcanon.conformance.handbook.examples import illustrate
from mlcanon.conformance.web import font
from mlcanon.spec import Formula, Law, Problem, Relation, entries
from mlcanon.spec.catalogue import describe, registry
from mlcanon.spec.catalogue.typeset import typeset
from mlcanon.spec.language.nodes import Sum
from mlcanon.spec.language.rewrite import free
from mlcanon.spec.language.statements import Equals, Scaled
from mlcanon.spec.language.symbols import K, k
from mlcanon.spec.language.variables import Vector
from mlcanon.spec.printing import MATHML, equations
from support.handbook import faults_of_calls, python_of, shows, visible

FAMILIES = families.families()


def page(name):
    return site._fixed()[f"{name}.html"]()


def test_an_example_and_its_witnesses_agree_with_the_formulas_by_hand():
    example, witnesses = illustrate(entries["tree.gini"])
    p = example.case.inputs["p"]
    assert len(set(p) - {0}) == 3
    assert example.outputs["value"] == 1 - (p**2).sum()
    by_hand = {
        "two classes only": lambda p: 2 * p[0] * (1 - p[0]),
        "purity, not impurity": lambda p: (p**2).sum(),
        "halved": lambda p: (1 - (p**2).sum()) / 2,
    }
    for name, mistake in by_hand.items():
        found, p = witnesses[name], witnesses[name].case.inputs["p"]
        assert (found.got, found.right) == pytest.approx((mistake(p), 1 - (p**2).sum()))
        assert found.got != found.right
        assert len(p) == (3 if name == "two classes only" else 2)


def test_a_problems_witness_is_what_the_mistake_gives():
    found = illustrate(entries["linear.fit"])[1]["weights ignored"]
    X, y, weights = (found.case.inputs[name] for name in ("X", "y", "sample_weight"))
    design, roots = np.column_stack([X, np.ones(len(X))]), np.sqrt(weights)
    assert found.output == "coef"
    assert found.got == pytest.approx(np.linalg.lstsq(design, y)[0][:-1])
    assert found.right == pytest.approx(np.linalg.lstsq(roots[:, None] * design, roots * y)[0][:-1])


def test_a_new_formula_gets_its_page_and_its_places(monkeypatch):
    z = Vector("zeta", K)
    title, mistakes = "Cubes <b>& more</b>", {"<i>squares": Sum(z[k] ** 2, k < K)}
    cubes = Formula("tree.cubes", title, inputs=[z], value=Sum(z[k] ** 3, k < K), mistakes=mistakes)
    monkeypatch.setitem(registry._listed("tree", Formula), cubes.id, cubes)
    try:
        families.families.cache_clear()
        site._environment.cache_clear()
        assert "tree.cubes.html" in site.names()
        own, index = site.entry_page("tree.cubes"), site.index_script()
        (tree,) = (one for one in families.families() if one.id == "tree")
        listing = site._render("family", family=tree, figure=None)
    finally:
        families.families.cache_clear()
        site._environment.cache_clear()
    assert shows(own, "value = ∑ k < K ζ k 3")
    assert all(shows(own, text) for text in (title, "<i>squares", "it gives value ="))
    assert not re.search("<[bi]>", own + listing)
    assert "tree.cubes(zeta=[" in python_of(own)
    assert 'href="tree.cubes.html"' in listing
    assert '"tree.cubes"' in index
    assert ["length K; real"] in [
        one.forms for one in notation.variables(tree) if one.name == "zeta"
    ]


def test_the_calls_of_a_formula_and_a_problem_print_what_their_pages_say(monkeypatch):
    ids = "kernel.rbf", "linear.fit_ridge", "qlearning.fit"
    found = {id: illustrate(entries[id]) for id in ids}
    monkeypatch.setattr(site, "illustrate", lambda entry: found[entry.id])
    pages = {id: site.entry_page(id) for id in found}
    assert faults_of_calls(pages, {id: one[0] for id, one in found.items()}) == []
    problem = entries["qlearning.fit"]
    wanted = [*problem.assumptions, *(one.statement for one in checks(problem)), "O(AT)"]
    assert all(shows(pages[problem.id], text) for text in wanted)


def test_a_law_is_called_proved_only_as_far_as_its_label_says():
    for id, law in entries.items():
        if isinstance(law, Law):
            text = site.entry_page(id)
            (badge,) = re.findall(r'class="badge \w+">([^<]*)', text)
            assert badge == f"{'checked' if law.proof == 'numerical' else 'proved'}: {law.proof}"
            assert ("Not proved" in text) == (law.proof == "numerical")
            assert all(shows(text, part) for part in (law.title, law.method, law.twin))
            assert ("Assumed, and not proved" in text) == bool(law.assumes)


def test_a_laws_page_has_its_hypotheses_its_conclusions_and_what_it_assumes():
    text = site.entry_page("pca.first_component")
    assert shows(text, "if ∑ j < d w j 2 = 1 then pca.projected_variance ≤ λ 0")
    assert shows(text, "Assumed, and not proved The spectral theorem")
    assert 'href="pca.projected_variance.html"' in text
    assert shows(site.entry_page("kernel.rbf_range"), "It takes as known: eˣ ≥ 1 + x.")


def test_a_relations_page_has_all_of_it_and_explains_each_function():
    (family,) = (one for one in FAMILIES if one.id == "relation")
    listing, index = site._render("family", family=family, figure=None), site.index_script()
    for entry in family.entries:
        assert isinstance(entry, Relation)
        text, named = site.entry_page(entry.id), {**entry.checks, **entry.conventions}
        claims = [visible(equations(claim, MATHML)[0].text) for claim in entry.claims]
        assert all(claim in visible(text) and claim in visible(listing) for claim in claims)
        for word in re.findall(r"[A-Za-z_]+", " ".join(claims)):
            assert family.meaning(word), (entry.id, word)
            assert shows(text, f"{word} {family.meaning(word)}")
        wanted = [entry.applies, *named, *named.values(), f"--only {entry.id}"]
        assert all(shows(text, part) for part in wanted), entry.id
        assert all(f'"{name}"' in index for name in named)
    assert 'id="gamma-ignores-weights"' in site.entry_page("relation.weights")
    assert 'href="relation.html"' in page("index")


def test_the_table_of_costs_has_every_problem():
    text = page("costs")
    problems = {id for id, entry in entries.items() if isinstance(entry, Problem)}
    assert set(re.findall(r'<tbody id="([^"]*)"', text)) == problems
    assert "<math><mi>n</mi></math><sup>2</sup>" in text
    assert shows(text, "linear.fit Linear regression O(nd2) O(nd) O(d) d + 1")


@pytest.mark.parametrize("family", FAMILIES, ids=lambda family: family.id)
def test_an_account_speaks_only_of_what_exists(family):
    assert family.tagline
    assert family.account
    for id in re.findall(r"\b[a-z]+\.[a-z_]+\b", " ".join(family.account)):
        assert id in entries
    assert family.symbols.keys() <= {one.name for one in notation.variables(family)}


def test_a_family_without_an_account_comes_last():
    bare = families.parse("new", "")
    assert (bare.name, bare.account) == ("new", ())
    assert bare.place > max(family.place for family in FAMILIES)


def test_no_sign_or_symbol_goes_unexplained():
    arithmetic = (sympy.Add, sympy.Mul, sympy.Pow, sympy.Rational, Relational, type(sympy.pi))
    arithmetic += (Equals, Scaled)  # these print as comparisons
    leaves = (sympy.Symbol, sympy.IndexedBase, sympy.Tuple, Str)
    text = page("notation")
    general, *sections = re.split(r'<h3 id="\w+">', text)
    seen, general = set(), visible(general)
    for family, section in zip(FAMILIES, sections, strict=True):
        for entry in family.entries:
            forms = signs.expressions(entry)
            seen |= {type(node) for form in forms for node in sympy.preorder_traversal(form)}
            if not isinstance(entry, Formula):  # its page defines a statement's own letters
                is_problem = isinstance(entry, Problem)
                forms = list(describe.cost_terms(entry.cost).values()) if is_problem else []
            for name in {symbol.name for form in forms for symbol in free(form)}:
                is_size = f"{visible(MATHML.name(name))}thenumberof" in general
                is_size = is_size and name in describe.sizes(entry)
                in_cost = isinstance(entry, Problem) and re.search(rf"\b{name}\b", entry.cost.where)
                assert is_size or in_cost or f"<code>{name}</code>" in section, (entry.id, name)
            if isinstance(entry, Formula):
                assert all(
                    one.text in section for one in equations(entry.written(), MATHML, "value")[1:]
                )
    for kind in seen:
        if not issubclass(kind, arithmetic + leaves):
            sign = next(signs.SIGNS[base] for base in kind.__mro__ if base in signs.SIGNS)
            assert re.sub(r"\s", "", sign[1]) in general


def test_the_objectives_letters_are_defined_under_it_and_the_others_later():
    entry = entries["linear.fit_ridge"]
    stated = typeset(entry.statement(), MATHML)
    early, late = display.definitions(entry, stated)
    assert [visible(one.text).partition("=")[0] for one in early] == ["zi"]
    assert [*early, *late] == list(stated.definitions)


@pytest.mark.parametrize(
    ("value", "wanted"),
    [
        (-0.0, "x=0"),
        (0.109375, "x=0.109375"),
        (-2 / 3, "x=−0.6667"),
        (123456.0, "x=123456"),
        (1e-9 / 3, "x=3.333×10−10"),
        (np.arange(4).reshape(2, 1, 2), "x:,:,0=[02]x:,:,1=[13]"),
        (np.arange(8).reshape(2, 2, 2), "x0,:,:=[0123]x1,:,:=[4567]"),
        ([np.ones(2), np.zeros(1)], "x0=[1,1]x1=[0]"),
    ],
)
def test_a_value_is_typeset(value, wanted):
    assert visible(str(display.assignment("x", value))) == wanted


def test_the_font_comes_with_its_licence():
    assert b"MATH" in font.contents()[:400]
    assert "SIL Open Font License" in font.notice()
    assert "Copyright" in font.notice()


def drawn(family):
    return [ElementTree.fromstring(svg) for _, svg in site.figures()[family]["panels"]]


def lines(svg):
    texts = (line.get("points").split() for line in svg.iter("polyline"))
    return [np.array([point.split(",") for point in text], dtype=float) for text in texts]


def centres(svg, radius):
    circles = (one for one in svg.iter("circle") if float(one.get("r")) == radius)
    return np.array([[float(one.get("cx")), float(one.get("cy"))] for one in circles])


def test_the_ringed_rows_lie_on_the_margin_and_no_dot_within_it():
    (svg,) = drawn("svm")
    plane, edge, _ = lines(svg)
    normal = (plane[1] - plane[0]) @ [[0, 1], [-1, 0]]

    def scores(points):
        return (points - plane[0]) @ normal / ((edge[0] - plane[0]) @ normal)

    assert sorted(set(scores(centres(svg, 8)).round(2))) == [-1, 1]
    assert scores(centres(svg, 3.5)).min() > 0.99


@pytest.mark.parametrize("family", ["svm", "lda", "gmm"])
def test_no_row_is_pushed_onto_the_frame(family):
    for svg in drawn(family):
        ends = [float(svg.find("rect").get(side)) for side in ("width", "height")]
        marks = (one.get("d") for one in svg.iter("path") if one.get("style"))
        corners = [re.match(r"M(\S+) ([-\d.]+)", mark).groups() for mark in marks]
        places = np.array(
            [*corners, *([x.get("cx"), x.get("cy")] for x in svg.iter("circle"))], float
        )
        assert ((places > 0) & (places < np.subtract(ends, 4))).all()


def test_only_fishers_direction_parts_the_classes():
    def overlap(svg):
        first, second = np.split(centres(svg, 2.5)[:, 0], 2)
        return first.max() > second.min()

    assert [overlap(svg) for svg in drawn("lda")] == [True, False]


def test_the_impurity_curves_are_the_textbooks():
    (svg,) = drawn("tree")
    frame = svg.find("rect")
    width, height = float(frame.get("width")), float(frame.get("height"))
    at_a_quarter = [1.1 * (1 - np.interp(width / 4, *line.T) / height) for line in lines(svg)]
    assert at_a_quarter == pytest.approx([2 - 0.75 * math.log2(3), 0.375, 0.25], abs=1e-3)


def test_em_climbs_from_panel_to_panel():
    headings = [heading for heading, _ in site.figures()["gmm"]["panels"]]
    heights = [float(heading.split()[-1].replace("−", "-")) for heading in headings]
    assert heights == sorted(set(heights))
    assert [len(lines(svg)) for svg in drawn("gmm")] == [3] * 4
