"""Turn a file's bytes into plain text, whichever editor saved it."""

import re

from charset_normalizer import from_bytes

from hark.common.formats.documents.parsed import Skipped
from hark.common.text.plain import normal_form

# With more to choose from, a short Western file is often taken for another alphabet.
_ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
_NO_TEXT = re.compile(r"\x00|\x1b\[[\d;]*+m")  # NUL, and a terminal's colour codes


def decode(data: bytes) -> str:
    """Return storable text in NFC with plain newlines."""
    # Judged on one long sample: the default of five short ones mistakes real files.
    best = from_bytes(data, cp_isolation=_ENCODINGS, steps=1, chunk_size=1 << 16).best()
    if best is None:
        raise Skipped("it is binary, or in an encoding that cannot be told; save it as UTF-8")
    text = _NO_TEXT.sub("", str(best)).lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    if not text.strip():
        raise Skipped("it is empty")
    return normal_form("NFC", text)
