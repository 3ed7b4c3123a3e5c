"""Read records from JSON or JSON Lines: Hark's archives, and the exports of other stores."""

import json
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from hark.common import limits
from hark.common.errors import Invalid
from hark.common.formats.documents import dates
from hark.common.formats.documents.parsed import ParsedRecord, Personal, Skipped, SourceStatus
from hark.common.text.plain import excerpt, items, normal_form

SCHEMA_VERSION = 1
MAX_DEPTH = 100  # whatever reads a record later does so by recursion
COMMON_FIELDS = (
    "schemaVersion",
    "id",
    "scope",
    "project",
    "owner",
    "kind",
    "body",
    "source",
    "reviewedAt",
    "status",
)
_STATUSES: dict[str, SourceStatus] = {
    **dict.fromkeys(["active", "accepted", "approved", "current"], "accepted"),
    **dict.fromkeys(["proposed", "candidate", "pending", "draft"], "proposed"),
    **dict.fromkeys(["deprecated", "retired", "archived", "revoked", "lapsed"], "deprecated"),
    **dict.fromkeys(["inactive", "expired", "stale", "deleted"], "deprecated"),
    **dict.fromkeys(["superseded", "replaced"], "superseded"),
    "rejected": "rejected",
}
_OTHER_STORES_KINDS = {
    **dict.fromkeys(["rule", "constraint", "instruction", "policy", "standard"], "convention"),
    **dict.fromkeys(["procedure", "runbook", "playbook", "workflow"], "skill"),
    "adr": "decision",
}
_ONLY_FOR_A_RESTORE = ("revisions", "changes", "stated_in")


def is_record_file(path: str) -> bool:
    return path.lower().endswith((".json", ".jsonl", ".ndjson"))


def source_status(word: object) -> SourceStatus:
    return _STATUSES.get(normal_form("NFKC", str(word)[:40]).strip(" .\t\n").lower(), "unknown")


def read_text(path: str, text: str) -> Iterator[ParsedRecord | Skipped]:
    """Read one object, a list of them, an object that holds them as `records`, or one a line."""
    try:
        whole = json.loads(text)
    except (ValueError, RecursionError) as error:
        if path.lower().endswith(".json") and not str(error).startswith("Extra data"):
            yield Skipped(f"it is not valid JSON, at line {getattr(error, 'lineno', 1)}")
        else:
            yield from read_lines(path, text.split("\n"))
        return
    if isinstance(whole, dict):
        whole = whole["records"] if isinstance(whole.get("records"), list) else [whole]
    for number, value in enumerate(whole if isinstance(whole, list) else [whole], 1):
        yield from _read(path, f"entry {number}", value)


def read_lines(path: str, lines: Iterable[str]) -> Iterator[ParsedRecord | Skipped]:
    for number, line in enumerate(lines, 1):
        try:
            yield from _read(path, f"line {number}", json.loads(line)) if line.strip() else ()
        except (ValueError, RecursionError):
            yield Skipped(f"line {number} is not JSON")


def _read(path: str, place: str, value: object) -> Iterator[ParsedRecord | Skipped]:
    if not isinstance(value, dict):
        yield Skipped(f"{place} is not a record")
    elif value.get("type") not in ("project", "session", "end") or "body" in value:
        try:
            yield _parse_record(path, value)
        except (Skipped, Invalid) as problem:
            yield Skipped(f"{place}: {str(problem).rstrip('.')}")


def _parse_record(path: str, line: dict[str, Any]) -> ParsedRecord:
    line = {name: value for name, value in line.items() if name not in _ONLY_FOR_A_RESTORE}
    if _depth(line) > MAX_DEPTH:
        raise Skipped(f"it is nested over {MAX_DEPTH} levels deep")
    key, body, title = (_text(line, name) for name in ("id", "body", "title"))
    scope = _text(line, "scope").lower() or "workspace"
    if str(line.get("schemaVersion") or SCHEMA_VERSION).partition(".")[0] != str(SCHEMA_VERSION):
        raise Skipped(f"this Hark reads only schemaVersion {SCHEMA_VERSION}")
    if line.get("status") == "erased":
        raise Skipped("its text was erased")
    if not key or not (items(body) or title):
        raise Skipped("a record needs an id and a body")
    if scope not in ("workspace", "personal"):
        raise Skipped("scope must be workspace or personal")
    original = json.dumps(line, sort_keys=True, ensure_ascii=False)
    limits.check_text("the record", original, limits.DOCUMENT_BYTES)
    kind = _text(line, "kind").lower().replace("-", "_")
    personal: Personal = "here" if line.get("only_here") else "everywhere"
    title = title or excerpt(items(body)[0], limits.TITLE)
    written = str(line.get("occurred_at") or line.get("reviewedAt") or "")[:100]
    day, warnings = dates.first_of([written], is_expected=bool(written))
    if line.get("status") and source_status(line["status"]) == "unknown":
        warnings.append(f"its status is none that Hark knows: {excerpt(str(line['status']), 40)}")
    return ParsedRecord(
        path=path,
        anchor=key,
        form="record",
        kind=_OTHER_STORES_KINDS.get(kind, kind or "note"),
        original=original,
        title=title,
        body="" if body == title else body,
        source_status=source_status(line.get("status")),
        date=day,
        warnings=warnings,
        superseded_by=_text(line, "superseded_by_id"),
        personal=personal if scope == "personal" else "",
    )


def _depth(value: object) -> int:
    depth = 0
    level = [value]
    while nested := [member for member in level if isinstance(member, dict | list)]:
        depth += 1
        level = [*chain(*(part.values() if isinstance(part, dict) else part for part in nested))]
    return depth


def _text(line: dict[str, Any], name: str) -> str:
    value = line.get(name)
    if isinstance(value, dict | list):
        raise Skipped(f"{name} must be text")
    return "" if value is None else str(value).strip()
