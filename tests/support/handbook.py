"""Reads the handbook's pages, and runs the Python that they show."""

import html
import os
import pickle
import re
import subprocess
import sys

import numpy as np

from mlcanon.conformance import judge
from mlcanon.spec import Formula, entries
from mlcanon.spec.language.variables import applicable

_RUNNER = """
import pickle, sys
printed = {}
for id, code in pickle.load(sys.stdin.buffer).items():
    exec(code, {"print": printed.setdefault(id, []).append})
pickle.dump(printed, sys.stdout.buffer)
"""


def visible(page):
    """Without tags and spaces, which is how typeset mathematics can be compared too."""
    main = page[page.find("<main") :] if "<main" in page else page
    return re.sub(r"\s|\u2062", "", html.unescape(re.sub(r"<[^>]*>", "", main)))


def shows(page, text):
    return re.sub(r"\s|`", "", text) in visible(page)


def python_of(page):
    return html.unescape(re.search(r'<pre class="python"><code>(.*?)</code>', page, re.S)[1])


def faults_of_calls(pages, examples):
    """Runs each page's call, uncompiled. It must print what is right, and what the page says."""
    codes = {id: python_of(page) for id, page in pages.items()}
    run = subprocess.run(
        [sys.executable, "-W", "error::UserWarning", "-c", _RUNNER],
        input=pickle.dumps(codes),
        env={**os.environ, "NUMBA_DISABLE_JIT": "1"},
        capture_output=True,
    )
    assert run.returncode == 0, run.stderr.decode()
    faults = []
    for id, printed in pickle.loads(run.stdout).items():
        entry, example = entries[id], examples[id]
        names = [one.name for one in applicable(entry.outputs, example.case.values)]
        answer = dict(zip(names, printed, strict=True))
        result = judge(
            id, example.case.inputs, printed[0] if isinstance(entry, Formula) else answer
        )
        faults += [(id, finding.check) for finding in result.findings]
        for name, shown in example.outputs.items():
            pieces = answer[name] if isinstance(answer[name], list | tuple) else [answer[name]]
            got, shown = np.concatenate(pieces, axis=None), np.ravel(shown)
            if name == "direction" or id == "lda.fisher_direction":  # its length is free
                got = got * np.linalg.norm(shown) / np.linalg.norm(got)
            if name in ("direction", "components", "projections"):  # and so are these signs
                got, shown = abs(got), abs(shown)
            if not np.allclose(got, shown, rtol=1e-4, atol=1e-5):
                faults.append((id, name, got, shown))
    return faults


def broken_links(folder):
    """Every href, src and url() must lead to a file of the site, and to an id in it."""
    texts = {
        path.name: path.read_text() for path in folder.iterdir() if path.suffix in (".html", ".css")
    }
    ids = {name: re.findall(r' id="([^"]*)"', text) for name, text in texts.items()}
    broken = [(name, "an id twice") for name, own in ids.items() if len(set(own)) < len(own)]
    for name, text in texts.items():
        for link in set(re.findall(r'(?:href=|src=|url\()"([^"]*)"', text)) - {"data:,"}:
            target, _, anchor = link.partition("#")
            if not (folder / (target or name)).is_file() or (
                anchor and anchor not in ids[target or name]
            ):
                broken.append((name, link))
    return broken
