"""Headless Chromium. MLCANON_BROWSER names the program, where it is not on PATH."""

import os
import shutil
from dataclasses import dataclass, field

import pytest

_NAMES = ("chromium", "chromium-browser", "google-chrome", "chrome")
_QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(scope="session")
def browser():
    # Imported here, since the default run collects these tests and has no Playwright.
    from playwright.sync_api import sync_playwright

    chosen = os.environ.get("MLCANON_BROWSER")
    program = next(filter(None, map(shutil.which, [chosen] if chosen else _NAMES)), None)
    if program is None:
        pytest.fail("no Chromium found: put it on PATH, or name it in MLCANON_BROWSER")
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=program, args=_QUIET)
        yield launched
        launched.close()


@dataclass
class Tab:
    """A Playwright page, and all that has gone wrong in it."""

    page: object
    faults: list = field(default_factory=list)

    def open(self, path, fragment=""):
        self.page.goto(path.as_uri() + (f"#{fragment}" if fragment else ""))
        self.page.evaluate("document.body.offsetHeight, document.fonts.ready.then(() => {})")
        return self.page

    def overflow(self):
        """By how many pixels the page is wider than its window."""
        root = "document.documentElement"
        return self.page.evaluate(f"{root}.scrollWidth - {root}.clientWidth")

    def raw_latex(self):
        """Commands that show as text, outside the places that quote LaTeX on purpose."""
        return self.page.evaluate(
            r"""() => {
                const body = document.body.cloneNode(true);
                body.querySelectorAll("script, style, .latex").forEach((one) => one.remove());
                return body.textContent.match(/\\[a-zA-Z]{2,}|[_^]\{/g) || [];
            }"""
        )


@pytest.fixture
def tab(browser):
    """Makes offline tabs. A script's error, or a request beyond file: and data:, fails the test."""
    tabs = []

    def make(width=1280, height=900, theme="light", **options):
        size = {"width": width, "height": height}
        context = browser.new_context(viewport=size, color_scheme=theme, offline=True, **options)
        made = Tab(context.new_page())

        def watch(request):
            if not request.url.startswith(("file:", "data:")):
                made.faults.append(f"asked for {request.url}")

        context.on("request", watch)
        context.on("requestfailed", lambda request: made.faults.append(f"no {request.url[:200]}"))
        made.page.on("pageerror", lambda error: made.faults.append(str(error)))
        tabs.append(made)
        return made

    yield make
    for made in tabs:
        made.page.context.close()
    assert [fault for made in tabs for fault in made.faults] == []
