"""Write to the record. Every new revision, an agent's or a person's, is made here."""

from dataclasses import replace

from django.db.models import Q, QuerySet

from hark.accounts.actor import Actor, Right
from hark.base.errors import Conflict, Invalid
from hark.jobs.names import Task
from hark.jobs.outbox import enqueue
from hark.ledger.gate import Gate
from hark.ledger.models import digest
from hark.lib.compiled_queries import Slot, prepared
from hark.projects.access import changing, rights_on
from hark.projects.models import Project
from hark.projects.trust import TrustLevel
from hark.records import policy
from hark.records.models import Applicability, Record, Revision
from hark.records.policy import APPROVED, Acceptance, Author
from hark.records.reading import evidence
from hark.records.reading.queries import ERASED
from hark.records.search import finding
from hark.records.writing import transitions
from hark.records.writing.request import Origin, Prepared, Proposal, prepare
from hark.records.writing.result import Written


def propose(
    actor: Actor, project: Project, proposal: Proposal, origin: Origin | None = None
) -> Written:
    return commit(actor, project, prepare(actor, project, proposal), origin or Origin())


def commit(actor: Actor, project: Project, prepared: Prepared, origin: Origin) -> Written:
    with changing(actor, Right.PROPOSE, project) as gate:
        if earlier := earlier_attempt(actor, project, origin):
            return earlier[0]
        return Writer(gate, actor, project, origin).write(prepared)


def earlier_attempt(actor: Actor, project: Project, origin: Origin) -> list[Written]:
    """What a call with the same idempotency key has already written."""
    if not origin.idempotency_key:
        return []
    revisions = project.revisions.filter(retry_key=_retry_key(actor, project, origin))
    if origin.names_its_session:  # two agents on one token may well choose the same key
        revisions = revisions.filter(Q(session_id=origin.session_id) | Q(session_id=None))
    return [Written(revision, is_repeat=True) for revision in revisions.order_by("created_at")]


class Writer:
    """Writes one call's proposals while the gate is open."""

    def __init__(self, gate: Gate, actor: Actor, project: Project, origin: Origin) -> None:
        self.gate, self.actor, self.project, self.origin = gate, actor, project, origin
        self.author = Author.AGENT
        if actor.is_person:
            may_decide = Right.REVIEW in rights_on(actor, project)
            self.author = Author.REVIEWER if may_decide else Author.MEMBER

    def write(self, prepared: Prepared) -> Written:
        proposal = prepared.proposal
        record = self._record_to_revise(proposal)
        if record and record.revision.supersedes_id and not record.was_approved:
            proposal = replace(proposal, supersedes=record.revision.supersedes)
        fingerprint = proposal.content.fingerprint(
            proposal.kind.name, proposal.retires, proposal.supersedes and proposal.supersedes.pk
        )
        is_meant_again = proposal.is_draft or (proposal.change_note and not proposal.retires)
        if not is_meant_again and (repeat := self._repeated(proposal, record, fingerprint)):
            if repeat.record.is_erased:
                raise Conflict(f"A person erased this text from {repeat.record.ref}.")
            if self._decides(proposal) and repeat.state not in APPROVED:
                record = record or repeat.record  # a reviewer's own words settle what was pending
            elif record or not (proposal.imported and proposal.imported.has_its_own_id):
                return Written(repeat, is_repeat=True, scrubbed=prepared.scrubbed)
        if record:
            self._check_base(proposal, record)
        if proposal.supersedes:
            _check_supersedable(proposal.supersedes)

        record = record or self._new_record(proposal)
        revision = self._new_revision(record, proposal, fingerprint)
        topic = prepared.topic
        if topic is None or topic.as_of != finding.constraints_position(self.project):
            topic = finding.on_topic_of(self.project, proposal.content)
        acceptance = self._judge(revision, proposal, prepared, topic)
        evidence.save_citations(revision, prepared.findings)
        if not all(prepared.findings):  # a sync may have ended since the look-up
            enqueue(Task.CHECK_EVIDENCE, self.project.pk)
        self._apply(revision, proposal, acceptance)
        return Written(revision, scrubbed=prepared.scrubbed, found=topic.rules)

    def _decides(self, proposal: Proposal) -> bool:
        return self.author is Author.REVIEWER and not proposal.imported

    def _record_to_revise(self, proposal: Proposal) -> Record | None:
        records = self.project.records
        if proposal.revises:
            record: Record | None = records.get(pk=proposal.revises.pk)
        elif proposal.kind.only_one:
            record = records.filter(kind=proposal.kind.name).exclude(ERASED).first()
        elif proposal.key:
            record = records.filter(key=proposal.key, tied_to=proposal.tied_to).first()
        else:
            return None
        if record and record.kind != proposal.kind.name:
            raise Invalid(f"{record.ref} has the kind {record.kind}; send that.", field="kind")
        return record

    def _repeated(
        self, proposal: Proposal, record: Record | None, fingerprint: str
    ) -> Revision | None:
        """The pending, rejected or in-force revision that already says this, if there is one."""
        counts_refused = not self._decides(proposal)
        repeats = [
            each
            for each in _with_text(project=self.project.pk, fingerprint=fingerprint)
            if _is_live(each)
            or (counts_refused and (each.state == Acceptance.REJECTED or each.record.is_erased))
            if (each.record == record if record else each.record.tied_to_id == proposal.tied_to)
        ]
        if proposal.kind.name == "handoff" and self.origin.names_its_session:
            repeats = [each for each in repeats if each.branch == self.origin.branch]
        if proposal.revises:  # an edit by name may be just a comma
            repeats = [each for each in repeats if each.content == proposal.content]
        elif record:  # and one by key, just a date
            repeats = [each for each in repeats if each.content.is_filed_as(proposal.content)]
        return min(repeats, key=lambda each: each.state == Acceptance.REJECTED, default=None)

    def _check_base(self, proposal: Proposal, record: Record) -> None:
        if record.is_erased:
            raise Conflict(f"{record.ref} was erased. Write a new record instead.")
        if record.superseded_by:
            raise Conflict(f"{record.ref} was superseded by {record.superseded_by.ref}.")
        if proposal.retires and not record.is_in_force:
            raise Conflict(f"{record.ref} is not in force.")
        pending = None if record.pending_is_stale else record.pending
        seen = proposal.base_revision
        if pending and seen == pending.number:
            return
        if seen not in (None, record.revision.number):
            raise Conflict(
                f"{record.ref} has changed since revision {seen}, which this builds on. "
                "Read it again, and make the change on its current text."
            )
        may_replace = self._decides(proposal) or record.spec.only_one
        if pending and pending.author_id != self.actor.user.pk and not may_replace:
            raise Conflict(
                f"{pending.author} has proposed revision {pending.number} of {record.ref}. Wait "
                f"for its review, or read it and build on it with base_revision={pending.number}."
            )

    def _new_record(self, proposal: Proposal) -> Record:
        return Record(
            project=self.project,
            kind=proposal.kind.name,
            number=(_last_number.first(proposal.kind.name, project=self.project.pk) or 0) + 1,
            key=proposal.key,
            is_personal=self.project.is_personal,
            tied_to_id=proposal.tied_to,
            created_position=self.gate.next_position,
        )

    def _new_revision(self, record: Record, proposal: Proposal, fingerprint: str) -> Revision:
        is_new = record._state.adding
        revision = Revision(
            **proposal.content.values(),
            project=self.project,
            record=record,
            number=1 if is_new else record.revisions.count() + 1,
            base=record.revision if record.was_approved else None,
            supersedes=proposal.supersedes,
            retires=proposal.retires,
            change_note=proposal.change_note.strip(),
            is_draft=proposal.is_draft,
            author=self.actor.user,
            by_agent=not self.actor.is_person,
            client=self.actor.client,
            session_id=self.origin.session_id,
            branch=self.origin.branch or ("" if is_new else record.revision.branch),
            fingerprint=fingerprint,
            area_key=proposal.content.area_key,
            retry_key=_retry_key(self.actor, self.project, self.origin),
        )
        if is_new or (record.revision.is_draft and revision.by_agent):
            dated = proposal.imported and proposal.imported.dated
            record.occurred_at = min(dated or revision.created_at, revision.created_at)
        return revision

    def _judge(
        self, revision: Revision, proposal: Proposal, prepared: Prepared, topic: finding.Topic
    ) -> Acceptance:
        touched = [each for each in (revision.record, proposal.supersedes) if each]
        facts = policy.Facts(
            level=TrustLevel(self.project.trust_level),
            kind_class=proposal.kind.kind_class,
            author=self.author,
            evidence=evidence.weigh(prepared.findings),
            on_topic_of=topic.refs(besides=touched),
            declared_conflicts=tuple(each.ref for each in proposal.conflicts_with),
            changes_accepted=any(map(is_a_persons_call, touched)),
            is_draft=proposal.is_draft,
            imported_as=proposal.imported.source_status if proposal.imported else "",
            is_personal=self.project.is_personal,
        )
        acceptance, revision.review_reason = policy.judge(facts)
        revision.declared_conflicts = list(facts.declared_conflicts)
        revision.may_conflict_with = [*dict.fromkeys(facts.declared_conflicts + facts.on_topic_of)]
        revision.set_urgency()
        return acceptance

    def _apply(self, revision: Revision, proposal: Proposal, acceptance: Acceptance) -> None:
        if acceptance is Acceptance.PROPOSED:
            original = proposal.imported.original if proposal.imported else None
            transitions.queue(self.gate, revision, original)
        elif acceptance is Acceptance.ACCEPTED:
            # A reviewer who edits the text in force has not judged what is pending beside it.
            edits_in_force = revision.base and revision.base.number == proposal.base_revision
            keep = bool(edits_in_force) and not proposal.retires
            transitions.approve(
                self.gate, revision, acceptance, by=self.actor.user, keep_pending=keep
            )
        else:
            transitions.approve(self.gate, revision, acceptance)


@prepared
def _with_text(project: Slot, fingerprint: Slot) -> QuerySet[Revision]:
    revisions = Revision.objects.filter(project=project, fingerprint=fingerprint)
    return revisions.select_related("record").order_by("-created_at", "-number")


@prepared
def _last_number(kind: str, project: Slot) -> QuerySet[Record, int]:
    records = Record.objects.filter(project=project, kind=kind)
    return records.order_by("-number").values_list("number", flat=True)[:1]


def _is_live(revision: Revision) -> bool:
    if revision.state == Acceptance.PROPOSED:
        return not revision.is_draft
    return revision.record.is_in_force and revision.record.revision_id == revision.pk


def is_a_persons_call(record: Record) -> bool:
    """Whether a person put the record's text in force, or took the record out of force."""
    if record.applicability == Applicability.RETIRED:
        return True
    return record.acceptance == Acceptance.ACCEPTED


def _check_supersedable(old: Record) -> None:
    old.refresh_from_db()
    if old.superseded_by:
        raise Conflict(f"{old.ref} was already superseded by {old.superseded_by.ref}.")
    if old.spec.is_rule and not old.is_in_force:
        raise Conflict(f"{old.ref} is not in force, so there is nothing to supersede.")


def _retry_key(actor: Actor, project: Project, origin: Origin) -> str:
    key = origin.idempotency_key
    return digest([project.pk, actor.user.pk, key]) if key else ""
