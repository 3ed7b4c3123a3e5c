"""A record's one JSON form, shared by REST and MCP, and the labels that go with it."""

from collections.abc import Iterable
from datetime import date
from typing import TYPE_CHECKING, Any, NotRequired, cast

from typing_extensions import TypedDict

from hark.common import limits
from hark.common.text.plain import ELLIPSIS, clip
from hark.common.text.sentences import shorten
from hark.server.records.fields import FIELDS
from hark.server.records.kinds import KindClass
from hark.server.records.models import Record, Revision, Unjudged
from hark.server.records.policy import APPROVED, Acceptance
from hark.server.records.reading.evidence import visible_content
from hark.server.records.reading.queries import original_of
from hark.server.repos.names import shown_name

MAX_LISTED_TEXT = 300  # characters

_UNJUDGED = frozenset(Unjudged.values)
_EMPTY: tuple[object, ...] = (None, "", [])
_LABELS: dict[str, str] = {
    Acceptance.ACCEPTED: "Reviewed",
    Acceptance.OBSERVED: "Observed",
    Acceptance.AUTO_APPROVED: "Auto-approved",
    Acceptance.REJECTED: "Rejected",
}


class ProvenanceJSON(TypedDict):
    author: str
    by_agent: bool
    written_at: str
    client: NotRequired[str]
    commit: NotRequired[str]
    session_id: NotRequired[str]
    branch: NotRequired[str]
    repo: NotRequired[str]
    first_decided_by: NotRequired[str]
    accepted_by: NotRequired[str]
    accepted_at: NotRequired[str]
    rejected_by: NotRequired[str]
    rejected_at: NotRequired[str]


if TYPE_CHECKING:

    class ContentJSON(TypedDict):
        title: str

else:  # for the API's schema, with every field that may come beside the title
    _TYPES = {date | None: str, bool | None: bool}
    ContentJSON = TypedDict(
        "ContentJSON",
        {name: NotRequired[_TYPES.get(field.type, field.type)] for name, field in FIELDS.items()}
        | {"title": str},
    )


class RevisionJSON(ContentJSON):
    revision: int
    acceptance: str
    label: str
    truncated: NotRequired[bool]
    draft: NotRequired[bool]
    retires: NotRequired[bool]
    reported_done: NotRequired[bool]
    change_note: NotRequired[str]
    left_queue: NotRequired[str]
    review_reason: str
    may_conflict_with: NotRequired[list[str]]
    likely_conflicts: NotRequired[list[str]]
    rejection_reason: NotRequired[str]
    requested_changes: NotRequired[str]
    answer: NotRequired[str]
    provenance: ProvenanceJSON


class RecordJSON(RevisionJSON):
    id: str
    ref: str
    kind: str
    key: NotRequired[str]
    personal: NotRequired[bool]
    workspace_wide: NotRequired[bool]
    project: NotRequired[str]
    matched: NotRequired[str]
    status: str
    applicability: str
    done: NotRequired[bool]
    pending_revision: NotRequired[int]
    superseded_by: NotRequired[str]
    superseded_by_ref: NotRequired[str]
    pinned: NotRequired[bool]
    source_changed: NotRequired[bool]
    occurred_at: str
    url: str


class WholeRecordJSON(RecordJSON):
    pending: NotRequired[RevisionJSON]
    original: NotRequired[str]
    history: list[RevisionJSON]


def acceptance_of(revision: Revision) -> str:
    return Acceptance.PROPOSED.value if revision.state in _UNJUDGED else revision.state


def label(record: Record, revision: Revision | None = None) -> str:
    acceptance = acceptance_of(revision) if revision else record.acceptance
    is_a_choice = record.spec.kind_class in (KindClass.RULE, KindClass.PLAN)
    if is_a_choice and acceptance == Acceptance.ACCEPTED:
        return "Decided"
    return report_label(acceptance)


def report_label(acceptance: str) -> str:
    return _LABELS.get(acceptance, "Proposed")


def record_json(record: Record, *, cut: bool = False, pending: bool = False) -> RecordJSON:
    """Present the record with its text in force or, if `pending`, the text awaiting review."""
    revision = record.pending if pending and record.pending else record.revision
    acceptance = acceptance_of(revision)
    identity = {
        "id": str(record.id),
        "ref": record.ref,
        "kind": record.kind,
        "key": "" if acceptance == Acceptance.OBSERVED or record.is_erased else record.key,
        "personal": record.is_personal or None,
        "workspace_wide": record.is_workspace_wide or None,
        "status": _status(acceptance),
        "applicability": record.applicability,
        "done": record.done or None,
    }
    links = {
        "revision": record.revision.number,
        "pending_revision": record.pending and record.pending.number,
        "superseded_by": record.superseded_by and str(record.superseded_by.id),
        "superseded_by_ref": record.superseded_by and record.superseded_by.ref,
        "pinned": record.pinned or None,
        "source_changed": record.source_changed or None,
        "reported_done": record.is_reported_done or None,
        "answer": _value(record.answer, cut),
        "matched": record.matched,
        "occurred_at": record.occurred_at.isoformat(),
        "url": record.url,
    }
    text = revision_json(record, revision, cut)
    return cast(RecordJSON, without_empty({**identity, **text, **links}))


def found_json(record: Record) -> RecordJSON:
    """Present a search result, with the directive that agents are told, if there is one."""
    shown = {**record_json(record, cut=True), "directive": record.told_directive}
    if not shown["directive"]:
        del shown["directive"]
    return cast(RecordJSON, shown)


def whole_record_json(
    record: Record, history: Iterable[Revision], *, original_limit: int = limits.TEXT
) -> WholeRecordJSON:
    original = original_of(record.revision)
    revisions = [revision_json(record, revision, cut=True) for revision in history]
    pending = record.pending if record.was_approved else None
    extra = {
        "pending": pending and revision_json(record, pending, cut=False),
        "history": revisions,
        "original": original and clip(original.text, original_limit),
    }
    return cast(WholeRecordJSON, without_empty({**record_json(record), **extra}))


def revision_json(record: Record, revision: Revision, cut: bool) -> RevisionJSON:
    content = visible_content(revision).given()
    shown = {name: _value(value, cut) for name, value in content.items()}
    is_truncated = cut and any(shown[name] != _value(content[name], False) for name in content)
    state = {
        "truncated": is_truncated or None,
        "draft": revision.is_draft or None,
        "retires": revision.retires or None,
        "reported_done": (revision.finishes and revision.state == Acceptance.PROPOSED) or None,
        "change_note": _value(revision.change_note, cut),
        "left_queue": revision.state if revision.state in _UNJUDGED else None,
        "review_reason": revision.review_reason,
        "may_conflict_with": revision.may_conflict_with,
        "likely_conflicts": revision.likely_conflicts,
        "rejection_reason": _value(revision.verdict_reason, cut),
        "requested_changes": _value(revision.requested_changes, cut),
        "answer": _value(revision.answer, cut),
        "provenance": _provenance(record, revision),
    }
    head = {
        "revision": revision.number,
        "acceptance": acceptance_of(revision),
        "label": label(record, revision),
    }
    return cast(RevisionJSON, {**head, "title": "", **shown, **without_empty(state)})


def _provenance(record: Record, revision: Revision) -> dict[str, Any]:
    knows_its_repo = revision.session_id or revision.repo
    provenance = {
        "author": revision.author_name,
        "first_decided_by": revision.first_decided_by,
        "by_agent": revision.by_agent,
        "written_at": revision.created_at.isoformat(),
        "client": revision.client,
        "commit": revision.source_commit,
        "session_id": revision.session_id and str(revision.session_id),
        "branch": "" if revision.state == Acceptance.OBSERVED else revision.branch,
        "repo": shown_name(record.project, revision.repo) if knows_its_repo else "",
    }
    if revision.decided_by and revision.decided_at:
        provenance[f"{revision.state}_by"] = str(revision.decided_by)
        provenance[f"{revision.state}_at"] = revision.decided_at.isoformat()
    return without_empty(provenance)


def _status(acceptance: str) -> str:
    if acceptance in APPROVED:
        return "accepted"
    return "rejected" if acceptance == Acceptance.REJECTED else "candidate"


def _value(value: object, cut: bool) -> object:
    if isinstance(value, date):
        return value.isoformat()
    if cut and isinstance(value, str) and len(value) > MAX_LISTED_TEXT:
        start = shorten(value, MAX_LISTED_TEXT - 2)
        return start if start.endswith(ELLIPSIS) else f"{start} {ELLIPSIS}"
    if cut and isinstance(value, list):
        return [_value(item, cut) for item in value[:10]]
    return value


def without_empty(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value or value not in _EMPTY}
