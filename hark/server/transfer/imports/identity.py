"""How an import knows a record that it has seen before: by its id, or by its text.

`sources` knows it by its file.
"""

import json
import re
from collections.abc import Iterator
from itertools import chain, count, pairwise

from django.db.models import Q, QuerySet

from hark.common import limits
from hark.common.formats.documents.parsed import ParsedRecord
from hark.common.formats.ownership import is_id_of_held_text
from hark.common.text.plain import one_line
from hark.common.text.secrets import ERASED
from hark.server.core.ledger.models import digest
from hark.server.projects.access import as_uuid
from hark.server.projects.models import Project
from hark.server.records.models import Applicability, Original, Record, Revision
from hark.server.records.reading.evidence import visible_content
from hark.server.records.writing.request import WriteRequest
from hark.server.repos.names import repo_with_key
from hark.server.transfer.imports.models import Batch, Item

_OF_THE_TEXT = 48  # of a fingerprint's 64 digits
_NAMED_BY_TITLE = ("decision", "skill", "memory", "document")  # a file's name may be its title
WITHHELD = "(name withheld)"


def key_of(found: ParsedRecord, batch: Batch) -> str:
    """Two repositories may well have a file of the same name."""
    if is_held_text(found):
        key = _key_of_held_text(found.anchor, batch)
    elif found.form == "record":
        key = found.anchor
    else:
        key = f"{batch.repo}:{found.name}" if batch.repo and not found.personal else found.name
    key = one_line(key)
    return key if len(key) <= limits.TITLE else f"{key[:280]}~{digest(key)[:16]}"


def is_held_text(found: ParsedRecord) -> bool:
    """Whether it stood in the place of one of Hark's files."""
    return found.form == "record" and is_id_of_held_text(found.anchor)


def _key_of_held_text(record_id: str, batch: Batch) -> str:
    """The bare id is the primary's, unless another repository's text is stored under it."""
    imports = batch.project.revisions.filter(record__key=record_id).exclude(original=None)
    holder = imports.order_by("-number").values_list("repo", flat=True).first() or ""
    name = repo_with_key(batch.project, batch.repo).name
    return record_id if holder == batch.repo else f"{name}:{record_id}"


def fingerprint_of(found: ParsedRecord) -> str:
    """Equal for two documents that differ only in encoding and spacing. Its end is their scope."""
    text = found.body or found.original if found.form == "instructions" else found.original
    return digest(text.split())[:_OF_THE_TEXT] + digest(found.scope_paths)[_OF_THE_TEXT:]


def same_documents(project: Project, found: ParsedRecord) -> QuerySet[Original]:
    return Original.objects.filter(fingerprint=fingerprint_of(found), revision__project=project)


def has_erased(project: Project) -> bool:
    return project.records.filter(applicability=Applicability.ERASED).exists()


def is_erased(project: Project, found: ParsedRecord) -> bool:
    """Whether it has an erased record's text, in whatever scope."""
    text = fingerprint_of(found)[:_OF_THE_TEXT]
    return Original.objects.filter(
        fingerprint__range=(text, text.ljust(64, "f")),
        revision__project=project,
        revision__record__applicability=Applicability.ERASED,
    ).exists()


def path_of_erased(found: ParsedRecord) -> str:
    return WITHHELD if found.form in _NAMED_BY_TITLE else found.path


def free_key(project: Project, request: WriteRequest) -> str:
    """Another file of the same name may have taken a new record's key."""
    records = project.records.filter(tied_to=request.tied_to)
    keys = chain([request.key], (f"{request.key[:280]} ({number})" for number in count(2)))
    return next(key for key in keys if not records.filter(key=key).exclude(key="").exists())


def same_section_elsewhere(project: Project, item: Item, found: ParsedRecord) -> Revision | None:
    """An instruction file that was uploaded with its folder, and now comes with less of it."""
    if found.form != "instructions" or item.batch.has_full_paths:
        return None
    same = project.revisions.filter(
        record__key__endswith=f"/{item.key}",
        original__fingerprint__startswith=fingerprint_of(found)[:_OF_THE_TEXT],
    )
    return same.order_by("-number").first()


def with_its_id(project: Project, request: WriteRequest) -> Record | None:
    """The record that a line of JSON is a version of."""
    records = project.records.filter(tied_to=request.tied_to)
    by_key = records.exclude(key="").filter(key=request.key).first()
    pk = as_uuid(request.key)
    return by_key or (records.filter(pk=pk).first() if pk else None)


def as_it_was_exported(record: Record, found: ParsedRecord) -> Revision | None:
    """The revision that a line of this project's own archive was written from."""
    line = json.loads(found.original) if found.form == "record" else {}
    if (line.get("ref"), line.get("created_position")) != (record.ref, record.created_position):
        return None
    revision = next(
        (each for each in record.revisions.all() if each.number == line.get("shown")), None
    )
    told = visible_content(revision) if revision else None
    return (
        revision
        if told
        and (told.title, told.body or told.title) == (found.title, found.body or found.title)
        else None
    )


def erase_import_items(record: Record) -> None:
    """For an erasure. A file's name often repeats its title, so other items' links to it go too."""
    own = Item.objects.filter(revision__record=record)
    paths = list(own.filter(form__in=_NAMED_BY_TITLE).values_list("path", flat=True))
    own.delete()
    near = Item.objects.filter(
        Q(batch__project=record.project) | Q(batch__author=record.project.person_id)
    )
    near.filter(path__in=paths).delete()
    near.filter(updates=record, revision=None).delete()
    if record.key:
        near.filter(key=record.key, revision=None).delete()
        near.filter(successor=record.key).update(successor="", superseded_by="")
    for name in {path.rpartition("/")[2].rpartition(".")[0] for path in paths} - {""}:
        near.filter(supersedes__icontains=name).update(supersedes=[])


def keep_secrets_erased(item: Item) -> None:
    """Where a secret was erased from what this file said before, the file may still hold it."""
    records = [*item.namesakes, *filter(None, [item.updates_id])]
    earlier = Original.objects.filter(revision__record__in=records, text__contains=ERASED)
    found = ParsedRecord(**item.found)
    for original in earlier if records else []:
        if original.fingerprint == fingerprint_of(found):
            return
        for secret in _in_place_of_marks(original.text, found.original):
            item.found = {
                name: value.replace(secret, ERASED) if isinstance(value, str) else value
                for name, value in item.found.items()
            }


def _in_place_of_marks(old: str, new: str) -> Iterator[str]:
    """The word that stands between the same words as each mark did."""
    for before, after in pairwise(old.split(ERASED)):
        lead = before[-20:].rpartition("\n")[2]
        tail = after[:6].partition("\n")[0]
        between = rf"{re.escape(lead)}(\S{{6,500}}){re.escape(tail)}"
        words = re.findall(between, new) if len(lead) >= 4 else []
        if len(words) == 1 and words[0] not in old:
            yield words[0]
