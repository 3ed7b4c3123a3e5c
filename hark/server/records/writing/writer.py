"""Write to the record. Every new revision, an agent's or a person's, is made here."""

from dataclasses import replace
from itertools import count

from django.db.models import QuerySet

from hark.common.digests import digest
from hark.common.errors import Conflict, Erased, Invalid
from hark.server.accounts.actor import Right
from hark.server.core.fast import Param, compiled_query
from hark.server.core.jobs.names import Task
from hark.server.core.jobs.outbox import enqueue
from hark.server.core.ledger.gate import Gate
from hark.server.projects.access import Access
from hark.server.projects.trust import TrustLevel
from hark.server.records import policy
from hark.server.records.models import Applicability, Record, Revision
from hark.server.records.policy import APPROVED, Acceptance, Author
from hark.server.records.reading import evidence
from hark.server.records.reading.queries import find_only_record
from hark.server.records.search.finding import Topic, constraints_position, on_topic_of
from hark.server.records.writing import transitions
from hark.server.records.writing.edits import carried_over
from hark.server.records.writing.repeats import find_repeat
from hark.server.records.writing.request import Origin, ValidatedWrite, WriteRequest, validate_write
from hark.server.records.writing.result import WriteResult
from hark.server.records.writing.shown import Seen, Shown, check_shown, steps_judged_with


def write_record(
    access: Access, request: WriteRequest, origin: Origin | None = None
) -> WriteResult:
    return save_write(access, validate_write(access, request), origin or Origin())


def save_write(access: Access, validated: ValidatedWrite, origin: Origin) -> WriteResult:
    with access.gate(Right.PROPOSE) as gate:
        if earlier := find_retried(access, origin):
            return earlier[0]
        return Writer(gate, access, origin).write(validated)


def find_retried(access: Access, origin: Origin) -> list[WriteResult]:
    """Return what a call with the same idempotency key has already written."""
    if not origin.idempotency_key:
        return []
    revisions = _with_retry_key(project=access.project.pk, key=_retry_key(access, origin))
    if origin.names_its_session:  # two agents on one token may well choose the same key
        sessions = (origin.session_id, None)
        revisions = [revision for revision in revisions if revision.session_id in sessions]
    revisions.sort(key=lambda revision: revision.created_at)
    return [WriteResult(revision, is_repeat=True) for revision in revisions]


@compiled_query
def _with_retry_key(project: Param, key: Param) -> QuerySet[Revision]:
    return Revision.objects.filter(project=project, retry_key=key)


class Writer:
    """Writes one call's revisions while the gate is open."""

    def __init__(self, gate: Gate, access: Access, origin: Origin) -> None:
        self.gate = gate
        self.access = access
        self.actor = access.actor
        self.project = access.project
        self.origin = origin
        self._constraints_as_of: int | None = None
        self.author = Author.AGENT
        if access.actor.is_person:
            may_decide = Right.REVIEW in access.rights
            self.author = Author.REVIEWER if may_decide else Author.MEMBER

    def write(self, validated: ValidatedWrite, seen: Seen | None = None) -> WriteResult:
        """Write one revision. Pass `seen` if a reviewer's page showed more than its base."""
        request = validated.request
        record = self._record_to_revise(request)
        if record and record.revision.supersedes_id and not record.was_approved:
            request = replace(request, supersedes=record.revision.supersedes)
        if record:
            request = replace(request, content=carried_over(request, record))
        if request.kind.name == "feature" and not request.content.feature_status:
            request = replace(request, content=replace(request.content, feature_status="planned"))
        fingerprint = request.content.fingerprint(
            request.kind.name, request.retires, request.supersedes and request.supersedes.pk
        )
        if repeat := self._repeated(request, record, fingerprint):
            if repeat.record.is_erased:
                raise Erased(f"A person erased this text from {repeat.record.ref}.")
            if self._decides(request) and repeat.state not in APPROVED:
                record = record or repeat.record  # a reviewer who writes the same text accepts it
            elif record or not (request.imported and request.imported.has_its_own_id):
                return WriteResult(repeat, is_repeat=True, scrubbed=validated.scrubbed)
        if record:
            self._check_base(request, record)
        if request.supersedes:
            _check_supersedable(request.supersedes, request.supersedes_revision)
        if record and seen is None and self._decides(request):
            seen = self._seen_by_number(record, validated.request, request)

        record = record or self._new_record(request, self._last_number(request.kind.name) + 1)
        return self._add_revision(record, replace(validated, request=request), fingerprint, seen)

    def write_new(self, writes: list[tuple[ValidatedWrite, str]]) -> list[WriteResult]:
        """Write records that the caller knows to be new, each given with its fingerprint."""
        kinds = {write.request.kind.name for write, _ in writes}
        numbers = {kind: count(self._last_number(kind) + 1) for kind in kinds}
        results = []
        with self.gate.in_bulk():
            for write, fingerprint in writes:
                record = self._new_record(write.request, next(numbers[write.request.kind.name]))
                results.append(self._add_revision(record, write, fingerprint))
        return results

    def _add_revision(
        self, record: Record, validated: ValidatedWrite, fingerprint: str, seen: Seen | None = None
    ) -> WriteResult:
        request = validated.request
        revision = self._new_revision(record, request, fingerprint)
        topic = validated.topic
        if request.finishes or revision.excepted_paths:  # it says nothing new
            topic = Topic(0, [], frozenset())
        elif topic is None or topic.as_of != self._constraints_position():
            topic = on_topic_of(self.project, request.kind.name, request.content)
        revision.declared_conflicts = [rule.ref for rule in request.conflicts_with]
        revision.may_conflict_with, revision.names_rejected_of = topic.conflicts_of(revision)
        revision.set_urgency()
        acceptance, revision.review_reason = policy.judge(self._facts(revision, validated, topic))
        evidence.save_citations(revision, validated.findings)
        if not all(validated.findings):  # a sync may have ended since the look-up
            enqueue(Task.CHECK_EVIDENCE, self.project.pk)
        self._apply(revision, request, acceptance, seen)
        if request.kind.is_rule and acceptance is not Acceptance.PROPOSED:
            self._constraints_as_of = None
        return WriteResult(revision, scrubbed=validated.scrubbed, found=topic.rules)

    def _constraints_position(self) -> int:
        if self._constraints_as_of is None:
            self._constraints_as_of = constraints_position(self.project)
        return self._constraints_as_of

    def _decides(self, request: WriteRequest) -> bool:
        return self.author is Author.REVIEWER and not request.imported

    def _record_to_revise(self, request: WriteRequest) -> Record | None:
        records = self.project.records
        if request.revises:
            record: Record | None = records.get(pk=request.revises.pk)
        elif request.kind.only_one:
            record = find_only_record(self.project, request.kind)
        elif request.key:
            record = records.filter(key=request.key, tied_to=request.tied_to).first()
        else:
            return None
        if record and record.kind != request.kind.name:
            raise Invalid(f"{record.ref} has the kind {record.kind}; send that.", field="kind")
        return record

    def _repeated(
        self, request: WriteRequest, record: Record | None, fingerprint: str
    ) -> Revision | None:
        if request.is_draft or request.finishes or (request.change_note and not request.retires):
            return None  # these say the same text again on purpose
        if record and self.origin.commit:  # a file can lose the same section twice
            return None
        counts_refused = not self._decides(request)
        return find_repeat(
            self.access, self.origin, request, record, fingerprint, counts_refused=counts_refused
        )

    def _check_base(self, request: WriteRequest, record: Record) -> None:
        if record.is_erased:
            raise Conflict(f"{record.ref} was erased. Write a new record instead.")
        if record.superseded_by:
            raise Conflict(f"{record.ref} was superseded by {record.superseded_by.ref}.")
        if request.retires and not (record.is_open if request.finishes else record.is_in_force):
            raise Conflict(f"{record.ref} is {'done already' if record.done else 'not in force'}.")
        pending = None if record.pending_is_stale else record.pending
        base = request.base_revision
        if pending and base == pending.number:
            return
        if base not in (None, record.revision.number):
            raise Conflict(
                f"{record.ref} has changed since revision {base}, which this builds on. "
                "Read it again, and make the change on its current text."
            )
        # What a report displaces comes back if the report is rejected.
        may_replace = self._decides(request) or record.spec.only_one or request.finishes
        if pending and not pending.is_by(self.actor) and not may_replace:
            raise Conflict(
                f"{pending.author_name} has proposed revision {pending.number} of {record.ref}. "
                "Wait for its review, or read it and build on it.",
                to_programs=f"For that, send base_revision={pending.number}.",
            )

    def _seen_by_number(self, record: Record, sent: WriteRequest, whole: WriteRequest) -> Seen:
        """Check the revision that a reviewer names. Naming none, they may adopt no proposal."""
        number = sent.base_revision
        if number is None and not record.was_approved:
            takes_over = (sent.content, sent.supersedes) != (whole.content, whole.supersedes)
            if sent.revises or (takes_over and record.spec.is_rule) or steps_judged_with(record):
                raise Conflict(
                    f"This would put in force what nobody has accepted of {record.ref}. Review it "
                    "on its page.",
                    to_programs=f"Or read it, and send base_revision={record.revision.number}.",
                )
        return check_shown(self.actor.user, record, Shown.by_number(number) if number else None)

    def _last_number(self, kind: str) -> int:
        return _last_number.first(kind, project=self.project.pk) or 0

    def _new_record(self, request: WriteRequest, number: int) -> Record:
        return Record(
            project=self.project,
            kind=request.kind.name,
            number=number,
            key=request.key,
            is_personal=self.project.is_personal,
            is_workspace_wide=self.project.holds_workspace_rules,
            tied_to_id=request.tied_to,
            created_position=self.gate.next_position,
        )

    def _new_revision(self, record: Record, request: WriteRequest, fingerprint: str) -> Revision:
        is_new = record._state.adding
        keeps_its_place = record.kind == "handoff" and not is_new
        revision = Revision(
            **request.content.values(),
            project=self.project,
            record=record,
            number=1 if is_new else record.revisions.count() + 1,
            base=record.revision if record.was_approved else None,
            supersedes=request.supersedes,
            retires=request.retires,
            finishes=request.finishes,
            with_feature=request.with_feature,
            reaffirms=request.reaffirms,
            change_note=request.change_note.strip(),
            comment=request.answer,
            is_draft=request.is_draft,
            source_commit=self.origin.commit,
            author=self.actor.user,
            by_agent=not self.actor.is_person,
            client=self.actor.client,
            by_service=bool(self.actor.service),
            first_author=self.origin.credit or self.actor.service,
            session_id=self.origin.session_id,
            branch=self.origin.branch or ("" if is_new else record.revision.branch),
            repo=record.revision.repo if keeps_its_place else self.access.repo or "",
            fingerprint=fingerprint,
            area_key=request.content.area_key,
            times_repeated=record.pending.times_repeated if record.pending else 0,
            needs_curation=request.content.needs_curation,
            retry_key=_retry_key(self.access, self.origin),
        )
        if is_new or (record.revision.is_draft and revision.by_agent):
            dated = request.imported and request.imported.dated
            record.occurred_at = min(dated or revision.created_at, revision.created_at)
        return revision

    def _facts(self, revision: Revision, write: ValidatedWrite, topic: Topic) -> policy.Facts:
        request = write.request
        touched = [record for record in (revision.record, request.supersedes) if record]
        return policy.Facts(
            level=TrustLevel(self.project.trust_level),
            kind_class=request.kind.kind_class,
            author=self.author,
            evidence=evidence.weigh(write.findings),
            on_topic_of=tuple(rule.ref for rule in topic.rules_beside(revision)),
            names_rejected_of=tuple(revision.names_rejected_of),
            declared_conflicts=tuple(revision.declared_conflicts),
            changes_accepted=any(map(was_decided_by_a_person, touched)),
            was_turned_down=was_turned_down(revision.record),
            finishes=request.finishes,
            is_unjudged=not revision.record.was_approved,
            with_feature=request.with_feature,
            is_draft=request.is_draft,
            imported_as=request.imported.source_status if request.imported else "",
            is_personal=self.project.is_personal,
            is_from_a_commit=bool(self.origin.commit),
        )

    def _apply(
        self, revision: Revision, request: WriteRequest, acceptance: Acceptance, seen: Seen | None
    ) -> None:
        if acceptance is Acceptance.PROPOSED:
            original = request.imported.original if request.imported else None
            transitions.queue(self.gate, revision, original)
        elif acceptance is Acceptance.ACCEPTED:
            # A reviewer who edits the text in force has not judged what is pending beside it.
            seen = seen or check_shown(self.actor.user, None, None)
            edits_in_force = revision.base and seen.revision in (revision.base, None)
            is_replaced = request.retires or (request.kind.only_one and seen.revision is None)
            keep = bool(edits_in_force) and not is_replaced
            transitions.accept(self.gate, revision, seen, keep_pending=keep)
        else:
            transitions.approve(self.gate, revision, acceptance)


@compiled_query
def _last_number(kind: str, project: Param) -> QuerySet[Record, int]:
    records = Record.objects.filter(project=project, kind=kind)
    return records.order_by("-number").values_list("number", flat=True)[:1]


def was_decided_by_a_person(record: Record) -> bool:
    """Whether a person put the record's text in force, or took the record out of force."""
    return record.acceptance == Acceptance.ACCEPTED or record.applicability == Applicability.RETIRED


def was_turned_down(record: Record) -> bool:
    """Whether a person has rejected a text of it, or asked for changes, since one took effect."""
    if record._state.adding:
        return False
    since = record.revision.number if record.was_approved else 0
    return record.revisions.turned_down().filter(number__gt=since).exists()


def _check_supersedable(old: Record, number: int | None) -> None:
    old.refresh_from_db()
    if old.superseded_by:
        raise Conflict(f"{old.ref} was already superseded by {old.superseded_by.ref}.")
    if old.spec.is_rule and not old.is_in_force:
        raise Conflict(f"{old.ref} is not in force, so there is nothing to supersede.")
    if number not in (None, old.revision.number):
        raise Conflict(f"{old.ref} has been edited since revision {number}, which this replaces.")


def _retry_key(access: Access, origin: Origin) -> str:
    key = origin.idempotency_key
    actor = access.actor
    author = [actor.user.pk, *filter(None, [actor.service])]
    return digest([access.project.pk, *author, key]) if key else ""
