"""Small targets for the tests of the transport layer."""

import functools
import sys
import tempfile
import textwrap
import venv
from pathlib import Path

from mlcanon.conformance.transport.session import Session, python_command

PATIENCE = 60
HEADER = "from mlcanon.conformance.adapter import Unsupported, describe, implements\n"

_RAW_PRELUDE = """\
import json, os, sys, time
def write(data):
    sys.stdout.buffer.write(data if isinstance(data, bytes) else data.encode())
    sys.stdout.buffer.flush()
def send(**message):
    write(json.dumps(message) + "\\n")
def greet():
    send(protocol=1, implements=[{"id": "f"}])
"""


@functools.cache
def _bare_environment():
    folder = tempfile.TemporaryDirectory()
    venv.create(folder.name, symlinks=True)
    return folder


def bare_python():
    """This Python, in an environment with neither mlcanon nor numpy."""
    return str(Path(_bare_environment().name, "bin", "python"))


def adapter_command(folder, source, *, name="subject.py", python=None):
    """Serve `source`, which starts on line 2 of its file, by default from the bare environment."""
    path = folder / name
    path.write_text(HEADER + textwrap.dedent(source).lstrip("\n"), encoding="utf-8")
    return python_command(path, python or bare_python())


def adapter_session(folder, source, **options):
    return Session(adapter_command(folder, source, **options), PATIENCE)


def raw_command(source):
    """A target that speaks the protocol by itself, as one in another language does."""
    return [sys.executable, "-I", "-S", "-c", _RAW_PRELUDE + textwrap.dedent(source)]


def ask(session, id, timeout=None, /, **inputs):
    (offer,) = (offer for offer in session.handshake.offers if offer.id == id)
    return session.ask(offer, inputs, timeout)
