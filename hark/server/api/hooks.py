"""The routes that only hooks call. They are internal, and change between minor releases.

All but the brief run in the background or carry a session's end, so no monthly cap counts them.
"""

from typing import Any

from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from hark.common.errors import Conflict
from hark.common.names import RELEASE_HEADER, VERSION, release_mismatch
from hark.common.text.exported import checksum
from hark.server.accounts.actor import Right
from hark.server.api import serializers
from hark.server.api.auth import access_of, actor_of
from hark.server.projects.access import get_access
from hark.server.repos.actions import linked_repositories
from hark.server.telling.brief import get_brief, is_surely_heard
from hark.server.telling.feed import feed_tags, get_feed
from hark.server.telling.request import BriefRequest
from hark.server.work.reports.capture import HookEvent, capture
from hark.server.work.sessions.lifecycle import CallInfo, locate


class HookView(APIView):
    schema = None


class Links(HookView):
    def get(self, request: Request, code: str) -> Response:
        """Return what hooks recognise the project's checkouts by, without the server's paths."""
        access = get_access(actor_of(request), code)
        access.require(Right.READ)
        project = access.project
        linked = linked_repositories(project)
        remotes = {project.remote, *(repository.known_as for repository in linked)} - {""}
        folders = [checksum(repo.location) for repo in linked if not repo.is_remote]
        return Response({"name": project.name, "remotes": sorted(remotes), "folders": folders})


class Brief(HookView):
    def post(self, request: Request, code: str) -> Response:
        access = access_of(request, code)
        if mismatch := release_mismatch(client=request.headers.get(RELEASE_HEADER), server=VERSION):
            raise Conflict(mismatch)
        data = serializers.BriefWanted.read(request.data)
        access = locate(access, _call_info(data))
        wanted = BriefRequest(mode=data["mode"], branch=data.get("branch", ""), by_hook=True)
        brief = get_brief(access, wanted, _call_info(data))
        result = {
            "session_id": brief.json["session_id"],
            "text": brief.text,
            "told": brief.told if is_surely_heard(data["harness"]) else {},
            "position": brief.position,
            "tags": feed_tags(access),
            "may_propose": Right.PROPOSE in access.rights,
        }
        return Response(result, headers={RELEASE_HEADER: VERSION})


class Feed(HookView):
    def get(self, request: Request, code: str) -> Response:
        access = get_access(actor_of(request), code)
        return Response(get_feed(access, serializers.FeedTags.read(request.GET)))


class Activity(HookView):
    def post(self, request: Request, code: str) -> Response:
        """Store a session's events. One whose id has been seen before is skipped."""
        access = get_access(actor_of(request), code)
        data = serializers.HookEvents.read(request.data)
        access = locate(access, _call_info(data))
        events = [HookEvent(**event) for event in data["events"]]
        place = {"branch": data.get("branch", ""), "checkout": data["checkout_mark"]}
        answers = capture(access, _call_info(data), events, **place)
        return Response({"answers": answers}) if answers else Response(status=204)


def _call_info(data: dict[str, Any]) -> CallInfo:
    names = ("conversation", "harness", "session_id")
    return CallInfo(**{name: data.get(name, "") for name in names}, checkout=data.get("checkout"))
