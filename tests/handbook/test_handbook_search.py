"""The search's data. `tests/browser` tries the search itself."""

from operator import attrgetter

import pytest

from mlcanon.conformance.base.errors import UsageError
from mlcanon.conformance.handbook import names, search, site
from mlcanon.conformance.handbook.families import families
from mlcanon.conformance.web.shipped import shipped
from mlcanon.spec import entries
from support.handbook import shows


def test_every_name_is_of_something_that_has_a_page():
    listed = names.listed()
    assert listed["common"].keys() <= {*entries, *(family.id for family in families())}
    assert {id for table in listed["libraries"].values() for id in table} <= entries.keys()


def test_scikit_learns_names_come_from_its_target():
    assert "SVC" not in str(names.listed()["libraries"]["scikit-learn"])
    assert names.libraries()["scikit-learn"]["svm.fit"] == ["SVC"]
    assert shows(site._fixed()["libraries.html"](), "SVR svm.fit_regression")


def test_scipy_has_the_names_that_are_listed_for_it():
    import scipy

    for listed in names.libraries()["SciPy"].values():
        assert all(callable(attrgetter(name)(scipy)) for name in listed)


def test_a_mistake_is_a_record_with_its_anchor_and_its_sentence():
    (one,) = (x for x in search.records() if (x.page, x.title) == ("tree.gini", "two classes only"))
    assert (one.kind, one.anchor) == ("mistake", "two-classes-only")
    assert one.text == entries["tree.gini"].explain("two classes only") != ""


def test_the_library_keeps_its_notice():
    head = search.lunr()[:200]
    assert b"Copyright (C)" in head
    assert b"@license MIT" in head


@pytest.mark.parametrize("package", ["mkdocs", "no_such_package"])
def test_a_missing_file_names_its_package(package):
    with pytest.raises(
        UsageError, match=f"gone.js is missing: install mlcanon again, with {package}"
    ):
        shipped(package, "search/gone.js")
