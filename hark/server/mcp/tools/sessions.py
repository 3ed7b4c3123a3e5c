"""Starting and ending a piece of work."""

from dataclasses import replace
from typing import Any

from pydantic import Field, field_validator

from hark.common.text.for_agents import quoted
from hark.common.text.plain import excerpt
from hark.server.mcp.arguments import Arguments, InRepository, Write, with_fields
from hark.server.mcp.tool import Answer, Call, tool
from hark.server.records.fields import FIELDS, HANDOFF_FIELDS, Content
from hark.server.records.reading.refs import parse_ref
from hark.server.records.writing.result import written_json
from hark.server.telling.brief import get_brief
from hark.server.telling.entries import written_text
from hark.server.telling.request import BriefRequest, Depth, Mode
from hark.server.work.models import LineCheck
from hark.server.work.reports import handoffs, lessons
from hark.server.work.sessions import lifecycle


class GetBrief(InRepository):
    venture: str = Field(description="Project code, such as V-012")
    repo: str = Field("", description="If there are several: its name, or its remote's URL")
    task: str = Field("", description="What you are about to do")
    paths: list[str] = Field([], description="Files you expect to touch")
    branch: str = Field("", description="Your git branch")
    mode: Mode = Field("code", description="qa: rules only, no session. plan: rules and plan")
    depth: Depth = "compact"


@tool("Get the brief", read_only=True)
def get_agent_brief(call: Call, arguments: GetBrief) -> Answer:
    """Call this first, and to switch project. Returns the team's rules, the plan, the last
    handoff, and a session_id to send with every later call."""
    request = BriefRequest(**arguments.model_dump(exclude={"venture", "session_id", "repo"}))
    access = call.access(arguments, joins=False)
    brief = get_brief(access, request, call.info, may_switch=True)
    return Answer(brief.json, brief.text)


class Handoff(Write):
    what_i_did: str = ""

    def content(self) -> Content:
        return replace(super().content(), body=self.what_i_did)


@with_fields([*HANDOFF_FIELDS, FIELDS["closes"]])
class EndSession(Handoff):
    what_i_did: str = Field("", description="Leave out only to confirm your draft handoff")
    supersedes: str = Field("", description="Ref of an earlier handoff that this corrects")

    @field_validator("lessons", mode="before", check_fields=False)
    @classmethod
    def _take_objects_too(cls, sent: Any) -> Any:
        def as_text(item: Any) -> Any:
            if not isinstance(item, dict):
                return item
            place = [f"{item['path']}:{item['line']}"] if item.keys() >= {"path", "line"} else []
            rest = [
                value for name, value in item.items() if not place or name not in ("path", "line")
            ]
            return " ".join(part for part in [*rest, *place] if isinstance(part, str))

        return [as_text(item) for item in sent] if isinstance(sent, list) else sent


@tool("Hand off", read_only=False)
def end_session(call: Call, arguments: EndSession) -> Answer:
    """Call this before you stop. Writes the handoff for the next agent and ends your
    session. One item a line. Summarise: no code, prompts or command output."""
    access = call.access(arguments, is_ending=True)
    content = arguments.content()
    if content.body.strip():
        written = handoffs.end_session(access, content, call.info, supersedes=arguments.supersedes)
    else:
        written = handoffs.confirm_draft(access, content, call.info)
    record = written_json(written)
    reports = [_lesson_json(lesson) for lesson in lessons.report_on(written.record)]
    notes = [f"Lesson {report['lesson']}: {report['note']}" for report in reports if report["note"]]
    if unknown := [name for name in written.revision.features_touched if not parse_ref(name)]:
        record["advice"] = f"No feature is called {quoted(excerpt(', '.join(unknown), 200))}."
    checks = {"lesson_checks": reports} if reports else {}
    return Answer({**record, **checks}, "\n".join([written_text(record), *notes]))


def _lesson_json(lesson: lessons.Lesson) -> dict[str, Any]:
    refs = [earlier.handoff.ref for earlier in lesson.earlier[:10]]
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
        return nothing_closed()
    return Answer({"closed": True, "session_id": str(session.pk)}, "The session is closed.")


def nothing_closed() -> Answer:
    note = "No session was closed: none is open, or several are and no session_id says which."
    return Answer({"closed": False, "note": note}, note)
