"""Proposing as the work goes on."""

from typing import Annotated

from pydantic import Field

from hark.common.checks.definition import Check
from hark.server.mcp.arguments import Write, with_fields
from hark.server.mcp.tool import Answer, Call, tool
from hark.server.records.fields import ENTRY_FIELDS
from hark.server.records.kinds import KINDS, PLAN_FIELDS
from hark.server.records.reading.remarks import Rejections
from hark.server.records.writing.edits import OPTIONS, Entry, cleared_in
from hark.server.records.writing.result import WriteResult, written_json
from hark.server.telling.entries import written_text
from hark.server.work.plan.lists import update_plan
from hark.server.work.reports import journal

_NO_CHANGE = "Nothing changed. Items that you were not shown stay open."


@with_fields(ENTRY_FIELDS, OPTIONS)
class AddEntry(Write):
    kind: Annotated[str, Field(json_schema_extra={"enum": [*KINDS]})] = ""


@tool("Record an entry", read_only=False)
def add_journal_entry(call: Call, arguments: AddEntry) -> Answer:
    """Record a decision with its directive and rationale, a ship with its commit as evidence, a
    failed attempt, a note, a feature or a step (next_up). Rules stay proposals until a person
    accepts them. Give kind and title, unless revises. Give a preference a key."""
    entry = Entry.of(arguments.model_dump(exclude_unset=True))
    return written_answer(journal.add_entry(call.access(arguments), entry, call.info))


def written_answer(written: WriteResult) -> Answer:
    record = written_json(written)
    return Answer(record, written_text(record))


class Supersede(Write):
    id: str = Field(description="Id or ref of the rule to replace")
    title: str
    directive: str = Field("", description="Always give one")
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
    return written_answer(written)


class UpdateBuildState(Write):
    current_phase: str = ""
    summary: str = ""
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
    entries = [written_json(result, rejections) for result in written]
    if not entries:
        return Answer({"entries": [], "note": _NO_CHANGE}, _NO_CHANGE)
    return Answer({"entries": entries}, "\n\n".join(map(written_text, entries)))
