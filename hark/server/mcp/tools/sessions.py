"""Starting and ending a piece of work."""

from dataclasses import replace
from typing import Any

from pydantic import Field, field_validator

from hark.common.text.for_agents import quoted
from hark.common.text.plain import excerpt
from hark.server.mcp.arguments import Arguments, InRepository, Write, with_fields
from hark.server.mcp.tool import Answer, Call, tool
from hark.server.records.fields import FIELDS, HANDOFF_FIELDS, Content
from hark.server.records.reading.present import record_json
from hark.server.records.reading.refs import parse_ref
from hark.server.records.writing.result import written_json
from hark.server.telling.brief import get_brief, switch_project
from hark.server.telling.entries import entries_text, written_text
from hark.server.telling.request import BriefRequest, Depth, Mode
from hark.server.work.models import LineCheck
from hark.server.work.reports import drafts, handoffs, lessons
from hark.server.work.sessions import lifecycle


class GetBrief(InRepository):
    task: str = Field("", description="What you are about to do; picks the relevant rules")
    paths: list[str] = Field([], description="Files you expect to touch")
    branch: str = Field("", description="Your git branch")
    mode: Mode = Field("code", description="qa: rules only, no session. plan: rules and plan")
    depth: Depth = "compact"


@tool("Get the brief", read_only=True)
def get_agent_brief(call: Call, arguments: GetBrief) -> Answer:
    """Call this first. Returns the team's rules, the plan, recent work and the last handoff, each
    labelled, and a session_id to send with every later call."""
    request = BriefRequest(**arguments.model_dump(exclude={"venture", "session_id", "repo"}))
    brief = get_brief(call.access(arguments, joins=False), request, call.info)
    return Answer(brief.json, brief.text)


@tool("Switch project", read_only=False)
def switch_venture(call: Call, arguments: Write) -> Answer:
    """Move to another project: stops your session, drafting its handoff, and returns the new
    project's brief and session_id."""
    brief = switch_project(call.access(arguments, joins=False), call.info)
    return Answer(brief.json, brief.text)


class Handoff(Write):
    what_i_did: str = ""

    def content(self) -> Content:
        return replace(super().content(), body=self.what_i_did)


@with_fields(FIELDS[name] for name in ("what_changed", "whats_next", "watch_out_for"))
class HandoffCorrections(Handoff):
    pass


@with_fields([*HANDOFF_FIELDS, FIELDS["closes"]])
class EndSession(Handoff):
    what_i_did: str = Field(...)
    supersedes: str = Field("", description="Ref of an earlier handoff that this corrects")

    @field_validator("lessons", mode="before", check_fields=False)
    @classmethod
    def _take_objects_too(cls, sent: Any) -> Any:
        def as_text(item: Any) -> Any:
            if not isinstance(item, dict):
                return item
            place = [f"{item['path']}:{item['line']}"] if item.keys() >= {"path", "line"} else []
            rest = [
                each for name, each in item.items() if not place or name not in ("path", "line")
            ]
            return " ".join(each for each in [*rest, *place] if isinstance(each, str))

        return [as_text(item) for item in sent] if isinstance(sent, list) else sent


@tool("Hand off", read_only=False)
def end_session(call: Call, arguments: EndSession) -> Answer:
    """Call this before you stop. Writes the handoff that the next agent reads and ends your
    session. One item a line. Summarise: no code, prompts or command output."""
    written = handoffs.end_session(
        call.access(arguments, is_ending=True),
        arguments.content(),
        call.info,
        supersedes=arguments.supersedes,
    )
    record = written_json(written)
    reports = [_lesson_json(each) for each in lessons.report_on(written.record)]
    notes = [f"Lesson {each['lesson']}: {each['note']}" for each in reports if each["note"]]
    if unknown := [each for each in written.revision.features_touched if not parse_ref(each)]:
        record["advice"] = f"No feature is called {quoted(excerpt(', '.join(unknown), 200))}."
    checks = {"lesson_checks": reports} if reports else {}
    return Answer({**record, **checks}, "\n".join([written_text(record), *notes]))


def _lesson_json(lesson: lessons.Lesson) -> dict[str, Any]:
    refs = [each.handoff.ref for each in lesson.earlier[:10]]
    notes = [f"{lesson.check.get_outcome_display()}."] if lesson.check else []
    notes += [f"It recurs ({', '.join(refs)}); a person can make it a convention."] if refs else []
    return {
        "lesson": lesson.index + 1,
        "cites": lesson.citation and lesson.citation[0],
        "found": lesson.check and lesson.check.outcome == LineCheck.Outcome.FOUND,
        "also_in": refs,
        "note": " ".join(notes),
    }


class CloseSession(Arguments):
    reason: str = ""
    session_id: str = ""


@tool("Close a session", read_only=False)
def close_session(call: Call, arguments: CloseSession) -> Answer:
    """End your session without a handoff, when nothing is worth passing on."""
    session = lifecycle.close(call.actor, call.info, reason=arguments.reason)
    if session is None:
        return _nothing_closed()
    return Answer({"closed": True, "session_id": str(session.pk)}, "The session is closed.")


@tool("Note a stop", read_only=False)
def session_stopped(call: Call, arguments: Write) -> Answer:
    """Report that a session stopped without end_session. Hark drafts a handoff from what it wrote
    and committed."""
    session = drafts.stop_session(call.access(arguments, is_ending=True), call.info)
    if session is None:
        return _nothing_closed()
    result = {"closed": True, "session_id": str(session.pk)}
    if draft := session.open_draft:
        record = record_json(draft)
        text = f"The session is closed, with a draft.\n{entries_text([record], none='')}"
        return Answer({**result, "draft": record}, text)
    return Answer(result, "The session is closed. Nothing happened in it that needs a handoff.")


@tool("Confirm a handoff", read_only=False)
def confirm_handoff(call: Call, arguments: HandoffCorrections) -> Answer:
    """Turn the draft handoff in your brief into an ordinary one. Send only the fields to correct.
    This is not a person's acceptance."""
    written = handoffs.confirm_draft(
        call.access(arguments, is_ending=True), arguments.content(), call.info
    )
    record = written_json(written)
    return Answer(record, written_text(record))


def _nothing_closed() -> Answer:
    note = "No session was closed: none is open, or several are and no session_id says which."
    return Answer({"closed": False, "note": note}, note)
