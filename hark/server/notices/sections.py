"""The headed lists of which the overview and the daily digest are made."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from django.db.models import Model, QuerySet, prefetch_related_objects

from hark.common.limits import MAX_COUNTED
from hark.common.text.plain import excerpt
from hark.server.projects.models import Project
from hark.server.records.models import Record, RecordQuerySet, prefetch_citations
from hark.server.records.policy import Acceptance
from hark.server.records.reading.evidence import visible_content
from hark.server.records.reading.queries import capped_count
from hark.server.records.reading.status import status_of

MAX_LINES = 4

M = TypeVar("M", bound=Model)


class Line(NamedTuple):
    project: Project
    ref: str
    text: str
    url: str
    status: str = ""
    remark: str = ""


class Section(NamedTuple):
    heading: str
    lines: list[Line]
    total: int
    page: str  # the address, within a project, of the page that has them all
    implied: str = ""  # the status that the heading already says

    @property
    def more(self) -> int:
        return self.total - len(self.lines)


def of_records(heading: str, records: RecordQuerySet, page: str, implied: str = "") -> Section:
    ids = list(records.values_list("pk", flat=True)[:MAX_COUNTED])
    return Section(heading, list(lines_of(ids[:MAX_LINES]).values()), len(ids), page, implied)


def of_rows(
    heading: str, rows: QuerySet[M], as_line: Callable[[M], Line], page: str, implied: str = ""
) -> Section:
    """Make a section of the first few of `rows`, which are counted only if there are more."""
    first = list(rows[: MAX_LINES + 1])
    total = capped_count(rows) if len(first) > MAX_LINES else len(first)
    return Section(heading, [as_line(row) for row in first[:MAX_LINES]], total, page, implied)


def lines_of(ids: list[Any]) -> dict[Any, Line]:
    """Return a line for each of these records, by its id and in the same order."""
    if not ids:
        return {}
    records = Record.objects.select_related("project", "revision", "pending").in_bulk(ids)
    observed = [record for record in records.values() if record.acceptance == Acceptance.OBSERVED]
    prefetch_related_objects(observed, prefetch_citations())
    return {pk: line_of(records[pk]) for pk in ids if pk in records}


def line_of(record: Record, remark: str = "") -> Line:
    title = visible_content(record.revision).title
    url = record.get_absolute_url()
    return Line(record.project, record.ref, excerpt(title, 140), url, status_of(record), remark)
