"""Areas: one subject that records share, under however many spellings."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from difflib import get_close_matches

from django.db.models import Count, Min

from hark.common.errors import Conflict, NotFound
from hark.common.text.words import name_parts, terms
from hark.server.accounts.actor import Right
from hark.server.projects.access import Access
from hark.server.projects.models import Project
from hark.server.records.fields import area_key

COMPARED = 300  # how many of the largest areas are compared with one another
_FILLERS = set(terms("service module app api system component package lib library server core"))


@dataclass
class Area:
    key: str
    spellings: Counter[str] = field(default_factory=Counter)  # with how many records use each
    parts: list["Area"] = field(default_factory=list)  # the areas that were merged into it

    @property
    def name(self) -> str:
        return self.spellings.most_common(1)[0][0] if self.spellings else self.parts[0].name

    @property
    def records(self) -> int:
        return self.spellings.total() + sum(part.records for part in self.parts)


def merges(project: Project) -> dict[str, str]:
    return dict(project.area_merges.exclude(into="").order_by("key").values_list("key", "into"))


def keys_of(project: Project, name: str) -> set[str]:
    """Return the keys of the whole area that a name belongs to."""
    merged = merges(project)
    root = _root_key(area_key(name), merged)
    return {root, *(key for key in merged if _root_key(key, merged) == root)}


def list_areas(project: Project) -> list[Area]:
    """Return the areas, largest first. A merged area is among the `parts` of another."""
    used = project.records.filter(revision__project=project, revision__area_key__gt="")
    rows = used.values_list("revision__area_key", "revision__scope_area")
    counted = rows.annotate(Count("pk"), first=Min("created_position")).order_by("first")
    areas: dict[str, Area] = {}
    for key, name, count, _ in counted:
        areas.setdefault(key, Area(key)).spellings[name] = count
    merged = merges(project)
    for key in list(areas):
        if (root := _root_key(key, merged)) != key:
            areas.setdefault(root, Area(root)).parts.append(areas.pop(key))
    return sorted(areas.values(), key=lambda area: (-area.records, area.name.casefold()))


def get_area(project: Project, name: str) -> Area:
    root = _root_key(area_key(name), merges(project))
    for area in list_areas(project):
        if area.key == root:
            return area
    raise NotFound("No record is in that area.")


def likely_the_same(areas: list[Area]) -> Iterator[tuple[Area, Area]]:
    """Yield areas whose names differ only by a filler word or a typo, the smaller first."""
    seen: dict[str, Area] = {}
    for area in areas[:COMPARED]:
        stems = terms(" ".join(name_parts(area.name))) or name_parts(area.name)
        gist = "".join([stem for stem in stems if stem not in _FILLERS] or stems)
        if close := get_close_matches(gist, seen, n=1, cutoff=0.82):
            yield area, seen[close[0]]
        else:
            seen[gist] = area


def merge(access: Access, name: str, *, into: str) -> None:
    """Merge one area into another. No record changes, so `unmerge` restores all as it was."""
    project = access.project
    with access.gate(Right.REVIEW) as gate:
        part = get_area(project, name)
        whole = get_area(project, into)
        if part.key == whole.key:
            raise Conflict("Those two are one area already.")
        row, _ = project.area_merges.update_or_create(key=part.key, defaults={"into": whole.key})
        gate.append("area.merged", row)


def unmerge(access: Access, name: str) -> None:
    with access.gate(Right.REVIEW) as gate:
        row = access.project.area_merges.exclude(into="").filter(key=area_key(name)).first()
        if row is None:
            raise Conflict("That area is not merged into another.")
        row.into = ""
        row.save()
        gate.append("area.unmerged", row)


def _root_key(key: str, merged: dict[str, str]) -> str:
    for _ in merged:  # bounded, in case an archive brought a cycle
        if key not in merged:
            break
        key = merged[key]
    return key
