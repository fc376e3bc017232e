"""What JSON libraries and runtimes do to a reply, from its bytes to the judge's arrays."""

import json
import math
import re
import subprocess

import numpy as np
import pytest

from mlcanon.conformance import check
from mlcanon.conformance.base.errors import UsageError
from mlcanon.conformance.cases.generate import generate
from mlcanon.conformance.judging.answers import Malformed, excerpt, read
from mlcanon.conformance.transport import session as session_module
from mlcanon.conformance.transport.protocol import Offer, Reply, read_reply, write_request
from mlcanon.conformance.transport.session import Session
from mlcanon.spec import entries
from support.transport import PATIENCE, ask, raw_command

COLUMN, TABLE = [[0], [1], [3]], [[0, 1], [1, 0], [3, 3]]
NETWORK = {"X": [[1]], "Y": [[1]], "query": [[1]], "weights": [[[1]]], "biases": [[0]]}
NETWORK |= {"activation": "tanh", "loss": "squared_error", "rate": 1, "steps": 0}
CASES = {
    "number": ("tree.gini", {"p": [1]}),
    "1x1": ("pca.covariance", {"X": COLUMN}),
    "3x1": ("kernel.linear", {"X": COLUMN, "Z": [[1]]}),
    "3x2": ("kernel.linear", {"X": COLUMN, "Z": [[1], [2]]}),
    "line": ("linear.fit", {"X": COLUMN, "y": [0, 1, 2], "query": COLUMN}),
    "boost": ("adaboost.fit", {"X": TABLE, "y": [-1, 1, 1], "rounds": 2, "query": TABLE}),
    "network": ("mlp.fit", NETWORK),
}


def arrays(case, text):
    id, inputs = CASES[case]
    reply = read_reply(f'{{"request": 1, "answer": {text}}}'.encode(), 1)
    found = read(entries[id], entries[id].bind(inputs), reply.answer)
    return {name: value.tolist() for name, value in found.items()}


@pytest.mark.parametrize(
    ("case", "text", "meant"),
    [
        ("number", "[2]", {"value": 2}),
        ("number", "[[2]]", {"value": 2}),
        ("1x1", "2", {"value": [[2]]}),
        ("1x1", "[2]", {"value": [[2]]}),
        ("3x1", "[1, 2, 3]", {"value": [[1], [2], [3]]}),
        ("line", '{"coef": 2, "intercept": [1]}', {"coef": [2], "intercept": 1}),
        ("line", '{"predictions": [[1], [2], [3]]}', {"predictions": [1, 2, 3]}),
        ("line", '{"predictions": [[1, 2, 3]]}', {"predictions": [1, 2, 3]}),
        ("line", '{"predictions": {"2": 3, "0": 1, "1": 2}}', {"predictions": [1, 2, 3]}),
        ("3x1", '[{"0": 1}, {"0": 2}, {"0": 3}]', {"value": [[1], [2], [3]]}),
        ("line", "[]", {}),
        ("boost", '{"labels": [-1.0, 1e0, true]}', {"labels": [-1, 1, 1]}),
        ("boost", '{"labels": ["-1", " 1", "1.0e+00"]}', {"labels": [-1, 1, 1]}),
        ("boost", '{"votes": [-1, 1, 1], "errors": 0}', {"votes": [[-1, 1, 1]], "errors": [0]}),
        ("boost", '{"votes": [], "errors": {}}', {"votes": [], "errors": []}),
        ("network", '{"weights": [2], "biases": 3}', {"weights": [2], "biases": [3]}),
    ],
)
def test_a_clear_meaning_is_read(case, text, meant):
    assert arrays(case, text) == meant


@pytest.mark.parametrize(
    ("words", "meant"),
    [
        ("NaN nan -nan +NAN NA -nan(ind) nan(0x8000) 1.#QNAN -1.#IND00 1.#SNAN", math.nan),
        ("Infinity +Infinity Inf +Inf inf INF ∞ 1.#INF 1.#INF00", math.inf),
        ("-Infinity -Inf -inf -∞ -1.#INF", -math.inf),
    ],
)
@pytest.mark.parametrize("form", ["{}", '"{}"', "[{}]", '" {}"'])
def test_every_spelling_of_a_non_finite_number(words, meant, form):
    for word in words.split():
        assert repr(arrays("number", form.format(word))["value"]) == repr(meant), word


def test_null_is_nan():
    assert math.isnan(arrays("number", "null")["value"])


@pytest.mark.parametrize(
    ("case", "text", "cause"),
    [
        ("3x2", "[[1, 2, 3], [4, 5, 6]]", r"\(3, 2\).*not .* \(2, 3\). It looks transposed"),
        ("3x1", "[[1, 2, 3]]", "transposed"),
        ("3x2", "[1, 2, 3, 4, 5, 6]", "flattened"),
        ("boost", '{"votes": [1, 1, 1, 1, 1, 1]}', r"\(2, 3\).*flattened"),
        ("3x2", "[1, 2, 3]", r"not an array of shape \(3,\)$"),
        ("3x1", "2", "not a single number$"),
        ("3x2", "[[1, 2], [3], [4, 5]]", "not a rectangular"),
        ("line", '{"coef": {}}', "coef .* empty, as R's NULL is"),
        ("3x1", '{"1": 1, "2": 2, "3": 3}', "holds an object"),
        ("number", '"1,5"', "holds text"),
        ("number", '"information"', "holds text"),
        ("line", "[2, 1]", "should map names to outputs"),
        ("line", '{"0": 2}', "should map names to outputs"),
    ],
)
def test_an_unclear_meaning_is_refused_with_its_cause(case, text, cause):
    with pytest.raises(Malformed, match=cause):
        arrays(case, text)


def test_only_a_small_malformed_answer_is_kept_whole():
    assert excerpt([1, "a"]) == [1, "a"]
    assert re.fullmatch(r"\[0, 0, .{1900,2000}", excerpt([0] * 10**4))


@pytest.mark.parametrize(
    "id", ["bayes.fit_multinomial", "mlp.parameter_count", "kernel.polynomial"]
)
def test_r_can_overflow_no_float_and_read_every_integer(id):
    """jsonlite reads 3 as a 32-bit integer, whose products overflow, and 3.0 as a double."""
    seen = set()
    for case in generate(entries[id], 0, 24, "float64", ()):
        request = json.loads(write_request(1, Offer(id), case.inputs))
        for name, kind in request["types"].items():
            for number in np.array(request["inputs"][name], dtype=object).flat:
                assert type(number) is (int if kind == "int64" else float)
                assert kind != "int64" or abs(number) < 2**31
            seen.add(kind)
    assert "int64" in seen


def once(code, timeout=PATIENCE):
    with Session(raw_command(f"greet(); input(); {code}"), PATIENCE) as session:
        return ask(session, "f", timeout)


def test_banners_progress_crlf_and_a_byte_order_mark():
    source = r"""
        write(b'\xef\xbb\xbf{"protocol": 1.0, "implements": {"id": "f"}}\r\nmylib {2.0}\r\n')
        input()
        print("Warning: slow", file=sys.stderr)
        write(b'10%\r99%\r{"request": 1.0, "answer": 2}\r\n')
    """
    with Session(raw_command(source), PATIENCE) as session:
        assert ask(session, "f") == Reply("answer", 2)


@pytest.mark.parametrize(
    ("code", "kind", "message"),
    [
        (
            r"""write('a\n{b}\n\n{"request": 1, "answer": .5}\n')""",
            "garbled",
            "on line 4 of the output for this request.* column 26",
        ),
        ("""write('{"request": 2, "answer": 0}')""", "garbled", "number 2, and the request has 1"),
        (
            """write(('{"request": 1, "answer": [' + '0.125,' * 20000)[:65536])""",
            "crashed",
            "code 0 .* inside a line, after 65,536 bytes. In Node, process.exit",
        ),
        (
            """write('{"request": 1, "answer": [1, '); sys.exit('last words')""",
            "crashed",
            "code 1 .* inside a line, after 29 bytes\n.*last words",
        ),
    ],
)
def test_a_broken_reply_is_placed_and_explained(code, kind, message):
    reply = once(code)
    assert reply.kind == kind
    assert re.search(message, reply.message, re.DOTALL)


@pytest.fixture
def patient_probe(monkeypatch):
    """The probe ends when the target does, so a long one costs nothing and bears any load."""
    monkeypatch.setattr("mlcanon.conformance.transport._failures._FLUSH_SECONDS", PATIENCE)


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("""print('{"request": 1, "answer": 0}')""", "as soon as the input was closed.*flush"),
        ("""write('{"request": 1, "answer": 0}')""", "lacks the newline"),
        (r"""write('{ request: 1, answer: 0 }\n')""", "double quotes"),
    ],
)
def test_a_reply_that_is_held_back_is_told_from_a_slow_one(patient_probe, code, message):
    reply = once(f"{code}; sys.stdin.read()", 0.5)
    assert reply.kind == "hung"
    assert re.search(message, reply.message, re.DOTALL)


def test_a_handshake_that_is_not_flushed(patient_probe, monkeypatch):
    monkeypatch.setattr(session_module, "START_SECONDS", 0.1)
    source = """print('{"protocol": 1, "implements": {"id": "f"}}'); sys.stdin.read()"""
    with pytest.raises(UsageError, match=r"no handshake.*as soon as the input was closed"):
        Session(raw_command(source), 0.1)


def node(id, body):
    source = f"""
        const send = (message) => console.log(JSON.stringify(message));
        send({{protocol: 1, implements: [{{id: "{id}"}}]}});
        require("readline").createInterface({{input: process.stdin}}).on("line", (line) => {{
            const {{request, inputs}} = JSON.parse(line);
            {body}
        }});
    """
    return ["node", "-e", source]


def r(id, answer, options="digits = NA"):
    source = f"""
        send <- function(x) cat(jsonlite::toJSON(x, {options}), "\\n")
        send(list(protocol = 1, implements = list(list(id = "{id}", conventions = NULL))))
        input <- file("stdin", "r")
        while (length(line <- readLines(input, 1))) {{
            m <- jsonlite::fromJSON(line)
            print(summary(m$request))
            send(list(request = m$request, answer = with(m$inputs, {answer})))
        }}
    """
    return ["Rscript", "-e", source.strip()]


GRAM = "inputs.X.map(x => Float64Array.from(inputs.Z, z => z.reduce((s, v, j) => s + v * x[j], 0)))"


@pytest.mark.languages
@pytest.mark.parametrize(
    "command",
    [
        node("kernel.linear", f"send({{request, answer: {GRAM}}})"),
        r("kernel.linear", "X %*% t(Z)"),
        r("kernel.linear", "drop(X %*% t(Z))", "digits = NA, auto_unbox = TRUE"),
        r("kernel.linear", 'matrix(sprintf("%.17g", X %*% t(Z)), nrow(X))'),
    ],
    ids=["typed arrays", "boxed", "dropped", "formatted"],
)
def test_real_libraries_are_understood(command):
    (result,) = check(command, timeout=PATIENCE).results
    assert (result.verdict, result.judged) == ("pass", result.cases)


@pytest.mark.languages
@pytest.mark.parametrize(
    ("command", "kind", "message"),
    [
        (
            node("f", 'send({request, answer: "x".repeat(4e6)}); process.exit(0)'),
            "crashed",
            "inside a line.*process.exit",
        ),
        (node("f", 'throw new RangeError("last words")'), "crashed", "RangeError: last words"),
        (node("f", 'send({request, error: new Error("x")})'), "raised", "send its message"),
        (node("f", "send({request, answer: undefined})"), "garbled", "undefined"),
        (r("f", 'stop("last words")'), "crashed", "code 1.*last words"),
    ],
    ids=["exit", "throw", "Error", "undefined", "stop"],
)
def test_real_failures_are_explained(command, kind, message):
    with Session(command, PATIENCE) as session:
        reply = ask(session, "f", x=1)
    assert reply.kind == kind
    assert re.search(message, reply.message, re.DOTALL)


@pytest.mark.languages
def test_c_prints_bare_words_and_forgets_to_flush(tmp_path, patient_probe):
    source = r"""
        #include <math.h>
        #include <stdio.h>
        int main(void) {
            char line[999];
            puts("{\"protocol\": 1, \"implements\": [{\"id\": \"f\"}]}");
            for (int n = 1; (n > 2 || !fflush(stdout)) && fgets(line, sizeof line, stdin); n++)
                printf("{\"request\": %d, \"answer\": [%g, %G]}\n", n, -NAN, -INFINITY);
        }
    """
    program = tmp_path / "target"
    subprocess.run(["cc", "-x", "c", "-o", program, "-"], input=source.encode(), check=True)
    with Session([str(program)], PATIENCE) as session:
        assert repr(ask(session, "f").answer) == "[nan, -inf]"
        assert "as soon as the input was closed" in ask(session, "f", 0.1).message
