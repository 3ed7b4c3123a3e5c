"""The part of a brief on open sessions: this one so far, and others on the same files."""

from collections import defaultdict
from typing import Any
from uuid import UUID

from django.db.models import QuerySet

from hark.common.text import globs
from hark.common.text.for_agents import inline, quoted
from hark.common.text.sentences import cut_at_a_word
from hark.server.core.fast import Param, compiled_query
from hark.server.telling.budget import Item, JsonValue, Part
from hark.server.telling.request import BriefRequest
from hark.server.work.models import Activity, Session

SECTION = "Open sessions: captured by hooks, unverified"

OTHERS = 3
FILES = 6
_NEWEST_READ = 2000


def sessions_part(session: Session, request: BriefRequest) -> Part:
    edited: dict[UUID, dict[str, None]] = defaultdict(dict)  # ordered sets, newest first
    own: dict[str, str] = {}
    for session_id, kind, value, result in _captured(project=session.project_id, repo=session.repo):
        if kind == Activity.Kind.EDIT:
            edited[session_id][value] = None
        elif session_id == session.pk:
            line = f"ran {value}: {result}" if kind == Activity.Kind.TEST else f"commit {value[:8]}"
            own.setdefault(value, cut_at_a_word(line, 40))

    items = []
    mine = list(edited.pop(session.pk, {}))
    if mine or own:
        items.append(_item("This session", mine, {"also": list(own.values())[:4]}))
    paths = [*request.paths, *mine[:50]]
    others = Session.objects.filter(pk__in=edited).select_related("user") if edited else None
    for other in others.order_by("-last_seen_at") if others is not None else []:
        if paths:
            files = [path for path in edited[other.pk] if globs.overlap(paths, [path])]
        else:  # at its start a session has no files, but may be taking over on this branch
            is_open_book = session.project.shows_unreviewed
            files = (
                list(edited[other.pk]) if is_open_book and other.branch == session.branch else []
            )
        if files and len(items) <= OTHERS:
            joinable = (
                {"session_id": str(other.pk)}
                if (other.user_id, other.first_user) == (session.user_id, session.first_user)
                else {}
            )
            items.append(
                _item(
                    cut_at_a_word(f"{other.agent_name}, for {other.user_name}", 50), files, joinable
                )
            )
    return Part(
        name="open sessions",
        share=10,
        items=items,
        total=len(items),
        read_with="get_agent_brief depth=full",
    )


@compiled_query
def _captured(project: Param, repo: Param) -> QuerySet[Activity, tuple[UUID, str, str, str]]:
    captured = Activity.objects.filter(
        session__project=project, session__ending="", session__repo=repo
    )
    newest = captured.filter(kind__in=Activity.WORK).order_by("-at")
    return newest.values_list("session", "kind", "value", "result")[:_NEWEST_READ]


def _item(who: str, files: list[str], facts: dict[str, Any]) -> Item:
    shown = [cut_at_a_word(path, 60) for path in files[:FILES]]
    value = {"who": who, "acceptance": "proposed", "edited": shown}
    value |= {name: fact for name, fact in {**facts, "more": len(files[FILES:])}.items() if fact}
    parts = [f"edited {', '.join(map(quoted, shown))}"] if shown else []
    parts += [f"{value['more']} more files"] if "more" in value else []
    parts += map(inline, facts.get("also", []))
    parts += [f"to take over, use its id {facts['session_id']}"] if "session_id" in facts else []
    line = f"- [Proposed] {inline(who)}: {'; '.join(parts)}"
    return Item(section=SECTION, line=line, json_values=[JsonValue("sessions", value)])
