"""A request to write, and its validation: limits, secrets, evidence and related rules."""

from dataclasses import dataclass, field, replace
from datetime import datetime
from uuid import UUID

from hark.common import limits
from hark.common.errors import Invalid
from hark.common.text.plain import one_line
from hark.common.text.secrets import scrub
from hark.server.accounts.actor import Right
from hark.server.projects.access import Access
from hark.server.records.fields import FIELDS, Content
from hark.server.records.kinds import BRIEFED_RULES, PERSONAL, RULES, Kind
from hark.server.records.models import Original, Record
from hark.server.records.reading import evidence
from hark.server.records.reading.queries import get_feature
from hark.server.records.search.finding import Topic, on_topic_of
from hark.server.repos import names
from hark.server.repos.activity import FoundEvidence, evidence_urls


@dataclass(frozen=True, kw_only=True)
class Imported:
    original: Original  # not yet saved
    source_status: str
    dated: datetime | None

    @property
    def has_its_own_id(self) -> bool:
        """Whether it is a record from another store, so that equal text is no duplicate."""
        return self.original.form == "record"


@dataclass(frozen=True, kw_only=True)
class WriteRequest:
    kind: Kind
    content: Content
    untitled: bool = False  # the body's first line is to be the title
    cleared: frozenset[str] = frozenset()  # lasting fields that were sent empty
    key: str = ""
    revises: Record | None = None
    base_revision: int | None = None  # the revision of `revises` that its author saw
    supersedes: Record | None = None
    supersedes_revision: int | None = None  # the revision of that which its author saw
    retires: bool = False
    finishes: bool = False
    with_feature: bool = False
    reaffirms: bool = False
    change_note: str = ""
    answer: str = ""
    conflicts_with: list[Record] = field(default_factory=list)
    is_draft: bool = False
    imported: Imported | None = None
    tied_to: UUID | None = None  # of a new personal record


@dataclass(frozen=True, kw_only=True)
class Origin:
    """The circumstances of a call, which become its revisions' provenance."""

    session_id: UUID | None = None
    names_its_session: bool = False  # as against joining the only open one
    branch: str = ""
    credit: str = ""  # whose words it is, where that is no user of Hark's
    commit: str = ""  # of the default branch, if the write repeats what that changed
    idempotency_key: str = ""


@dataclass(frozen=True)
class ValidatedWrite:
    request: WriteRequest
    findings: list[FoundEvidence | None]
    scrubbed: list[str]
    topic: Topic | None = None


def validate_write(access: Access, request: WriteRequest) -> ValidatedWrite:
    """Do the slow part of a write, which must not happen while the gate is open."""
    project = access.project
    access.require(Right.PROPOSE)
    limits.check_text("key", request.key, limits.TITLE)
    limits.check_text("reason", request.change_note)
    if project.is_personal and request.kind.name not in PERSONAL:
        raise Invalid(f"Personal memory holds only: {', '.join(PERSONAL)}.", field="kind")
    if project.holds_workspace_rules and not request.kind.is_rule:
        raise Invalid(f"A workspace holds only rules: {', '.join(RULES)}.", field="kind")
    content = _with_repositories(access, request, request.content.checked())
    if content.checks and request.kind.name not in BRIEFED_RULES:
        raise Invalid(f"Only these kinds take checks: {', '.join(BRIEFED_RULES)}.", field="checks")
    for name in ("feature_status", "parent"):
        if getattr(content, name) and request.kind.name not in FIELDS[name].kinds:
            raise Invalid(f"Only the kind {FIELDS[name].kinds[0]} takes {name}.", field=name)
    if content.parent:
        content = replace(content, parent=get_feature(project, content.parent, field="parent").ref)
    key = one_line(request.key)
    scrubbed = list[str]()
    if not access.actor.is_person:
        content, scrubbed = content.scrubbed()
        if request.change_note:
            request = replace(request, change_note=scrub(request.change_note).text)
        if scrub(key).found:
            raise Invalid("key looks like a secret; send a name such as billing/retries.")
    if request.kind.name == "ship":
        cited = list(dict.fromkeys([*content.evidence, *evidence_urls(content.body)]))
        limits.check_list("evidence", cited)
        content = replace(content, evidence=cited)
    if request.untitled:  # after scrubbing: a title cut in mid-secret would hide it
        content = content.titled_by_body(keep_body=request.kind.name == "handoff")
    if not content.title:
        raise Invalid(
            "title must not be empty.",
            field="title",
            to_programs="Only a call that names a record in revises may leave it out.",
        )
    findings = evidence.look_up(project, content.evidence, access.repo)
    topic = on_topic_of(project, request.kind.name, content)
    return ValidatedWrite(replace(request, content=content, key=key), findings, scrubbed, topic)


def _with_repositories(access: Access, request: WriteRequest, content: Content) -> Content:
    """Resolve `scope_repos`. An agent's first paths mean the repository that it works in."""
    project = access.project
    if content.scope_repos and not project.is_ordinary:
        raise Invalid(
            "Only a project's record can be limited to repositories.", field="scope_repos"
        )
    if content.scope_repos:
        repos = (
            names.get_by_name(project, name, field="scope_repos") for name in content.scope_repos
        )
        return replace(content, scope_repos=sorted({repo.name for repo in repos}))
    if access.repo is None or not content.has_paths or "scope_repos" in request.cleared:
        return content
    keyed = project.records.filter(key=request.key).first() if request.key else None
    before = request.revises or request.supersedes or keyed
    if before and (before.revision.content.has_paths or before.revision.scope_repos):
        return content
    name = names.shown_name(project, access.repo)
    return replace(content, scope_repos=[name] if name else [])
