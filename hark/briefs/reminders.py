"""What hooks name when a prompt or an edit meets it: features, notes, skills and warnings.

Verdicts come with them. All this changes more often than rules do, so it is cached apart.
"""

from typing import NotRequired

from typing_extensions import TypedDict

from hark.accounts.actor import Right
from hark.briefs import verdicts
from hark.briefs.entries import verdict_line
from hark.briefs.recall import RepoJSON, repos_json
from hark.ledger.models import digest
from hark.lib import clock
from hark.projects.access import Access
from hark.projects.models import Project
from hark.records import visibility
from hark.records.models import HandoffLine, Record, Verdict
from hark.records.policy import APPROVED
from hark.records.reach import Reach, keys_in, reach_of
from hark.records.reading.lines import record_line, warning_line
from hark.records.reading.positions import last_changed
from hark.repos.names import shown_name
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
    repos: NotRequired[list[str]]


class VerdictReminderJSON(TypedDict):
    id: int
    position: int | None  # None: it is news to any conversation
    revision: str
    line: str


class RemindersJSON(TypedDict):
    tag: str
    repos: list[RepoJSON]
    records: list[ReminderJSON]
    warnings: list[ReminderJSON]
    verdicts: list[VerdictReminderJSON]


def reminders_tag(access: Access) -> str:
    """It changes whenever they may have."""
    access.require(Right.READ)
    project = access.project
    changed = last_changed(project, KINDS)
    standing = list(
        warnings.standing(project).values_list("pk", "state", "key", "acceptance")[:NEWEST]
    )
    said = [(each.pk, _position(each)) for each in verdicts.own_verdicts(access)]
    settings = [project.reach_hash, project.trust_level, project.erased_position]
    return digest([changed, standing, said, settings, clock.now().date()])[:16]


def get_reminders(access: Access, *, everywhere: bool) -> RemindersJSON:
    tag = reminders_tag(access)
    project = access.project
    standing = warnings.standing(project)
    if not visibility.shows_unreviewed(project):
        standing = standing.filter(acceptance__in=APPROVED)
    reach = reach_of(project, None if everywhere else "")
    return RemindersJSON(
        tag=tag,
        repos=repos_json(reach),
        records=[_of_a_record(each) for kind in KINDS for each in _newest(reach, kind)],
        warnings=[_of_a_warning(project, each) for each in warnings.distinct(standing[:NEWEST])],
        verdicts=[
            VerdictReminderJSON(
                id=each.pk,
                position=_position(each),
                revision=str(each.revision_id),
                line=f"- {verdict_line(verdicts.told(access, each))}",
            )
            for each in verdicts.own_verdicts(access)
        ],
    )


def _position(verdict: Verdict) -> int | None:
    if verdict.revision.record.is_workspace_wide:
        return None if verdicts.is_news(verdict, after=0) else 0
    return verdict.position


def _newest(reach: Reach, kind: str) -> list[Record]:
    project = reach.project
    records = (reach.records() if kind == "skill" else reach.own()).filter(
        visibility.IN_FORCE, brief_group=kind
    )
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
        repos=keys_in(record.repos),
    )


def _of_a_warning(project: Project, warning: HandoffLine) -> ReminderJSON:
    line = warning_line(
        warning, cut_at_a_word(warning.text, 200), shown_name(project, warning.repo)
    )
    return ReminderJSON(ref=warning.ref, line=line, terms=warning.terms.split())
