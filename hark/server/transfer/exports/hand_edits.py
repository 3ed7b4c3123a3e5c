"""Propose what a commit changed by hand in Hark's own files, or else keep it as a note."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from django.db.models import F

from hark.common import limits
from hark.common.checks.definition import Check, with_paths
from hark.common.errors import Conflict, Refusal, Unwritable
from hark.common.formats import ownership
from hark.common.formats.hand_edits import Edits, Fields, read_edits
from hark.common.text import exported
from hark.common.text.markdown import unescaped
from hark.common.text.plain import clip, normalise
from hark.common.text.sought import Sought, in_place_of_marks
from hark.server.accounts.actor import Right
from hark.server.projects.access import Access
from hark.server.records.fields import FIELDS, Content
from hark.server.records.kinds import BRIEFED_RULES, KINDS
from hark.server.records.models import Applicability, Record, Revision
from hark.server.records.models.revision import HAND_REMOVAL
from hark.server.records.reach import reach_of
from hark.server.records.reading.refs import by_refs
from hark.server.records.writing import transitions
from hark.server.records.writing.edits import retirement
from hark.server.records.writing.request import Origin, WriteRequest
from hark.server.records.writing.writer import write_record
from hark.server.repos.git import LoggedCommit
from hark.server.transfer.exports.files import current_texts, is_in_ledger

# Also as GitHub and GitLab name the merge of a revert
_REVERT = re.compile(r"revert\b|merge .*[/']revert-", re.IGNORECASE)


def propose(access: Access, commit: LoggedCommit, name: str, old: bytes, new: bytes) -> None:
    """Propose the edits between two versions of a file. Doing so twice adds nothing."""
    old, new = _unless_damaged(name, old), _unless_damaged(name, new)
    old = old if ownership.is_utf_8(name, old) else b""
    stamps = [ownership.stamp_of(name, content) for content in (old, new)]
    was_ours, is_ours = (bool(stamp and is_in_ledger(access.project, stamp)) for stamp in stamps)
    if not (was_ours or is_ours):
        return  # it is someone else's file, which holds up the export instead
    writer = _EditWriter(access, commit, name)
    if not ownership.is_utf_8(name, new):
        cause = f"In commit {commit.sha[:8]} the file is not UTF-8, so Hark has read none of it."
        writer.keep_as_a_note([cause, "Make any edit again, and save the file as UTF-8."])
        return
    before, after = (ownership.harks_part(name, content) for content in (old, new))
    # Anyone can compute a checksum, but Hark changes no check without a new stamp.
    is_forged = name == exported.CHECKS and stamps[0] == stamps[1]
    predates_checksums = name == exported.CHECKS and '"checksum":' not in before + after
    is_an_export = is_ours and (predates_checksums or ownership.is_intact(name, new))
    is_an_export &= not is_forged
    # An export restores a file too, and must not take back what was proposed from it.
    is_a_revert = old and _REVERT.match(commit.subject) and not ownership.is_intact(name, old)
    if not after.strip() or (is_an_export and not is_a_revert):
        return
    current = current_texts(access.project, access.repo or "").get(name, "")
    # Git keeps earlier exports, which have the secret where the present one has a mark.
    present = ownership.stamp_of(name, current.encode())
    earlier = [] if stamps[0] == present else [before]
    earlier += [] if stamps[1] in (stamps[0], present) else [after]
    before, after = _erased_secrets(current, earlier).replaced_in([before, after])
    records = Record.objects.filter(project__in=reach_of(access.project).projects)
    erased = {record.ref for record in records.filter(applicability=Applicability.ERASED)}
    edits = read_edits(name, old=before, new=after, current=current, erased=erased)
    unread = writer.propose(edits)
    if is_a_revert:
        writer.take_back(edits)
    elif unread:
        writer.keep_as_a_note(unread)


def _erased_secrets(current: str, earlier: list[str]) -> Sought:
    marked = unescaped(current)
    return Sought(
        secret for text in earlier for secret in in_place_of_marks(marked, unescaped(text))
    )


def _unless_damaged(name: str, content: bytes) -> bytes:
    """Take a block with damaged markers for absent. Its edits are read once they are mended."""
    try:
        ownership.harks_part(name, content)
    except Unwritable:
        return b""
    return content


class _EditWriter:
    def __init__(self, access: Access, commit: LoggedCommit, name: str) -> None:
        self.access = access
        self.origin = Origin(commit=commit.sha)
        self.name = name

    def propose(self, edits: Edits) -> list[str]:
        """Propose each edit, and return the lines that tell of those that could not be."""
        unread = list(edits.rest)
        wanted: dict[str, Fields | None] = {**edits.changed}
        redacted = self.access.project.records.filter(changes__verb="redacted")
        for rule in by_refs(redacted, [*wanted]):
            wanted[rule.ref] = _without_erased(rule, edits)
        for ref in edits.removed:
            wanted[ref] = {"checks": []} if self.name == exported.CHECKS else None
        for ref, fields in wanted.items():
            try:
                self._revise(ref, fields)
            except Refusal as refusal:
                unread += [f"{ref} ({refusal})", *_lines_of(fields or {"removed": "it"})]
        for fields in edits.added:
            try:
                self._add(fields)
            except Refusal as refusal:
                unread += [f"A new rule ({refusal})", *_lines_of(fields)]
        return unread

    def take_back(self, edits: Edits) -> None:
        """Withdraw what was proposed from the edits that a revert has undone."""
        for ref, names in edits.restored.items():
            with suppress(Refusal):
                self._revise(ref, {}, restored=names)
        titles = [rule.get("title") or rule["directive"] for rule in edits.dropped]
        added = self.access.project.records.filter(
            revision=F("pending"), revision__source=self.name, revision__title__in=titles
        )
        with self.access.gate(Right.PROPOSE) as gate:
            for record in added.exclude(revision__source_commit=""):
                transitions.withdraw(gate, record)

    def _revise(self, ref: str, fields: Fields | None, restored: Sequence[str] = ()) -> None:
        """Propose new values for a rule's fields or, given None, to retire it."""
        rules = self.access.project.records.whole().in_force().filter(kind__in=BRIEFED_RULES)
        if (rule := next(iter(by_refs(rules, [ref])), None)) is None:
            raise Conflict("This is no rule in force of the project's own.")
        pending = rule.pending
        if pending and (pending.follows_its_file or not pending.source_commit):
            raise Conflict("Another change to it awaited review.")
        base = (pending or rule.revision).number
        note = f"{HAND_REMOVAL if fields is None else 'It was edited by hand'} in {self.name}."
        if fields is None:
            if not (pending and pending.retires):
                self._write(retirement(rule, base_revision=base, reason=note))
            return
        content = self._edited(rule, (pending or rule.revision).content, fields)
        unedited = (pending and pending.base) or rule.revision
        # The file's wording of a field has lost its line breaks and links.
        content = replace(content, **{name: getattr(unedited, name) for name in restored})
        if content == unedited.content:
            with self.access.gate(Right.PROPOSE) as gate:
                if pending and (current := rules.filter(pending=pending).first()):
                    transitions.take_back(gate, current.pending or pending)
        elif not (pending and pending.content == content and not pending.retires):
            request = WriteRequest(kind=rule.spec, content=content, revises=rule)
            self._write(replace(request, base_revision=base, change_note=note))

    def _edited(self, rule: Record, content: Content, fields: Fields) -> Content:
        fields = dict(fields)
        if "checks" in fields:
            fields["checks"] = _as_stored(fields["checks"], rule.revision)
        if "directive" in fields:  # a file may give the title in its place, or before it
            directive = fields["directive"].removeprefix(f"{content.title.rstrip('.:')}: ")
            is_as_told = normalise(directive) == normalise(rule.told_directive or content.title)
            fields["directive"] = rule.revision.directive if is_as_told else directive
        return replace(content, **fields)

    def _add(self, fields: Fields) -> None:
        given = {name: value for name, value in fields.items() if name in FIELDS}
        content = Content(**({"title": fields.get("directive", "")} | given), source=self.name)
        self._write(WriteRequest(kind=KINDS[fields.get("kind") or "convention"], content=content))

    def keep_as_a_note(self, lines: list[str]) -> None:
        title = f"An edit of {self.name} that Hark could not read as a change to a rule"
        body = clip("\n".join(lines), limits.TEXT)
        with suppress(Refusal):  # a person has erased this very text
            self._write(WriteRequest(kind=KINDS["note"], content=Content(title=title, body=body)))

    def _write(self, request: WriteRequest) -> None:
        write_record(self.access, request, self.origin)


def _without_erased(rule: Record, edits: Edits) -> Fields:
    """Return a rule's edit, less the paths and checks that its file had and no revision has."""
    fields = dict(edits.changed[rule.ref])
    before = edits.before.get(rule.ref, {})
    known = [
        each for old in rule.revisions.all() for each in [*old.scope_paths, *old.scoped_checks]
    ]
    for name in fields.keys() & {"scope_paths", "checks"}:
        gone = [each for each in before.get(name, []) if each not in known]
        fields[name] = [each for each in fields[name] if each not in gone]
    return fields


def _as_stored(checks: list[Check], in_force: Revision) -> list[Check]:
    """The file spells out each check's paths. Those that are only the rule's own go again."""
    [default] = with_paths([{}], in_force.scope_paths)
    return [
        in_force.checks[in_force.scoped_checks.index(check)]
        if check in in_force.scoped_checks
        else {key: value for key, value in check.items() if {key: value} != default}
        for check in checks
    ]


def _lines_of(fields: Fields) -> list[str]:
    return [f"  {name}: {value}" for name, value in fields.items() if value]
