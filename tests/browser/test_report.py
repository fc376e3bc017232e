"""The HTML report in Chromium."""

import subprocess
from contextlib import chdir
from pathlib import Path

import pytest

from support.cli import COMMAND, HEADER
from support.reports import SHOWN, hostile_arguments, know, relation_arguments

pytestmark = pytest.mark.browser

FAULTY = """
import numpy as np
implements("tree.gini")(lambda p: 2 * p[0] * (1 - p[0]))
implements("tree.gini", label="another")(lambda p: np.nan)
implements("tree.misclassification")(lambda p: 1 - p.max())
implements("svm.margin")(lambda w: 1 / 0)
implements("gmm.responsibilities")(lambda X, weights: np.ones((len(X), len(weights))))

@implements("lda.fit")
def lda(X, y, query):
    return {"probabilities": np.ones((len(query), y.max() + 1)), "labels": np.zeros(len(query))}

@implements("tree.entropy")
def entropy(p):
    raise Unsupported("never")
"""


def faulty_arguments():
    Path("adapter.py").write_text(HEADER + FAULTY)
    known = {"input_class": "unbalanced", "reason": "We have two classes."}
    return "adapter.py", "--cases", "6", *know("tree.gini", known["reason"], known)


@pytest.fixture(scope="module")
def reports(tmp_path_factory):
    made = {}
    kinds = {"faulty": faulty_arguments, "hostile": hostile_arguments}
    for name, arguments in (kinds | {"relations": lambda: relation_arguments("*")}).items():
        folder = tmp_path_factory.mktemp(name)
        made[name] = folder / "report.html"
        with chdir(folder):
            command = [*COMMAND, "check", *arguments(), "--html", made[name]]
            done = subprocess.run(command, capture_output=True)
        assert done.returncode == 1, done.stderr
    return made


def opened(tab, path):
    """With every part unfolded. The page's own policy must block nothing of the page."""
    tab.page.on("console", lambda message: tab.faults.append(message.text))
    page = tab.open(path)
    page.evaluate("document.querySelectorAll('details').forEach((one) => { one.open = true })")
    return page


@pytest.mark.parametrize("name", ["faulty", "hostile", "relations"])
def test_every_link_leads_to_one_place_on_the_page(tab, reports, name):
    page = opened(tab(), reports[name])
    ids = page.eval_on_selector_all("[id]", "all => all.map((one) => '#' + one.id)")
    links = page.eval_on_selector_all("a", "all => all.map((one) => one.getAttribute('href'))")
    assert len(ids) == len(set(ids))
    assert len(links) >= 5
    assert set(links) <= set(ids)


def test_formulas_are_typeset_in_the_font_that_the_page_carries(tab, reports):
    window = tab()
    page = opened(window, reports["faulty"])
    assert window.raw_latex() == window.malformed_maths() == []
    assert page.evaluate("[...document.fonts].map((one) => one.status)") == ["loaded"]
    assert page.locator('[id="tree.gini"] math munder').first.bounding_box()["height"] > 30
    assert page.locator('[id="lda.fit"] math mfrac').count() > 0


@pytest.mark.parametrize("name", ["faulty", "hostile", "relations"])
@pytest.mark.parametrize("width", [320, 360, 1280])
def test_nothing_overflows_sideways(tab, reports, name, width):
    window = tab(width=width)
    opened(window, reports[name])
    assert window.overflow() == 0


def test_on_a_phone_one_tap_selects_a_script_as_it_was_written(tab, reports):
    page = opened(tab(width=360), reports["relations"])
    script = page.locator(".script").first
    script.click()
    assert page.evaluate("getSelection().toString()").strip() == script.text_content()
    assert script.evaluate("one => one.scrollWidth - one.clientWidth") == 0


def test_a_link_unfolds_what_passed(tab, reports):
    page = tab().open(reports["relations"])
    assert page.locator("#passed li:visible").count() == 0
    page.locator("#glance a:visible", has_text="1 relation").click()
    assert page.locator("#passed li:target").is_visible()


def test_markup_stays_text(tab, reports):
    page = opened(tab(), reports["hostile"])
    assert [page.locator(tag).count() for tag in ("script", "img")] == [1, 0]
    assert page.title().startswith(f"Failed: {SHOWN}")
    for place in ("h1", ".label", '[id="tree.gini"] .diagnosis', ".reason", "#gone"):
        assert SHOWN in page.locator(place).first.inner_text(), place


def test_the_policy_would_stop_a_script_that_got_in(tab, reports, tmp_path):
    text, script = reports["faulty"].read_bytes(), b"<script>window.ran = true</script>"
    (tmp_path / "edited.html").write_bytes(text.replace(b"<main>", script + b"<main>"))
    page = tab().open(tmp_path / "edited.html")
    assert page.locator("script").count() == 2
    assert page.evaluate("window.ran") is None


def test_the_theme_follows_the_system_and_then_the_button(tab, reports):
    colour = "getComputedStyle(document.body).backgroundColor"
    light, dark = (opened(tab(theme=theme), reports["faulty"]) for theme in ("light", "dark"))
    assert light.evaluate(colour) != dark.evaluate(colour)
    light.click("button.theme")
    assert light.evaluate(colour) == dark.evaluate(colour)


def shown(page, selector):
    return [one.get_attribute("id") for one in page.locator(f"{selector}:visible").all()]


def test_the_filter_narrows_by_name_verdict_and_state(tab, reports):
    window = tab(width=360)
    page = opened(window, reports["faulty"])
    page.fill("#by-name", "GINI another")
    assert (len(shown(page, "#causes li")), shown(page, "article")) == (1, ["tree.gini-2"])
    page.fill("#by-name", "")
    page.select_option("#by-verdict", "error")
    assert (len(shown(page, "#causes li")), shown(page, "article")) == (1, ["svm.margin"])
    page.select_option("#by-state", "known")
    assert (shown(page, "section"), shown(page, "#no-match")) == ([], ["no-match"])
    page.select_option("#by-verdict", "")
    assert shown(page, "article") == ["tree.gini"]
    page.locator('[id="tree.gini"] a[href^="#cause-"]').last.click()
    assert page.locator("#causes li:target .script").is_visible()
    assert window.overflow() == 0


def test_the_filter_finds_what_has_gone(tab, reports):
    page = opened(tab(), reports["hostile"])
    page.select_option("#by-state", "gone")
    assert shown(page, "section") == ["gone"]


def test_without_script_the_causes_come_first_and_unfold(tab, reports):
    window = tab(width=360, height=640, java_script_enabled=False)
    page = window.page
    page.goto(reports["faulty"].as_uri())
    third = page.locator("#causes .head").nth(2).bounding_box()
    assert third["y"] + third["height"] < 640
    assert not page.locator("#by-name").is_visible()
    page.locator("#causes summary").first.press("Enter")  # in Firefox, a click waits on a script
    assert page.locator("#causes .script").first.is_visible()


def test_on_a_phone_no_text_is_cut_off(tab, reports):
    page = opened(tab(width=360), reports["hostile"])
    cut = "all => all.filter((one) => one.scrollHeight > one.clientHeight + 1).length"
    assert page.eval_on_selector_all(".said, .note, pre", cut) == 0
