"""An agent proposes a project from what it finds in a repository, and a person confirms it."""

from dataclasses import dataclass, field
from uuid import UUID

from django.db import transaction
from django.db.models import Q

from hark.common import limits
from hark.common.text.remotes import remote_name
from hark.common.text.secrets import scrub
from hark.server.accounts.actor import Actor, Right
from hark.server.accounts.models import Workspace
from hark.server.projects import actions
from hark.server.projects.access import Access, access_to, list_projects
from hark.server.projects.models import Project
from hark.server.records.fields import Content
from hark.server.records.kinds import KINDS
from hark.server.records.writing.request import Origin, WriteRequest, validate_write
from hark.server.records.writing.writer import Writer
from hark.server.repos.linking import link_repository


@dataclass(frozen=True, kw_only=True)
class Outline:
    name: str
    summary: str = ""
    repo: str = ""
    local_path: str = ""
    current_phase: str = ""
    next_up: list[str] = field(default_factory=list)
    conventions: list[str] = field(default_factory=list)
    decisions: list[str] = field(default_factory=list)
    workspace_id: UUID | None = None


@transaction.atomic
def propose_project(actor: Actor, outline: Outline) -> Project:
    """Return the repository's project, making a draft with candidates if it has none."""
    limits.check_text("repo", outline.repo, limits.PATH)
    limits.check_text("local_path", outline.local_path, limits.PATH)
    name = scrub(outline.name).text
    remote = remote_name(outline.repo)
    path = outline.local_path or ("" if remote else outline.repo)
    # Two agents that propose one repository at once take turns.
    workspaces = Workspace.objects.filter(pk__in=actor.user.memberships.values("workspace"))
    list(workspaces.order_by("pk").select_for_update(no_key=True))

    same = Q(remote=remote) | Q(repositories__known_as=remote) if remote else Q(pk=None)
    if path:
        same |= Q(proposed_path=path) | Q(repositories__location=path)
    projects = list_projects(actor).filter(same if remote or path else Q(name__iexact=name.strip()))
    if outline.workspace_id:
        projects = projects.filter(workspace_id=outline.workspace_id)
    if existing := projects.first():
        return existing

    project = actions.create_draft(
        actor, name=name, workspace_id=outline.workspace_id, remote=remote, path=path
    )
    texts = {
        "summary": [outline.summary],
        "phase": [outline.current_phase],
        "next_up": outline.next_up,
        "convention": outline.conventions,
        "decision": outline.decisions,
    }
    access = access_to(actor, project)
    with access.gate(Right.PROPOSE) as gate:
        writer = Writer(gate, access, Origin())
        for kind, given in texts.items():
            for text in filter(str.strip, given):
                writer.write(validate_write(access, _inferred(kind, text)))
    return project


@transaction.atomic
def confirm_project(access: Access, *, name: str, location: str = "") -> None:
    if location:
        link_repository(access, location=location, export=True)
    actions.confirm_draft(access, name=name)


def _inferred(kind: str, text: str) -> WriteRequest:
    what, _, why = text.partition(" because ") if KINDS[kind].is_rule else (text, "", "")
    content = Content(body=what.rstrip(", "), rationale=why, source="Inferred from the repository")
    return WriteRequest(kind=KINDS[kind], content=content, untitled=True)
