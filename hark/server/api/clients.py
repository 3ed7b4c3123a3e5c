"""What the `hark` command needs beyond the MCP tools."""

from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from hark.common.names import RELEASE_HEADER, VERSION, release_mismatch
from hark.server.api import serializers
from hark.server.api.auth import access_of, actor_of, in_checkout
from hark.server.api.schema import CallerJSON, FilesJSON, returns
from hark.server.projects.access import proposing_in
from hark.server.records.reading.present import found_json
from hark.server.records.search.finding import rules_covering
from hark.server.repos.actions import refresh
from hark.server.transfer.exports.files import get_files, is_in_ledger
from hark.server.work.stories import reading
from hark.server.work.stories.present import story_json


class Caller(APIView):
    @extend_schema(responses=returns(CallerJSON))
    def get(self, request: Request) -> Response:
        actor = actor_of(request)
        can_write = bool(proposing_in(actor))
        caller = CallerJSON(name=actor.name, client=actor.client, can_write=can_write)
        if actor.expires_at:
            caller["expires_at"] = actor.expires_at.isoformat()
        if actor.expiry_notice:
            caller["notice"] = actor.expiry_notice
        if RELEASE_HEADER not in request.headers and "User-Agent" not in request.headers:
            # Only the client of an earlier release sends neither, and its doctor shows a notice.
            caller["notice"] = release_mismatch(client=None, server=VERSION)
        return Response(caller, headers={RELEASE_HEADER: VERSION})


class Files(APIView):
    @extend_schema(parameters=[serializers.Stamps], responses=returns(FilesJSON))
    def get(self, request: Request, code: str) -> Response:
        """The exported files' text. Of AGENTS.md, only what goes between the markers."""
        access = access_of(request, code)
        query = serializers.Stamps.read(request.GET)
        result = FilesJSON(files=get_files(in_checkout(access, query)))
        for stamp in query.get("stamp", []):
            position, event_hash = stamp.split(":")
            if not is_in_ledger(access.project, (int(position), event_hash)):
                result.setdefault("unknown_stamps", []).append(event_hash)
        return Response(result)


class Why(APIView):
    schema = None  # only `hark why` calls it

    def post(self, request: Request, code: str) -> Response:
        data = serializers.Why.read(request.data)
        access = in_checkout(access_of(request, code), data)
        rules = rules_covering(access, data["path"])
        refresh(access.project, access.repo)
        unreviewed = access.project.shows_unreviewed
        stories = reading.of_hashes(access, data["commits"], unreviewed=unreviewed)
        sessions = [part.session for story in stories for part in story.parts]
        return Response(
            {
                "rules": list(map(found_json, rules)),
                "commits": list(map(story_json, stories)),
                "conversations": {
                    str(session.pk): session.conversation
                    for session in sessions
                    if session.user == access.actor.user
                },
            }
        )
