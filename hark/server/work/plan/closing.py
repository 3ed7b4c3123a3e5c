"""Close a plan item: withdraw it, finish it, or report it done for a person to confirm."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

from django.db.models import QuerySet

from hark.common import limits
from hark.common.errors import Invalid
from hark.common.text.for_agents import quoted
from hark.common.text.plain import excerpt
from hark.common.text.secrets import scrub
from hark.server.accounts.actor import Right
from hark.server.core.fast import Param, compiled_query
from hark.server.core.ledger.gate import Gate
from hark.server.projects.access import Access
from hark.server.projects.models import Project
from hark.server.records.kinds import PLAN_LISTS, STEPS
from hark.server.records.models import Record, Revision
from hark.server.records.models.revision import NAMED, written_by
from hark.server.records.policy import Acceptance
from hark.server.records.reading import evidence
from hark.server.records.reading.refs import find_record
from hark.server.records.writing import edits, transitions
from hark.server.records.writing.request import Origin, ValidatedWrite
from hark.server.records.writing.result import Closed, WriteResult
from hark.server.records.writing.writer import Writer
from hark.server.repos.activity import FoundEvidence
from hark.server.work.models import Activity, Session
from hark.server.work.plan import warnings

MAX_EVIDENCE = 5


class Proof(NamedTuple):
    """What a report cites, and what Hark found for each."""

    cited: Sequence[str] = ()
    found: Sequence[FoundEvidence | None] = ()

    @classmethod
    def of(cls, project: Project, cited: Sequence[str], repo: str | None) -> "Proof":
        """Look up what is cited. This runs git, so call it before opening the gate."""
        limits.check_list("evidence", list(cited), limits.PATH)
        cited = [scrub(name.strip()).text for name in cited if name.strip()]
        return cls(cited, evidence.look_up(project, cited, repo))

    @classmethod
    def of_session(cls, session: Session | None) -> "Proof":
        """Cite the newest commits that the session has logged, or else that its hooks saw."""
        if session is None:
            return cls()
        ships = Revision.objects.filter(session_id=session.pk, record__kind="ship")
        logged = ships.order_by("-created_at").values_list("evidence", flat=True)[:MAX_EVIDENCE]
        seen = session.activity.filter(kind=Activity.Kind.COMMIT).order_by("-at")
        cited = list(chain(*logged)) or seen.values_list("value", flat=True)[:MAX_EVIDENCE]
        return cls.of(session.project, [*dict.fromkeys(cited)][:MAX_EVIDENCE], session.repo)


def checked_refs(project: Project, names: Sequence[str]) -> list[str]:
    """Return the refs that `closes` names, and refuse any that is no plan item or warning."""
    limits.check_list("closes", list(names), limits.TITLE)
    refs = []
    for name in filter(None, map(str.strip, names)):
        record = find_record(project.records.all(), name)
        if record and record.kind in PLAN_LISTS:
            refs.append(record.ref)
        elif warnings.is_a_warnings_ref(project, name.upper()):
            refs.append(name.upper())
        elif record and record.kind == "feature":
            call = f"add_journal_entry revises={record.ref} feature_status=shipped"
            raise Invalid(f"closes: for {record.ref}, call {call}.", field="closes")
        else:
            what = "step, work in progress, question, blocker or warning"
            problem = f"closes: {quoted(excerpt(name, 40))} is no {what} of {project.code}."
            raise Invalid(f"{problem} Send refs such as NX-3 or H-4.2.", field="closes")
    return list(dict.fromkeys(refs))


def close_refs(
    access: Access, origin: Origin, refs: Sequence[str], proof: Proof, note: str = NAMED
) -> list[Closed]:
    if not refs:
        return []
    with access.gate(Right.PROPOSE) as gate:
        closer = Closer(gate, access, origin, proof)
        return [closer.close_ref(ref, note) for ref in refs]


def add_evidence(access: Access, origin: Origin, session: Session, proof: Proof) -> None:
    """Prove the session's reports that cite nothing: agents often drop a step, and then commit."""
    for report in _unproven(session=session.pk) if proof.cited else []:
        close_refs(access, origin, [report.record.ref], proof, report.change_note)


def proof_for_ending(session: Session | None, *, closes: bool) -> Proof:
    is_needed = session and (closes or _unproven(session=session.pk))
    return Proof.of_session(session if is_needed else None)


@compiled_query
def _unproven(session: Param) -> QuerySet[Revision]:
    reports = Revision.objects.filter(finishes=True, state=Acceptance.PROPOSED, evidence=[])
    return reports.filter(session_id=session).select_related("record").only("change_note", "record")


class Closer:
    """Closes one call's items while the gate is open."""

    def __init__(self, gate: Gate, access: Access, origin: Origin, proof: Proof) -> None:
        self.gate = gate
        self.access = access
        self.origin = origin
        self.proof = proof
        self.writer = Writer(gate, access, origin)

    def close_ref(self, ref: str, note: str) -> Closed:
        if record := find_record(self.access.project.records.all(), ref):
            closed = self.close(record, note)
            for twin in self.twins_of(record):
                self.close(twin, note)
            return closed
        credit = self.origin.credit
        by = credit or str(self.access.actor)
        outcome = warnings.close(self.gate, self.access, ref, by=by, as_its_author=not credit)
        return Closed(ref, outcome)

    def twins_of(self, step: Record) -> list[Record]:
        """Return the open items with a next step's title: once done, it is not in progress."""
        if step.kind != "next_up":
            return []
        twins = self.access.project.records.open().filter(
            step_key=step.step_key, step_key__gt="", kind__in=STEPS, feature=None
        )
        if not step.is_open:  # what was planned after it had ended is other work
            twins = twins.filter(created_position__lt=step.changed_position)
        return list(twins.exclude(pk=step.pk))

    def close(self, record: Record, note: str) -> Closed:
        record = self.access.project.records.get(pk=record.pk)
        if not record.is_open:
            return Closed(record.ref, "already_closed")
        if self.may_withdraw(record):
            proposal = record.pending
            transitions.withdraw(self.gate, record)
            assert proposal is not None
            record.revision = proposal
            return Closed(record.ref, "withdrawn", WriteResult(proposal))
        last = record.revisions.filter(finishes=True).order_by("-number").first()
        if last and Right.REVIEW not in self.access.rights and self._only_repeats(last):
            outcome = "reported_done" if last.state == Acceptance.PROPOSED else "still_open"
            return Closed(record.ref, outcome, WriteResult(last, is_repeat=True))
        request = edits.retirement(
            record, base_revision=record.revision.number, reason=note, finishes=True
        )
        content = replace(request.content, evidence=list(self.proof.cited), closes=[])
        validated = ValidatedWrite(replace(request, content=content), list(self.proof.found), [])
        written = self.writer.write(validated)
        return Closed(record.ref, "done" if written.record.done else "reported_done", written)

    def may_withdraw(self, record: Record) -> bool:
        """Only a proposal may be withdrawn, and only if nobody else has had a word in it."""
        texts = record.revisions.filter(finishes=False)
        actor = self.access.actor
        others = texts.exclude(written_by(actor), first_author=actor.service)
        return not (record.was_approved or self.origin.credit or others.exists())

    def _only_repeats(self, report: Revision) -> bool:
        brings_evidence = not set(self.proof.cited) <= set(report.evidence)
        if report.state == Acceptance.REJECTED:  # a later session may have finished it after all
            return not brings_evidence and report.session_id == self.origin.session_id
        if report.state != Acceptance.PROPOSED or report.record.pending_is_stale:
            return False
        return not brings_evidence or _worth(self.proof.found) <= _worth(evidence.found_in(report))


def _worth(findings: Sequence[FoundEvidence | None]) -> tuple[bool, bool, bool]:
    """Rank evidence by the best of it: merged, then found, then only cited, then none."""
    is_merged = any(found and found.source.merged for found in findings)
    return is_merged, any(findings), bool(findings)
