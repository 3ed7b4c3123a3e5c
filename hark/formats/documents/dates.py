"""Read a date as English, French or German writes it."""

import datetime
import re

from hark.formats.documents.markup import fold

_MONTHS = [
    "jan january janv janvier januar janner",
    "feb february fev fevr fevrier februar",
    "mar march mars marz maerz mrz",
    "apr april avr avril",
    "may mai",
    "jun june juin juni",
    "jul july juil juillet juli",
    "aug august aout",
    "sep sept september septembre",
    "oct october octobre okt oktober",
    "nov november novembre",
    "dec december decembre dez dezember",
]
_MONTH_NUMBERS = {name: at for at, names in enumerate(_MONTHS, 1) for name in names.split()}
_MONTH = rf"(?<![a-z])(?P<month>{'|'.join(_MONTH_NUMBERS)})(?![a-z])"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|er)?"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_GAP = r"[-/., ]{0,3}"
_FORMS = [
    re.compile(rf"(?<!\d){form}(?!\d)")
    for form in (
        rf"{_YEAR}[-/. ](?P<month>\d\d?)[-/. ]{_DAY}",
        rf"^{_YEAR}(?P<month>\d\d)(?P<day>\d\d)",
        rf"{_YEAR}{_GAP}{_MONTH}{_GAP}{_DAY}",
        rf"{_DAY}{_GAP}(?:of )?{_MONTH}{_GAP}{_YEAR}",
        rf"{_DAY}[-/]{_MONTH}[-/](?P<year>\d\d)",
        rf"{_MONTH}{_GAP}{_DAY}[-/., ]{{1,3}}{_YEAR}",
        rf"{_DAY}\. ?(?P<month>\d\d?)\. ?{_YEAR}",
        r"(?P<day>\d\d)\.(?P<month>\d\d)\.(?P<year>\d\d)",
        rf"{_DAY}(?P<either_order>[-/])(?P<month>\d\d?)[-/]{_YEAR}",
        rf"{_DAY}(?P<either_order>/)(?P<month>\d\d?)/(?P<year>\d\d)",
    )
]
_DASHES = dict.fromkeys(range(0x2010, 0x2015), "-")


def readings(text: str) -> list[datetime.date]:
    """What the first date in the text may mean: 01/02/2024 has two readings."""
    if not (match := _first(text)):
        return []
    year = int(match["year"])
    day = int(match["day"])
    month = _MONTH_NUMBERS.get(match["month"]) or int(match["month"])
    orders = {(month, day), (day, month)} if "either_order" in match.groupdict() else {(month, day)}
    dates = (_date(year if year > 99 else 2000 + year, *order) for order in sorted(orders))
    return [date for date in dates if date]


def is_date(text: str) -> bool:
    """Whether the text is a date and nothing else."""
    match = _first(text) if len(text) < 30 else None
    return match is not None and len(match[0]) >= len(text) - 1


def _first(text: str) -> re.Match[str] | None:
    text = fold(text).translate(_DASHES)
    matches = (match for form in _FORMS if (match := form.search(text)))
    return min(matches, key=lambda match: match.start(), default=None)


def _date(year: int, month: int, day: int) -> datetime.date | None:
    try:
        return datetime.date(year, month, day)
    except ValueError:
        return None
