"""What the `hark` command and the hooks need beyond the MCP tools."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from hark.accounts.actor import Right
from hark.api import serializers
from hark.api.auth import access_of, actor_of
from hark.api.schema import CallerJSON, FilesJSON, HookBriefJSON, LinksJSON, returns
from hark.briefs.brief import get_brief, is_surely_heard
from hark.briefs.recall import RecallJSON, get_recall, recall_position
from hark.briefs.reminders import RemindersJSON, get_reminders, reminders_tag
from hark.briefs.request import BriefRequest
from hark.exports.files import get_files, is_in_ledger
from hark.projects.access import get_access, proposing_in
from hark.repos.actions import linked_repositories
from hark.text.exported import checksum
from hark.work.sessions.capture import HookEvent, capture
from hark.work.sessions.lifecycle import CallInfo, locate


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
        return Response(caller)


class Files(APIView):
    @extend_schema(parameters=[serializers.Stamps], responses=returns(FilesJSON))
    def get(self, request: Request, code: str) -> Response:
        """The exported files' text. Of AGENTS.md, only what goes between the markers."""
        access = access_of(request, code)
        query = serializers.Stamps.read(request.GET)
        call_info = CallInfo(checkout=query.get("checkout"))
        result = FilesJSON(
            files=get_files(locate(access, call_info, repo=query.get("repo", ""), joins=False))
        )
        sent = [each.split(":") for each in query.get("stamp", [])]
        if unknown := [
            event for at, event in sent if not is_in_ledger(access.project, (int(at), event))
        ]:
            result["unknown_stamps"] = unknown
        return Response(result)


class Links(APIView):
    @extend_schema(responses=returns(LinksJSON))
    def get(self, request: Request, code: str) -> Response:
        """What hooks know the project's checkouts by. They compare on their own machine."""
        access = get_access(actor_of(request), code)
        access.require(Right.READ)
        project = access.project
        linked = linked_repositories(project)
        remotes = {project.remote, *(repository.known_as for repository in linked)}
        folders = [checksum(each.location) for each in linked if not each.is_remote]
        return Response(
            LinksJSON(name=project.name, remotes=sorted(remotes - {""}), folders=folders)
        )


class Brief(APIView):
    @extend_schema(request=serializers.BriefWanted, responses=returns(HookBriefJSON))
    def post(self, request: Request, code: str) -> Response:
        access = access_of(request, code)
        data = serializers.BriefWanted.read(request.data)
        access = locate(access, _call_info(data))
        position = recall_position(access)  # first, so that no change falls between
        wanted = BriefRequest(mode=data["mode"], branch=data.get("branch", ""))
        brief = get_brief(access, wanted, _call_info(data))
        result = HookBriefJSON(
            session_id=brief.json["session_id"],
            text=brief.text,
            revisions=[
                str(item.revision)
                for item in brief.items
                if item.revision and not item.is_only_named
            ],
            position=position,
            warnings=[each["ref"] for each in brief.json.get("warnings", [])],
            reminders=reminders_tag(access),
            ledger=brief.position,
        )
        if not is_surely_heard(data.get("harness", "")):  # so the later hooks tell what matters
            verdicts = [item.verdict.position for item in brief.items if item.verdict]
            since = min([brief.position + 1, *verdicts]) - 1
            result |= {"revisions": [], "warnings": [], "ledger": since}
        return Response(result)


# These three run in the background and carry a session's end, so no monthly cap counts them.


class Recall(APIView):
    @extend_schema(
        parameters=[serializers.Everywhere], responses={200: returns(RecallJSON), 304: None}
    )
    def get(self, request: Request, code: str) -> Response:
        """Rules and failed attempts in force. Send the ETag back as If-None-Match."""
        access = get_access(actor_of(request), code)
        tag = f'"{recall_position(access)}"'
        if request.headers.get("If-None-Match") == tag:
            return Response(status=304)
        return Response(
            get_recall(access, **serializers.Everywhere.read(request.GET)), headers={"ETag": tag}
        )


class Reminders(APIView):
    @extend_schema(
        parameters=[serializers.Everywhere], responses={200: returns(RemindersJSON), 304: None}
    )
    def get(self, request: Request, code: str) -> Response:
        """Features, notes, skills, warnings and verdicts. Send the ETag back as If-None-Match."""
        access = get_access(actor_of(request), code)
        if request.headers.get("If-None-Match") == f'"{reminders_tag(access)}"':
            return Response(status=304)
        reminders = get_reminders(access, **serializers.Everywhere.read(request.GET))
        return Response(reminders, headers={"ETag": f'"{reminders["tag"]}"'})


class Activity(APIView):
    @extend_schema(request=serializers.HookEvents, responses={204: None})
    def post(self, request: Request, code: str) -> Response:
        """An event whose id has been seen before is skipped."""
        access = get_access(actor_of(request), code)
        data = serializers.HookEvents.read(request.data)
        access = locate(access, _call_info(data))
        events = [HookEvent(**event) for event in data["events"]]
        capture(access, _call_info(data), events, branch=data.get("branch", ""))
        return Response(status=204)


def _call_info(data: dict[str, Any]) -> CallInfo:
    names = ("conversation", "harness", "session_id")
    return CallInfo(**{name: data.get(name, "") for name in names}, checkout=data.get("checkout"))
