"""What happens to records as the repository grows and time passes."""

from contextlib import suppress
from datetime import timedelta
from functools import partial

from django.db.models.functions import Coalesce

from hark.server.core import clock
from hark.server.core.database import drop_deleted_bytes
from hark.server.core.jobs.names import Task
from hark.server.core.jobs.outbox import NotYet, enqueue_once
from hark.server.core.jobs.steps import run_in_steps
from hark.server.core.ledger.gate import HARK_ITSELF, Gate, open_gate
from hark.server.projects.models import Project, State
from hark.server.projects.trust import TrustLevel
from hark.server.records import fulltext, policy
from hark.server.records.checking import breaches, trials
from hark.server.records.kinds import REPORTS
from hark.server.records.models import Citation, Record, Revision, SearchEntry
from hark.server.records.policy import Acceptance, Evidence
from hark.server.records.reach import reach_of
from hark.server.records.review.conflicts import recheck
from hark.server.records.review.staleness import find_stale_rules
from hark.server.records.search.index import is_outdated, reindex
from hark.server.records.writing import transitions
from hark.server.records.writing.writer import was_decided_by_a_person, was_turned_down
from hark.server.repos.actions import queue_export
from hark.server.repos.activity import find_evidence
from hark.server.repos.commit_search import index_anew
from hark.server.repos.git import GitError
from hark.server.repos.models import Commit, Repository

LAPSE_AFTER = timedelta(days=30)
MAX_RECHECKED = 200
RENEWED_AT_A_TIME = 500


def check_evidence(project_id: str) -> None:
    """Look again for evidence that was missing, and follow commits that have been merged."""
    project = Project.objects.get(pk=project_id)
    citations = Citation.objects.filter(revision__project=project).select_related("revision")
    missing = citations.filter(commit=None, publication=None, revision__state=Acceptance.PROPOSED)
    for citation in missing:
        if found := find_evidence(project, citation.cited, citation.revision.repo):
            with open_gate(project.chain_id, actor=HARK_ITSELF) as gate:
                if citations.filter(pk=citation.pk).exists():  # unless it was erased meanwhile
                    citation.point_to(found)
                    citation.save()
                    revision = Revision.objects.get(pk=citation.revision_id)
                    if revision.finishes:
                        queue_export(project)
                    _judge_again(gate, revision)

    for citation in citations.filter(commit__merged=False, commit__became__merged=True):
        with open_gate(project.chain_id, actor=HARK_ITSELF):  # it was squashed or rebased
            became = Commit.objects.filter(pk=citation.commit_id or 0).values("became")
            Citation.objects.filter(pk=citation.pk).update(commit=became, merged=False, tag="")
    now_merged = Coalesce("commit__merged", "publication__merged", "merged")
    for citation in citations.exclude(merged=now_merged):
        with open_gate(project.chain_id, actor=HARK_ITSELF):
            merged = not citation.merged
            merged_at = clock.now() if merged else None
            Citation.objects.filter(pk=citation.pk).update(merged=merged, merged_at=merged_at)
            reindex(Record.objects.get(pk=citation.revision.record_id))
            queue_export(project)


def _judge_again(gate: Gate, revision: Revision) -> None:
    """Judge an agent's pending ship again, if all of its evidence has now turned up."""
    record = revision.record
    is_waiting = record.pending_id == revision.pk and not record.pending_is_stale
    if not (is_waiting and revision.by_agent and record.kind == "ship") or revision.is_imported:
        return
    if revision.citations.filter(commit=None, publication=None).exists():
        return
    facts = policy.Facts(
        level=TrustLevel(record.project.trust_level),
        kind_class=record.spec.kind_class,
        evidence=Evidence.FOUND,
        changes_accepted=was_decided_by_a_person(record),
        was_turned_down=was_turned_down(record),
    )
    acceptance, revision.review_reason = policy.judge(facts)
    if acceptance is Acceptance.OBSERVED:
        transitions.approve(gate, revision, acceptance)
    else:
        revision.save(update_fields=["review_reason"])
        gate.append("revision.evidence_found", revision)


def check_conflicts(project_id: str) -> None:
    """Work out again which rules each proposal bears on, after the rules have changed."""
    project = Project.objects.get(pk=project_id)
    pending = project.revisions.pending().filter(finishes=False)
    recheck(project, pending.select_related("record").order_by("-created_at")[:MAX_RECHECKED])


def check_stale(project_id: str) -> None:
    project = Project.objects.get(pk=project_id)
    with suppress(GitError):  # the sync reports that, and the findings stay as they were
        find_stale_rules(project)


def check_all_stale() -> None:
    projects = Project.objects.filter(state=State.ACTIVE, person=None)
    for project_id in projects.values_list("pk", flat=True):
        enqueue_once(Task.CHECK_STALE, project_id)
        enqueue_once(Task.TRY_CHECKS, project_id)  # so that no check goes untried for good


def try_checks(project_id: str) -> None:
    for project in Project.objects.filter(pk=project_id, state=State.ACTIVE):
        for reached in reach_of(project).projects:
            run_in_steps(partial(trials.run_next_trial, reached))


def find_breaches(project_id: str) -> None:
    for project in Project.objects.filter(pk=project_id, state=State.ACTIVE):
        for reached in reach_of(project).projects:
            breaches.find_breaches(reached)


def lapse_unreviewed_reports() -> None:
    overdue = Record.objects.filter(
        project__state=State.ACTIVE,
        kind__in=REPORTS,
        pending__created_at__lt=clock.now() - LAPSE_AFTER,
        pending__finishes=False,  # or finished work would be open again
        pending__with_feature=False,
    ).exclude(kind="spark")
    for record_id, chain_id in list(overdue.values_list("pk", "project__chain_id")):
        with open_gate(chain_id, actor=HARK_ITSELF) as gate:
            if record := overdue.filter(pk=record_id).first():  # unless it was judged meanwhile
                transitions.lapse(gate, record)


def renew_index(after: str) -> None:
    """Index again what an earlier release cut into other terms. It queues itself for the rest."""
    entries = SearchEntry.objects.filter(pk__gt=int(after)).order_by("pk")
    batch = list(entries.select_related("record__revision", "record__project")[:RENEWED_AT_A_TIME])
    for entry in filter(is_outdated, batch):
        with open_gate(entry.record.project.chain_id, actor=HARK_ITSELF):
            for record in Record.objects.filter(pk=entry.record_id):
                reindex(record)
    if batch:
        enqueue_once(Task.RENEW_INDEX, batch[-1].pk)
    else:
        for repository in Repository.objects.all():
            index_anew(repository)


def merge_index() -> None:
    run_in_steps(fulltext.merge_segments)


def clear_traces() -> None:
    """After an erasure, rid the database's files of the text that its tables no longer hold."""
    fulltext.forget_deleted()
    if not drop_deleted_bytes():
        raise NotYet(30)
