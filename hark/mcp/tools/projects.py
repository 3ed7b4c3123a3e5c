"""Finding the project."""

from uuid import UUID

from pydantic import Field

from hark.mcp.arguments import Arguments
from hark.mcp.tool import Answer, Call, tool
from hark.projects.access import get_project, list_memberships, list_projects
from hark.projects.models import Project
from hark.projects.present import project_json
from hark.text.markdown import inline


@tool(read_only=True)
def list_workspaces(call: Call, arguments: Arguments) -> Answer:
    """List your Hark workspaces and your role in each."""
    workspaces = [
        {"id": str(each.workspace_id), "name": each.workspace.name, "role": each.role}
        for each in list_memberships(call.actor)
    ]
    lines = [f"- {inline(each['name'])} ({each['role']}; id {each['id']})" for each in workspaces]
    return Answer({"workspaces": workspaces}, "\n".join(lines) or "You are in no workspace.")


class ListVentures(Arguments):
    workspace_id: UUID | None = None
    query: str = Field("", description="Part of a name or code")


@tool(read_only=True)
def list_ventures(call: Call, arguments: ListVentures) -> Answer:
    """List the projects (ventures) you can reach. A repository's own code is in .hark/project or
    in AGENTS.md."""
    projects = list_projects(call.actor)
    if arguments.workspace_id:
        projects = projects.filter(workspace_id=arguments.workspace_id)
    query = arguments.query.strip().casefold()
    found = [project for project in projects if query in str(project).casefold()]
    text = "\n".join(f"- {_line(project)}" for project in found) or "No project matches."
    return Answer({"ventures": [project_json(project) for project in found]}, text)


class GetVenture(Arguments):
    id_or_code: str


@tool(read_only=True)
def get_venture(call: Call, arguments: GetVenture) -> Answer:
    """Get one project's name, trust level and web address."""
    project = get_project(call.actor, arguments.id_or_code)
    return Answer(project_json(project), _line(project))


def _line(project: Project) -> str:
    facts = f"{project.trust_level} trust; id {project.pk}"
    return f"{project.code} {inline(project.name)} ({facts}) {project.url}"
