"""Files in, and archives out."""

from functools import partial
from typing import Any
from uuid import UUID

from django.http import StreamingHttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from hark.common.errors import NotFound
from hark.server.api import serializers
from hark.server.api.auth import access_of, actor_of, in_checkout, person_of
from hark.server.api.schema import returns
from hark.server.core import clock
from hark.server.core.downloads import download
from hark.server.projects.access import Access, access_to, find_memory, get_access
from hark.server.repos.names import repo_with_key
from hark.server.transfer.archives.writing import write_archive
from hark.server.transfer.imports import accepting, receiving
from hark.server.transfer.imports.present import BatchJSON, batch_json

JSON_LINES = "application/jsonl"


class Imports(APIView):
    @extend_schema(request=serializers.NewImport, responses={202: returns(BatchJSON)})
    def post(self, request: Request, code: str) -> Response:
        access = access_of(request, code)
        data = serializers.NewImport.read(request.data)
        access = in_checkout(access, data)
        if data["from_repository"]:
            batch = receiving.import_repository(access)
        else:
            batch = receiving.start_batch(access, **_part(data), origin=_origin(access, data))
        return Response(batch_json(access.actor, batch), status=202)


class OneImport(APIView):
    @extend_schema(responses=returns(BatchJSON))
    def get(self, request: Request, batch: UUID) -> Response:
        actor = actor_of(request)
        return Response(batch_json(actor, receiving.get_batch(actor, batch)))


class ImportFiles(APIView):
    @extend_schema(request=serializers.ImportPart, responses={202: returns(BatchJSON)})
    def post(self, request: Request, batch: UUID) -> Response:
        actor = actor_of(request)
        unfinished = receiving.get_batch(actor, batch)
        data = serializers.ImportPart.read(request.data)
        extended = receiving.add_part(actor, unfinished, **_part(data))
        return Response(batch_json(actor, extended), status=202)


class AcceptImport(APIView):
    @extend_schema(request=serializers.ImportVerdict, responses=returns(BatchJSON))
    def post(self, request: Request, batch: UUID) -> Response:
        """Needs a person. A job applies it, and `state` then reads `done`."""
        actor = person_of(request)
        judged = receiving.get_batch(actor, batch)
        data = serializers.ImportVerdict.read(request.data)
        accepting.accept_batch(actor, judged, groups=accepting.default_groups(**data))
        return Response(batch_json(actor, judged))


# No monthly cap counts these two: leaving must always be possible.
class Archive(APIView):
    @extend_schema(responses={(200, JSON_LINES): OpenApiTypes.BINARY})
    def get(self, request: Request, code: str) -> StreamingHttpResponse:
        return _archive(get_access(actor_of(request), code))


class MemoryArchive(APIView):
    @extend_schema(responses={(200, JSON_LINES): OpenApiTypes.BINARY})
    def get(self, request: Request) -> StreamingHttpResponse:
        memory = find_memory(actor_of(request))
        if memory is None:
            raise NotFound("Your personal memory is empty.")
        return _archive(access_to(actor_of(request), memory))


def _archive(access: Access) -> StreamingHttpResponse:
    project = access.project
    name = f"hark-{'memory' if project.is_personal else project.code}-{clock.now():%Y-%m-%d}.jsonl"
    return download(name, JSON_LINES, partial(write_archive, access))


def _part(data: dict[str, Any]) -> dict[str, Any]:
    return {
        "files": [(file["path"], file["content"]) for file in data["files"]],
        "skipped": [(file["path"], file["reason"]) for file in data["skipped"]],
        "gone": data["gone"],
        "more": data["more"],
        "read_as": data["read_as"],
    }


def _origin(access: Access, data: dict[str, Any]) -> str:
    """Name the files' source: the linked remote, else the checkout's first, else its folder."""
    remotes = [name for name in data.get("checkout", []) if "/" in name]
    linked = repo_with_key(access.project, access.repo).remote
    return linked if linked in remotes else next(iter(remotes), data.get("folder", ""))
