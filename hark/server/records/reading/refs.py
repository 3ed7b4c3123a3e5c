"""Find a record by what it is called: its id, its ref, or its key."""

import re
from typing import NamedTuple
from uuid import UUID

from django.db.models import Q

from hark.common import limits
from hark.common.formats.documents.places import record_number
from hark.server.projects.access import as_uuid
from hark.server.records.kinds import KINDS
from hark.server.records.models import Record, RecordQuerySet

_KIND_BY_PREFIX = {kind.prefix: name for name, kind in KINDS.items()}
_REF = re.compile(r"(MY-|WS-)?([A-Z]{1,3})-([0-9]{1,9})")
_SOURCE_NUMBER = re.compile(r"(?i)(?:ADR[-_ #]{0,2})?([0-9]{1,5})")


class Ref(NamedTuple):
    kind: str
    number: int
    is_personal: bool
    is_workspace_wide: bool


def find_record(records: RecordQuerySet, name: str) -> Record | None:
    limits.check_text("id", name, limits.TITLE)
    name = name.strip()
    match = _id_or_ref(name)
    if match and (record := records.filter(match).first()):
        return record
    return records.filter(key=name).first() if name else None


def by_refs(records: RecordQuerySet, refs: list[str]) -> list[Record]:
    matches = [match for ref in refs if (match := _id_or_ref(ref))]
    return list(records.filter(Q(*matches, _connector=Q.OR))) if matches else []


def is_a_name(query: str) -> bool:
    return bool(parse_ref(query.strip()) or _SOURCE_NUMBER.fullmatch(query.strip()))


def find_named(records: RecordQuerySet, query: str) -> list[UUID]:
    """Return the records that a whole query names, by ref or by their source file's number."""
    query = query.strip()
    if ref := parse_ref(query):
        return list(records.filter(**ref._asdict()).values_list("pk", flat=True))
    if not (match := _SOURCE_NUMBER.fullmatch(query)):
        return []
    number = int(match[1])
    keyed = records.filter(kind="decision", key__contains=str(number)).values_list("pk", "key")
    return [pk for pk, key in keyed if record_number(key) == number]


def parse_ref(name: str) -> Ref | None:
    match = _REF.fullmatch(name.upper())
    if match is None or match[2] not in _KIND_BY_PREFIX:
        return None
    return Ref(_KIND_BY_PREFIX[match[2]], int(match[3]), match[1] == "MY-", match[1] == "WS-")


def project_and_ref(name: str) -> tuple[str, str] | None:
    """Split a name such as V-001/D-14 into the project's code and the ref."""
    code, _, ref = name.strip().upper().partition("/")
    return (code, ref) if re.fullmatch(r"V-[0-9]{1,9}", code) and parse_ref(ref) else None


def without_project_code(name: str, code: str) -> str:
    parts = project_and_ref(name)
    return parts[1] if parts and parts[0] == code else name


def _id_or_ref(name: str) -> Q | None:
    if record_id := as_uuid(name):
        return Q(pk=record_id)
    ref = parse_ref(name)
    return Q(**ref._asdict()) if ref else None
