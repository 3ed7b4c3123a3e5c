"""Take in files for a batch. They are read and scrubbed here, and become candidates in a job."""

import json
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import F

from hark.common import limits
from hark.common.errors import Conflict, Invalid, NotFound
from hark.common.formats.documents.parsed import ParsedRecord
from hark.common.formats.importable import for_import, read_file
from hark.common.formats.madr import mark_of
from hark.common.text.plain import excerpt, one_line
from hark.common.text.secrets import scrub
from hark.server.accounts.actor import Actor, Right
from hark.server.core import clock
from hark.server.core.fast import insert, inserting_together
from hark.server.core.jobs.names import Task
from hark.server.core.jobs.outbox import enqueue
from hark.server.projects.access import Access, access_to, find_memory, list_with_workspace_rules
from hark.server.projects.models import Project
from hark.server.repos.actions import refresh
from hark.server.transfer.imports.doubts import origins_of
from hark.server.transfer.imports.identity import has_erased, is_erased, key_of, path_of_erased
from hark.server.transfer.imports.models import Batch, Item
from hark.server.transfer.imports.sources import earlier_files

File = tuple[str, bytes]
Skip = tuple[str, str]  # a path, and why the sender left it out
ERASED = "a person erased this text"


def get_batch(actor: Actor, batch_id: UUID) -> Batch:
    batch = Batch.objects.filter(project__in=list_with_workspace_rules(actor), pk=batch_id).first()
    if batch is None:
        raise NotFound("There is no such import, or you cannot reach it.")
    return batch


def start_batch(
    access: Access,
    files: Sequence[File],
    skipped: Sequence[Skip],
    *,
    more: bool,
    read_as: str = "",
    gone: Sequence[str] = (),
    origin: str = "",
) -> Batch:
    """Begin a batch. `origin` tells apart unlinked checkouts, which all count as the primary."""
    if access.actor.is_person:
        batch = new_batch(access, Batch.Way.UPLOAD)
    else:
        batch = new_batch(access, Batch.Way.CHECKOUT, origin)
    return add_part(access.actor, batch, files, skipped, more=more, read_as=read_as, gone=gone)


def import_held_file(access: Access, name: str, content: bytes) -> Batch:
    """Import someone else's text from the place of a file that Hark exports."""
    batch = new_batch(access, Batch.Way.REPOSITORY)
    file = for_import(name, content)
    with transaction.atomic():
        add_part(access.actor, batch, [file], [], more=False)
        batch.items.update(path=name)
    return batch


def add_part(
    actor: Actor,
    batch: Batch,
    files: Sequence[File],
    skipped: Sequence[Skip],
    *,
    more: bool,
    read_as: str = "",
    gone: Sequence[str] = (),
) -> Batch:
    """Add files to a batch, and name earlier ones that have gone. The last part lacks `more`."""
    access_to(actor, batch.project).require(Right.PROPOSE)
    is_its_author = (batch.author, batch.service) == (actor.user, actor.service)
    if not is_its_author or batch.by_agent == actor.is_person:
        raise Conflict("Only whoever began an import can add to it.")
    paths = dict.fromkeys(path for path, _ in [*files, *skipped])
    if batch.files + len(paths) > limits.IMPORTED_FILES:
        raise Invalid(f"One import takes at most {limits.IMPORTED_FILES:,} files.", field="files")
    for path in [*paths, *gone]:
        limits.clean_name("path", path, limits.PATH)
    limits.check_text("reason", "".join(reason for _, reason in skipped))
    items = read_items(batch, files, skipped, read_as) + gone_items(batch, gone)
    with transaction.atomic():
        if batch._state.adding:
            batch.save()
        receiving = Batch.objects.filter(pk=batch.pk, state=Batch.State.RECEIVING)
        state = Batch.State.RECEIVING if more else Batch.State.READING
        count = F("files") + len(paths)
        if not receiving.update(state=state, files=count, received_at=clock.now()):
            raise Conflict("This import has had its last part.")
        save_items(items)
        if not more:
            enqueue(Task.WRITE_BATCH, batch.pk)
    batch.refresh_from_db()
    return batch


def import_repository(access: Access) -> Batch:
    """Import what the default branch holds in the usual places."""
    access.require(Right.PROPOSE)
    batch = new_batch(access, Batch.Way.REPOSITORY)
    if refresh(access.project, access.repo) is None:
        raise Conflict("This project has no linked repository.")
    with transaction.atomic():
        batch.save()
        enqueue(Task.IMPORT_REPOSITORY, batch.pk)
    return batch


def read_items(
    batch: Batch, files: Iterable[File], skipped: Iterable[Skip], read_as: str = ""
) -> list[Item]:
    items = [_skipped(batch, path, reason) for path, reason in skipped]
    has_erasures = cache(has_erased)
    for path, data in files:
        path = scrub(one_line(path)).text.replace("\\", "/").removeprefix("./")
        records, reasons = read_file(path, data, read_as)
        items += [_skipped(batch, path, reason) for reason in reasons]
        items += [staged(batch, without_secrets(parsed), has_erasures) for parsed in records]
    return items


def save_items(items: Iterable[Item]) -> None:
    with transaction.atomic(), inserting_together():
        for item in items:
            insert(item)


def gone_items(batch: Batch, paths: Sequence[str]) -> list[Item]:
    """Return an item for each path that an earlier import read, and that is not noted yet."""
    if not paths or not batch.has_full_paths:
        return []
    unnoted = set(earlier_files(batch)).intersection(paths)
    unnoted -= set(Item.objects.filter(batch=batch.pk).values_list("path", flat=True))
    return [Item(batch=batch, path=path, outcome=Item.Outcome.GONE) for path in sorted(unnoted)]


def new_batch(access: Access, way: Batch.Way, origin: str = "") -> Batch:
    actor = access.actor
    return Batch(
        project=access.project,
        author=actor.user,
        by_agent=not actor.is_person,
        client=actor.client,
        service=actor.service,
        repo=access.repo or "",
        names_its_repo=access.repo is not None or way != Batch.Way.UPLOAD,
        way=way,
        origin=origin or next(iter(origins_of(access.project, access.repo or "")), ""),
        is_limited=bool(actor.only_project),
    )


def _skipped(batch: Batch, path: str, reason: str, *, is_personal: bool = False) -> Item:
    path = scrub(one_line(path)).text
    return Item(
        batch=batch,
        path=path,
        outcome=Item.Outcome.SKIPPED,
        notes=[excerpt(scrub(reason).text, limits.TITLE)],
        # Even the name of a file from someone's home folder is theirs.
        is_personal=is_personal or path.startswith("~") or "memory/" in path,
    )


def staged(
    batch: Batch, parsed: ParsedRecord, has_erasures: Callable[[Project], bool] = has_erased
) -> Item:
    """Return the item for a record, which must have been through `without_secrets`."""
    if parsed.personal and batch.service:
        return _skipped(batch, parsed.path, "a service has no personal memory", is_personal=True)
    home = find_memory(batch.actor) if parsed.personal else batch.project
    # The writer refuses erased text too, but by then an item would have stored it again.
    if home and has_erasures(home) and is_erased(home, parsed):
        return _skipped(batch, path_of_erased(parsed), ERASED, is_personal=bool(parsed.personal))
    if mark_of(batch.project_id) in parsed.original[:300]:
        return _skipped(batch, parsed.path, "it was exported from this project")
    return Item(
        batch=batch,
        path=parsed.path,
        anchor=parsed.anchor,
        key=key_of(parsed, batch),
        form=parsed.form,
        is_personal=bool(parsed.personal),
        source_status=parsed.source_status,
        date=parsed.date,
        notes=parsed.warnings,
        superseded_by=parsed.superseded_by,
        supersedes=parsed.supersedes,
        found=vars(parsed) | {"date": None},
    )


def without_secrets(parsed: ParsedRecord) -> ParsedRecord:
    """Scrub every field, whoever sent the file: nobody typed its text into Hark."""
    kinds: dict[str, None] = {}

    def clean(value: Any) -> Any:
        if isinstance(value, dict):
            return {clean(name): clean(part) for name, part in value.items()}
        if isinstance(value, list):
            return [clean(part) for part in value]
        if not (value and isinstance(value, str)):
            return value
        result = scrub(value.replace("\0", ""))
        kinds.update(dict.fromkeys(result.found))
        return result.text

    fields = {name: clean(part) for name, part in (vars(parsed) | {"original": ""}).items()}
    if parsed.form == "record":  # value by value, so that it stays JSON
        line = clean(json.loads(parsed.original))
        fields["original"] = json.dumps(line, sort_keys=True, ensure_ascii=False)
    else:
        fields["original"] = clean(parsed.original)
    if kinds:
        fields["warnings"].append(f"secrets were scrubbed: {', '.join(kinds)}")
    return ParsedRecord(**fields)
