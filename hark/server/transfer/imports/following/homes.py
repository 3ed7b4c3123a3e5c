"""Which files of a repository are followed, and which record each of their sections became."""

from collections import defaultdict
from dataclasses import dataclass, field
from enum import IntEnum
from uuid import UUID

from hark.common.formats.documents.parsed import ParsedRecord
from hark.common.formats.documents.places import Place, is_in_a_usual_place
from hark.server.records.models import Original
from hark.server.repos.models import Repository
from hark.server.transfer.imports.identity import fingerprint_of, fingerprints_of, text_part
from hark.server.transfer.imports.models import Batch, Item


class Likeness(IntEnum):
    """What a section shares with a record of its file, from the weakest sign to the surest."""

    NOTHING = 0
    PLACE = 1
    TITLE = 2
    TEXT = 3
    EVERYTHING = 4


@dataclass
class Home:
    """The file that a record is from, with all that it has been imported as."""

    record: UUID
    kind: str
    form: str = ""
    path: str = ""
    anchor: str = ""
    is_an_upload: bool = False  # so its path may lack a start, or have one too many
    versions: set[tuple[str, str]] = field(default_factory=set)  # fingerprints, with their titles

    def likeness(self, section: ParsedRecord) -> Likeness:
        if any((known, section.title) in self.versions for known in fingerprints_of(section)):
            return Likeness.EVERYTHING
        if text_part(fingerprint_of(section)) in {text_part(known) for known, _ in self.versions}:
            return Likeness.TEXT
        # Its text may have come from a branch that has not been merged.
        if self.path == section.path and section.title in {title for _, title in self.versions}:
            return Likeness.TITLE
        is_in_its_place = (self.path, self.anchor) == (section.path, section.anchor)
        return Likeness.PLACE if is_in_its_place and not self.is_an_upload else Likeness.NOTHING


class Homes:
    def __init__(self, repository: Repository) -> None:
        batches = repository.project.batches.filter(repo=repository.key)
        whole_imports = batches.filter(way=Batch.Way.REPOSITORY, received_at=None)
        self.follows_usual_places = whole_imports.exclude(state=Batch.State.RECEIVING).exists()
        self.items = Item.objects.filter(batch__in=batches, is_personal=False)
        self.by_record = _read_homes(repository)
        self._update_from_items()
        self.by_path: dict[str, list[Home]] = defaultdict(list)
        self.uploads: dict[str, list[Home]] = defaultdict(list)  # by the file's name
        self.by_fingerprint: dict[str, Home] = {}
        self.forms_by_folder: dict[str, set[str]] = defaultdict(set)
        for home in self.by_record.values():
            self.by_path[home.path].append(home)
            self.forms_by_folder[_folder_of(home.path)].add(home.form)
            self.by_fingerprint |= {fingerprint: home for fingerprint, _ in home.versions}
            if home.is_an_upload:
                self.uploads[Place(home.path).name].append(home)

    def _update_from_items(self) -> None:
        """Take each record's last known place, and note the other files that say the same."""
        self.twins: dict[UUID, set[str]] = defaultdict(set)
        columns = ("updates", "revision__record", "path", "anchor", "outcome", "batch__way")
        rows = self.items.exclude(form__in=["", "record"]).order_by("pk").values_list(*columns)
        for updates, record, path, anchor, outcome, way in rows:
            if (home := self.by_record.get(updates or record)) is None:
                continue
            if updates or outcome != Item.Outcome.UNCHANGED:
                home.path, home.anchor, home.is_an_upload = path, anchor, way == Batch.Way.UPLOAD
            elif way != Batch.Way.UPLOAD:
                self.twins[home.record].add(path)

    def may_follow(self, path: str) -> bool:
        """Say from its path alone whether a file is worth reading."""
        is_known = self.is_followed(path) or Place(path).name in self.uploads
        is_beside = _folder_of(path) in self.forms_by_folder
        return is_known or is_beside or (self.follows_usual_places and is_in_a_usual_place(path))

    def is_followed(self, path: str) -> bool:
        return path in self.by_path or any(path in paths for paths in self.twins.values())

    def takes_in(self, section: ParsedRecord) -> bool:
        """Say whether a new file stands beside the imported ones."""
        if self.follows_usual_places and is_in_a_usual_place(section.path):
            return True
        return section.form in self.forms_by_folder.get(_folder_of(section.path), ())

    def read_as(self, path: str) -> str:
        """Return what a person had the file read as, where that is not evident from it."""
        for home in self.by_path.get(path, []):
            if home.form in ("document", "skill") and not Place(path).is_instructions:
                return home.kind
        return ""

    def of(self, section: ParsedRecord, *, besides: set[UUID]) -> Home | None:
        uploads = self.uploads.get(Place(section.path).name, [])
        homes = [*self.by_path.get(section.path, []), *uploads]
        free = [home for home in reversed(homes) if home.record not in besides]
        best = max(free, key=lambda home: home.likeness(section), default=None)
        return best if best and best.likeness(section) else None


def _read_homes(repository: Repository) -> dict[UUID, Home]:
    originals = Original.objects.filter(
        revision__record__in=repository.project.records.not_erased(), revision__repo=repository.key
    )
    columns = ["record", "record__kind", "record__key", "source", "title"]
    rows = originals.exclude(form="record").order_by("revision__created_at")
    homes: dict[UUID, Home] = {}
    for form, fingerprint, record, kind, key, path, title in rows.values_list(
        "form", "fingerprint", *(f"revision__{name}" for name in columns)
    ):
        home = homes.setdefault(record, Home(record, kind))
        home.form, home.path, home.anchor = form, path, key.partition(f"{path}#")[2]
        home.versions.add((fingerprint, title))
    return homes


def _folder_of(path: str) -> str:
    """Return the folder that holds such records. A skill or `0007/README.md` has one of its own."""
    place = Place(path)
    has_its_own = place.stem == "skill" or place.is_front_page
    return "/".join(path.split("/")[: -2 if has_its_own else -1])
