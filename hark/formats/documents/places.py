"""What a file's path says about it."""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import dropwhile, pairwise

from hark.formats.documents.markup import fold

_SUFFIXES = {"md", "markdown", "mdx", "mdc", "rst", "adoc", "asciidoc", "txt"}
_RULE_FILES = {".cursorrules", ".windsurfrules", ".clinerules"}
_INSTRUCTION_STEMS = {
    "agents",
    "agents.override",
    "claude",
    "claude.local",
    "gemini",
    "copilot-instructions",
    *_RULE_FILES,
}
_AGENT_FOLDERS = {".claude", ".codex", ".cursor", ".gemini", ".github"}
_FOREIGN_FOLDERS = {"node_modules", "vendor", ".venv", "venv", "site-packages", ".git", ".hark"}
_DECISION_FOLDER = re.compile(
    r"(?:^|[-_. ])(?:m?adrs?|decisions?(?:[-_ ]?(?:records?|logs?))?|\w{0,20}entscheidungen)$"
    r"|^(?:architecture?|design)decision|^decisions[-_ ]d|^adrs?[-_ ]"
)
_ADR_NAME = re.compile(r"(?:^|[-_ ])adr[-_ ]?(?:[a-z]{1,12}[-_])?\d")
_RECORD_NUMBER = re.compile(r"(?:.{0,20}?(?i:adr|decision)\D{0,20})?([0-9]{1,5})(?!\d|-\d\d-\d\d)")
_HOME = re.compile(r"(?:~|/root|(?:/[a-z]:?)?/(?:home|users)/[^/]+)/\.(?:claude|codex|gemini)/")


@dataclass(frozen=True)
class Place:
    """A path, with its parts folded to lower case."""

    path: str

    @cached_property
    def folders(self) -> list[str]:
        return fold(self.path).split("/")[:-1]

    @cached_property
    def name(self) -> str:
        """The file's name as written, less the `.txt` that Windows adds to `AGENTS.md`."""
        name = self.path.rpartition("/")[2]
        return name[:-4] if name.lower().endswith(".txt") and is_document(name[:-4]) else name

    @cached_property
    def suffix(self) -> str:
        suffix = self.name.rpartition(".")[2].lower()
        return suffix if suffix in _SUFFIXES and "." in self.name else ""

    @cached_property
    def stem(self) -> str:
        return fold(self.name).removesuffix(f".{self.suffix}")

    @property
    def is_front_page(self) -> bool:
        return self.stem.partition(".")[0] in ("readme", "index", "_index")

    @property
    def own_name(self) -> str:
        """The stem as written, or the folder's name for `0007-queues/README.md`."""
        if self.is_front_page and self.folders:
            return self.path.split("/")[-2]
        return self.name[: len(self.stem)]

    @property
    def is_numbered(self) -> bool:
        return bool(re.search("[1-9]", self.own_name))

    @property
    def is_instructions(self) -> bool:
        if self.stem in _INSTRUCTION_STEMS:
            return self.suffix in ("md", "")
        return (
            self.suffix == "mdc"
            or self.stem.endswith(".instructions")
            or (".claude", "rules") in pairwise(self.folders)
        )

    @property
    def is_skill(self) -> bool:
        return (self.stem, self.suffix) == ("skill", "md")

    @property
    def is_memory(self) -> bool:
        return "memory" in dropwhile(lambda folder: folder != ".claude", self.folders)

    @property
    def has_decision_path(self) -> bool:
        return bool(_ADR_NAME.search(fold(self.own_name))) or any(
            _DECISION_FOLDER.search(folder) for folder in self.folders
        )

    @property
    def is_user_level(self) -> bool:
        return bool(_HOME.match(fold(self.path)))

    @property
    def governed_folder(self) -> str:
        """The folder of the repository that an instruction file applies to; empty for all."""
        if self.path.startswith(("/", "~/", "../")):
            return ""
        depth = next((at for at, name in enumerate(self.folders) if name in _AGENT_FOLDERS), -1)
        return "/".join(part for part in self.path.split("/")[:depth] if part != ".")


def is_document(path: str) -> bool:
    name = path.rpartition("/")[2].lower()
    return name in _RULE_FILES or ("." in name and name.rpartition(".")[2] in _SUFFIXES)


def is_in_a_usual_place(path: str) -> bool:
    """Whether the file is worth reading, among all those of a repository."""
    place = Place(path)
    if not is_document(path) or _FOREIGN_FOLDERS.intersection(place.folders):
        return False
    return place.is_instructions or place.is_skill or place.is_memory or place.has_decision_path


def record_number(path: str) -> int | None:
    """The 38 of `docs/adr/0038-queues.md`. A date at the start of a name is no number."""
    found = _RECORD_NUMBER.match(Place(path).own_name) if is_document(path) else None
    return int(found[1]) if found else None
