"""What hooks keep on a developer's machine, so that they match prompts and paths there."""

from django.db.models import Max
from typing_extensions import TypedDict

from hark.accounts.actor import Right
from hark.projects.access import Access
from hark.records import visibility
from hark.records.kinds import CONSTRAINTS, RULES
from hark.records.models import Applicability, IndexSize, Record, WordCount
from hark.records.policy import APPROVED
from hark.records.reading.lines import record_line
from hark.text.markdown import inline, quoted
from hark.text.plain import excerpt

KINDS = (*RULES, "attempt")
WITHDRAWALS = 200
TEXT_KEPT = 1500  # characters of a record's terms; its title and keywords are kept whole


class RecalledJSON(TypedDict):
    ref: str
    revision: str
    is_rule: bool
    position: int
    line: str
    guards: list[str]
    terms: tuple[str, str, str]


class WithdrawnJSON(TypedDict):
    position: int
    line: str


class RecallJSON(TypedDict):
    position: int
    items: list[RecalledJSON]
    withdrawn: list[WithdrawnJSON]
    records: int
    average_length: float
    frequency: dict[str, int]


def recall_position(access: Access) -> int:
    """The ledger position at which anything that hooks recall last changed."""
    access.require(Right.READ)
    records = access.project.records.filter(kind__in=KINDS)
    return int(records.aggregate(last=Max("changed_position", default=0))["last"])


def get_recall(access: Access) -> RecallJSON:
    project = access.project
    position = recall_position(access)  # first, so that a change meanwhile is fetched again
    in_force = visibility.in_force(project).prefetch_related(None).filter(kind__in=KINDS)
    records = in_force.exclude(brief_group="")
    items = [
        _item(each) for each in records.select_related("search_entry").order_by("kind", "-number")
    ]
    gone = visibility.everything(project).filter(kind__in=RULES, acceptance__in=APPROVED)
    gone = gone.exclude(applicability=Applicability.CURRENT).order_by("-changed_position")
    used = {term for item in items for terms in item["terms"] for term in terms.split()}
    counts = WordCount.objects.filter(project=project, records__gt=1).values_list("term", "records")
    size = IndexSize.objects.filter(project=project).first() or IndexSize()
    return RecallJSON(
        position=position,
        items=items,
        withdrawn=[_withdrawal(record) for record in gone[:WITHDRAWALS]],
        records=size.records,
        average_length=size.terms / max(size.records, 1),
        frequency={term: records for term, records in counts if term in used},
    )


def _item(record: Record) -> RecalledJSON:
    revision = record.revision
    entry = record.search_entry
    what = "Failed attempt" if record.kind == "attempt" else record.spec.noun.capitalize()
    line = record_line(record, f"{what}: {revision.title}")
    if revision.do_instead:
        line += f"\n  Instead: {quoted(excerpt(revision.do_instead, 300))}"
    elif record.kind != "skill" and (reason := revision.rationale or revision.body):
        line += f"\n  Why: {inline(excerpt(reason, 300))}"
    return RecalledJSON(
        ref=record.ref,
        revision=str(revision.pk),
        is_rule=record.spec.is_rule,
        position=record.changed_position,
        line=line,
        guards=revision.scope_paths if record.kind in CONSTRAINTS else [],
        terms=(entry.title, entry.cues, entry.text[:TEXT_KEPT]),
    )


def _withdrawal(record: Record) -> WithdrawnJSON:
    line = f"- {record.ref} no longer holds ({record.fate}): {quoted(record.revision.title)}"
    return WithdrawnJSON(position=record.changed_position, line=line)
