"""Finding the project."""

from typing import Any
from uuid import UUID

from pydantic import Field, field_validator

from hark.common.text.for_agents import inline
from hark.server.mcp.arguments import Arguments
from hark.server.mcp.tool import Answer, Call, tool
from hark.server.projects.access import list_memberships, list_projects
from hark.server.projects.models import Project, State
from hark.server.projects.present import project_json
from hark.server.repos.names import has_several, repos_of
from hark.server.work.onboarding import Outline, propose_project

_ASK_USER = (
    "Give the user review_url, where they confirm the project and its repository. Then ask them "
    "for one constraint that the code cannot show, and record it as a decision, with their reason."
)


@tool("List workspaces", read_only=True)
def list_workspaces(call: Call, arguments: Arguments) -> Answer:
    """List your Hark workspaces and your role in each."""
    workspaces = [
        {"id": str(member.workspace_id), "name": member.workspace.name, "role": member.role}
        for member in list_memberships(call.actor)
    ]
    lines = [
        f"- {inline(space['name'])} ({space['role']}; id {space['id']})" for space in workspaces
    ]
    return Answer({"workspaces": workspaces}, "\n".join(lines) or "You are in no workspace.")


class ListVentures(Arguments):
    workspace_id: UUID | None = None
    query: str = ""


@tool("List projects", read_only=True)
def list_ventures(call: Call, arguments: ListVentures) -> Answer:
    """List the projects (ventures) you can reach."""
    projects = list_projects(call.actor).filter(state=State.ACTIVE)
    if arguments.workspace_id:
        projects = projects.filter(workspace_id=arguments.workspace_id)
    query = arguments.query.strip().casefold()
    found = [project for project in projects if query in str(project).casefold()]
    text = (
        "\n".join(f"- {project_line(project)}" for project in found)
        or "No project matches, read-only ones aside."
    )
    return Answer({"ventures": [project_with_repos(project) for project in found]}, text)


class ProposeVenture(Arguments):
    name: str
    summary: str = ""
    repo: str = Field("", description="The git remote's URL")
    local_path: str = Field("", description="Only if Hark runs on this machine")
    current_phase: str = ""
    next_up: list[str] = []
    conventions: list[str] = Field([], description="Standing instructions")
    decisions: list[str] = Field([], description="Each as 'what, because why'")
    workspace_id: UUID | None = None
    idempotency_key: str = ""

    @field_validator("conventions", "decisions", "next_up", mode="before")
    @classmethod
    def _take_objects_too(cls, sent: Any) -> Any:
        def as_text(item: Any) -> Any:
            if not isinstance(item, dict):
                return item
            parts = (item.get(name) for name in ("title", "rationale"))
            return ", because ".join(str(part) for part in parts if part)

        return [as_text(item) for item in sent] if isinstance(sent, list) else sent


@tool("Propose a project", read_only=False)
def propose_venture_from_project(call: Call, arguments: ProposeVenture) -> Answer:
    """For a repository with no Hark project: propose one from its README and code. A person
    confirms it. Then do what ask_user says."""
    outline = Outline(**arguments.model_dump(exclude={"idempotency_key"}))
    project = propose_project(call.actor, outline)
    review_url = project.confirm_url if project.is_draft else project.review_url
    ask_user = _ASK_USER if project.is_draft else "This repository already has this project."
    result = {**project_json(project), "review_url": review_url, "ask_user": ask_user}
    return Answer(result, f"{project_line(project)}\nreview_url: {review_url}\n{ask_user}")


def project_with_repos(project: Project) -> dict[str, Any]:
    repos = [{"name": repo.name, "remote": repo.remote or None} for repo in repos_of(project)]
    return {**project_json(project), **({"repos": repos} if repos[1:] else {})}


def project_line(project: Project) -> str:
    facts = f"{'a draft; ' if project.is_draft else ''}{project.trust_level} trust; id {project.pk}"
    if has_several(project):
        facts += f"; repositories {', '.join(repo.name for repo in repos_of(project))}"
    return f"{project.code} {inline(project.name)} ({facts}) {project.url}"
