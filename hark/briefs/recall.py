"""What hooks keep on a developer's machine, so that they match prompts and paths there."""

from typing import NotRequired

from django.db.models import Max
from typing_extensions import TypedDict

from hark.accounts.actor import Right
from hark.briefs.telling import tell
from hark.checks.definition import Check
from hark.formats.documents.places import record_number
from hark.projects.access import Access
from hark.projects.models import Project
from hark.records import visibility
from hark.records.kinds import CONSTRAINTS, RULES
from hark.records.models import Applicability, IndexSize, Record, WordCount
from hark.records.policy import APPROVED
from hark.records.reading.lines import record_line
from hark.text.for_agents import quoted
from hark.text.sentences import cut_at_a_word, shorten

KINDS = (*RULES, "attempt")
WITHDRAWALS = 200
REASON = 200
# Characters of a record's terms, besides its title and keywords. Each prompt reads them all.
LEAST_TEXT = 1_500
MOST_TEXT = 4_000
ALL_TEXT = 600_000


class RecalledJSON(TypedDict):
    ref: str
    revision: str
    is_rule: bool
    position: int
    line: str
    guards: list[str]
    terms: tuple[str, str, str]
    checks: NotRequired[list[Check]]


class WithdrawnJSON(TypedDict):
    position: int
    line: str


class RecallJSON(TypedDict):
    position: int
    items: list[RecalledJSON]
    withdrawn: list[WithdrawnJSON]
    cited_as: dict[str, dict[str, str]]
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
    records = records.select_related("search_entry").order_by("kind", "-number")
    text_kept = min(max(ALL_TEXT // (len(records) or 1), LEAST_TEXT), MOST_TEXT)
    items = [_item(each, text_kept) for each in records]
    gone = visibility.everything(project).filter(kind__in=RULES, acceptance__in=APPROVED)
    gone = gone.exclude(applicability=Applicability.CURRENT).order_by("-changed_position")
    used = {term for item in items for terms in item["terms"] for term in terms.split()}
    counts = WordCount.objects.filter(project=project, records__gt=1).values_list("term", "records")
    size = IndexSize.objects.filter(project=project).first() or IndexSize()
    return RecallJSON(
        position=position,
        items=items,
        withdrawn=[_withdrawal(record) for record in gone[:WITHDRAWALS]],
        cited_as=_other_names(project),
        records=size.records,
        average_length=size.terms / max(size.records, 1),
        frequency={term: records for term, records in counts if term in used},
    )


def _item(record: Record, text_kept: int) -> RecalledJSON:
    revision = record.revision
    entry = record.search_entry
    what = "Failed attempt" if record.kind == "attempt" else record.spec.noun.capitalize()
    line = record_line(record, f"{what}: {revision.title}")
    if revision.do_instead:
        line += f"\n  Instead: {quoted(cut_at_a_word(revision.do_instead, 300))}"
    elif record.kind == "attempt" and (reason := revision.rationale or revision.body):
        line += f"\n  Why: {quoted(shorten(reason, 300))}"
    else:
        line = "\n".join(
            [line, *tell(record, reason=0 if record.kind == "skill" else REASON).lines()]
        )
    item = RecalledJSON(
        ref=record.ref,
        revision=str(revision.pk),
        is_rule=record.spec.is_rule,
        position=record.changed_position,
        line=line,
        guards=revision.scope_paths if record.kind in CONSTRAINTS else [],
        terms=(entry.title, entry.cues, entry.text[:text_kept]),
    )
    if revision.checks:
        item["checks"] = revision.scoped_checks
    return item


def _other_names(project: Project) -> dict[str, dict[str, str]]:
    """For a name that code may cite, such as ADR-38, and the file that it is from: a ref.

    A superseded rule's names lead to the rule that took its place.
    """
    rules = project.records.filter(kind__in=RULES).only(
        "kind", "number", "key", "is_personal", "superseded_by", "project"
    )
    by_id = {rule.pk: rule for rule in rules}
    names: dict[str, dict[str, str]] = {}
    for rule in sorted(by_id.values(), key=lambda rule: rule.number):
        newest = rule
        for _ in by_id:  # bounded, since a restored archive could hold a loop
            if newest.superseded_by_id is None or newest.superseded_by_id not in by_id:
                break
            newest = by_id[newest.superseded_by_id]
        if newest is not rule:
            names[rule.ref] = {"": newest.ref}
        if rule.kind == "decision" and (number := record_number(rule.key)) is not None:
            names.setdefault(f"ADR-{number}", {})[rule.key] = newest.ref
    return names


def _withdrawal(record: Record) -> WithdrawnJSON:
    line = f"- {record.ref} no longer holds ({record.fate}): {quoted(record.revision.title)}"
    return WithdrawnJSON(position=record.changed_position, line=line)
