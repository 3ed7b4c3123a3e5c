"""Proposing as the work goes on."""

from typing import Annotated

from pydantic import Field

from hark.common.checks.definition import Check
from hark.server.mcp.arguments import Write, with_fields
from hark.server.mcp.tool import Answer, Call, tool
from hark.server.records.fields import ENTRY_FIELDS
from hark.server.records.kinds import KINDS, PLAN_FIELDS
from hark.server.records.reading.remarks import Rejections
from hark.server.records.writing.edits import Entry, cleared_in
from hark.server.records.writing.result import written_json
from hark.server.telling.entries import written_text
from hark.server.work.plan.lists import update_plan
from hark.server.work.reports import journal


@with_fields(ENTRY_FIELDS)
class EntryText(Write):
    kind: Annotated[str, Field(json_schema_extra={"enum": [*KINDS]})]


class AddEntry(EntryText):
    conflicts_with: list[str] = Field([], description="Refs of rules that this goes against")
    revises: str = Field("", description="Ref of a record to edit; omitted fields are kept")
    base_revision: int | None = Field(None, description="The revision of it that you read")
    key: str = Field("", description="A stable name; writing it again revises the record")
    personal: bool | None = Field(
        None, description="For this user alone, in every project. Default: true for a preference"
    )
    workspace_wide: bool = Field(False, description="A rule for all of the workspace's projects")
    only_here: bool = Field(False, description="Personal, and for this project only")


@tool("Record an entry", read_only=False)
def add_journal_entry(call: Call, arguments: AddEntry) -> Answer:
    """Record something as you work: a decision with its directive and rationale, a ship with its
    commit hash as evidence, a failed attempt, a note. Rules (decision, non_goal, convention, skill)
    stay proposals until a person accepts them. Read `related` in the result: rules on the same
    topic. Give a preference a key, so that a correction replaces it."""
    entry = Entry(
        kind=arguments.kind,
        content=arguments.content(),
        cleared=cleared_in(arguments.model_dump(exclude_unset=True)),
        key=arguments.key,
        revises=arguments.revises,
        base_revision=arguments.base_revision,
        conflicts_with=arguments.conflicts_with,
        personal=arguments.personal,
        only_here=arguments.only_here,
        workspace_wide=arguments.workspace_wide,
    )
    access = call.access(arguments)
    record = written_json(journal.add_entry(access, entry, call.info))
    return Answer(record, written_text(record))


class Supersede(Write):
    id: str = Field(description="Id or ref of the rule to replace")
    title: str
    directive: str = Field("", description="What to do or not do now. Always give one")
    rationale: str = Field(description="Why the old one no longer holds")
    body: str = ""
    checks: list[Check] = Field([], description="Default: the old rule's. [] drops them")


@tool("Replace a decision", read_only=False)
def supersede_decision(call: Call, arguments: Supersede) -> Answer:
    """Propose a replacement for a decision or other rule. The old one stays in force until a
    person accepts the new."""
    written = journal.supersede(
        call.access(arguments),
        arguments.id,
        arguments.content(),
        call.info,
        cleared_in(arguments.model_dump(exclude_unset=True)),
    )
    record = written_json(written)
    return Answer(record, written_text(record))


class UpdateBuildState(Write):
    current_phase: str = ""
    summary: str = Field("", description="What the project is")
    blockers: list[str] | None = None
    next_up: list[str] | None = None
    in_progress: list[str] | None = None
    just_shipped: list[str] | None = None
    open_questions: list[str] | None = None


@tool("Update the plan", read_only=False)
def update_build_state(call: Call, arguments: UpdateBuildState) -> Answer:
    """Propose changes to the plan. Send only the fields that changed, each list whole: new items
    are added, and items you were shown or wrote and leave out are closed as done."""
    sent = arguments.model_dump(exclude_defaults=True)
    texts = {
        kind: [sent[field]] if isinstance(sent[field], str) else sent[field]
        for kind, field in {**PLAN_FIELDS, "ship": "just_shipped"}.items()
        if field in sent
    }
    access = call.access(arguments)
    written = update_plan(access, texts, call.info)
    rejections = Rejections(access.project.pk)
    entries = [written_json(each, rejections) for each in written]
    text = "\n\n".join(map(written_text, entries)) or "The plan already says this."
    return Answer({"entries": entries}, text)
