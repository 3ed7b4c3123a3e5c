import unicodedata

import pytest

from hark.common.formats.documents.encoding import decode
from hark.common.formats.documents.parsed import Skipped

TEXT = "# Décision\n\n«\xa0accepté\xa0» – größer, 5 €\n"


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_any_usual_encoding_gives_the_same_text(encoding, newline):
    assert decode(TEXT.replace("\n", newline).encode(encoding)) == TEXT


def test_accents_are_composed():
    assert decode(unicodedata.normalize("NFD", TEXT).encode()) == TEXT


def test_a_mix_of_two_encodings_is_skipped_with_the_cause():
    with pytest.raises(Skipped, match="encoding that cannot be told; save it as UTF-8"):
        decode(TEXT.encode() + b"caf\xe9")


@pytest.mark.parametrize(
    ("data", "reason"),
    [(b"", "empty"), (b"\xef\xbb\xbf \n", "empty"), (bytes(range(256)), "binary")],
)
def test_what_is_no_text_is_skipped(data, reason):
    with pytest.raises(Skipped, match=reason):
        decode(data)


def test_terminal_colours_are_dropped():
    prose = "\n\nWe will put slow work on a queue, so that no request waits for it."
    assert decode(f"\x1b[1;31m# Queue\x1b[0m{prose}".encode()) == f"# Queue{prose}"
