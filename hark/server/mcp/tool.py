"""What a tool is: typed arguments in, one answer in JSON and in Markdown out."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, TypeVar, get_type_hints

from mcp import types

from hark.server.accounts.actor import Actor
from hark.server.accounts.quotas import check_monthly_cap
from hark.server.mcp.arguments import Arguments, OnProject
from hark.server.projects.access import Access, get_access
from hark.server.records.models import Record
from hark.server.work.models import Session
from hark.server.work.sessions import receipts
from hark.server.work.sessions.lifecycle import CallInfo, for_reading, locate

A = TypeVar("A", bound=Arguments)


class Answer(NamedTuple):
    """Some clients show the model only `json` and others only `text`, so each is complete."""

    json: Mapping[str, Any]
    text: str

    def adding(self, paragraph: str, **fields: object) -> "Answer":
        return Answer({**self.json, **fields}, f"{self.text}\n\n{paragraph}")


@dataclass
class Call:
    actor: Actor
    tool: str
    info: CallInfo
    reached: Access | None = None  # what `access` found

    def access(
        self, arguments: OnProject, *, is_ending: bool = False, joins: bool = True
    ) -> Access:
        """Find the project. A call that ends a session is never capped: its work would be lost."""
        access = get_access(self.actor, arguments.venture)
        if not is_ending:
            check_monthly_cap(self.actor, access.project.workspace_id)
        self.reached = locate(access, self.info, repo=getattr(arguments, "repo", ""), joins=joins)
        return self.reached

    @cached_property
    def session(self) -> Session | None:
        """The caller's session on the project that was reached. A write finds its own."""
        return for_reading(self.reached, self.info) if self.reached else None

    def note_reading(self, records: list[Record], *, with_pending: bool = False) -> None:
        if self.session:
            receipts.note_reading(self.session, self.tool, records, with_pending=with_pending)


@dataclass(frozen=True)
class Tool:
    name: str
    title: str
    description: str
    arguments: type[Arguments]
    run: Callable[[Call, Any], Answer]
    read_only: bool

    @cached_property
    def listing(self) -> types.Tool:
        # No tool overwrites or deletes, a repeated write returns the first, and none leaves Hark.
        hints = types.ToolAnnotations(read_only_hint=self.read_only, open_world_hint=False)
        if not self.read_only:
            hints.destructive_hint = False
        return types.Tool(
            name=self.name,
            title=self.title,
            description=self.description,
            input_schema=self.arguments.input_schema(),
            annotations=hints,
        )


def tool(title: str, *, read_only: bool) -> Callable[[Callable[[Call, A], Answer]], Tool]:
    """Make a tool from a function: its name, its docstring and the type of its `arguments`."""

    def declare(run: Callable[[Call, A], Answer]) -> Tool:
        description = " ".join((inspect.getdoc(run) or "").split())
        arguments = get_type_hints(run)["arguments"]
        return Tool(run.__name__, title, description, arguments, run, read_only)

    return declare
