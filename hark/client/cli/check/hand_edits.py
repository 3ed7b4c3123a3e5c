"""Say what becomes of a change's own edits to the files that Hark writes."""

from collections.abc import Callable

from hark.common.checks.changes import Change, is_text
from hark.common.errors import Unwritable
from hark.common.formats import ownership
from hark.common.text import exported

_NAMES = {
    exported.CHECKS: exported.CHECKS,
    exported.DECISIONS: exported.DECISIONS,
    exported.HANDOFF: exported.HANDOFF,
    exported.AGENTS: f"Hark's block in {exported.AGENTS}",
    exported.CLAUDE: f"Hark's block in {exported.CLAUDE}",  # which AGENTS.md may link to
}


def remark(changes: list[Change]) -> str:
    sentences = []
    if edited := [_NAMES[path] for path in _edited(changes, _NAMES.__contains__)]:
        sentences.append(
            f"This change edits {' and '.join(edited)} by hand. That takes effect once it is "
            "merged, and a reviewer accepts it in Hark. Meanwhile what Hark last wrote is enforced."
        )
    kept = [change for change in changes if change.after]  # an export removes such files too
    if edited := _edited(kept, exported.is_rule_file):
        sentences.append(
            f"The next export undoes the edit of {', '.join(edited)}, which Hark keeps as a note. "
            f"To change a rule, edit {exported.DECISIONS}."
        )
    return " ".join(sentences)


def _edited(changes: list[Change], is_meant: Callable[[str], bool]) -> list[str]:
    return sorted(
        change.path for change in changes if is_meant(change.path) and _is_by_hand(change)
    )


def _is_by_hand(change: Change) -> bool:
    name = exported.AGENTS if change.path == exported.CLAUDE else change.path
    before, after = (read() if read else b"" for read in (change.before, change.after))
    if not (is_text(before) and is_text(after)):  # too large to have been read
        return False
    try:
        if ownership.says_the_same(name, before, after) or ownership.is_intact(name, after):
            return False
        return bool(ownership.stamp_of(name, before) or ownership.stamp_of(name, after))
    except Unwritable:  # the markers are damaged
        return exported.BEGIN.encode() in before
