"""Projects and tokens."""

from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from hark.server.accounts.tokens import create_token
from hark.server.api import serializers
from hark.server.api.auth import access_of, actor_of, person_of
from hark.server.api.schema import ProjectList, TokenJSON, returns
from hark.server.projects.access import get_project, list_projects
from hark.server.projects.actions import create_project, set_trust_level
from hark.server.projects.present import ProjectJSON, project_json
from hark.server.projects.trust import TrustLevel


class Projects(APIView):
    @extend_schema(operation_id="projects_list", responses=returns(ProjectList))
    def get(self, request: Request) -> Response:
        projects = [project_json(project) for project in list_projects(actor_of(request))]
        return Response(ProjectList(results=projects, next=None))

    @extend_schema(request=serializers.NewProject, responses={201: returns(ProjectJSON)})
    def post(self, request: Request) -> Response:
        """Needs a person."""
        actor = person_of(request)
        data = serializers.NewProject.read(request.data)
        project = create_project(actor, name=data["name"], workspace_id=data.get("workspace"))
        return Response(project_json(project), status=201)


class OneProject(APIView):
    @extend_schema(responses=returns(ProjectJSON))
    def get(self, request: Request, code: str) -> Response:
        return Response(project_json(access_of(request, code).project))

    @extend_schema(request=serializers.ProjectChange, responses=returns(ProjectJSON))
    def patch(self, request: Request, code: str) -> Response:
        """Needs a person."""
        person_of(request)
        access = access_of(request, code)
        data = serializers.ProjectChange.read(request.data)
        set_trust_level(access, level=TrustLevel(data["trust_level"]))
        return Response(project_json(access.project))


class Tokens(APIView):
    @extend_schema(request=serializers.NewToken, responses={201: returns(TokenJSON)})
    def post(self, request: Request) -> Response:
        """Needs a person. The token is returned this once."""
        actor = person_of(request)
        data = serializers.NewToken.read(request.data)
        project = get_project(actor, data["project"]) if data.get("project") else None
        token, secret = create_token(
            actor,
            name=data["name"],
            can_write="write" in data["scopes"],
            project_id=project.pk if project else None,
            expires_at=data.get("expires_at"),
            service=data.get("service", ""),
        )
        result = TokenJSON(
            id=str(token.pk),
            name=token.name,
            scopes=["read", "write"] if token.can_write else ["read"],
            project=project.code if project else None,
            token=secret,
        )
        if token.expires_at:
            result["expires_at"] = token.expires_at.isoformat()
        if token.service:
            result["service"] = token.service
        return Response(result, status=201, headers={"Cache-Control": "no-store"})
