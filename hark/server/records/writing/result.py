"""What a write led to, and its JSON form."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, NotRequired, cast

from typing_extensions import TypedDict

from hark.server.records.models import Record, Revision
from hark.server.records.reach import reach_of
from hark.server.records.reading.present import (
    RecordJSON,
    RevisionJSON,
    found_json,
    record_json,
    revision_json,
    without_empty,
)
from hark.server.records.reading.refs import by_refs
from hark.server.records.reading.remarks import Rejections, VerdictJSON, verdict_json

_STALE_DIRECTIVE = "Its text changed and its directive did not. If that no longer fits, revise it."


@dataclass(frozen=True)
class WriteResult:
    revision: Revision
    is_repeat: bool = False
    scrubbed: list[str] = field(default_factory=list)
    found: list[Record] = field(default_factory=list)  # by the topic check, which says why
    closed: Sequence["Closed"] = ()

    @property
    def record(self) -> Record:
        return self.revision.record

    def related(self) -> list[Record]:
        """Return the rules in force that the text bears on."""
        refs = self.revision.may_conflict_with
        known = {rule.ref: rule for rule in self.found}
        rules = [known[ref] for ref in refs if ref in known]
        if unread := [ref for ref in refs if ref not in known]:
            in_force = Record.objects.whole().in_force().reaching(reach_of(self.record.project))
            return by_refs(in_force, unread) + rules
        return rules


class Closed(NamedTuple):
    """What became of a plan item or a warning that a write named as done."""

    ref: str
    outcome: str
    written: WriteResult | None = None


class ClosedJSON(TypedDict):
    ref: str
    outcome: str


class WrittenJSON(RecordJSON):
    closed: NotRequired[list[ClosedJSON]]
    proposal: NotRequired[RevisionJSON]
    related: list[RecordJSON]
    repeat: NotRequired[bool]
    scrubbed: NotRequired[list[str]]
    advice: NotRequired[str]
    close_to: NotRequired[list[VerdictJSON]]


def written_json(written: WriteResult, rejections: Rejections | None = None) -> WrittenJSON:
    """Present the record after a write. A write that is not its shown text is `proposal`."""
    record = written.record
    revision = written.revision
    is_shown = revision.pk == record.revision_id
    alike = (rejections or Rejections(record.project_id)).close_to(revision)
    extra = {
        "proposal": None if is_shown else revision_json(record, revision, cut=True),
        "repeat": written.is_repeat or None,
        "scrubbed": written.scrubbed,
        "closed": [ClosedJSON(ref=item.ref, outcome=item.outcome) for item in written.closed],
        "close_to": [verdict_json(record.project, remark) for remark in alike],
        "advice": _STALE_DIRECTIVE if revision.leaves_directive_behind else "",
    }
    related = [found_json(rule) for rule in written.related()]
    return cast(WrittenJSON, {**record_json(record), **without_empty(extra), "related": related})
