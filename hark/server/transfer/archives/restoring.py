"""Make a new project from an archive: new ids, the same refs, and the restorer as the acceptor."""

from functools import partial
from itertools import islice
from typing import IO, Any
from uuid import UUID, uuid4, uuid5

from django.db import transaction
from django.db.models import Model
from pydantic import BaseModel

from hark.common.digests import digest
from hark.common.errors import Conflict
from hark.common.formats.working_tree import replace_file
from hark.server.accounts.actor import Actor, Right
from hark.server.accounts.models import Workspace
from hark.server.core.jobs.names import Task
from hark.server.core.jobs.outbox import enqueue
from hark.server.core.ledger.gate import Gate, Ledgered, open_gate
from hark.server.projects.actions import (
    create_for_restore,
    note_reach_changed,
    replace_rules_for_restore,
    workspace_rules_of,
)
from hark.server.projects.models import Project, State
from hark.server.records import handoff_lines
from hark.server.records.brief_groups import update_brief_group
from hark.server.records.models import Change, Closure, Original, Record, Revision, Statement
from hark.server.records.policy import Acceptance
from hark.server.records.reach import reach_of
from hark.server.records.reading.evidence import save_citations
from hark.server.records.reading.refs import by_refs
from hark.server.records.review import authors
from hark.server.records.search.index import reindex
from hark.server.records.writing.sharing import note_shared_change, spread
from hark.server.repos.activity import FoundEvidence
from hark.server.repos.models import Commit, Publication, Repository
from hark.server.repos.names import repo_with_key
from hark.server.transfer.archives import reading
from hark.server.transfer.archives.lines import (
    EvidencePart,
    Line,
    ProjectLine,
    ReceiptPart,
    RecordLine,
    RevisionPart,
    SayingPart,
    SessionLine,
    WorkspaceRulePart,
)
from hark.server.transfer.archives.models import Restore
from hark.server.work.models import Activity, Ending, Receipt, Saying, Session
from hark.server.work.sessions import receipts
from hark.server.work.sessions.sayings import count_repeats

AT_A_TIME = 50


def start_restore(
    actor: Actor, file: IO[bytes], *, workspace_id: UUID, name: str = ""
) -> tuple[Project, str]:
    """Queue a restore, and return the new project and any warning.

    The whole archive is checked first, so that a bad one leaves nothing behind.
    """
    actor.require(Right.MANAGE, workspace_id)
    head, position = reading.check(file)
    spool = Restore(project_id=uuid4()).path
    file.seek(0)
    replace_file(spool, file)
    try:
        with transaction.atomic():
            project = _empty_project(actor, head, position, workspace_id, name)
            spool.rename(Restore.objects.create(project=project, owner=actor.user).path)
            enqueue(Task.RESTORE_ARCHIVE, project.pk)
    finally:
        spool.unlink(missing_ok=True)
    return project, _missing_rules_warning(project, head)


def _missing_rules_warning(project: Project, head: ProjectLine) -> str:
    """Warn of workspace rules that the archive names, and that this workspace lacks."""
    if head.holds_workspace_rules:
        return ""
    advice = "They have an archive of their own, which belongs before this one."
    if head.workspace_rules is None:
        return f"If its old workspace had rules, this archive lacks them. {advice}"
    named = [*head.workspace_rules, *head.excepted_from]
    if missing := ", ".join(part.rule for part in named if not _workspace_rule(project, part)):
        return f"This workspace lacks rules that its old one had: {missing}. {advice}"
    return ""


def _workspace_rule(project: Project, part: WorkspaceRulePart) -> Record | None:
    in_force = Record.objects.whole().in_force().reaching(reach_of(project))
    rules = by_refs(in_force.filter(is_workspace_wide=True), [part.rule])
    return next((rule for rule in rules if digest(rule.revision.title) == part.title_digest), None)


def _empty_project(
    actor: Actor, head: ProjectLine, position: int, workspace_id: UUID, name: str
) -> Project:
    if not head.holds_workspace_rules:
        return create_for_restore(
            actor,
            name=name.strip() or head.name,
            workspace_id=workspace_id,
            trust_level=head.trust_level,
            position=position,
        )
    Workspace.objects.select_for_update(no_key=True).filter(pk=workspace_id).first()
    if rules := workspace_rules_of(workspace_id):
        with open_gate(rules.chain_id, actor=actor.signature):
            if rules.records.exists() or not rules.is_reachable:
                advice = "Import this archive in the workspace rules' settings instead."
                raise Conflict(f"That workspace has rules already. {advice}")
    return replace_rules_for_restore(actor, workspace_id=workspace_id, position=position)


def restore_some(job: Restore) -> bool:
    """Restore a few more lines, and say whether there are more.

    The archive is read twice: rows come first and links second, since any may refer to any other.
    """
    project = job.project
    owner = Actor.person(job.owner)
    with job.path.open("rb") as file:
        file.seek(job.offset)
        lines = list(islice(reading.read_lines(file), AT_A_TIME))
        offset = file.tell()
    with open_gate(project.chain_id, actor=owner.signature) as gate:
        unmoved_job = Restore.objects.filter(pk=job.pk, step=job.step, offset=job.offset)
        if not unmoved_job.exists():  # another worker has taken over
            return False
        restorer = _Restorer(gate, job)
        restore_line = restorer.second_pass if job.step else restorer.first_pass
        for line in lines:
            restore_line(line)
        if job.step and not lines:
            project.state = State.ACTIVE
            project.save(update_fields=["state"])
            gate.append("project.restored", project)
            enqueue(Task.TRY_CHECKS, project.pk)
            if project.holds_workspace_rules:
                spread(gate, project, list(project.records.filter(acceptance=Acceptance.ACCEPTED)))
            transaction.on_commit(job.path.unlink)
            unmoved_job.delete()
            return False
        job.step, job.offset = (job.step, offset) if lines else (1, 0)
        job.save()
    return True


def _columns(model: type[Model], part: BaseModel, *excluded: str) -> dict[str, Any]:
    """Return those of a part's fields that the model stores as they are, under the same names."""
    columns = {field.name for field in model._meta.fields if not field.is_relation}
    return part.model_dump(include=columns.difference(excluded))


class _Restorer:
    def __init__(self, gate: Gate, job: Restore) -> None:
        self.gate = gate
        self.project = job.project
        self.owner = job.owner
        self.new_id = partial(uuid5, job.project.pk)

    def first_pass(self, line: Line) -> None:
        if isinstance(line, ProjectLine):
            self.repositories(line)
        elif isinstance(line, RecordLine):
            self.insert(line)

    def second_pass(self, line: Line) -> None:
        if isinstance(line, ProjectLine):
            self.settings(line)
        elif isinstance(line, RecordLine):
            self.link(line)
        elif isinstance(line, SessionLine):
            self.session(line)

    def id_of(self, ref: str | None, number: int | None = 0) -> UUID | None:
        """Return the new id of a record or of one of its revisions, or None for None."""
        if ref is None or number is None:
            return None
        return self.new_id(f"{ref}/{number}" if number else ref)

    def insert(self, line: RecordLine) -> None:
        record = Record.objects.create(
            **_columns(Record, line),
            **line.identity._asdict(),
            id=self.new_id(line.ref),
            project=self.project,
            revision_id=self.new_id(f"{line.ref}/{line.shown}"),
            pending_id=self.id_of(line.ref, line.pending),
            accepted_by=self.owner if line.acceptance == Acceptance.ACCEPTED else None,
        )
        for part in line.revisions:
            revision = self._revision(record, part)
            found = [self._evidence(evidence) if evidence else None for evidence in part.found]
            save_citations(revision, found)
            for closure in part.closures:
                revision.closures.create(**closure.model_dump())
            if part.original:
                Original.objects.create(revision=revision, **part.original.model_dump())
        Change.objects.bulk_create(
            Change(project=self.project, record=record, **change.model_dump(exclude_none=True))
            for change in line.changes
        )
        if stated := line.stated_in:
            Statement.objects.create(
                **_columns(Statement, stated),
                record=record,
                project=self.project,
                revision_id=self.new_id(f"{line.ref}/{stated.revision}"),
            )

    def _revision(self, record: Record, part: RevisionPart) -> Revision:
        context = (record.kind, part.retires, self.id_of(part.supersedes))
        revision = Revision(
            **_columns(Revision, part, "fingerprint"),
            **part.content.values(),
            id=self.new_id(f"{record.ref}/{part.number}"),
            project=self.project,
            record=record,
            base_id=self.id_of(record.ref, part.base),
            author=self.owner,
            first_author=part.author,
            decided_by=self.owner if part.decided_by else None,
            first_decided_by=part.decided_by or "",
            session_id=self.id_of(part.session),
            area_key=part.content.area_key,
            needs_curation=part.content.needs_curation,
            fingerprint=part.fingerprint or part.content.fingerprint(*context),
        )
        revision.set_urgency()
        revision.save(force_insert=True)
        return revision

    def _evidence(self, part: EvidencePart) -> FoundEvidence:
        """Store evidence as an unlinking would leave it, until a linked repository is read."""
        pk = repo_with_key(self.project, part.repo).id
        repository, _ = Repository.objects.get_or_create(pk=pk, project=self.project)
        if part.kind == "commit":
            facts = _columns(Commit, part) | {"is_work": True}
            commit, _ = Commit.objects.get_or_create(
                repository=repository, sha=part.key[:64], defaults=facts
            )
            return FoundEvidence(commit, part.tag)
        publication, _ = Publication.objects.get_or_create(
            repository=repository, url=part.url, defaults=_columns(Publication, part)
        )
        return FoundEvidence(publication, part.tag)

    def link(self, line: RecordLine) -> None:
        records = Record.objects.filter(pk=self.new_id(line.ref))
        if line.superseded_by:
            records.update(superseded_by=self.id_of(line.superseded_by))
        record = records.select_related("revision").get()
        update_brief_group(record)
        derived = ["brief_group", "branch", "step_key", "feature", "repos", "source_changed"]
        record.save(update_fields=derived)
        for part in line.revisions:
            if part.supersedes:
                record.revisions.filter(number=part.number).update(
                    supersedes=self.id_of(part.supersedes)
                )
        reindex(record)
        authors.tell_of_restored(record)
        if record.kind == "handoff":
            handoff_lines.follow(record)
        revisions = list(record.revisions.select_related("original"))
        rows: list[Ledgered] = [record, *revisions, *record.changes.all()]
        rows += [revision.original for revision in revisions if hasattr(revision, "original")]
        if any(part.closures for part in line.revisions):
            rows += Closure.objects.filter(revision__record=record)
        if any(found for part in line.revisions for found in part.found):
            rows += self.project.repositories.all()
        self.gate.append("record.restored", *rows)

    def repositories(self, line: ProjectLine) -> None:
        """Restore the repositories by name only, for an owner to link again."""
        for index, part in enumerate(line.repos):
            pk = self.new_id(part.name) if index else self.project.pk
            row = self.project.repositories.create(pk=pk, name=part.name, known_as=part.remote)
            self.gate.append("repository.restored", row)
            note_reach_changed(self.gate, self.project)

    def settings(self, line: ProjectLine) -> None:
        for part in line.excepted_from:
            if rule := _workspace_rule(self.project, part):
                facts = part.model_dump(include={"reason", "by", "at"})
                exception = self.project.exceptions.create(rule=rule, **facts)
                note_shared_change(self.gate, self.project, "exception.made", [rule], [exception])
        for key, into in line.merged_areas.items():
            self.gate.append("area.merged", self.project.area_merges.create(key=key, into=into))

    def session(self, line: SessionLine) -> None:
        session = Session.objects.create(
            **_columns(Session, line, "id", "ending"),
            id=self.new_id(line.id),
            project=self.project,
            user=self.owner,
            first_user=line.user,
            can_write=False,
            ending=line.ending or Ending.STOPPED,
            handoff_id=self.id_of(line.handoff),
        )
        Activity.objects.bulk_create(
            Activity(id=uuid4(), session=session, **part.model_dump()) for part in line.activity
        )
        for part in line.receipts:
            self._receipt(session, part)
        for saying in line.sayings:
            self._saying(session, saying)

    def _saying(self, session: Session, part: SayingPart) -> None:
        if revision := self.project.revisions.filter(pk=self.new_id(part.revision)).first():
            repeat_of = self.project.records.filter(pk=self.new_id(part.repeat_of or "")).first()
            rows = {"project": self.project, "user": self.owner, "revision": revision}
            session.sayings.create(**rows, **_columns(Saying, part), repeat_of=repeat_of)
            if repeat_of:
                count_repeats(repeat_of)

    def _receipt(self, session: Session, part: ReceiptPart) -> None:
        suffixes = [(name, "named" if name in part.listed else "") for name in part.revisions]
        suffixes += [notice.partition(":")[::2] for notice in part.notices]
        told = [(self.new_id(name), suffix) for name, suffix in suffixes]
        known = self.project.revisions.select_related("record").in_bulk([pk for pk, _ in told])
        for_the_task = set(map(self.new_id, part.for_the_task))
        tellings = [
            receipts.telling_of(known[pk], suffix)._replace(is_for_the_task=pk in for_the_task)
            for pk, suffix in told
            if pk in known
        ]
        receipts.leave_receipt(Receipt(session=session, **_columns(Receipt, part)), tellings)
