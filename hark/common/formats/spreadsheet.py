"""Write CSV that a spreadsheet opens as data, and never runs."""

import codecs
import csv
from collections.abc import Iterable
from typing import IO

from hark.common.text.plain import one_line

_STARTS_A_FORMULA = tuple("=+-@\uff1d\uff0b\uff0d\uff20")


def write_csv(rows: Iterable[Iterable[object]], file: IO[bytes]) -> None:
    file.write(codecs.BOM_UTF8)  # or Excel takes it for a legacy encoding
    writer = csv.writer(codecs.getwriter("utf-8")(file), quoting=csv.QUOTE_ALL)
    writer.writerows(map(_cell, row) for row in rows)


def _cell(value: object) -> str:
    """Disarm a formula, also after a semicolon, where some spreadsheets start a new cell."""
    parts = one_line("" if value is None else str(value)).split(";")
    return ";".join(
        f"'{part}" if part.lstrip(' "').startswith(_STARTS_A_FORMULA) else part for part in parts
    )
