"""Sparse, strided and integer inputs: how they are made, and what a run does with them."""

import json
from pathlib import Path

import numpy as np
import pytest

from mlcanon.conformance.adapter import _FORMS, _SPARSE, implements
from mlcanon.conformance.base.errors import UsageError
from mlcanon.conformance.cases.classes import FORMS
from mlcanon.conformance.judging.ask import cases_for, climbs_for
from mlcanon.conformance.transport._forms import formed
from mlcanon.conformance.transport.protocol import Offer, read_handshake, write_request
from support.schemas import SCHEMA, validate
from support.transport import adapter_session

TABLE = np.array([[1, 0, 2], [3, 0, 4], [0, 0, 0]], np.float32)
QUICK = "--cases", 80, "--jobs", 1
SOURCE = """
import numpy as np
@implements("kernel.linear", forms={})
def linear(X, Z):
    if hasattr(X, "toarray"):
        {}
    return X @ Z.T
"""
DROPS_A_COLUMN = "X, Z = X[:, :-1], Z[:, :-1]"


@pytest.mark.parametrize(
    ("form", "indices"),
    [
        ("csr", [0, 2, 0, 1, 2]),
        ("csr_unsorted", [2, 0, 2, 1, 0]),
        ("csc", [0, 1, 1, 0, 1]),
        ("csc_unsorted", [1, 0, 1, 1, 0]),
        ("coo", None),
    ],
)
def test_a_sparse_form_has_the_values_and_a_stored_zero(form, indices):
    matrix = formed(TABLE, form)
    assert (matrix.format, matrix.dtype, matrix.nnz) == (form[:3], np.float32, 5)
    assert indices is None or matrix.indices.tolist() == indices
    assert indices is None or matrix.has_sorted_indices == ("unsorted" not in form)
    np.testing.assert_array_equal(matrix.toarray(), TABLE)


def test_a_dense_form_has_the_values():
    columns, strided, whole = (formed(TABLE, form) for form in ("column_major", "strided", "int8"))
    assert (columns.strides, strided.strides, whole.dtype) == ((4, 12), (48, 8), np.int8)
    np.testing.assert_array_equal([columns, strided, whole], [TABLE] * 3)


def test_forms_only_add_cases():
    old = Offer("kmeans.fit", inputs=("sample_weight",), large=True)
    new = Offer("kmeans.fit", inputs=("sample_weight",), large=True, forms=_FORMS)
    before, after = cases_for(old, 0, 80), cases_for(new, 0, 80)
    assert [write_request(1, old, one.inputs) for one in before] == [
        write_request(1, old, one.inputs) for one in after if not one.forms
    ]
    ladders = [{way.input_class.name for way in climbs_for(one, 0, 301)} for one in (old, new)]
    assert ladders[1] - ladders[0] == {"large_csr"}
    assert list(FORMS) == list(_FORMS) == SCHEMA["$defs"]["form"]["enum"]
    for form in _FORMS:
        cases = [one for one in after if one.input_class.name == form]
        assert {"sample_weight" in one.inputs for one in cases} == {True, False}
        assert form not in _SPARSE or all(one.forms.keys() == {"X", "query"} for one in cases)
        validate("request", write_request(1, new, cases[0].inputs, forms=cases[0].forms))


def test_integers_come_narrow_unsigned_and_wide():
    cases = cases_for(Offer("kernel.linear", forms=("integer",)), 0, None)
    assert [one.forms["X"] for one in cases if one.forms] == ["uint8", "int8", "int64"]


def test_a_form_that_no_input_takes_brings_no_case():
    assert not any(one.forms for one in cases_for(Offer("tree.gini", forms=_SPARSE), 0, None))


def test_an_unknown_form_is_an_error():
    with pytest.raises(ValueError, match=r"names the form 'lil', and the forms are csr, csc,"):
        implements("kernel.linear", forms=["csr", "lil"])
    with pytest.raises(UsageError, match="names the form 'CSR'"):
        read_handshake(b'{"protocol": 1, "implements": [{"id": "f", "forms": "CSR"}]}')


@pytest.mark.parametrize(("form", "library"), [("csr", "scipy"), ("strided", "numpy")])
def test_a_form_needs_its_library(tmp_path, form, library):
    with pytest.raises(UsageError, match=f"the form {form} needs {library}"):
        adapter_session(tmp_path, f"implements('f', forms={form!r})(lambda: 1)")


def check(mlcanon, forms, sparse, *options):
    run, results = mlcanon.results(mlcanon.file(SOURCE.format(forms, sparse)), *options)
    return run, results["kernel.linear"]


def test_a_finding_names_its_form_and_is_shrunk_stored_and_replayed(mlcanon):
    forms = ["csr", "strided", "integer"]
    known = "--baseline", "known.json"
    run, result = check(mlcanon, forms, DROPS_A_COLUMN, *QUICK, *known, "--update-baseline")
    validate("report", Path("report.json").replace("old.json").read_bytes())
    sparse, whole = result["findings"]
    assert (result["forms"], "in 3 forms" in run.out) == (forms, True)
    assert (sparse["input_class"], whole["input_class"]) == ("csr", "integer")
    assert "It got X, Z as csr" in sparse["diagnosis"]
    assert "int8. The same data passes as plain dense arrays." in whole["diagnosis"]
    assert np.shape(sparse["input"]["X"]) == (1, 1)
    assert len(json.loads(Path("known.json").read_text())["findings"]) == 2

    _, result = check(mlcanon, forms, "pass", "--replay", "old.json")
    assert [one["input_class"] for one in result["findings"]] == ["integer"]
    run, _ = check(mlcanon, ["csr"], "pass", "--replay", "old.json")
    assert "because it no longer takes the form integer" in " ".join(run.out.split())
    run, _ = check(mlcanon, ["csr"], "pass", *QUICK, *known)
    assert "no longer fails value on csr" in run.out
    assert "not tested in this run: kernel.linear (default) value on integer" in run.out


def test_a_large_sparse_finding_is_replayed_from_its_recipe(mlcanon):
    fault = "X.data[1000:] = 0"
    _, result = check(mlcanon, ["csr"], fault, "--cases", 2, "--rows", 301, "--jobs", 1)
    (finding,) = result["findings"]
    assert (finding["input_class"], finding["size"] < 301) == ("large_csr", True)
    Path("report.json").replace("old.json")
    _, result = check(mlcanon, ["csr"], fault, "--replay", "old.json")
    assert (result["cases"], result["findings"][0]["recipe"]) == (1, finding["recipe"])
