"""Features and their checklists."""

from typing import Any, Literal

from pydantic import Field

from hark.server.mcp.arguments import OnProject, Write
from hark.server.mcp.tool import Answer, Call, tool
from hark.server.records.fields import Content
from hark.server.records.reading.present import record_json
from hark.server.records.writing.result import written_json
from hark.server.telling.entries import entries_text, headline, written_text
from hark.server.work.plan import features
from hark.server.work.sessions.receipts import note_reading

STEPS_LISTED = 200
_OF_A_STEP = ("id", "ref", "kind", "title", "acceptance", "label", "parent", "reported_done")


class AddFeature(Write):
    name: str
    description: str = Field("", description="What an agent should know before working there")
    scope_paths: list[str] = []
    checklist: list[str] = []


@tool("Propose a feature", read_only=False)
def add_feature(call: Call, arguments: AddFeature) -> Answer:
    """Propose a feature with its steps. A known name revises it and adds steps."""
    content = Content(
        title=arguments.name, body=arguments.description, scope_paths=arguments.scope_paths
    )
    written = features.add_feature(call.access(arguments), content, arguments.checklist, call.info)
    feature = written_json(written[0])
    steps = [_step(record_json(each.record, cut=True)) for each in written[1:]]
    lines = [written_text(feature), *(f"- {headline(each)}" for each in steps)]
    return Answer({**feature, **({"checklist": steps} if steps else {})}, "\n".join(lines))


class MoveStatus(Write):
    feature: str = Field(description="Name or ref")
    status: Literal["planned", "in_progress", "shipped"]


@tool("Move a feature", read_only=False)
def move_feature_status(call: Call, arguments: MoveStatus) -> Answer:
    """Propose a feature's new status."""
    access = call.access(arguments)
    record = written_json(
        features.move_status(access, arguments.feature, arguments.status, call.info)
    )
    return Answer(record, written_text(record))


class ListChecklist(OnProject):
    feature: str = Field("", description="Name or ref. Default: every step")


@tool("List a checklist", read_only=True)
def list_checklist(call: Call, arguments: ListChecklist) -> Answer:
    """A feature's steps, open and done."""
    access = call.access(arguments)
    read = list(features.checklist(access, arguments.feature)[: STEPS_LISTED + 1])
    steps = read[:STEPS_LISTED]
    note_reading(access, call.info, "list_checklist", steps)
    entries = [_step(record_json(each, cut=True)) for each in steps]
    text = entries_text(entries, none="No step is in force. Proposed ones are in list_candidates.")
    if read[STEPS_LISTED:]:
        more = "There are more steps; name a feature."
        return Answer({"entries": entries, "note": more}, f"{text}\n{more}")
    return Answer({"entries": entries}, text)


class Toggle(Write):
    label: str = Field(description="The step's text or ref")
    done: bool = True
    evidence: list[str] = Field([], description="Commit hashes")


@tool("Tick a step", read_only=False)
def toggle_checklist_item(call: Call, arguments: Toggle) -> Answer:
    """Report a step done, or open again."""
    written = features.toggle(
        call.access(arguments),
        arguments.label,
        done=arguments.done,
        evidence=arguments.evidence,
        call_info=call.info,
    )
    record = written_json(written)
    return Answer(record, written_text(record))


def _step(record: Any) -> dict[str, Any]:
    state = {"applicability": record["applicability"], "done": record.get("done", False)}
    return {name: record[name] for name in _OF_A_STEP if name in record} | state
