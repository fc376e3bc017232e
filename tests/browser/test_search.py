"""The handbook's search, from a file and at a phone's width."""

import tomllib
from pathlib import Path

import pytest

from mlcanon.conformance.handbook import search
from mlcanon.spec import entries

pytestmark = pytest.mark.browser

QUERIES = tomllib.loads(Path(__file__).with_name("queries.toml").read_text(encoding="utf-8"))


@pytest.fixture
def phone(tab):
    return tab(width=360, height=640)


def hits(page, queries):
    """For each query, the places that the list offers."""
    found = page.evaluate(
        """queries => queries.map((query) => {
            const box = document.getElementById("search");
            box.value = query;
            box.dispatchEvent(new Event("input"));
            return [...document.querySelectorAll("#results a")].map((a) => a.getAttribute("href"));
        })""",
        list(queries),
    )
    places = ([link.replace(".html", "") for link in links] for links in found)
    return dict(zip(queries, places, strict=True))


def test_it_finds_what_people_type(site, phone):
    missed = {}
    for query, places in hits(phone.open(site / "index.html"), QUERIES).items():
        right = QUERIES[query] if isinstance(QUERIES[query], list) else [QUERIES[query]]
        if not any(one in right or one.partition("#")[0] in right for one in places[:3]):
            missed[query] = places[:3]
    assert missed == {}


def test_every_id_finds_itself_first(site, phone):
    found = hits(phone.open(site / "index.html"), entries)
    assert [id for id in entries if found[id][0] != id] == []


def test_every_hit_has_its_page_and_its_anchor(site):
    for one in search.records():
        page = (site / f"{one.page}.html").read_text(encoding="utf-8")
        assert f' id="{one.anchor or "main"}"' in page, one


@pytest.mark.parametrize("start", ["lda.fit", "kernel.rbf"])
def test_a_hit_on_a_mistake_brings_it_into_view(site, phone, start):
    page = phone.open(site / f"{start}.html")
    page.keyboard.type("/gamma taken for sigma")
    assert phone.overflow() == 0
    page.keyboard.press("Enter")
    page.locator("#gamma-taken-for-sigma:target").wait_for()
    page.wait_for_load_state()
    page.evaluate("document.fonts.ready.then(() => {})")
    assert page.url.endswith("/kernel.rbf.html#gamma-taken-for-sigma")
    assert page.is_hidden("#results")
    assert (
        page.locator("header").bounding_box()["height"]
        <= page.locator(":target").bounding_box()["y"]
        < 560
    )


@pytest.mark.parametrize("width", [360, 1280])
def test_typing_and_choosing_scroll_the_list_alone(site, tab, width):
    page = tab(width=width, height=640).open(site / "svm.html")
    page.evaluate("scrollTo(0, 1500)")
    page.keyboard.type("/margin")
    page.keyboard.press("ArrowUp")
    last, shown = (page.locator(one).last.bounding_box() for one in ("#results a", "#results"))
    assert page.locator("#results a").last.get_attribute("aria-selected") == "true"
    assert page.evaluate("document.getElementById('results').scrollTop") > 0
    assert last["y"] + last["height"] <= shown["y"] + shown["height"] + 1
    assert page.evaluate("scrollY") == 1500


def test_search_by_keys_and_by_mouse(site, phone):
    page = phone.open(site / "index.html")
    nonsense = ["", "?", "*", "of the", "qqq:^~", "z" * 500]
    assert hits(page, nonsense) == {query: [] for query in nonsense}
    page.fill("#search", "<qqq>(zzz")
    assert page.inner_text("#results") == "Nothing matches “<qqq>(zzz”."
    page.keyboard.press("Tab")
    assert page.is_hidden("#results")
    page.fill("#search", "prcomp")
    assert "In R: prcomp" in page.locator("#results a").first.inner_text()
    page.fill("#search", "entropy")
    second = page.locator("#results a").nth(1)
    page.keyboard.press("ArrowDown")
    assert second.get_attribute("aria-selected") == "true"
    address = second.get_attribute("href")
    second.click()
    page.wait_for_url(f"**/{address}")
