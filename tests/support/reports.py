"""Material for the tests of the HTML report, and a parser to read it back."""

import json
from dataclasses import dataclass, field
from html.parser import HTMLParser
from pathlib import Path

_MARKUP = '<img src=x onerror="alert(1)"><script>alert(2)<script>{{ 7 * 7 }}&amp;\'-->'
HOSTILE = _MARKUP + "</pre></title>α\0\x1b\u202e"
SHOWN = _MARKUP + r"</pre></title>α\x00\x1b\u202e"


def know(id, reason, *others):
    """The options for a baseline that knows `id` to be wrong on plain inputs."""
    finding = {"id": id, "check": "value", "input_class": "plain", "verdict": "wrong"}
    findings = [finding | {"reason": reason}, *(finding | other for other in others)]
    Path("known.json").write_text(json.dumps({"schema": 1, "cases": 1, "findings": findings}))
    return "--baseline", "known.json"


def hostile_arguments():
    """For `check`, in the current folder: markup, control codes and length in every text."""
    long, path = HOSTILE + "W" * 100_000, f"{_MARKUP}.py"
    Path(path).write_text(
        f"""
from mlcanon.conformance.adapter import Unsupported, describe, implements
describe({HOSTILE + "W" * 300!a}, {HOSTILE!a})
implements("tree.entropy")(lambda p: 9)
implements("svm.margin")(lambda w: [{{{HOSTILE!a}: [[{HOSTILE!a}]]}}])
implements("tree.misclassification")(lambda p: 1 - max(p))
@implements("tree.misclassification", label={HOSTILE!a})
def declines(p):
    raise Unsupported({long!a})
@implements("tree.gini", label={HOSTILE + "W" * 300!a})
def gini(p):
    raise ValueError({long!a})
"""
    )
    others = {"id": "tree.misclassification", "reason": long}, {"check": HOSTILE}, {"label": long}
    return path, "--cases", "1", *know("tree.entropy", HOSTILE + "\ud800" + long, *others)


ESTIMATORS = """
import numpy as np

class Mean:
    def get_params(self, deep=True):
        return {}
    def set_params(self):
        return self
    def fit(self, X, y, sample_weight=None):
        self.mean_ = np.average(y, axis=0, weights=sample_weight)
        return self
    def predict(self, X):
        return np.array([self.mean_] * len(X))

class Unweighted(Mean):
    def fit(self, X, y, sample_weight=None):
        return super().fit(X, y)
"""


def relation_arguments(name):
    """For `check`, in the current folder: `Unweighted` breaks one relation, and `Mean` none."""
    Path("models.py").write_text(ESTIMATORS)
    only = "--only", "relation.weights", "--only", "relation.batch"
    return f"models.py:{name}", *only, "--jobs", "1"


@dataclass
class Element:
    tag: str
    attributes: dict
    children: list = field(default_factory=list)

    def _texts(self):
        for child in self.children:
            yield from [child] if isinstance(child, str) else child._texts()

    @property
    def text(self):
        return "".join(self._texts())

    @property
    def words(self):
        return " ".join(" ".join(self._texts()).split())

    def all(self, selector):
        """Those below it with a tag, a `.class` or an `#id`."""
        found = []
        for child in self.children:
            if isinstance(child, Element):
                classes = [f".{name}" for name in child.attributes.get("class", "").split()]
                names = [child.tag, f"#{child.attributes.get('id')}", *classes]
                found += [child] * (selector in names) + child.all(selector)
        return found

    def one(self, selector):
        return self.all(selector)[0]


class _Parser(HTMLParser):
    def __init__(self):
        super().__init__()
        self.open = [Element("", {})]

    def handle_starttag(self, tag, attributes):
        element = Element(tag, dict(attributes))
        self.open[-1].children.append(element)
        if tag not in ("meta", "link", "wbr", "input"):
            self.open.append(element)

    def handle_endtag(self, tag):
        assert self.open.pop().tag == tag

    def handle_data(self, text):
        self.open[-1].children.append(text)


def parse(html):
    """Fails unless every element is closed in order."""
    parser = _Parser()
    parser.feed(html)
    [root] = parser.open
    return root
