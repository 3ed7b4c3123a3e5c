from hark.records.models.changes import AreaMerge, Change, Snooze
from hark.records.models.derived import Doubt, IndexSize, SearchEntry, Statement, Tally, WordCount
from hark.records.models.record import (
    ERASED_TITLE,
    Applicability,
    Record,
    Revision,
    Unjudged,
    Urgency,
    new_salt,
)
from hark.records.models.sources import Citation, Original

__all__ = [
    "ERASED_TITLE",
    "Applicability",
    "AreaMerge",
    "Change",
    "Citation",
    "Doubt",
    "IndexSize",
    "Original",
    "Record",
    "Revision",
    "SearchEntry",
    "Snooze",
    "Statement",
    "Tally",
    "Unjudged",
    "Urgency",
    "WordCount",
    "new_salt",
]
