"""Turn an agent's picture of the plan into additions, and close what it leaves out."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable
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
    validate_writes,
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
    additions = validate_writes(access, requests)
    origin = lifecycle.origin(access, session, call_info, call="plan")
    seen = receipts.seen_by(session) if session else set()
    proof = Proof.of_session(session if PLAN_LISTS.keys() & texts else None)
    with access.gate(Right.PROPOSE) as gate:
        if earlier := find_retried(access, origin):
            return earlier
        current = project.records.open().filter(kind__in=PLAN_FIELDS.keys() & texts)
        listed = list(current.with_revisions().order_by("created_position"))
        on_the_plan = _Titles(
            each for each in listed if each.was_approved or not each.spec.only_one
        )
        finished = _Titles(_finished(project, additions, seen, origin))
        written = []
        wanted = set()
        new = []
        for addition in additions:
            if kept := on_the_plan.named_by(addition):
                wanted.add(kept)
                written += [] if kept.was_approved else [WriteResult(kept.revision, is_repeat=True)]
            elif over := finished.named_by(addition) or finished.step_named_by(addition):
                written.append(WriteResult(over.revision, is_repeat=True))
            else:
                new.append(addition)
        written += map(Writer(gate, access, origin).write, new)
        wanted.update(each.record for each in written)
        # A step that moves to another list is not done.
        moved = {each.step_key for each in wanted if each.kind != "next_up" and each.is_open}
        closer = Closer(gate, access, origin, proof)
        known = _known_to(access, origin, seen)
        for record in listed:
            is_left_out = record.kind in PLAN_LISTS and record not in wanted and not record.feature
            has_moved = record.kind == "next_up" and record.step_key in moved
            is_said = is_left_out and record.is_reported_done and not closer.may_withdraw(record)
            if is_left_out and known(record) and not (has_moved or is_said):
                twins = [each for each in closer.twins_of(record) if each not in wanted]
                closed = [closer.close(each, LEFT_OUT) for each in [record, *twins]]
                written += [each.written for each in closed if each.written]
    return written


def _finished(
    project: Project, additions: list[ValidatedWrite], seen: set[UUID], origin: Origin
) -> list[Record]:
    """What a list must not bring back: a step that is done, or what ended since it was shown."""
    records = project.records.filter(kind__in=PLAN_LISTS).with_revisions()
    keys = [line_key(each.request.content.title) for each in additions]
    steps = records.filter(Q(done=True) | Q(brief_group=REPORTED), kind="next_up", step_key__gt="")
    ended = records.filter(applicability__in=[Applicability.RETIRED, Applicability.WITHDRAWN])
    # What this session closed itself, it may open again.
    own = project.revisions.filter(session_id=origin.session_id, session_id__isnull=False)
    own = own.filter(Q(finishes=True) | Q(state=Unjudged.WITHDRAWN))
    return [
        *(each for some in batched(keys, 500) for each in steps.filter(step_key__in=some)),
        *ended.filter(revision__in=seen).exclude(pk__in=own.values("record")),
    ]


def _known_to(access: Access, origin: Origin, seen: set[UUID]) -> Callable[[Record], bool]:
    """What a list can leave out: what was shown or written, and the author's leftovers here."""
    actor = access.actor
    pending = access.project.revisions.filter(
        written_by(actor), state=Acceptance.PROPOSED, record__kind__in=PLAN_LISTS, base=None
    )
    ended = access.project.sessions.filter(user=actor.user, branch=origin.branch).exclude(ending="")
    is_left_over = Q(session_id__in=ended.values("pk")) | Q(
        session_id=None, by_agent=True, client=actor.client, branch=origin.branch
    )
    left_over = set(
        pending.filter(is_left_over, repo=access.repo or "").values_list("pk", flat=True)
    )
    return lambda record: record.revision_id in seen or record.revision_id in left_over


class _Titles:
    """Finds the record whose title an item repeats, perhaps as a brief escaped or shortened it."""

    def __init__(self, records: Iterable[Record]) -> None:
        self.records = {
            (each.kind, _bare(whole_text(text) if each.spec.only_one else text.title)): each
            for each in records
            for text in [each.revision]
        }
        self.ordered = sorted(self.records)

    def step_named_by(self, addition: ValidatedWrite) -> Record | None:
        is_in_progress = addition.request.kind.name == "in_progress"
        return self.named_by(addition, "next_up") if is_in_progress else None

    def named_by(self, addition: ValidatedWrite, kind: str = "") -> Record | None:
        content = addition.request.content
        sent = (kind or addition.request.kind.name, _bare(content.title))
        at = bisect_left(self.ordered, sent)
        if content.body or at == len(self.ordered):
            return None
        kind, title = found = self.ordered[at]
        is_its_start = content.title.endswith(ELLIPSIS) and title.startswith(sent[1])
        return self.records[found] if found == sent or (is_its_start and kind == sent[0]) else None


def _bare(text: str) -> str:
    text = re.sub(r"^[A-Z]{1,2}-\d+:? ", "", text)  # a brief gives each item after its ref
    return normalise(text.replace("\\", "").replace("&lt;", "<").replace(ELLIPSIS, ""))
