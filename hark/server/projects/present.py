"""A project's one JSON form, shared by REST and MCP."""

from typing_extensions import TypedDict

from hark.server.projects.models import Project


class ProjectJSON(TypedDict):
    id: str
    code: str
    name: str
    workspace_id: str
    trust_level: str
    draft: bool
    archived: bool
    remote: str | None
    url: str


def project_json(project: Project) -> ProjectJSON:
    return {
        "id": str(project.id),
        "code": project.code,
        "name": project.name,
        "workspace_id": str(project.workspace_id),
        "trust_level": project.trust_level,
        "draft": project.is_draft,
        "archived": project.is_archived,
        "remote": project.remote or None,
        "url": project.url,
    }
