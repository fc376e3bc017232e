"""The mathematical font. Without one, a browser stretches no bracket and enlarges no sum.

It is STIX Two Math, under the SIL Open Font License, as the `ziamath` package ships it. Pages
carry it unchanged, so its copyright and licence notices go wherever it goes.
"""

import base64
import struct
import zlib
from functools import cache

from mlcanon.conformance.web.shipped import shipped

FAMILY = "STIX Two Math"
FILE = "STIXTwoMath-Regular.ttf"
_WINDOWS, _COPYRIGHT, _TRADEMARK, _LICENCE = 3, 0, 7, 13


@cache
def contents() -> bytes:
    return shipped("ziamath", f"fonts/{FILE}")


def _woff(font: bytes) -> bytes:
    """The same tables, each of them deflated, as WOFF 1.0 wraps them."""
    flavour, count = struct.unpack_from(">4sH", font)
    tables = list(struct.iter_unpack(">4s3I", font[12 : 12 + 16 * count]))
    start, unpacked, directory, body = 44 + 20 * count, 12 + 16 * count, [], b""
    for tag, checksum, offset, length in sorted(tables, key=lambda table: table[2]):
        table = font[offset : offset + length]
        packed = min(table, zlib.compress(table), key=len)
        directory.append(
            struct.pack(">4s4I", tag, start + len(body), len(packed), length, checksum)
        )
        body += packed + bytes(-len(packed) % 4)
        unpacked += length + -length % 4
    header = struct.pack(">4s4sIH2xI24x", b"wOFF", flavour, start + len(body), count, unpacked)
    return header + b"".join(sorted(directory)) + body


@cache
def data_url() -> str:
    """For a page that must be one file. It is about 1 MB long."""
    return "data:font/woff;base64," + base64.b64encode(_woff(contents())).decode()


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
