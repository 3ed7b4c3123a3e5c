"""The lines of an archive, as far as a restore needs them. docs/formats.md describes them."""

import json
import re
from contextlib import suppress
from dataclasses import replace
from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    AwareDatetime,
    BaseModel,
    Field,
    field_validator,
    model_validator,
)

from hark.common import limits
from hark.common.checks.definition import validated
from hark.common.errors import Invalid
from hark.server.projects.trust import TrustLevel
from hark.server.records.fields import Content
from hark.server.records.kinds import KINDS, PLAN_LISTS
from hark.server.records.models import Applicability, Closure, Unjudged
from hark.server.records.models.revision import DONE_NOTES
from hark.server.records.policy import APPROVED, Acceptance
from hark.server.records.reading.refs import Ref, parse_ref
from hark.server.repos.names import MAX_REPOSITORIES, NAME


def _is_a_ref(text: str) -> str:
    ref = parse_ref(text)
    if ref is None or text != text.upper() or "-0" in text:
        raise ValueError("it is not a ref such as D-12")
    return text


RefText = Annotated[str, AfterValidator(_is_a_ref)]
Number = Annotated[int, Field(ge=1, le=10**9)]
Position = Annotated[int, Field(ge=0, le=10**11)]
Name = Annotated[str, Field(max_length=300)]
Word = Annotated[str, Field(max_length=15)]
AreaKey = Annotated[str, Field(pattern="^[0-9a-f]{16}$")]
RepoKey = Annotated[str, Field(pattern=f"^({NAME.pattern})?$")]
Digest = Annotated[str, Field(pattern="^[0-9a-f]{64}$")]


class RepositoryPart(BaseModel):
    name: RepoKey
    remote: Annotated[str, Field(max_length=limits.PATH)] = ""


class WorkspaceRulePart(BaseModel):
    rule: RefText
    title_digest: Digest  # since another workspace may have another rule of that ref


class ExceptionPart(WorkspaceRulePart):
    reason: Annotated[str, Field(max_length=limits.PATH)]
    by: Name
    at: AwareDatetime


class ProjectLine(BaseModel):
    type: Literal["project"] = "project"
    id: str
    code: str
    name: Annotated[str, Field(max_length=100)]
    scope: Literal["workspace", "personal"]
    trust_level: TrustLevel
    merged_areas: dict[AreaKey, AreaKey] = {}
    holds_workspace_rules: bool = False
    # The primary is first.
    repos: Annotated[list[RepositoryPart], Field(max_length=MAX_REPOSITORIES)] = []
    workspace_rules: list[WorkspaceRulePart] | None = None  # that held in it; None: not recorded
    excepted_from: list[ExceptionPart] = []


class OriginalPart(BaseModel):
    form: Word
    text: str
    fingerprint: Digest

    @model_validator(mode="after")
    def _is_json_if_it_says_so(self) -> Self:
        """Archives and erasures parse the text of a record that was imported as JSON."""
        with suppress(ValueError, RecursionError):
            if self.form != "record" or isinstance(json.loads(self.text or "{}"), dict):
                return self
        raise ValueError("its text is no JSON object")


class EvidencePart(BaseModel):
    """What the repository showed for one piece of evidence."""

    kind: Literal["commit", "pull_request", "release"]
    key: Annotated[str, Field(max_length=limits.PATH)]  # a hash, a number or a tag
    url: Annotated[str, Field(pattern="^(https?://|$)")] = ""
    tag: str = ""
    repo: RepoKey = ""
    subject: Name
    author: Annotated[str, Field(max_length=100)]
    at: AwareDatetime
    merged: bool


class ClosurePart(BaseModel):
    line: Annotated[int, Field(ge=1, le=limits.LIST_ITEMS)]
    position: Position
    outcome: Closure.Outcome
    by: Name
    at: AwareDatetime


class RevisionPart(BaseModel):
    number: Number
    base: Number | None = None
    supersedes: RefText | None = None
    retires: bool = False
    reaffirms: bool = False
    finishes: bool = False
    with_feature: bool = False
    closures: list[ClosurePart] = []
    content: Content
    original: OriginalPart | None = None
    found: list[EvidencePart | None] = []
    author: Name
    by_agent: bool
    client: Annotated[str, Field(max_length=100)] = ""
    session: str | None = None
    repo: RepoKey = ""
    branch: str = ""
    source_commit: Annotated[str, Field(pattern="^[0-9a-f]{0,64}$")] = ""
    is_draft: bool = False
    change_note: str = ""
    created_at: AwareDatetime
    state: Acceptance | Unjudged
    review_reason: str
    declared_conflicts: list[RefText] = []
    may_conflict_with: list[RefText] = []
    names_rejected_of: list[RefText] = []
    decided_by: Name | None = None
    decided_at: AwareDatetime | None = None
    verdict_reason: str = ""
    comment: str = ""
    fingerprint: Digest | None = None  # of erased text; any other is worked out again

    @field_validator("content")
    @classmethod
    def _has_checks_that_can_run(cls, content: Content) -> Content:
        try:
            return replace(content, checks=validated(content.checks))
        except Invalid as fault:
            raise ValueError(str(fault).rstrip(".")) from None

    @model_validator(mode="after")
    def _read_release_0_1(self) -> Self:
        """Release 0.1 marked a reaffirmation only by its note."""
        self.reaffirms |= self.change_note == "Reaffirmed." and not self.retires
        return self


class RecordState(BaseModel):
    shown: Number
    pending: Number | None = None
    acceptance: Acceptance
    applicability: Applicability
    superseded_by: RefText | None = None
    pinned: bool = False


class ChangePart(RecordState):
    position: Position
    at: AwareDatetime
    verb: Annotated[str, Field(max_length=20)]
    by: Name
    note: str = ""
    cause: Position | None = None
    subject: Number | None = None
    judged_by: Name = ""
    judged_at: AwareDatetime | None = None


class StatementPart(BaseModel):
    repo: RepoKey = ""
    path: str
    revision: Number


class RecordLine(RecordState):
    type: Literal["record"] = "record"
    ref: RefText
    key: Name = ""
    done: bool = False
    place: Number | None = None
    occurred_at: AwareDatetime
    created_position: Position
    changed_position: Position
    stated_in: StatementPart | None = None
    revisions: list[RevisionPart]
    changes: list[ChangePart]

    @property
    def identity(self) -> Ref:
        ref = parse_ref(self.ref)
        assert ref is not None
        return ref

    @model_validator(mode="after")
    def _is_a_state_that_hark_can_reach(self) -> Self:
        count = len(self.revisions)
        numbers = [revision.number for revision in self.revisions]
        referred_to = [self.stated_in.revision if self.stated_in else 1]
        states: list[RecordState] = [self, *self.changes]
        for state in states:
            referred_to += [state.shown, state.pending or 1]
        if numbers != list(range(1, count + 1)) or max(referred_to) > count:
            raise ValueError("a revision is missing")
        if len({change.position for change in self.changes}) < len(self.changes):
            raise ValueError("a change is there twice")
        for revision in self.revisions:
            if fault := self._fault_of(revision):
                raise ValueError(f"revision {revision.number} {fault}")
        shown = self.revisions[self.shown - 1].state
        if self.acceptance != (Acceptance.PROPOSED if shown in Unjudged.values else shown):
            raise ValueError("its acceptance is not that of its revision")
        return self

    @model_validator(mode="after")
    def _work_out_done(self) -> Self:
        """Release 0.1 marked a revision that finishes a plan item only by its note."""
        self.done = False
        for revision in self.revisions:
            if revision.retires and revision.change_note in DONE_NOTES:
                revision.finishes |= self.identity.kind in PLAN_LISTS
            if revision.retires and revision.state in APPROVED:
                self.done = revision.finishes and self.applicability == Applicability.RETIRED
        return self

    def _fault_of(self, revision: RevisionPart) -> str | None:
        is_judged = revision.state in (Acceptance.ACCEPTED, Acceptance.REJECTED)
        is_erased = self.applicability == Applicability.ERASED
        if (revision.base or 0) >= revision.number:
            return "builds on a later one"
        if not re.fullmatch("(F-[0-9]{1,9})?", revision.content.parent):
            return "has a parent that is no feature"
        if not revision.content.title:
            return "has no title"
        if (revision.state == Acceptance.PROPOSED) != (revision.number == self.pending):
            return "is not the pending one"
        if is_judged and not (revision.decided_by and revision.decided_at):
            return "has a verdict that names nobody"
        if KINDS[self.identity.kind].is_rule and revision.state in APPROVED and not is_judged:
            return "is a rule that no person accepted"
        if revision.state == Acceptance.OBSERVED and not (is_erased or any(revision.found)):
            return "is observed without evidence"
        if len(revision.found) > len(revision.content.evidence):
            return "has findings without evidence"
        return None


class ActivityPart(BaseModel):
    kind: Annotated[str, Field(max_length=10)]
    value: str = ""
    result: Annotated[str, Field(max_length=7)] = ""
    at: AwareDatetime


class ReceiptPart(BaseModel):
    call: Annotated[str, Field(max_length=30)]
    at: AwareDatetime
    revisions: list[str] = []  # as `D-12/3`
    listed: list[str] = []  # of those, the rules of which it gave only the title
    for_the_task: list[str] = []  # and the rules that a brief chose for its task or paths
    notices: list[str] = []  # withdrawals, verdicts and warnings, as `D-12/3:verdict:57`
    commits: list[str] = []
    characters: Number | None = None


class SayingPart(BaseModel):
    revision: str  # as `D-12/3`
    repeat_of: RefText | None = None
    is_typed: bool = False
    at: AwareDatetime


class SessionLine(BaseModel):
    type: Literal["session"] = "session"
    id: str
    user: Name
    client: Annotated[str, Field(max_length=100)]
    harness: Annotated[str, Field(max_length=20)] = ""
    repo: RepoKey = ""
    branch: str = ""
    started_at: AwareDatetime
    last_seen_at: AwareDatetime
    ending: Literal["handed_off", "closed"] | None = None
    closing_note: str = ""
    handed_off_at: AwareDatetime | None = None
    handoff: RefText | None = None
    approach: Word = ""
    tests_before_ship: bool | None = None
    failure: Word = ""
    activity: list[ActivityPart] = []
    receipts: list[ReceiptPart] = []
    sayings: list[SayingPart] = []


class EndLine(BaseModel):
    """The last line, whose absence shows that an archive was cut short."""

    type: Literal["end"] = "end"
    records: int
    sessions: int


Line = Annotated[ProjectLine | RecordLine | SessionLine | EndLine, Field(discriminator="type")]
