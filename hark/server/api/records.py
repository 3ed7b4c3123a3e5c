"""Records and verdicts."""

from uuid import UUID

from django.conf import settings
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param
from rest_framework.views import APIView

from hark.common import limits
from hark.common.errors import Invalid
from hark.server.api import serializers
from hark.server.api.auth import access_of, person_of, record_of
from hark.server.api.schema import ChangeJSON, ChangeList, ErasedJSON, RecordList, returns
from hark.server.erasure import records as erasure
from hark.server.records.history import past
from hark.server.records.reading import queries
from hark.server.records.reading.present import (
    RecordJSON,
    WholeRecordJSON,
    found_json,
    record_json,
    whole_record_json,
)
from hark.server.records.review import conversation, verdicts
from hark.server.records.search.finding import search
from hark.server.records.writing.edits import Entry
from hark.server.records.writing.result import WrittenJSON, written_json
from hark.server.records.writing.shown import Shown
from hark.server.work.reports.journal import add_entry
from hark.server.work.sessions.lifecycle import CallInfo, locate


class Records(APIView):
    @extend_schema(
        operation_id="records_list",
        parameters=[serializers.RecordFilter],
        responses=returns(RecordList),
    )
    def get(self, request: Request, code: str) -> Response:
        """Newest first, or best first with `q`. Without `status`, only what is in force."""
        access = access_of(request, code)
        query = serializers.RecordFilter.read(request.GET)
        kind = query.get("kind", "")
        status = query.get("status", "")
        limit = query["limit"]
        cursor = query.get("cursor", "")
        if query.get("parent") and (query.get("q") or "as_of" in query):
            raise Invalid("parent goes with neither q nor as_of.")
        if query.get("q"):
            if status not in ("", "accepted") or "as_of" in query:
                raise Invalid("q searches only what is in force now; drop status and as_of.")
            matches = search(access, query["q"], kind=kind, limit=limit)
            return Response(RecordList(results=[found_json(match) for match in matches], next=None))
        if "as_of" in query:
            then = past.as_of(access, query["as_of"], kind=kind, status=status)
            changes, next_cursor = queries.page_of(then, cursor=cursor, limit=limit)
            records = past.rewound(access.project, changes)
        else:
            parent = query.get("parent", "")
            listed = queries.list_records(access, kind=kind, status=status, parent=parent)
            records, next_cursor = queries.page_of(listed, cursor=cursor, limit=limit)
        is_pending = status == "candidate"
        results = [record_json(record, cut=True, pending=is_pending) for record in records]
        return Response(RecordList(results=results, next=_link(request, next_cursor)))

    @extend_schema(
        request=serializers.NewRecord,
        responses={201: returns(WrittenJSON), 200: returns(WrittenJSON)},
    )
    def post(self, request: Request, code: str) -> Response:
        """Answers 200 instead of 201 when the write repeats an earlier one."""
        access = access_of(request, code)
        data = serializers.NewRecord.read(request.data)
        session_id = data.pop("session_id", "")
        call_info = CallInfo(session_id=session_id, idempotency_key=data.pop("idempotency_key", ""))
        access = locate(access, call_info, joins=not access.actor.is_person)
        written = add_entry(access, Entry.of(data), call_info)
        return Response(written_json(written), status=200 if written.is_repeat else 201)


class Changes(APIView):
    @extend_schema(parameters=[serializers.Span], responses=returns(ChangeList))
    def get(self, request: Request, code: str) -> Response:
        """How what is in force differs between two moments, one entry for each record."""
        access = access_of(request, code)
        span = serializers.Span.read(request.GET)
        changed = past.changed_between(access, span["since"], span.get("until"))
        page = queries.page_of(changed, cursor=span.get("cursor", ""), limit=span["limit"])
        results = [
            ChangeJSON(
                change=what,
                before=record_json(before, cut=True) if before else None,
                after=record_json(after, cut=True),
            )
            for what, before, after in past.differences(access.project, page.items, span["since"])
        ]
        return Response(ChangeList(results=results, next=_link(request, page.next_cursor)))


def _link(request: Request, cursor: str | None) -> str | None:
    here = f"{settings.HARK_BASE_URL}{request.get_full_path()}"
    return cursor and replace_query_param(here, "cursor", cursor)


class OneRecord(APIView):
    @extend_schema(responses=returns(WholeRecordJSON))
    def get(self, request: Request, id: UUID) -> Response:
        record = record_of(request, id)
        history = queries.history(record)
        return Response(whole_record_json(record, history, original_limit=limits.REQUEST_BYTES))


class Accept(APIView):
    @extend_schema(request=serializers.Acceptance, responses=returns(RecordJSON))
    def post(self, request: Request, id: UUID) -> Response:
        """Needs a person. A stale revision or a second verdict gets 409."""
        actor = person_of(request)
        record = record_of(request, id)
        data = serializers.Acceptance.read(request.data)
        accepted = verdicts.accept(actor, record, Shown.by_number(data["revision"]))
        return Response(record_json(accepted))


class Reject(APIView):
    @extend_schema(request=serializers.Rejection, responses=returns(RecordJSON))
    def post(self, request: Request, id: UUID) -> Response:
        """Needs a person. A stale revision or a second verdict gets 409."""
        actor = person_of(request)
        record = record_of(request, id)
        data = serializers.Rejection.read(request.data)
        shown = Shown.by_number(data["revision"])
        rejected = verdicts.reject(actor, record, shown, reason=data.get("reason", ""))
        return Response(record_json(rejected))


class RequestChanges(APIView):
    @extend_schema(request=serializers.Comment, responses=returns(RecordJSON))
    def post(self, request: Request, id: UUID) -> Response:
        """Needs a person. The proposal then waits on its author."""
        actor = person_of(request)
        record = record_of(request, id)
        data = serializers.Comment.read(request.data)
        record = conversation.request_changes(actor, record, **data)
        return Response(record_json(record, pending=True))


class Answer(APIView):
    @extend_schema(request=serializers.Comment, responses=returns(RecordJSON))
    def post(self, request: Request, id: UUID) -> Response:
        """Needs a person. The open question is then done."""
        actor = person_of(request)
        record = record_of(request, id)
        data = serializers.Comment.read(request.data)
        shown = Shown.by_number(data["revision"])
        written = conversation.answer(actor, record, shown, comment=data["comment"])
        return Response(record_json(written.record))


class Erase(APIView):
    @extend_schema(request=serializers.Erasure, responses=returns(ErasedJSON))
    def post(self, request: Request, id: UUID) -> Response:
        """Needs a person. `derived` lists the records that may hold some of the same text."""
        actor = person_of(request)
        record = record_of(request, id)
        data = serializers.Erasure.read(request.data)
        copies = erasure.derived_from(actor, record)
        derived = [record_json(copy.record, cut=True) for copy in copies]
        erased = erasure.erase(actor, record, reason=data.get("reason", ""))
        return Response({**record_json(erased), "derived": derived})
