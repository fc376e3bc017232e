"""Every convention and mistake is explained and shown. test_handbook_whole derives witnesses."""

import re
import warnings

import pytest

from mlcanon.conformance import judge
from mlcanon.conformance.handbook import display, recorded, site
from mlcanon.spec import Law, Relation, entries
from mlcanon.spec.catalogue import registry
from mlcanon.spec.catalogue.variants import texts
from support.handbook import shows

NAMES = {
    id: [*entry.conventions, *getattr(entry, "mistakes", ())]
    for id, entry in entries.items()
    if not isinstance(entry, Law)
}
OF_RELATIONS = [(id, x) for id in NAMES if isinstance(entries[id], Relation) for x in NAMES[id]]


def test_each_has_its_sentences_and_an_anchor_of_its_own():
    """One says what it is. Another says who does it, or how one comes to."""
    for id, names in NAMES.items():
        assert len(set(map(display.anchor, names))) == len(names), id
        for name in names:
            text = entries[id].explain(name)
            assert re.fullmatch(r".+(\. |, as ).+[.”]", text), (id, name)
            assert set(re.findall(r"(?<![\w`.])[a-z]+\.[a-z_]+\b", text)) <= entries.keys()


def test_no_sentence_is_of_a_name_that_is_gone():
    assert texts("catalogue").keys() <= {name for names in NAMES.values() for name in names}
    for family in registry.folders():
        shared = {name for id in NAMES if id.startswith(f"{family}.") for name in NAMES[id]}
        for key, said in texts(family).items():
            assert (
                key in shared if isinstance(said, str) else {*said} <= {*NAMES[f"{family}.{key}"]}
            )


def test_the_nearest_text_counts_and_may_go_on_from_the_next():
    assert "Every row counts alike" in entries["scale.standard"].explain("weights ignored")
    assert "Every row counts alike" not in entries["scale.min_max"].explain("weights ignored")
    shared = entries["glm.fit"].explain("intercept penalised")
    assert entries["logistic.fit"].explain("intercept penalised").startswith(f"{shared} LIBLINEAR")


@pytest.mark.parametrize("id", recorded.records())
def test_a_recorded_answer_is_wrong_but_for_its_variant(id):
    assert recorded.recorded(entries[id]).keys() == recorded.records()[id].keys()


def test_a_recorded_witness_is_shown_with_what_it_breaks():
    record = recorded.records()["knn.search"]["rows numbered from 1"]
    assert judge("knn.search", record["inputs"], record["answer"]).verdict == "wrong"
    section = site.entry_page("knn.search").partition('id="rows-numbered-from-1"')[2]
    assert shows(section, entries["knn.search"].explain("rows numbered from 1"))
    assert shows(section, "it gives indices =")
    assert shows(section, "breaking indices each is a nearest row")


@pytest.mark.parametrize(("id", "name"), OF_RELATIONS)
def test_a_relations_two_calls_differ_as_the_page_says(id, name):
    script, printed = recorded.script(entries[id], name), []
    for library in re.findall(r"^from (\w+)", script, re.MULTILINE):
        pytest.importorskip(library)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        exec(script, {"print": lambda value: printed.append(str(value))})
    first, second = printed
    assert first != second
    assert printed == re.findall(r"  # (.*)", script)
