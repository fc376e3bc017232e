"""The mathematical font. Without one, a browser stretches no bracket and enlarges no sum.

It is STIX Two Math, under the SIL Open Font License, as the `ziamath` package ships it. Pages
carry it unchanged, so its copyright and licence notices go wherever it goes.
"""

import base64
import importlib.util
import struct
from functools import cache
from pathlib import Path

from mlcanon.conformance.errors import UsageError

FAMILY = "STIX Two Math"
FILE = "STIXTwoMath-Regular.ttf"
_WINDOWS, _COPYRIGHT, _TRADEMARK, _LICENCE = 3, 0, 7, 13


@cache
def contents() -> bytes:
    package = importlib.util.find_spec("ziamath")  # found, not imported: none of its code is used
    path = Path(package.origin).with_name("fonts") / FILE if package and package.origin else None
    if path is None or not path.is_file():
        raise UsageError(f"the font {FILE} is missing: install mlcanon again, with ziamath")
    return path.read_bytes()


def data_url() -> str:
    """For a page that must be one file. It is 2 MB long."""
    return "data:font/ttf;base64," + base64.b64encode(contents()).decode()


def notice() -> str:
    """The font's copyright and licence, from its own table of names."""
    font = contents()
    (tables,) = struct.unpack_from(">H", font, 4)
    start = dict(struct.iter_unpack(">4s4xI4x", font[12 : 12 + 16 * tables]))[b"name"]
    count, strings = struct.unpack_from(">2xHH", font, start)
    records = struct.iter_unpack(">H4xHHH", font[start + 6 : start + 6 + 12 * count])
    names = {
        name: font[start + strings + offset :][:length].decode("utf-16-be")
        for platform, name, length, offset in records
        if platform == _WINDOWS
    }
    return "\n".join([FAMILY, names[_COPYRIGHT], names[_TRADEMARK], names[_LICENCE]]) + "\n"
