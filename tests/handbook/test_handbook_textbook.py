"""The textbook code on the problems' pages."""

import html
import re
import subprocess
import sys
from pathlib import Path

from mlcanon.conformance.handbook import site
from mlcanon.conformance.handbook.textbook import listing
from mlcanon.conformance.targets.textbook_adapter import solvers
from mlcanon.reference.gp import textbook
from mlcanon.spec import Problem, entries

PROBLEMS = {id: entry for id, entry in entries.items() if isinstance(entry, Problem)}


def section(id):
    family = next(one for one in site.families() if entries[id] in one.entries)
    return site._render("textbook", entry=entries[id], family=family)


def test_a_page_shows_the_whole_file_escaped_and_links_to_those_that_it_uses():
    page = site.entry_page("gp.fit")
    shown = re.search(r'<pre class="listing"><code>(.*?)</code></pre>', page, re.S)[1]
    text = re.sub(r"</?span[^>]*>", "", shown)
    assert "-&gt; Floats" in text
    assert html.unescape(text) == Path(textbook.__file__).read_text(encoding="utf-8")
    assert '<a href="lda.fit.html#textbook">' in page


def test_the_pages_show_the_code_that_the_target_checks():
    shown = {id for id in PROBLEMS if 'id="textbook"' in section(id)}
    assert shown == set(solvers())
    assert {other for id in shown for other in listing(entries[id]).uses} <= shown
    assert listing(entries["gboost.fit"]).uses == ["logistic.fit", "tree.fit"]


def test_the_code_is_read_and_not_imported():
    script = """import sys
from mlcanon.conformance.handbook.textbook import entries, listing
assert listing(entries["svm.fit"]) and "mlcanon.reference" not in sys.modules"""
    subprocess.run([sys.executable, "-c", script], check=True)
