"""Size limits on input. Past one, a call is refused whole; nothing is cut to fit."""

import re
from datetime import UTC, datetime

from hark.common.errors import Invalid

TITLE = 300
PATH = 1_000
TEXT = 200_000
LIST_ITEMS = 200
MAX_COUNTED = 100  # a large count is slow, and nobody needs more than "over 99"
REQUEST_BYTES = 4 * 1024 * 1024
ARCHIVE_BYTES = 1024**3
DOCUMENT_BYTES = 2 * 1024 * 1024
IMPORTED_FILES = 20_000
EARLIEST = datetime(1970, 1, 1, tzinfo=UTC)
LATEST = datetime(9000, 1, 1, tzinfo=UTC)

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def check_text(field: str, value: str, limit: int = TEXT) -> None:
    if len(value) > limit:
        raise Invalid(
            f"{field} has {len(value):,} characters; the limit is {limit:,}.", field=field
        )
    if _UNSTORABLE.search(value):
        raise Invalid(f"{field} holds a NUL or a lone surrogate; send plain text.", field=field)


def check_list(field: str, values: list[str], limit: int = TEXT) -> None:
    if len(values) > LIST_ITEMS:
        raise Invalid(f"{field} has {len(values):,} items; the limit is {LIST_ITEMS}.", field=field)
    for value in values:
        check_text(field, value, limit)


def clean_name(field: str, value: str, limit: int = 100) -> str:
    """Return a required, one-line name."""
    check_text(field, value, limit)
    if not value.strip():
        raise Invalid(f"{field} must not be empty.", field=field)
    return " ".join(value.split())


def count_in_words(count: int) -> str:
    """Say a count that stopped at `MAX_COUNTED`."""
    return f"over {MAX_COUNTED - 1}" if count >= MAX_COUNTED else str(count)
