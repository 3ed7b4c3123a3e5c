"""CSV that a spreadsheet opens as data, and never runs."""

import codecs
import csv
import io
from collections.abc import Iterable
from typing import IO

from hark.common.text.plain import one_line

_STARTS_A_FORMULA = tuple("=+-@\uff1d\uff0b\uff0d\uff20")


def write_csv(rows: Iterable[Iterable[object]], file: IO[bytes]) -> None:
    file.write(codecs.BOM_UTF8)  # or Excel takes it for a legacy encoding
    for row in rows:
        line = io.StringIO()
        csv.writer(line, quoting=csv.QUOTE_ALL).writerow(map(_cell, row))
        file.write(line.getvalue().encode())


def _cell(value: object) -> str:
    """Where the separator is a semicolon, a spreadsheet may start a cell there, quoted or not."""
    parts = one_line("" if value is None else str(value)).split(";")
    return ";".join(
        f"'{part}" if part.lstrip(' "').startswith(_STARTS_A_FORMULA) else part for part in parts
    )
