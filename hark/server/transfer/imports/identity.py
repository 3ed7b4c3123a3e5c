"""Recognise a record that was imported before, by its id or by its text.

`sources` recognises it by its file.
"""

import json
from dataclasses import replace
from itertools import chain, count

from django.db.models import Q

from hark.common import limits
from hark.common.digests import digest
from hark.common.formats.documents.parsed import ParsedRecord
from hark.common.formats.importable import is_id_of_held_text
from hark.common.text.plain import one_line
from hark.server.projects.access import as_uuid
from hark.server.projects.models import Project
from hark.server.records.models import Applicability, Original, Record, Revision
from hark.server.records.reading.evidence import visible_content
from hark.server.records.writing.request import WriteRequest
from hark.server.repos.names import repo_with_key
from hark.server.transfer.imports.models import Batch, Item

_TEXT_DIGITS = 48  # of a fingerprint's 64 digits
_NAMED_BY_TITLE = ("decision", "skill", "memory", "document")  # a file's name may be its title
WITHHELD = "(name withheld)"


def key_of(parsed: ParsedRecord, batch: Batch) -> str:
    """Return the record's key. It names the repository, since two may have a file of one name."""
    if is_held_text(parsed):
        key = _key_of_held_text(parsed.anchor, batch)
    elif parsed.form == "record":
        key = parsed.anchor
    else:
        key = f"{batch.repo}:{parsed.name}" if batch.repo and not parsed.personal else parsed.name
    key = one_line(key)
    return key if len(key) <= limits.TITLE else f"{key[:280]}~{digest(key)[:16]}"


def is_held_text(parsed: ParsedRecord) -> bool:
    """Return whether the text stood in the place of one of Hark's exported files."""
    return parsed.form == "record" and is_id_of_held_text(parsed.anchor)


def _key_of_held_text(record_id: str, batch: Batch) -> str:
    """Return the bare id, unless another repository's text is stored under it."""
    imports = batch.project.revisions.filter(record__key=record_id).exclude(original=None)
    holder = imports.order_by("-number").values_list("repo", flat=True).first() or ""
    name = repo_with_key(batch.project, batch.repo).name
    return record_id if holder == batch.repo else f"{name}:{record_id}"


def fingerprint_of(parsed: ParsedRecord) -> str:
    """Return a digest of the text, whatever its encoding and spacing, then one of its scope."""
    if parsed.fingerprints:
        return parsed.fingerprints[0]
    text = parsed.body or parsed.original if parsed.form == "instructions" else parsed.original
    paths = parsed.scope_paths if parsed.written_paths is None else parsed.written_paths
    return digest(text.split())[:_TEXT_DIGITS] + digest(paths)[_TEXT_DIGITS:]


def fingerprints_of(parsed: ParsedRecord) -> list[str]:
    """Return each fingerprint under which this release, or an earlier one, stores the file."""
    if parsed.fingerprints:
        return parsed.fingerprints
    earlier = replace(parsed, written_paths=parsed.earlier_paths)
    return [*map(fingerprint_of, [parsed] if parsed.earlier_paths is None else [parsed, earlier])]


def text_part(fingerprint: str) -> str:
    return fingerprint[:_TEXT_DIGITS]


def paths_part(fingerprint: str) -> str:
    return fingerprint[_TEXT_DIGITS:]


def has_erased(project: Project) -> bool:
    return project.records.filter(applicability=Applicability.ERASED).exists()


def is_erased(project: Project, parsed: ParsedRecord) -> bool:
    """Return whether an erased record had this text, in whatever scope."""
    text = text_part(fingerprint_of(parsed))
    return Original.objects.filter(
        fingerprint__range=(text, text.ljust(64, "f")),
        revision__project=project,
        revision__record__applicability=Applicability.ERASED,
    ).exists()


def path_of_erased(parsed: ParsedRecord) -> str:
    return WITHHELD if parsed.form in _NAMED_BY_TITLE else parsed.path


def free_key(project: Project, request: WriteRequest) -> str:
    """Return the request's key, with a number if another file of the same name has taken it."""
    records = project.records.filter(tied_to=request.tied_to)
    keys = chain([request.key], (f"{request.key[:280]} ({number})" for number in count(2)))
    return next(key for key in keys if not records.filter(key=key).exclude(key="").exists())


def same_section_elsewhere(project: Project, item: Item) -> Revision | None:
    """Return this section's revision from an earlier upload that had more of the file's path."""
    if item.form != "instructions" or item.batch.has_full_paths:
        return None
    same = project.revisions.filter(
        record__key__endswith=f"/{item.key}",
        original__fingerprint__startswith=text_part(fingerprint_of(item.parsed)),
    )
    return same.order_by("-number").first()


def record_with_id(project: Project, request: WriteRequest) -> Record | None:
    """Return the record that a line of JSON is a version of."""
    records = project.records.filter(tied_to=request.tied_to)
    by_key = records.exclude(key="").filter(key=request.key).first()
    pk = as_uuid(request.key)
    return by_key or (records.filter(pk=pk).first() if pk else None)


def exported_revision(record: Record, parsed: ParsedRecord) -> Revision | None:
    """Return the revision that a line of this project's own archive was written from."""
    line = json.loads(parsed.original) if parsed.form == "record" else {}
    if (line.get("ref"), line.get("created_position")) != (record.ref, record.created_position):
        return None
    for revision in record.revisions.all():
        if revision.number == line.get("shown") and (content := visible_content(revision)):
            is_same_body = (content.body or content.title) == (parsed.body or parsed.title)
            return revision if content.title == parsed.title and is_same_body else None
    return None


def erase_import_items(record: Record) -> None:
    """Delete an erased record's items, and links to it: a file's name often repeats its title."""
    items = Item.objects.filter(revision__record=record)
    paths = list(items.filter(form__in=_NAMED_BY_TITLE).values_list("path", flat=True))
    items.delete()
    project_items = Item.objects.filter(
        Q(batch__project=record.project) | Q(batch__author=record.project.person_id)
    )
    project_items.filter(path__in=paths).delete()
    project_items.filter(updates=record, revision=None).delete()
    if record.key:
        project_items.filter(key=record.key, revision=None).delete()
        project_items.filter(successor=record.key).update(successor="", superseded_by="")
    for name in {path.rpartition("/")[2].rpartition(".")[0] for path in paths} - {""}:
        project_items.filter(supersedes__icontains=name).update(supersedes=[])
