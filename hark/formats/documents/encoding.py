"""Turn a file's bytes into plain text, whichever editor saved it."""

import codecs
import re
import unicodedata

from hark.formats.documents.parsed import Skipped

_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",  # begins like the mark of UTF-16, so it comes first
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_STRAY_BYTES = {
    0xDC00 + byte: bytes([byte]).decode("cp1252", "replace") for byte in range(0x80, 0x100)
}
_CONTROL = re.compile("[\x00-\x08\x0e-\x19\x1c-\x1f]")
_NO_TEXT = re.compile(r"\x00|\x1b\[[\d;]*+m")  # the latter colours a terminal
# Normalising takes quadratic time on a run of combining marks, so long runs go in pieces.
_RUN_OF_MARKS = re.compile(r"([^\w\x00-\x7f]{32})")


def decode(data: bytes) -> str:
    """Return storable text in NFC with plain newlines."""
    encoding = _wide_encoding(data)
    text = data.decode(encoding, "replace") if encoding else _utf8_or_windows(data)
    if len(_CONTROL.findall(text)) > len(text) / 50:
        raise Skipped("it is binary")
    text = _NO_TEXT.sub("", text).lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    if not text.strip():
        raise Skipped("it is empty")
    return "".join(unicodedata.normalize("NFC", piece) for piece in _RUN_OF_MARKS.split(text))


def _wide_encoding(data: bytes) -> str:
    for mark, encoding in _BYTE_ORDER_MARKS.items():
        if data.startswith(mark):
            return encoding
    # Without a mark, UTF-16 shows in the zero byte on one side of each ASCII character.
    even = data[::2].count(0)
    odd = data[1::2].count(0)
    if max(even, odd) > max(4 * min(even, odd), len(data) / 20) and len(data) % 2 == 0:
        return "utf-16-be" if even > odd else "utf-16-le"
    return ""


def _utf8_or_windows(data: bytes) -> str:
    """Read Windows-1252 too, whether it is the whole file or a few bytes pasted into UTF-8."""
    data = data.removeprefix(codecs.BOM_UTF8)
    valid = data.decode("utf-8", "ignore")
    stray_bytes = len(data) - len(valid.encode())
    if not stray_bytes:
        return valid
    if stray_bytes >= len(valid) - len(valid.encode("ascii", "ignore")):
        return data.decode("cp1252", "replace")
    return data.decode("utf-8", "surrogateescape").translate(_STRAY_BYTES)
