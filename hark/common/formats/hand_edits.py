"""Read what somebody changed by hand in one of Hark's files, as changes to rules where it can.

Texts are compared without their spacing and emphasis, so that a formatter's work is no change.
"""

import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from typing import Any

from hark.common.checks import rules_file
from hark.common.errors import Invalid
from hark.common.formats import decisions_md
from hark.common.text import exported
from hark.common.text.markdown import unescaped

Fields = dict[str, Any]

_EDITABLE = {
    *("title", "directive", "applies_when", "body", "rationale"),
    *("scope_paths", "rejected_alternatives", "checks"),
}
_EXACT = ("checks", "scope_paths")  # in a pattern or a glob, every character counts
_LINE_OF_THE_BLOCK = re.compile(
    r"(?m)^[-*+] \\?\[Decided\\?\] ((?:WS-)?[A-Z]+-[0-9]+) (?:Non-goal: )?(.*(?:\n  +\S.*)*)"
)


@dataclass
class Edits:
    changed: dict[str, Fields] = field(default_factory=dict)  # by ref, the fields' new values
    removed: list[str] = field(default_factory=list)  # refs
    added: list[Fields] = field(default_factory=list)  # rules that Hark does not know
    before: dict[str, Fields] = field(default_factory=dict)  # by ref, what the file had said
    rest: list[str] = field(default_factory=list)  # lines that are none of those, after + or -
    # By ref, the names of the fields that are back to Hark's words, by a revert or a new export
    restored: dict[str, list[str]] = field(default_factory=dict)
    dropped: list[Fields] = field(default_factory=list)  # removed rules that Hark does not know


def read_edits(
    name: str, *, old: str, new: str, current: str, erased: Collection[str] = ()
) -> Edits:
    """Compare two versions of a file. What Hark would write now, `current`, is no edit.

    Nothing is read of the rules whose refs are in `erased`, which an earlier export still has.
    """
    before, after = _rules_in(name, old), _rules_in(name, new)
    if before is None or after is None:
        return Edits(rest=_other_lines(old, new, known=current))
    now = _rules_in(name, current) or {}
    edits = Edits(
        before=before,
        removed=[ref for ref in before if ref not in after and ref in now],
        dropped=[rule for ref, rule in before.items() if ref not in after and ref not in now],
    )
    for ref, rule in after.items():
        if ref in erased:
            continue
        if ref not in before and ref not in now:
            edits.added.append(rule)
            continue
        touched = _differing(rule, before.get(ref))
        if changed := _differing(touched, now.get(ref)):
            edits.changed[ref] = changed
        if restored := [key for key in touched if key not in changed]:
            edits.restored[ref] = restored
    if name != exported.CHECKS:
        read = [*before.values(), *after.values()]
        removed_text = "".join(_section_of(ref, old) for ref in edits.removed)
        edits.rest = _other_lines(old, new, known=current + removed_text, rules=read)
    return edits


def _rules_in(name: str, text: str) -> dict[str, Fields] | None:
    """Return the fields that the file gives each rule, or None if it cannot be read as rules."""
    if name == exported.DECISIONS:
        return {rule.ref: asdict(rule) for rule in decisions_md.read_every_rule(text)}
    if name == exported.AGENTS:
        lines = _LINE_OF_THE_BLOCK.findall(text)
        return {ref: {"directive": unescaped(" ".join(line.split()))} for ref, line in lines}
    if name == exported.CHECKS:
        with suppress(Invalid):
            return {rule["ref"]: rule for rule in rules_file.read_rules(text)} if text else {}
    return None


def _differing(rule: Fields, other: Fields | None) -> Fields:
    return {
        name: value
        for name, value in rule.items()
        if name in _EDITABLE
        if other is None or _key(name, value) != _key(name, other[name])
    }


def _key(name: str, value: object) -> object:
    return value if name in _EXACT else re.sub(r"[\s*_`\\]+", "", str(value))


def _is_newer(old: str, new: str) -> bool:
    hashes = (re.findall("[0-9a-f]{64}", text)[:1] for text in (old, new))
    return next(hashes) != next(hashes)


def _section_of(ref: str, text: str) -> str:
    section = re.search(rf"(?ms)^### {ref} .*?(?=^#|\Z)", text)
    return section[0] if section else ""


def _other_lines(old: str, new: str, *, known: str, rules: list[Fields] | None = None) -> list[str]:
    """Return the lines that only one version has, less those that say what a rule's field does."""
    values = "|".join(letters(str(value)) for rule in rules or [] for value in rule.values())

    def only_in(text: str, other: str) -> list[str]:
        elsewhere = letters(other)
        marks = (exported.STAMP, exported.BEGIN, exported.END)
        lines = [line for line in text.splitlines() if not line.startswith(marks)]
        lines = [line for line in lines if letters(line) not in elsewhere]
        return [line for line in lines if letters(_without_label(line)) not in values]

    # What a newer export has dropped, nobody removed.
    removed = [] if _is_newer(old, new) else only_in(old, new)
    removed = [line for line in removed if letters(line) in letters(known)]
    return [f"- {line}" for line in removed] + [f"+ {line}" for line in only_in(new, old + known)]


def _without_label(line: str) -> str:
    label = r"^(?:### |[-*+] \\?\[Decided\\?\] )\S+ (?:Non-goal: )?|^[-*+] [A-Z][a-z ]+: |^Why:$"
    return re.sub(label, "", line)


def letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", text)
