"""Work out which decision supersedes which, from the ways in which they name each other."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from urllib.parse import unquote

from hark.common.formats.documents import languages
from hark.common.formats.documents.markup.inline import fold, plain, words
from hark.common.formats.documents.parsed import ParsedRecord
from hark.common.formats.documents.places import Place, record_number

_ONCE_IN_FORCE = ("accepted", "superseded", "deprecated")
_PARTIAL = re.compile(rf"\b{languages.AMENDS}\b")
_TARGET = re.compile(
    r"\]\(<?([^()<>]++)|(?:xref|link):([^\s\[]++)|<<?([^<>,]++)[>,]|:(?:ref|doc):`([^`<]++)`"
    r"|\[\[([^\[\]|]++)|(?<![^\s\"'`(])([^\s\"'`()\[\]<>]+\.(?:md|markdown|mdx|rst|adoc|txt))\b",
    re.IGNORECASE,
)
_NUMBERED = re.compile(r"((?:[a-z]{1,12} ){0,3}?)(\d{1,14})\b ?(.*)")
_NUMBER = re.compile(rf"(?:^\W*+|\b{languages.RECORD}\W{{0,3}}|#)(\d{{1,8}})\b(?!-\d\d-)")


def successors(records: Sequence[ParsedRecord]) -> dict[str, str]:
    """Map the name of each superseded decision to that of the one that supersedes it."""
    # An entry of a log is looked for like a file in a folder.
    decisions = {
        f"{record.path}/{record.anchor}.md" if record.anchor else record.path: record
        for record in records
        if record.form == "decision"
    }
    index = _Index(list(decisions))
    claimants: dict[str, set[str]] = defaultdict(set)
    named = {}
    for path, decision in decisions.items():
        if successor := index.resolve(decision.superseded_by, path):
            named[path] = successor
        for name in decision.supersedes if decision.source_status in _ONCE_IN_FORCE else []:
            is_partial = _PARTIAL.search(fold(_TARGET.sub("", name)))
            if not is_partial and (predecessor := index.resolve(name, path)):
                claimants[predecessor].add(path)
    claimed = {path: paths.pop() for path, paths in claimants.items() if len(paths) == 1}
    links = _without_cycles(claimed | named)
    return {decisions[old].name: decisions[new].name for old, new in links.items()}


class _Index:
    def __init__(self, paths: list[str]) -> None:
        self._by_path = {_without_suffix(path): path for path in paths}
        # By folder and name; the folder None stands for all of them.
        self._by_name: dict[tuple[str | None, str], set[str]] = defaultdict(set)
        for path in paths:
            for name in _names(Place(path).own_name):
                self._by_name[_folder(path), name].add(path)
                self._by_name[None, name].add(path)

    def resolve(self, reference: str, source: str) -> str | None:
        """Return the path of the one other decision that the reference can mean."""
        path = self._find(reference, source) if reference else None
        return None if path == source else path

    def _find(self, reference: str, source: str) -> str | None:
        match = _TARGET.search(reference)
        target = re.split(r'[#?]| "', unquote(match[match.lastindex or 0]))[0] if match else ""
        relative = posixpath.join(posixpath.dirname(source), target)
        if target:
            parts = target.split("/")[-20:]
            tails = ["/".join(parts[at:]) for at in range(len(parts) - 1)]
            for candidate in (relative, *tails):
                if path := self._by_path.get(_without_suffix(candidate)):
                    return path
        text = fold(plain(reference))
        names = [*_names(Place(target.rstrip("/")).own_name)][:2] if target else []
        is_to_a_file = bool(Place(target).suffix and names[1:] and not names[1].isdecimal())
        if not is_to_a_file:
            names += [*_names(text)][:2] + [str(int(n)) for n in _NUMBER.findall(text)[:1]]
        for name in names:
            for folder in (_folder(source), None):
                if paths := self._by_name.get((folder, name)):
                    return next(iter(paths)) if len(paths) == 1 else None
        if not is_to_a_file:
            return None
        # The file has been renamed. Its number tells only within the folder that the link names.
        folder = _folder(posixpath.normpath(relative))
        paths = self._by_name.get((folder, str(record_number(target))), set())
        if len(paths) != 1:
            return None
        [path] = paths
        # Two branches may have taken one number, so the link's own words must agree.
        return path if _name_words(text) & _name_words(Place(path).own_name) else None


def _name_words(text: str) -> set[str]:
    return {word.lstrip("0") for word in words(text)} - {"adr"}


def _names(name: str) -> Iterator[str]:
    """Yield the names that a file goes by, the most exact first: in full, slug and number."""
    if whole := " ".join(words(name)):
        yield whole
    if match := _NUMBERED.fullmatch(whole):
        if match[3]:
            yield match[3]
        if not re.match(r"\d\d \d\d\b", match[3]):  # a date is no number
            yield str(int(match[2]))


def _folder(path: str) -> str:
    place = Place(path)
    return "/".join(place.folders[:-1] if place.is_front_page else place.folders)


def _without_suffix(path: str) -> str:
    return posixpath.normpath(posixpath.join(*Place(path).folders, Place(path).stem))


def _without_cycles(links: dict[str, str]) -> dict[str, str]:
    first_reached_from: dict[str, str] = {}
    for start in list(links):
        path = start
        while path in links and path not in first_reached_from:
            first_reached_from[path] = start
            path = links[path]
        if first_reached_from.get(path) == start:
            while path in links:
                path = links.pop(path)
    return links
