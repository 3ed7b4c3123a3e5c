"""Find the record that each file of a batch is a version of.

A file is known by its repository and its full path. Anything less makes a record only a namesake,
and a person then says whether the file updates it.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple
from uuid import UUID

from django.db.models import Exists, OuterRef

from hark.common.formats.documents.places import Place
from hark.common.text.words import terms
from hark.server.projects.access import find_memory
from hark.server.projects.models import Project
from hark.server.records.models import Applicability, Record, Revision
from hark.server.transfer.imports.models import Batch, Item

MAX_NAMESAKES = 5
MAX_COMPARED = 50  # of the sections that a file has lost, with each that it has gained
MIN_SIMILARITY = 0.3  # the share of two sections' words that they have in common

_NUMBER = re.compile(r"\D{0,20}?(\d+(?:-\d\d-\d\d)?)")


class Source(NamedTuple):
    """A file, or a section of one, that a record has been imported from."""

    record: UUID
    repo: str | None  # None: an upload that named none
    origin: str
    path: str
    anchor: str
    form: str
    is_full_path: bool
    gave_its_text: bool  # as against being found to say the same
    revision: UUID

    @property
    def is_outside(self) -> bool:
        return self.path.startswith(("~", "/"))

    def is_from(self, batch: Batch) -> bool:
        """Return whether the file is from the batch's repository, or its unlinked checkout."""
        origins = {self.origin, batch.origin} - {""}
        return self.is_outside or (self.repo == batch.repo and len(origins) < 2)


def identify(batch: Batch) -> None:
    """Give each staged item the record that it updates, or else its namesakes."""
    staged = batch.items.filter(outcome=Item.Outcome.WAITING).exclude(form="record").defer("found")
    for project in filter(None, [batch.project, find_memory(batch.actor)]):
        of_the_project = staged.filter(is_personal=project.is_personal)
        if not (of_the_project.exists() and (sources := _sources(project, batch))):
            continue
        items = list(of_the_project)
        without_a_file = {} if project.is_personal else records_without_a_file(batch)
        index = _SourceIndex(batch, sources, items, without_a_file.values())
        for item in items:
            item.namesakes = [] if item.updates_id else [*map(str, index.namesakes_of(item))]
        matched = [item for item in items if item.updates_id or item.namesakes]
        Item.objects.bulk_update(matched, ["updates", "namesakes"], batch_size=200)


def earlier_files(batch: Batch) -> list[str]:
    """Return the paths that earlier imports read in the batch's repository."""
    return sorted({source.path for source in _sources_here(batch)})


def records_without_a_file(batch: Batch) -> dict[UUID, Source]:
    """Map each record whose files have all gone from the batch's repository to the last of them."""
    gone = batch.items.filter(outcome=Item.Outcome.GONE)
    paths = set(gone.values_list("path", flat=True))
    if not paths:
        return {}
    sources = _sources_here(batch)
    ended = batch.project.records.exclude(applicability=Applicability.CURRENT)
    passed_over = {source.record for source in sources if source.path not in paths}
    passed_over.update(ended.values_list("pk", flat=True))
    return {source.record: source for source in sources if source.record not in passed_over}


def _sources_here(batch: Batch) -> list[Source]:
    return [
        source
        for source in _sources(batch.project, batch)
        if source.is_full_path and not source.is_outside and source.is_from(batch)
    ]


def _sources(project: Project, batch: Batch) -> list[Source]:
    """Return the files that the project's records were imported from, oldest first."""
    records = project.records.not_erased()
    if project.is_personal:
        records = records.filter(tied_to=None) | records.filter(tied_to=batch.project_id)
    items = Item.objects.filter(revision__record__in=records).exclude(form__in=["", "record"])
    restored = Revision.objects.filter(record__in=records, original__isnull=False)
    restored = restored.exclude(Exists(items.filter(revision=OuterRef("pk"))))
    rows = restored.exclude(original__form="record").values_list(
        "record", "repo", "source", "record__key", "original__form", "by_agent", "pk"
    )
    sources = [
        Source(record, repo, "", path, key.partition(f"{path}#")[2], form, by_agent, True, pk)
        for record, repo, path, key, form, by_agent, pk in rows.order_by("number")
    ]
    columns = ["revision__record", "path", "anchor", "form", "outcome", "revision", "updates"]
    columns += ["batch__repo", "batch__names_its_repo", "batch__origin", "batch__way"]
    for row in items.order_by("pk").values_list(*columns):
        record, path, anchor, form, outcome, revision, updates, repo, names_it, origin, way = row
        repo = repo if names_it else None
        is_full_path = way != Batch.Way.UPLOAD
        is_a_revert = bool(updates) and way == Batch.Way.COMMIT
        gave_its_text = outcome != Item.Outcome.UNCHANGED or is_a_revert
        sources.append(
            Source(record, repo, origin, path, anchor, form, is_full_path, gave_its_text, revision)
        )
    return sources


class _SourceIndex:
    """The files that a project has imported, indexed to compare them with those of one batch."""

    def __init__(
        self, batch: Batch, sources: list[Source], items: list[Item], gone: Iterable[Source]
    ) -> None:
        self.batch = batch
        self.homes: dict[UUID, Source] = {}
        self.by_file_name: dict[str, set[Source]] = defaultdict(set)
        self.by_section: dict[tuple[str, str], set[Source]] = defaultdict(set)
        self.by_number: dict[str, set[Source]] = defaultdict(set)
        self.by_folder: dict[str, set[Source]] = defaultdict(set)
        for source in sources:
            self._add(source)
        self.gone: dict[tuple[str, ...], list[Source]] = defaultdict(list)
        for source in gone:
            for trait in traits_of(source.form, source.path):
                self.gone[trait].append(source)
        # A record whose own file is in the batch is no other file's.
        if batch.has_full_paths:
            self._find_homes(items)
            self.present = {item.updates_id for item in items if item.updates_id}
        else:
            names = {(item.path, item.anchor) for item in items}
            self.present = {
                source.record for source in sources if (source.path, source.anchor) in names
            }
        self._lost: dict[tuple[str, str], list[UUID]] = {}

    def _find_homes(self, items: list[Item]) -> None:
        homes: dict[str, list[Source]] = defaultdict(list)
        for home in self.homes.values():
            if home.is_from(self.batch):
                homes[home.path].append(home)
        files: dict[str, list[Item]] = defaultdict(list)
        for item in items:
            files[item.path].append(item)
        for path, of_the_file in files.items():
            if any(item.anchor for item in of_the_file) and homes[path]:
                _match_sections(of_the_file, homes[path])
                continue
            whole = [home.record for home in homes[path] if not home.anchor]
            for item in of_the_file:
                item.updates_id = whole[-1] if whole else None

    def _add(self, source: Source) -> None:
        home = self.homes.get(source.record)
        is_same_file = home and (home.repo, home.path) == (source.repo, source.path)
        if source.is_full_path and (source.gave_its_text or not home or is_same_file):
            self.homes.pop(source.record, None)  # so that the newest comes last
            self.homes[source.record] = source
        folder, _, name = source.path.rpartition("/")
        self.by_file_name[name].add(source)
        self.by_section[name, source.anchor].add(source)
        if source.form == "decision" and not source.anchor:
            index = self.by_number if _number(source.path) else self.by_folder
            index[_number(source.path) or folder].add(source)

    def _may_be_here(self, source: Source) -> bool:
        return source.repo in (None, self.batch.repo) or not self.batch.names_its_repo

    def _is_sure_of(self, source: Source) -> bool:
        return self.batch.has_full_paths and source.is_full_path

    def namesakes_of(self, item: Item) -> list[UUID]:
        same_name = self.by_section[item.path.rpartition("/")[2], item.anchor]
        sources = sorted(filter(self._may_be_here, same_name), key=lambda source: source.path)
        namesakes = [
            source.record
            for source in sources
            if source.path == item.path
            if not (self.batch.has_full_paths and source.record in self.present)
        ]
        others = [source.record for source in sources if self._may_have_moved(source, item)]
        if not self.batch.has_full_paths:  # an upload cannot say that the other file has gone
            absent = [source.record for source in sources if source.record not in self.present]
            others += _alike(absent[:MAX_COMPARED], item)
        others += self._in_a_file_that_has_gone(item)
        others += self._renamed(item)
        namesakes += [record for record in others if record not in self.present]
        return list(dict.fromkeys(namesakes))[:MAX_NAMESAKES]

    def _may_have_moved(self, source: Source, item: Item) -> bool:
        """Return whether the item may be that file, moved. Only a decision's name is its own."""
        ends_alike = _ends_alike(source.path, item.path)
        if self._is_sure_of(source):
            return ends_alike and item.form == "decision"
        return ends_alike or item.form == "decision"

    def _in_a_file_that_has_gone(self, item: Item) -> list[UUID]:
        """Return the records that the item may be, if its file is their file moved or renamed."""
        by_name, by_folder = (self.gone[trait] for trait in traits_of(item.form, item.path))
        if item.anchor:
            sections = [source for source in [*by_name, *by_folder] if source.anchor]
            same = [source.record for source in sections if source.anchor == item.anchor]
            return same or _alike([source.record for source in sections[:MAX_COMPARED]], item)
        if item.form == "decision" and _number(item.path):  # another number is another decision
            by_folder = [source for source in by_folder if not _number(source.path)]
        return [source.record for source in [*by_name, *by_folder] if not source.anchor]

    def _renamed(self, item: Item) -> Iterator[UUID]:
        folder = item.path.rpartition("/")[0]
        if item.anchor:
            yield from self._retitled_sections(item)
        elif item.form == "decision" and (number := _number(item.path)):
            for source in sorted(filter(self._may_be_here, self.by_number[number]), key=str):
                theirs = source.path.rpartition("/")[0]
                if theirs == folder or (
                    not self._is_sure_of(source) and _ends_alike(theirs, folder)
                ):
                    yield source.record
        elif item.form == "decision":
            yield from self._gone_from(folder)

    def _gone_from(self, folder: str) -> list[UUID]:
        """Return a folder's missing unnumbered records, if the batch seems to hold all of it."""
        if ("folder", folder) not in self._lost:
            records = {
                source.record for source in self.by_folder[folder] if self._may_be_here(source)
            }
            gone = sorted(records - self.present)
            # A browser names a folder only when it sends all of it, but two may have one name.
            allowance = 0 if self.batch.has_full_paths else MAX_NAMESAKES
            is_whole = len(gone) <= len(records & self.present) + allowance
            self._lost["folder", folder] = gone[:MAX_NAMESAKES] if folder and is_whole else []
        return self._lost["folder", folder]

    def _retitled_sections(self, item: Item) -> list[UUID]:
        """Return the sections that the item's file has lost, and that say much the same."""
        if ("file", item.path) not in self._lost:
            records = {
                source.record
                for source in self.by_file_name[item.path.rpartition("/")[2]]
                if source.anchor and self._may_be_here(source)
                if source.path == item.path or self._may_have_moved(source, item)
            }
            self._lost["file", item.path] = sorted(records - self.present)[:MAX_COMPARED]
        lost = self._lost["file", item.path]
        return [] if item.anchor.startswith("adr-") else _alike(lost, item)


def traits_of(form: str, path: str) -> list[tuple[str, ...]]:
    """Return what a file keeps when it is moved, and what it keeps when it is renamed."""
    folder, _, name = path.rpartition("/")
    return [(form, "name", name), (form, "folder", folder)]


def _alike(records: list[UUID], item: Item) -> list[UUID]:
    texts = Record.objects.filter(pk__in=records).values_list("pk", "revision__body")
    return [record for record, text in texts if _is_alike(text, item.parsed.body)]


def _match_sections(items: list[Item], homes: list[Source]) -> None:
    """Give each section of a file the record that it updates, by its words before its anchor.

    A repeated heading or an entry's number passes to another section when one is inserted above it.
    """
    staged = Item.objects.filter(pk__in=[item.pk for item in items])
    parsed = {item.pk: item.found for item in staged}
    imported = Revision.objects.only("title", "body").in_bulk([home.revision for home in homes])
    unmatched = {home.record: (home, imported[home.revision]) for home in reversed(homes)}
    has_shifted = False

    def match(key: Callable[[str, str, str], object], *, if_alike: bool = False) -> None:
        nonlocal has_shifted
        waiting = defaultdict(list)
        for home, old in unmatched.values():
            waiting[key(home.anchor, old.title, old.body.strip())].append(home.record)
        for item in (item for item in items if not item.updates_id):
            body = parsed[item.pk]["body"].strip()
            if records := waiting[key(item.anchor, parsed[item.pk]["title"], body)]:
                home, old = unmatched[records[0]]
                if not if_alike or _is_alike(old.body, body):
                    item.updates_id = records.pop(0)
                    has_shifted |= home.anchor != item.anchor
                    del unmatched[home.record]

    match(lambda anchor, title, body: (anchor, title, body))
    match(lambda anchor, title, body: (title, body))
    match(lambda anchor, title, body: (anchor, body))  # an earlier release titled it otherwise
    match(lambda anchor, title, body: (anchor, title))
    match(lambda anchor, title, body: title)
    match(lambda anchor, title, body: anchor, if_alike=has_shifted or any(map(_is_repeated, homes)))


def _is_repeated(source: Source) -> bool:
    return "/" in source.anchor or "~" in source.anchor


def _number(path: str) -> str:
    """Return the number or date at the start of a record's name, which outlasts a new title."""
    match = _NUMBER.match(Place(path).own_name)
    return match[1].lstrip("0") or "0" if match else ""


def _ends_alike(one: str, other: str) -> bool:
    shorter, longer = sorted([one, other], key=len)
    return not shorter or f"/{longer}".endswith(f"/{shorter}")


def _is_alike(one: str, other: str) -> bool:
    return similarity(one, other) >= MIN_SIMILARITY


def similarity(one: str, other: str) -> float:
    """Return the share of their words that two texts have in common."""
    ours, theirs = (set(terms(text[:20_000])) for text in (one, other))
    return len(ours & theirs) / len(ours | theirs) if ours or theirs else 1
