"""Turn an agent's picture of the plan into additions, and close what it leaves out."""

import re
from collections.abc import Iterable
from uuid import UUID

from django.db.models import Q

from hark.common import limits
from hark.common.text.plain import ELLIPSIS, line_key, normalise
from hark.server.accounts.actor import Right
from hark.server.core.database import batched
from hark.server.projects.access import Access
from hark.server.projects.models import Project
from hark.server.records.brief_groups import REPORTED
from hark.server.records.fields import Content
from hark.server.records.kinds import KINDS, PLAN_FIELDS, PLAN_LISTS
from hark.server.records.models import Applicability, Record, Unjudged
from hark.server.records.models.revision import LEFT_OUT, written_by
from hark.server.records.policy import Acceptance
from hark.server.records.reading.lines import whole_text
from hark.server.records.writing.request import (
    Origin,
    ValidatedWrite,
    WriteRequest,
    validate_write,
)
from hark.server.records.writing.result import WriteResult
from hark.server.records.writing.writer import Writer, find_retried
from hark.server.work.plan.closing import Closer, Proof
from hark.server.work.sessions import lifecycle, receipts
from hark.server.work.sessions.lifecycle import CallInfo


def update_plan(
    access: Access, texts: dict[str, list[str]], call_info: CallInfo
) -> list[WriteResult]:
    """`texts` maps a kind to its whole list as the agent sees it. A kind left out is untouched."""
    project = access.project
    session = lifecycle.for_writing(access, call_info)
    for kind, given in texts.items():
        limits.check_list(PLAN_FIELDS.get(kind, "just_shipped"), given)
    requests = [
        WriteRequest(kind=KINDS[kind], content=Content(body=text), untitled=True)
        for kind, given in texts.items()
        for text in given
        if text.strip()
    ]
    additions = [validate_write(access, request) for request in requests]
    origin = lifecycle.origin(access, session, call_info, call="plan")
    seen = receipts.seen_by(session) if session else set()
    proof = Proof.of_session(session if PLAN_LISTS.keys() & texts else None)
    with access.gate(Right.PROPOSE) as gate:
        if earlier := find_retried(access, origin):
            return earlier
        current = project.records.open().filter(kind__in=PLAN_FIELDS.keys() & texts)
        listed = list(current.with_revisions().order_by("created_position"))
        planned = _by_title(item for item in listed if item.was_approved or not item.spec.only_one)
        finished = _by_title(_finished(project, additions, seen, origin))
        written = []
        wanted = set()
        new = []
        for addition in additions:
            kind, item = addition.request.kind.name, addition.request.content
            over = _repeated(finished, kind, item)
            if kind == "in_progress":  # a step that is done is not in progress either
                over = over or _repeated(finished, "next_up", item)
            if kept := _repeated(planned, kind, item):
                wanted.add(kept)
                written += [] if kept.was_approved else [WriteResult(kept.revision, is_repeat=True)]
            elif over:
                written.append(WriteResult(over.revision, is_repeat=True))
            else:
                new.append(addition)
        # A title that several items share keeps them all.
        wanted |= {record for record in listed if planned.get(_title_key(record)) in wanted}
        written += map(Writer(gate, access, origin).write, new)
        wanted.update(result.record for result in written)
        known = seen | _leftovers(access, origin)  # a list can leave out only what its agent knew
        candidates = [record for record in listed if record.revision_id in known]
        return written + _close_left_out(Closer(gate, access, origin, proof), candidates, wanted)


def _close_left_out(closer: Closer, listed: list[Record], wanted: set[Record]) -> list[WriteResult]:
    moved = {item.step_key for item in wanted if item.kind != "next_up" and item.is_open}
    closed = []
    for record in listed:
        if record.kind not in PLAN_LISTS or record in wanted or record.feature:
            continue
        if record.kind == "next_up" and record.step_key in moved:  # to another list, so not done
            continue
        if not record.is_reported_done or closer.may_withdraw(record):
            twins = [twin for twin in closer.twins_of(record) if twin not in wanted]
            closed += [closer.close(item, LEFT_OUT) for item in [record, *twins]]
    return [result.written for result in closed if result.written]


def _finished(
    project: Project, additions: list[ValidatedWrite], seen: set[UUID], origin: Origin
) -> list[Record]:
    """Return what a list must not bring back: steps that are done, and what ended once seen."""
    records = project.records.filter(kind__in=PLAN_LISTS).with_revisions()
    keys = [line_key(addition.request.content.title) for addition in additions]
    steps = records.filter(Q(done=True) | Q(brief_group=REPORTED), kind="next_up", step_key__gt="")
    ended = records.filter(applicability__in=[Applicability.RETIRED, Applicability.WITHDRAWN])
    # What this session closed itself, it may open again.
    by_session = project.revisions.filter(session_id=origin.session_id, session_id__isnull=False)
    closings = by_session.filter(Q(finishes=True) | Q(state=Unjudged.WITHDRAWN))
    return [
        *(step for batch in batched(keys, 500) for step in steps.filter(step_key__in=batch)),
        *ended.filter(revision__in=seen).exclude(pk__in=closings.values("record")),
    ]


def _leftovers(access: Access, origin: Origin) -> set[UUID]:
    """Return the plan proposals that the author's earlier sessions left on this branch."""
    actor = access.actor
    pending = access.project.revisions.filter(
        written_by(actor), state=Acceptance.PROPOSED, record__kind__in=PLAN_LISTS, base=None
    )
    ended = access.project.sessions.filter(user=actor.user, branch=origin.branch).exclude(ending="")
    sessionless = Q(session_id=None, by_agent=True, client=actor.client, branch=origin.branch)
    leftovers = pending.filter(Q(session_id__in=ended.values("pk")) | sessionless)
    return set(leftovers.filter(repo=access.repo or "").values_list("pk", flat=True))


def _by_title(records: Iterable[Record]) -> dict[tuple[str, str], Record]:
    return {_title_key(record): record for record in records}


def _title_key(record: Record) -> tuple[str, str]:
    """Return a record's kind, and the text that a brief gives for it."""
    text = whole_text(record.revision) if record.spec.only_one else record.revision.title
    return record.kind, _bare(text)


def _repeated(titles: dict[tuple[str, str], Record], kind: str, item: Content) -> Record | None:
    """Find the record whose title an item repeats, perhaps as a brief escaped or shortened it."""
    title = _bare(item.title)
    if item.title.endswith(ELLIPSIS):
        whole = (text for its_kind, text in titles if its_kind == kind and text.startswith(title))
        title = min(whole, default=title)
    return None if item.body else titles.get((kind, title))


def _bare(text: str) -> str:
    text = re.sub(r"^[A-Z]{1,2}-\d+:? ", "", text)  # a brief gives each item after its ref
    return normalise(text.replace("\\", "").replace("&lt;", "<").replace(ELLIPSIS, ""))
