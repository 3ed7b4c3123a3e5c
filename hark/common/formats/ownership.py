"""Tell a project's own exported files from those that someone else wrote under the same names."""

import re
from collections.abc import Callable, Container
from typing import NamedTuple

from hark.common.checks import rules_file
from hark.common.errors import Invalid, Unwritable
from hark.common.formats import agents_md
from hark.common.text import exported
from hark.common.text.blocks import without_layout

# Patterns find the stamp also in a file that an edit or a merge has left as no JSON.
_JSON_POSITION = re.compile(r'"position"\s*:\s*([0-9]{1,18})\b')
_JSON_HASH = re.compile(r'"hash"\s*:\s*"([0-9a-f]{64})"')

Stamp = tuple[int, str]


class Foreign(Unwritable):
    """Writing would destroy text that this project's record does not hold."""

    def __init__(self, reason: str, content: bytes) -> None:
        super().__init__(reason)
        self.content = content


class Owner(NamedTuple):
    """The project whose files are being written."""

    code: str
    is_in_ledger: Callable[[Stamp], bool]  # two servers may well both have a V-001
    may_replace: Container[str] | bool = False  # by checksum

    def check(self, name: str, old: bytes) -> bool:
        """Raise `Foreign`, or say whether a foreign text is about to be replaced, as allowed."""
        if not (reason := self.why_foreign(name, old)):
            return False
        allowed = self.may_replace
        if not (allowed if isinstance(allowed, bool) else checksum(name, old) in allowed):
            raise Foreign(reason, old)
        return True

    def why_foreign(self, name: str, old: bytes) -> str:
        text = harks_part(name, old)
        stamp = stamp_of(name, old)
        code = exported.project_code(text)
        if code and code != self.code:
            return f"it was written for another project, {code}"
        if stamp and not self.is_in_ledger(stamp):
            return "it was written for another project, or by another Hark server"
        is_wholly_harks = name in exported.OWN_FILES or exported.is_rule_file(name)
        is_foreign = is_wholly_harks and text.strip() and not (stamp or code)
        return "Hark did not write it" if is_foreign else ""

    def wrote(self, name: str, content: bytes) -> bool:
        stamp = stamp_of(name, content)
        return stamp is not None and self.is_in_ledger(stamp)


def stamp_of(name: str, content: bytes) -> Stamp | None:
    text = harks_part(name, content)
    if name != exported.CHECKS:
        return exported.read_stamp(text)
    position, event_hash = _JSON_POSITION.search(text), _JSON_HASH.search(text)
    return (int(position[1]), event_hash[1]) if position and event_hash else None


def is_intact(name: str, content: bytes) -> bool:
    """Return whether a file, or the block in AGENTS.md, says what its stamp vouches for."""
    if name == exported.CHECKS:
        return rules_file.is_intact(harks_part(name, content))
    text = agents_md.text_of(content) if name == exported.AGENTS else harks_part(name, content)
    return exported.unstamped(text)[1]


def says_the_same(name: str, one: bytes, other: bytes) -> bool:
    """Return whether Hark's part of two versions of a file differs in its layout at most."""
    if one == other:
        return True
    texts = [harks_part(name, content) for content in (one, other)]
    if name != exported.CHECKS:
        return without_layout(texts[0]) == without_layout(texts[1])
    try:
        return bool(rules_file.parse_json(texts[0]) == rules_file.parse_json(texts[1]))
    except Invalid:
        return False


def checksum(name: str, content: bytes) -> str:
    return exported.checksum(harks_part(name, content))


def harks_part(name: str, content: bytes) -> str:
    return _bytes_of(name, content).decode("utf-8-sig", "replace").replace("\r\n", "\n")


def is_utf_8(name: str, content: bytes) -> bool:
    part = _bytes_of(name, content)
    return part.decode(errors="replace").encode() == part


def _bytes_of(name: str, content: bytes) -> bytes:
    return agents_md.block_of(content) if name == exported.AGENTS else content
