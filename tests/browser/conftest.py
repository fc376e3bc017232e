"""Each test runs in headless Chromium and in Firefox: `-k chromium` or `-k firefox` picks one.

MLCANON_BROWSER names Chromium's program and MLCANON_FIREFOX Firefox's, where they are not on PATH.
Playwright drives the system's Firefox by WebDriver BiDi, which needs no driver.
"""

import os
import shutil
import subprocess
from dataclasses import dataclass, field
from functools import cache

import pytest

from support.cli import COMMAND

_PROGRAMS = {
    "chromium": ("MLCANON_BROWSER", "chromium", "chromium-browser", "google-chrome", "chrome"),
    "firefox": ("MLCANON_FIREFOX", "firefox-esr", "firefox"),
}
_QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
_QUIET_FIREFOX = {
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "dom.ipc.processPrelaunch.enabled": False,
}
# Firefox alone reports as errors what a page's policy blocks, and MathML that it has read half of.
_NO_FAULTS = ("settings blocked", "Incorrect number of children")


def _program(browser):
    variable, *names = _PROGRAMS[browser]
    chosen = os.environ.get(variable)
    program = next(filter(None, map(shutil.which, [chosen] if chosen else names)), None)
    return program or pytest.fail(f"no {browser} found: put it on PATH, or name it in {variable}")


@pytest.fixture(scope="session")
def launch():
    """Starts a browser once. Firefox takes the theme and the ban on scripts only as it starts."""
    # Imported here, since the default run collects these tests and has no Playwright.
    from playwright.sync_api import sync_playwright

    @cache
    def chromium():
        return playwright.chromium.launch(executable_path=_program("chromium"), args=_QUIET)

    @cache
    def firefox(theme, scripts):
        settings = {
            "layout.css.prefers-color-scheme.content-override": ["dark", "light"].index(theme),
            "javascript.enabled": scripts,
        }
        return playwright.firefox.launch(
            channel="moz-firefox",
            executable_path=_program("firefox"),
            firefox_user_prefs=_QUIET_FIREFOX | settings,
        )

    with sync_playwright() as playwright:
        yield lambda browser, *wishes: firefox(*wishes) if browser == "firefox" else chromium()


@pytest.fixture(params=list(_PROGRAMS))
def browser(request):
    return request.param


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

    def malformed_maths(self):
        """Scripts, fractions and roots that have too few parts or too many."""
        return self.page.evaluate(
            """() => [["msub, msup, munder, mover, mfrac, mroot", 2], ["msubsup, munderover", 3]]
                .flatMap(([tags, parts]) => [...document.querySelectorAll(tags)]
                    .filter((one) => one.children.length !== parts).map((one) => one.outerHTML))"""
        )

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
def tab(launch, browser):
    """Makes offline tabs. A script's error, or a request beyond file: and data:, fails the test."""
    tabs = []

    def make(width=1280, height=900, theme="light", java_script_enabled=True, **options):
        context = launch(browser, theme, java_script_enabled).new_context(
            viewport={"width": width, "height": height},
            color_scheme=theme,
            java_script_enabled=java_script_enabled,
            offline=True,
            **options,
        )
        made = Tab(context.new_page())

        def watch(request):
            if not request.url.startswith(("file:", "data:")):
                made.faults.append(f"asked for {request.url}")

        def note(error):
            if not any(text in str(error) for text in _NO_FAULTS):
                made.faults.append(str(error))

        context.on("request", watch)
        context.on("requestfailed", lambda request: made.faults.append(f"no {request.url[:200]}"))
        made.page.on("pageerror", note)
        tabs.append(made)
        return made

    yield make
    for made in tabs:
        made.page.context.close()
    assert [fault for made in tabs for fault in made.faults] == []


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """The whole handbook."""
    folder = tmp_path_factory.mktemp("handbook") / "a folder"
    subprocess.run([*COMMAND, "handbook", "-o", folder], check=True)
    return folder
