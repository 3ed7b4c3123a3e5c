"""The shapes of request bodies. Rules about their values live in the actions."""

import base64
import re
from datetime import date, datetime
from typing import Any, TypeAlias

from rest_framework import serializers
from rest_framework.serializers import BooleanField, CharField, ChoiceField, IntegerField

from hark.common import limits
from hark.common.checks.definition import Check
from hark.common.formats.documents.parsed import READ_AS
from hark.server.projects.trust import TrustLevel
from hark.server.records.fields import ENTRY_FIELDS
from hark.server.records.kinds import KINDS
from hark.server.records.reading.queries import STATUSES
from hark.server.records.writing.edits import OPTIONS
from hark.server.repos.agents import AGENTS
from hark.server.work.models import Harness
from hark.server.work.reports.capture import EVENT_KINDS

AnyField: TypeAlias = "serializers.Field[Any, Any, Any, Any]"


class Input(serializers.Serializer[None]):
    @classmethod
    def read(cls, data: Any) -> dict[str, Any]:
        """Return the fields that were sent. `null` counts as not sent."""
        if type(data) is dict:
            data = {name: value for name, value in data.items() if value is not None}
        serializer = cls(data=data)
        serializer.is_valid(raise_exception=True)
        return dict(serializer.validated_data)


def _text() -> CharField:
    return CharField(required=False, allow_blank=True, trim_whitespace=False)


class Moment(serializers.DateTimeField):
    def to_internal_value(self, value: Any) -> datetime:
        # In a query string, the + of an offset arrives as a space.
        return super().to_internal_value(re.sub(r"(:[\d.]+) (\d\d:?\d\d)$", r"\1+\2", str(value)))


class NewProject(Input):
    name = CharField()
    workspace = serializers.UUIDField(required=False)


class ProjectChange(Input):
    trust_level = ChoiceField([level.value for level in TrustLevel])


class InCheckout(Input):
    checkout = serializers.ListField(
        child=CharField(allow_blank=True, max_length=limits.PATH),
        max_length=20,
        required=False,
        help_text="Its remotes as host/owner/name, and then the name in its .hark/repo",
    )


class Stamps(InCheckout):
    repo = CharField(required=False, allow_blank=True, help_text="A name, or a remote's URL")
    stamp = serializers.ListField(
        child=serializers.RegexField("^[0-9]{1,18}:[0-9a-f]{64}$"), max_length=20, required=False
    )


class RepositoryLink(Input):
    location = CharField()
    export = BooleanField(default=True)
    rule_files = serializers.ListField(
        child=ChoiceField(list(AGENTS)),
        required=False,
        help_text="The agents that get a file for each rule with paths. Left out, it stays",
    )
    export_branch = _text()
    token = _text()
    forge = _text()


class NewRepository(RepositoryLink):
    name = CharField(required=False, allow_blank=True, help_text="Default: from its location")


class RepositoryChange(NewRepository):
    location = CharField(required=False)
    export = BooleanField(required=False)


class RepositoryFilter(Input):
    path = CharField(required=False, max_length=limits.PATH, help_text="Marks the one linked there")


class FeedTags(Input):
    rules = _text()
    reports = _text()
    others = _text()


def _serializer_field(annotation: object) -> AnyField:
    if annotation == date | None:
        return serializers.DateField(required=False)
    if annotation == list[Check]:
        return serializers.ListField(child=serializers.DictField(), required=False)
    if annotation == int | None:
        return IntegerField(required=False)
    if annotation in (bool, bool | None):
        return BooleanField(required=False)
    if annotation == list[str]:
        return serializers.ListField(child=CharField(allow_blank=True), required=False)
    return _text()


class NewRecord(Input):
    kind = ChoiceField(list(KINDS), required=False, help_text="Required, unless revises")
    session_id = _text()
    idempotency_key = _text()

    def get_fields(self) -> dict[str, AnyField]:
        types = {option.name: option.type for option in OPTIONS}
        types |= {field.name: field.type for field in ENTRY_FIELDS}
        return super().get_fields() | {name: _serializer_field(types[name]) for name in types}


class Paging(Input):
    cursor = _text()
    limit = IntegerField(default=50, min_value=1, max_value=200)


class Span(Paging):
    since = Moment()
    until = Moment(required=False, help_text="Default: now")


class RecordFilter(Paging):
    kind = ChoiceField(list(KINDS), required=False, allow_blank=True)
    status = ChoiceField(list(STATUSES), required=False, allow_blank=True)
    q = _text()
    as_of = Moment(required=False)

    def get_fields(self) -> dict[str, AnyField]:
        return super().get_fields() | {"parent": _text()}  # DRF uses that attribute itself


class Acceptance(Input):
    revision = IntegerField(min_value=1, max_value=10**9)


class Rejection(Acceptance):
    reason = _text()


class Comment(Acceptance):
    comment = CharField(allow_blank=True, trim_whitespace=False)


class Erasure(Input):
    reason = _text()


class ImportedFile(Input):
    path = CharField()
    content = CharField(allow_blank=True, help_text="The file's bytes, in base64")

    def validate_content(self, content: str) -> bytes:
        try:
            return base64.b64decode(content, validate=True)
        except ValueError:
            raise serializers.ValidationError("Send the file's bytes in base64.") from None


class SkippedFile(Input):
    path = CharField()
    reason = CharField()


class ImportPart(Input):
    files = serializers.ListField(child=ImportedFile(), max_length=limits.LIST_ITEMS, default=list)
    skipped = serializers.ListField(child=SkippedFile(), max_length=limits.LIST_ITEMS, default=list)
    gone = serializers.ListField(
        child=CharField(),
        max_length=limits.LIST_ITEMS,
        default=list,
        help_text="Those of the batch's earlier_files that no longer exist",
    )
    more = BooleanField(default=False, help_text="Another part follows")
    read_as = ChoiceField(
        READ_AS, allow_blank=True, default="", help_text="Read each document as this"
    )


class NewImport(ImportPart, InCheckout):
    repo = _text()
    from_repository = BooleanField(default=False)
    folder = CharField(
        required=False, max_length=64, help_text="Tells apart sources that have no remote"
    )


class ImportVerdict(Input):
    include_unknown = BooleanField(default=False)


class FromHook(InCheckout):
    conversation = CharField(max_length=300)
    harness = ChoiceField(Harness.values)
    session_id = _text()
    branch = _text()
    checkout_mark = CharField(max_length=16, default="")


class Why(InCheckout):
    path = CharField(max_length=limits.PATH, trim_whitespace=False)
    commits = serializers.ListField(
        child=serializers.RegexField("^[0-9a-f]{40,64}$"), max_length=50
    )


class BriefWanted(FromHook):
    mode = ChoiceField(["qa", "code", "recap"], default="code")


class HookEvent(Input):
    id = CharField(max_length=100)
    kind = ChoiceField(EVENT_KINDS)
    age = serializers.FloatField(min_value=0, max_value=10**8, help_text="Seconds ago")
    value = _text()
    reason = _text()
    result = ChoiceField(["passed", "failed", "unknown"], required=False)
    replaces = CharField(required=False, allow_blank=True, max_length=64, help_text="A commit")
    moment = ChoiceField(["prompt", "edit", "refusal", "stop"], required=False)


class HookEvents(FromHook):
    events = serializers.ListField(child=HookEvent(), max_length=limits.LIST_ITEMS)


class NewToken(Input):
    name = CharField()
    scopes = serializers.ListField(child=ChoiceField(["read", "write"]), default=["read"])
    project = _text()
    expires_at = Moment(required=False)
    service = CharField(
        required=False, allow_blank=True, help_text="Shown as the author, in place of its maker"
    )
