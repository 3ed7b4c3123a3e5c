"""The nine tools that programs written for the hosted service call by name.

Each is a thin form of one of the listed tools, and they are listed only where HARK_MCP_TOOLS=all.
"""

from typing import Literal

from pydantic import Field

from hark.server.mcp.arguments import Arguments, Moment, OnProject, Write, with_fields
from hark.server.mcp.tool import Answer, Call, tool
from hark.server.mcp.tools.projects import project_line, project_with_repos
from hark.server.mcp.tools.reading import STEPS_LISTED, paged, records_answer, step_json
from hark.server.mcp.tools.sessions import Handoff, nothing_closed
from hark.server.mcp.tools.writing import written_answer
from hark.server.projects.access import get_project
from hark.server.records.fields import FIELDS, Content
from hark.server.records.reading import queries
from hark.server.records.reading.present import record_json
from hark.server.records.writing.result import written_json
from hark.server.telling.brief import get_brief
from hark.server.telling.entries import entries_text, headline, written_text
from hark.server.telling.request import BriefRequest
from hark.server.work.plan import features
from hark.server.work.reports import drafts, handoffs


class GetVenture(Arguments):
    id_or_code: str


@tool("Get a project", read_only=True)
def get_venture(call: Call, arguments: GetVenture) -> Answer:
    """Get one project's name, trust level and web address."""
    project = get_project(call.actor, arguments.id_or_code)
    return Answer(project_with_repos(project), project_line(project))


@tool("Switch project", read_only=False)
def switch_venture(call: Call, arguments: Write) -> Answer:
    """Move to another project: stops your session, drafting its handoff, and returns the new
    project's brief and session_id."""
    access = call.access(arguments, joins=False)
    drafts.leave_for(access, call.info)
    brief = get_brief(access, BriefRequest(), call.info)
    return Answer(brief.json, brief.text)


@tool("Note a stop", read_only=False)
def session_stopped(call: Call, arguments: Write) -> Answer:
    """Report that a session stopped without end_session. Hark drafts a handoff from what it wrote
    and committed."""
    session = drafts.stop_session(call.access(arguments, is_ending=True), call.info)
    if session is None:
        return nothing_closed()
    result = {"closed": True, "session_id": str(session.pk)}
    if draft := session.open_draft:
        record = record_json(draft)
        text = f"The session is closed, with a draft.\n{entries_text([record], none='')}"
        return Answer({**result, "draft": record}, text)
    return Answer(result, "The session is closed. Hark saw no work in it, and drafted no handoff.")


@with_fields(FIELDS[name] for name in ("what_changed", "whats_next", "watch_out_for"))
class HandoffCorrections(Handoff):
    pass


@tool("Confirm a handoff", read_only=False)
def confirm_handoff(call: Call, arguments: HandoffCorrections) -> Answer:
    """Turn the draft handoff in your brief into an ordinary one. Send only the fields to correct.
    This is not a person's acceptance."""
    access = call.access(arguments, is_ending=True)
    return written_answer(handoffs.confirm_draft(access, arguments.content(), call.info))


class ListEntries(OnProject):
    kind: str = ""
    status: Literal["candidate", "accepted", "rejected", "all"] | None = None
    since: Moment | None = Field(None, description="ISO date or time")
    limit: int = Field(20, ge=1, le=200)
    cursor: str = ""


@tool("List entries", read_only=True)
def list_journal_entries(call: Call, arguments: ListEntries) -> Answer:
    """List records, newest first, with shortened text. Without status, only what is in force."""
    access = call.access(arguments)
    records = queries.list_records(
        access,
        kind=arguments.kind,
        status=arguments.status or "",
        since=arguments.since,
    )
    page = queries.page_of(records, cursor=arguments.cursor, limit=arguments.limit)
    pending = arguments.status == "candidate"
    none = "No entry of this project matches."
    return paged(records_answer(call, page.items, none=none, pending=pending), page.next_cursor)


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
    steps = [step_json(step.record) for step in written[1:]]
    lines = [written_text(feature), *(f"- {headline(step)}" for step in steps)]
    return Answer({**feature, **({"checklist": steps} if steps else {})}, "\n".join(lines))


class MoveStatus(Write):
    feature: str = Field(description="Name or ref")
    status: Literal["planned", "in_progress", "shipped"]


@tool("Move a feature", read_only=False)
def move_feature_status(call: Call, arguments: MoveStatus) -> Answer:
    """Propose a feature's new status."""
    access = call.access(arguments)
    return written_answer(
        features.move_status(access, arguments.feature, arguments.status, call.info)
    )


class ListChecklist(OnProject):
    feature: str = Field("", description="Name or ref. Default: every step")


@tool("List a checklist", read_only=True)
def list_checklist(call: Call, arguments: ListChecklist) -> Answer:
    """A feature's steps, open and done."""
    access = call.access(arguments)
    read = list(features.checklist(access, arguments.feature)[: STEPS_LISTED + 1])
    steps = read[:STEPS_LISTED]
    call.note_reading(steps)
    entries = list(map(step_json, steps))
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
    return written_answer(written)
