"""Turns the bytes of any file that a user writes into text."""

import math
import re
from contextlib import suppress
from pathlib import Path

from ..errors import InputError

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
"""In order of preference. By the library's own ranking, a short UTF-8 text with a euro sign can pass for cp1252."""
_MAX_CHAOS = 0.5
"""Almost any bytes decode as cp1252. Above this score they are in some other code page."""


def decode(data: bytes, path: Path) -> str:
    """Without a byte-order mark, and with every line end as a newline."""
    return re.sub("\r\n?", "\n", _text_of(data, path))


def _text_of(data: bytes, path: Path) -> str:
    with suppress(UnicodeDecodeError):
        if b"\0" not in data:
            return data.decode("utf-8-sig")
    from charset_normalizer import from_bytes  # Here, since few files need it.

    readings = from_bytes(data, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False)
    reading = min(readings, key=lambda each: _ENCODINGS.index(each.encoding), default=None)
    if reading is None or "\0" in str(reading) or (reading.encoding == "cp1252" and reading.chaos > _MAX_CHAOS):
        raise InputError(f"{path}: The file is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.")
    return str(reading)
