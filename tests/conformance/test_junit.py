"""`--junit`, read back by an XML parser."""

import sys
from xml.etree import ElementTree

import pytest

from mlcanon.conformance.reporting.text import printable
from support.cli import without_numpy  # noqa: F401
from support.reports import know

pytestmark = pytest.mark.usefixtures("without_numpy")

RIGHT = "1 - sum(x * x for x in p)"


def suite(mlcanon, *arguments):
    run = mlcanon("check", "--junit", "out.xml", "--cases", 1, *arguments)
    return run, ElementTree.parse("out.xml").getroot().find("testsuite")


def test_news_fails_known_findings_are_skipped_and_the_rest_pass(mlcanon, monkeypatch):
    adapter = mlcanon.adapter(gini="7", entropy="9", misclassification="1 - max(p)")
    run, found = suite(mlcanon, adapter, *know("tree.entropy", "Ours is <nine>."))
    assert [found.get(name) for name in ("tests", "failures", "skipped")] == ["3", "1", "1"]
    cases = {case.get("name"): case for case in found.iter("testcase")}
    assert {name: [part.tag for part in case] for name, case in cases.items()} == {
        "tree.gini": ["failure"],
        "tree.entropy": ["skipped", "system-out"],
        "tree.misclassification": ["system-out"],
    }
    failure = cases["tree.gini"][0]
    assert failure.attrib == {
        "type": "wrong",
        "message": "wrong: value, on inputs with plain values",
    }
    finding = failure.text.partition("\n\n")[2]
    assert (run.code, "got       7.0" in finding, finding in run.out) == (1, True, True)
    assert "Ours is <nine>." in cases["tree.entropy"][0].get("message")
    monkeypatch.setenv("FORCE_COLOR", "1")
    assert (
        suite(mlcanon, adapter, *know("tree.entropy", ""))[1].findtext(".//failure") == failure.text
    )


def test_the_file_fails_whenever_the_command_does(mlcanon):
    adapter = mlcanon.file(f"""
        implements("tree.gini")(lambda p: {RIGHT})
        implements("tree.misclassification")(lambda p: 1 - max(p) + 1e-9)
        @implements("tree.entropy")
        def entropy(p):
            raise Unsupported("never")
    """)
    for strict, kinds in ([], ["unchecked"]), (["--strict"], ["gone", "imprecise", "unchecked"]):
        _, found = suite(mlcanon, adapter, *know("tree.gini", ""), *strict)
        assert [failure.get("type") for failure in found.iter("failure")] == kinds


def test_a_users_text_stays_text(mlcanon):
    text = "<a b='c'>&amp;]]> α\0\x1b\ufffe\uffff"
    shown = r"<a b='c'>&amp;]]> α\x00\x1b\ufffe\uffff"
    adapter = mlcanon.file(f"""
        from mlcanon.conformance.adapter import describe
        describe({text!a}, {text!a})
        implements("tree.entropy")(lambda p: 9)
        @implements("tree.gini", label={text!a})
        def gini(p):
            raise ValueError({text!a})
    """)
    _, found = suite(mlcanon, adapter, *know("tree.entropy", text + "\ud800"))
    known, failed = found.iter("testcase")
    assert (found.get("name"), failed.get("name")) == (shown, f"tree.gini ({shown})")
    assert f"ValueError: {shown}" in failed.findtext("failure")
    assert known.find("skipped").get("message").endswith(shown + r"\ud800")


def test_every_character_is_written_in_a_form_that_xml_allows():
    element = ElementTree.Element("a")
    element.text = printable("".join(map(chr, [*range(0x10000), sys.maxunicode])))
    assert ElementTree.fromstring(ElementTree.tostring(element, "utf-8")).text == element.text
