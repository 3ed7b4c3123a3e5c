"""Turn an agent's picture of the plan into additions, and proposals to retire."""

from bisect import bisect_left
from collections.abc import Iterable

from hark.accounts.actor import Right
from hark.base import limits
from hark.projects.access import Access
from hark.records import visibility
from hark.records.fields import Content
from hark.records.kinds import KINDS, PLAN_FIELDS, PLAN_LISTS
from hark.records.models import Applicability, Record
from hark.records.policy import Acceptance
from hark.records.reading.lines import whole_text
from hark.records.writing import edits
from hark.records.writing.request import ValidatedWrite, WriteRequest, validate_writes
from hark.records.writing.result import WriteResult
from hark.records.writing.writer import Writer, find_retried
from hark.text.plain import ELLIPSIS, normalise
from hark.work.sessions import lifecycle, receipts
from hark.work.sessions.lifecycle import CallInfo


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
    seen = receipts.seen_by(session) if session else set()
    origin = lifecycle.origin(access, session, call_info, call="plan")

    with access.gate(Right.PROPOSE) as gate:
        if earlier := find_retried(access, origin):
            return earlier
        writer = Writer(gate, access, origin)
        written = []
        wanted = set()
        listed = list(visibility.in_force(project).filter(kind__in=PLAN_FIELDS.keys() & texts))
        # The agent's list is older than a person's tick, and must not undo it.
        ticks = project.revisions.filter(retires=True, state=Acceptance.ACCEPTED, base__in=seen)
        done = visibility.everything(project).filter(
            pk__in=ticks.values("record"), applicability=Applicability.RETIRED
        )
        on_the_plan = _Titles(listed)
        ticked_off = _Titles(done)
        new = []
        for addition in additions:
            if kept := on_the_plan.named_by(addition):
                wanted.add(kept)
            elif ticked := ticked_off.named_by(addition):
                written.append(WriteResult(ticked.revision, is_repeat=True))
            else:
                new.append(addition)
        written += writer.write_many(new)
        wanted.update(each.record for each in written)
        for record in listed:
            is_left_out = record.kind in PLAN_LISTS and record not in wanted
            if is_left_out and record.revision_id in seen and not record.pending:
                reason = "An agent left it out of its list."
                retire = edits.retirement(
                    record, base_revision=record.revision.number, reason=reason
                )
                written.append(writer.write(ValidatedWrite(retire, [], [])))
    return written


class _Titles:
    """Finds the record whose title an item repeats, perhaps as a brief escaped or shortened it."""

    def __init__(self, records: Iterable[Record]) -> None:
        self.records = {
            (each.kind, _bare(whole_text(text) if each.spec.only_one else text.title)): each
            for each in records
            for text in [each.revision]
        }
        self.ordered = sorted(self.records)

    def named_by(self, addition: ValidatedWrite) -> Record | None:
        content = addition.request.content
        sent = (addition.request.kind.name, _bare(content.title))
        at = bisect_left(self.ordered, sent)
        if content.body or at == len(self.ordered):
            return None
        kind, title = found = self.ordered[at]
        is_its_start = content.title.endswith(ELLIPSIS) and title.startswith(sent[1])
        return self.records[found] if found == sent or (is_its_start and kind == sent[0]) else None


def _bare(text: str) -> str:
    return normalise(text.replace("\\", "").replace("&lt;", "<").replace(ELLIPSIS, ""))
