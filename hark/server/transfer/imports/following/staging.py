"""Work out what one step did to the imported files, as the items of a batch."""

from collections.abc import Iterator
from uuid import UUID

from hark.common.formats.documents.parsed import ParsedRecord
from hark.common.formats.documents.places import is_document
from hark.common.formats.importable import read_file
from hark.common.text import exported
from hark.server.records.models import Record
from hark.server.transfer.imports import receiving
from hark.server.transfer.imports.following.homes import Homes, Likeness
from hark.server.transfer.imports.following.pairing import pair_up
from hark.server.transfer.imports.following.steps import Step
from hark.server.transfer.imports.identity import fingerprint_of
from hark.server.transfer.imports.models import ENDED, Batch, Item


def stage(step: Step) -> tuple[Batch, list[Item]]:
    """Return the step's batch and its items, neither of them saved."""
    batch = receiving.new_batch(step.access, Batch.Way.COMMIT)
    batch.commit = step.commit.sha
    batch.state = Batch.State.READING
    paths = [path for path in step.paths if is_document(path) and not exported.is_harks(path)]
    return batch, list(_Stager(step, batch).items(paths)) if paths else []


class _Stager:
    def __init__(self, step: Step, batch: Batch) -> None:
        self.step = step
        self.batch = batch
        self.homes = Homes(step.repository)
        self.taken = set[UUID]()  # the records that a section has claimed
        self.unreadable: dict[str, str] = {}  # why a file that is still there gives no record

    def items(self, paths: list[str]) -> Iterator[Item]:
        followed = list(filter(self.homes.may_follow, paths))
        old, new = self._read(followed)
        if {section.path for section in old} - {section.path for section in new}:
            # What has gone may have been moved to a place that is not followed.
            added = [path for path in paths if path not in followed and self.step.adds(path)]
            new += self._read(added)[1]
        # A section that is as it was claims its record first, so that no other can.
        pairs = sorted(pair_up(old, new), key=lambda pair: pair.is_changed)
        claims = [(pair, self._claim(pair.old)) for pair in pairs]
        had_records = {pair.old.path for pair, record_id in claims if pair.old and record_id}
        had_sections = {section.path for section in old}
        # New sections come last, since one may be another file's copy of a changed one.
        for pair, record_id in sorted(claims, key=lambda claim: claim[1] is None):
            if not pair.is_changed:
                continue
            record = Record.objects.whole().get(pk=record_id) if record_id else None
            if pair.new is None:
                yield from self._removal(pair.old, record) if pair.old and record else ()
            elif record:
                yield from self._change(record, pair.old, pair.new)
            elif pair.new.path in had_records or self._is_wanted(pair.new, had_sections):
                yield from self._addition(pair.new)

    def _read(self, paths: list[str]) -> tuple[list[ParsedRecord], list[ParsedRecord]]:
        old, new = [], []
        for path in paths:
            if versions := self.step.versions(path):
                old += self._sections(path, versions[0])[0]
                sections, reasons = self._sections(path, versions[1])
                new += sections
                if reasons and not sections:
                    self.unreadable[path] = reasons[0]
        return old, new

    def _sections(self, path: str, content: bytes) -> tuple[list[ParsedRecord], list[str]]:
        if not content:
            return [], []
        sections, reasons = read_file(path, content, self.homes.read_as(path))
        forms = {home.form for home in self.homes.by_path.get(path, [])}
        if not sections and "decision" in forms:  # it may have been imported `--as decision`
            sections, reasons = read_file(path, content, "decision")
        shared = [section for section in sections if not section.personal]
        return list(map(receiving.without_secrets, shared)), reasons

    def _claim(self, section: ParsedRecord | None) -> UUID | None:
        home = section and self.homes.of(section, besides=self.taken)
        if home:
            self.taken.add(home.record)
        return home.record if home else None

    def _is_wanted(self, section: ParsedRecord, had_sections: set[str]) -> bool:
        """A file that was there to be imported, and was not, stays out."""
        is_new_beside = section.path not in had_sections and self.homes.takes_in(section)
        return is_new_beside or self.homes.is_followed(section.path)

    def _addition(self, section: ParsedRecord) -> Iterator[Item]:
        """Stage a new record, unless it is one that comes back, or came from its branch before."""
        known = self.homes.by_fingerprint.get(fingerprint_of(section))
        home = self.homes.of(section, besides=self.taken)
        if known and known.record not in self.taken and not home:
            home = known if self._has_left_its_file(known.record) else None
        enough = Likeness.PLACE if home and self._has_left_its_file(home.record) else Likeness.TITLE
        if home and home.likeness(section) >= enough:
            self.taken.add(home.record)
            yield from self._change(Record.objects.whole().get(pk=home.record), None, section)
        else:
            yield receiving.staged(self.batch, section)

    def _has_left_its_file(self, record_id: UUID) -> bool:
        last = self.homes.items.filter(updates=record_id).order_by("pk").last()
        return last is not None and not last.form

    def _change(
        self, record: Record, old: ParsedRecord | None, new: ParsedRecord
    ) -> Iterator[Item]:
        status = new.source_status
        # Only a retirement warns of the checks that end with it.
        is_retired = status == "proposed" or (status in ENDED and bool(record.revision.checks))
        if record.superseded_by_id:
            if old and old.source_status in ENDED and status == "accepted":
                yield self._as_new(new)
        elif record.kind != new.kind:
            yield self._gone(new, record, f"its file now holds a {new.kind}")
            yield self._as_new(new)
        elif record.is_in_force and is_retired:
            yield self._gone(new, record, f"its source now calls it {status}")
        else:
            item = receiving.staged(self.batch, new)
            if item.outcome == Item.Outcome.WAITING:
                item.updates, item.key = record, record.key or item.key
            if status == "unknown" and record.is_in_force:  # a person has let that pass
                item.source_status = "accepted"
            yield item

    def _as_new(self, section: ParsedRecord) -> Item:
        """Stage a new record where the old one cannot be revised into it."""
        item = receiving.staged(self.batch, section)
        item.is_answered = True  # it is new, although the old one once said the same
        return item

    def _removal(self, section: ParsedRecord, record: Record) -> Iterator[Item]:
        if twin := self._twin_of(section, record):
            yield from self._change(record, section, twin)
        elif (reason := self.unreadable.get(section.path)) and section.form != "instructions":
            item = self._gone(section, record, f"its file is no longer read, since {reason}")
            item.doubt = Item.Doubt.UNDOES
            yield item
        else:
            yield self._gone(section, record, f"it was removed from {section.path}")

    def _twin_of(self, section: ParsedRecord, record: Record) -> ParsedRecord | None:
        """Return a section of another followed file that still says the same."""
        for path in sorted(self.homes.twins[record.pk] - {section.path}):
            read = self.step.git.file_at(self.step.after, path)
            for other in self._sections(path, read() if read else b"")[0]:
                if fingerprint_of(other) == fingerprint_of(section):
                    return other
        return None

    def _gone(self, section: ParsedRecord, record: Record, why: str) -> Item:
        return Item(
            batch=self.batch,
            path=section.path,
            anchor=section.anchor,
            source_status="accepted",
            updates=record,
            outcome=Item.Outcome.GONE,
            notes=[why],
        )
