"""The handbook, opened from its folder with no network."""

import pytest

from mlcanon.spec import Formula, entries
from support.handbook import broken_links

pytestmark = pytest.mark.browser


def background(page):
    colour = page.evaluate("getComputedStyle(document.body).backgroundColor")
    return "light" if int(colour[4:].split(",")[0]) > 128 else "dark"


def test_no_link_or_anchor_is_broken(site):
    assert broken_links(site) == []


def test_every_page_is_typeset_and_fits_a_phone(site, tab):
    phone, faults = tab(width=360), []
    paths = sorted(site.glob("*.html"))
    assert len(paths) > len(entries)
    for path in paths:
        page = phone.open(path)
        found = page.evaluate(
            r"""() => {
                document.querySelectorAll("details").forEach((one) => (one.open = true));
                const all = [...document.querySelectorAll("math")];
                const flat = all.filter((one) => !one.getBoundingClientRect().height);
                const tags = document.body.innerText.match(/<\/\w+>|&#?\w+;/g) || [];
                return { typeset: all.length, flat: flat.length, tags };
            }"""
        )
        needs_maths = isinstance(entries.get(path.stem), Formula)
        wrong = [
            phone.overflow(),
            phone.raw_latex(),
            phone.malformed_maths(),
            found["flat"],
            found["tags"],
        ]
        if any(wrong) or (needs_maths and not found["typeset"]):
            faults.append((path.name, *wrong))
    assert faults == []


@pytest.mark.parametrize("width", [720, 980, 1280])
def test_the_widest_pages_fit_larger_windows(site, tab, width):
    window = tab(width=width)
    for name in ("index", "costs", "notation", "gmm", "cnn", "cnn.backward", "mlp.fit"):
        window.open(site / f"{name}.html")
        assert window.overflow() == 0, name


def test_a_long_formula_scrolls_to_its_end_inside_its_box(site, tab):
    box = tab(width=360).open(site / "gmm.gaussian_density.html").locator(".equation").first
    beyond = """box => box.querySelector("math > mrow").getBoundingClientRect().right
        - box.getBoundingClientRect().right"""
    assert box.evaluate(beyond) > 200
    box.evaluate("box => { box.scrollLeft = 9999 }")
    assert box.evaluate(beyond) < 0


def test_the_sites_own_font_stretches_a_brace(site, tab):
    page = tab().open(site / "mlp.activate.html")
    assert page.evaluate("[...document.fonts].map(one => one.status)") == ["loaded"]
    brace, rows = (page.locator(one).first.bounding_box() for one in ("mo:text-is('{')", "mtable"))
    assert brace["height"] > 0.9 * rows["height"] > 80


@pytest.mark.parametrize(("system", "other"), [("light", "dark"), ("dark", "light")])
def test_the_theme_follows_the_system_until_it_is_chosen(site, tab, system, other):
    window = tab(theme=system)
    page = window.open(site / "svm.html")
    stroke = "getComputedStyle(document.querySelector('polyline')).stroke"
    before = page.evaluate(stroke)
    assert background(page) == system
    page.click("button.theme")
    assert background(page) == other
    assert page.evaluate(stroke) != before
    assert background(window.open(site / "costs.html")) == other


def test_it_reads_without_scripts(site, tab):
    page = tab(java_script_enabled=False).page
    page.goto((site / "tree.gini.html").as_uri())
    assert page.is_hidden("#search")
    assert page.locator(".equation math").first.is_visible()
