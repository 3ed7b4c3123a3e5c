"""How an import knows a record that it has seen before: by its key, or by its document."""

import json
from itertools import count

from django.db.models import Exists, OuterRef, Q, QuerySet

from hark.base import limits
from hark.formats.documents.parsed import ParsedRecord
from hark.imports.models import Item
from hark.ledger.models import digest
from hark.projects.access import as_uuid
from hark.projects.models import Project
from hark.records.fields import Content
from hark.records.models import Applicability, Original, Record, Revision
from hark.records.reading.evidence import visible_content
from hark.records.review.erasure import erased_key
from hark.records.writing.request import WriteRequest
from hark.text.plain import one_line
from hark.text.words import terms

_OF_THE_TEXT = 48  # of a fingerprint's 64 digits
_NAMED_BY_TITLE = ("decision", "skill", "memory", "document")  # a file's name may be its title
WITHHELD = "(name withheld)"


def key_of(found: ParsedRecord, repo: str) -> str:
    """Two repositories may well have a file of the same name."""
    key = found.anchor if found.form == "record" else found.name
    is_placed = repo and found.form != "record" and not found.personal
    key = one_line(f"{repo}:{key}" if is_placed else key)
    return key if len(key) <= limits.TITLE else f"{key[:280]}~{digest(key)[:16]}"


def fingerprint_of(found: ParsedRecord) -> str:
    """Equal for two documents that differ only in encoding and spacing. Its end is their scope."""
    text = found.body or found.original if found.form == "instructions" else found.original
    return digest(text.split())[:_OF_THE_TEXT] + digest(found.scope_paths)[_OF_THE_TEXT:]


def same_documents(project: Project, found: ParsedRecord) -> QuerySet[Original]:
    return Original.objects.filter(fingerprint=fingerprint_of(found), revision__project=project)


def has_erased(project: Project) -> bool:
    return project.records.filter(applicability=Applicability.ERASED).exists()


def is_erased(project: Project, found: ParsedRecord, repo: str) -> bool:
    """Whether it has an erased record's key, or its text in whatever scope."""
    text = fingerprint_of(found)[:_OF_THE_TEXT]
    same_text = Original.objects.filter(
        fingerprint__range=(text, text.ljust(64, "f")),
        revision__project=project,
        revision__record__applicability=Applicability.ERASED,
    )
    same_key = project.records.filter(key=erased_key(key_of(found, repo))).exclude(key="")
    return same_key.exists() or same_text.exists()


def path_of_erased(found: ParsedRecord) -> str:
    return WITHHELD if found.form in _NAMED_BY_TITLE else found.path


def is_uploaded_decision(item: Item) -> bool:
    """A browser sends only the end of a path, and two services may both have that."""
    return item.form == "decision" and not item.batch.by_agent


def is_alike(one: str, other: str, *, least: float = 0.3) -> bool:
    ours, theirs = (set(terms(text[:20_000])) for text in (one, other))
    return len(ours & theirs) >= least * len(ours | theirs)


def own_key(project: Project, item: Item, new: Content) -> str:
    """An upload that has neither the title nor the text of its namesake is another decision."""
    key = item.key
    for number in count(2) if is_uploaded_decision(item) else ():
        imported = project.revisions.filter(record__key=key).exclude(original=None)
        old = imported.order_by("-number").first()
        if old is None or any(
            is_alike(*pair, least=0.7) for pair in [(old.title, new.title), (old.body, new.body)]
        ):
            break
        key = f"{item.key[:280]}~{number}"
    return key


def same_section_elsewhere(project: Project, item: Item, found: ParsedRecord) -> Revision | None:
    """An instruction file that was uploaded with its folder, and now comes with less of it."""
    if found.form != "instructions" or item.batch.by_agent:
        return None
    same = project.revisions.filter(
        record__key__endswith=f"/{item.key}",
        original__fingerprint__startswith=fingerprint_of(found)[:_OF_THE_TEXT],
    )
    return same.order_by("-number").first()


def known_record(
    project: Project, item: Item, found: ParsedRecord, request: WriteRequest
) -> Record | None:
    """The record that an item is a version of: by its key, or by signs that its file moved."""
    records = project.records.filter(tied_to=request.tied_to)
    keyed = records.exclude(key="")
    ways = [keyed.filter(key=request.key)]
    if found.form == "record":
        ways += [records.filter(pk=pk) for pk in [as_uuid(request.key)] if pk]
    elif found.form == "decision":
        elsewhere = keyed.filter(
            kind="decision", revisions__number=1, revisions__repo=item.batch.repo
        ).exclude(Exists(Item.objects.filter(batch=item.batch_id, key=OuterRef("key"))))
        seen = Item.objects.filter(key=item.key, revision__project=project)
        same_text = project.revisions.filter(
            fingerprint=request.content.fingerprint("decision", False, None),
            original__form="decision",
        )
        # A browser sends only the end of a path.
        parts = item.key.split("/")
        same_file = Q(key__in=["/".join(parts[start:]) for start in range(1, len(parts))])
        if not item.batch.by_agent and len(parts) < 3:
            same_file |= Q(key__endswith=f"/{item.key}")
        ways += [
            elsewhere.filter(pk__in=seen.values("revision__record")),
            elsewhere.filter(pk__in=same_text.values("record")),
            elsewhere.filter(same_file, revision__title=request.content.title),
        ]
    return next((record for way in ways for record in way[:1]), None)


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
    if record.key:
        near.filter(key=record.key, revision=None).delete()
        near.filter(successor=record.key).update(successor="", superseded_by="")
    for name in {path.rpartition("/")[2].rpartition(".")[0] for path in paths} - {""}:
        near.filter(supersedes__icontains=name).update(supersedes=[])
