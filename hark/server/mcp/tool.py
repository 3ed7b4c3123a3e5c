"""What a tool is: typed arguments in, one answer in JSON and in Markdown out."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, TypeVar, get_type_hints

from mcp import types

from hark.server.accounts.actor import Actor
from hark.server.accounts.quotas import check_monthly_cap
from hark.server.mcp.arguments import Arguments, OnProject
from hark.server.projects.access import Access, get_access
from hark.server.work.sessions.lifecycle import CallInfo, locate

A = TypeVar("A", bound=Arguments)


class Answer(NamedTuple):
    """Some clients show the model only `json` and others only `text`, so each is complete."""

    json: Mapping[str, Any]
    text: str


@dataclass(frozen=True)
class Call:
    actor: Actor
    info: CallInfo
    reached: list[Access] = field(default_factory=list)  # for the news that follows the answer

    def access(
        self, arguments: OnProject, *, is_ending: bool = False, joins: bool = True
    ) -> Access:
        """Find the project. A call that ends a session is never capped: its work would be lost."""
        access = get_access(self.actor, arguments.venture)
        if not is_ending:
            check_monthly_cap(self.actor, access.project.workspace_id)
        access = locate(access, self.info, repo=getattr(arguments, "repo", ""), joins=joins)
        self.reached.append(access)
        return access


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
