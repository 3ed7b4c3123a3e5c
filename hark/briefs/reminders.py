"""What hooks name when a prompt or an edit meets it: features, notes, skills and warnings.

Verdicts come with them. All this changes more often than rules do, so it is cached apart.
"""

from typing import NotRequired

from django.db.models import Max
from typing_extensions import TypedDict

from hark.accounts.actor import Right
from hark.briefs import verdicts
from hark.briefs.entries import verdict_line
from hark.ledger.models import digest
from hark.lib import clock
from hark.projects.access import Access
from hark.projects.models import Project
from hark.records import visibility
from hark.records.models import HandoffLine, Record
from hark.records.policy import APPROVED
from hark.records.reading.lines import record_line, warning_line
from hark.text.mentions import name_terms
from hark.text.sentences import cut_at_a_word
from hark.work.plan import warnings

KINDS = ("feature", "skill", "note")
NEWEST = 200  # of each kind, and as many again that have paths


class ReminderJSON(TypedDict):
    ref: str
    line: str
    terms: list[str]
    revision: NotRequired[str]
    paths: NotRequired[list[str]]


class VerdictReminderJSON(TypedDict):
    position: int
    revision: str
    line: str


class RemindersJSON(TypedDict):
    tag: str
    records: list[ReminderJSON]
    warnings: list[ReminderJSON]
    verdicts: list[VerdictReminderJSON]


def reminders_tag(access: Access) -> str:
    """It changes whenever they may have."""
    access.require(Right.READ)
    project = access.project
    changed = [
        project.records.filter(kind=kind).aggregate(last=Max("changed_position"))["last"]
        for kind in KINDS
    ]
    standing = list(
        warnings.standing(project).values_list("pk", "state", "key", "acceptance")[:NEWEST]
    )
    said = [each.pk for each in verdicts.own_verdicts(access)]
    return digest([changed, standing, said, project.trust_level, clock.now().date()])[:16]


def get_reminders(access: Access) -> RemindersJSON:
    tag = reminders_tag(access)
    project = access.project
    standing = warnings.standing(project)
    if not visibility.shows_unreviewed(project):
        standing = standing.filter(acceptance__in=APPROVED)
    return RemindersJSON(
        tag=tag,
        records=[_of_a_record(each) for kind in KINDS for each in _newest(project, kind)],
        warnings=[_of_a_warning(each) for each in warnings.distinct(standing[:NEWEST])],
        verdicts=[
            VerdictReminderJSON(
                position=each.position,
                revision=str(each.revision_id),
                line=f"- {verdict_line(verdicts.told(access, each))}",
            )
            for each in verdicts.own_verdicts(access)
        ],
    )


def _newest(project: Project, kind: str) -> list[Record]:
    records = project.records.filter(visibility.IN_FORCE, brief_group=kind)
    records = records.select_related("revision").defer("revision__body", "revision__rationale")
    newest = list(records.order_by("-occurred_at", "-number")[:NEWEST])
    if len(newest) == NEWEST:
        scoped = records.filter(search_entry__paths__gt="", search_entry__project=project)
        newest += scoped.order_by("-number")[:NEWEST]
    return list(dict.fromkeys(newest))


def _of_a_record(record: Record) -> ReminderJSON:
    revision = record.revision
    status = f" ({revision.feature_status.replace('_', ' ')})" if revision.feature_status else ""
    text = f"{record.spec.noun.capitalize()}: {cut_at_a_word(revision.title, 160)}{status}"
    return ReminderJSON(
        ref=record.ref,
        line=record_line(record, text),
        terms=name_terms(revision.title),
        revision=str(revision.pk),
        paths=revision.scope_paths,
    )


def _of_a_warning(warning: HandoffLine) -> ReminderJSON:
    line = warning_line(warning, cut_at_a_word(warning.text, 200))
    return ReminderJSON(ref=warning.ref, line=line, terms=warning.terms.split())
