"""Try one check on a pasted text, as if it were a new file or a command."""

from typing import NamedTuple

from hark.base.errors import Invalid
from hark.checks.changes import Change
from hark.checks.commands import check_command
from hark.checks.definition import Check
from hark.checks.engine import Finding, check_change, is_in_scope
from hark.text.globs import EVERYTHING


class Tried(NamedTuple):
    findings: list[Finding]
    is_covered: bool = True


def try_check(check: Check, path: str, text: str) -> Tried:
    """Without a path, it is a file in scope whose type is unknown."""
    if "forbid_command" in check:
        return Tried(check_command([{"ref": "", "checks": [check]}], text))
    if not path and not {"forbid", "require"} & check.keys():
        raise Invalid("Give a path to try it on.", field="sample_path")
    if path and not is_in_scope(check, path):
        return Tried([], is_covered=False)
    content = text.encode()
    change = Change.of(path or "file", b"\0" if "protect" in check else None, content)
    anywhere = check | {"paths": [EVERYTHING], "except_paths": [], "edit_only": False}
    return Tried(check_change([{"ref": "", "checks": [anywhere]}], [change]).findings)
