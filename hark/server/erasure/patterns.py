"""Remove a check or a path that holds a secret. Rewritten, it would match something else."""

from typing import NamedTuple

from hark.common.checks.definition import Check, describe
from hark.common.text.sought import Sought
from hark.server.records.fields import Content


class Remainder(NamedTuple):
    scope_paths: list[str]
    checks: list[Check]
    notes: list[str]  # what has gone, for the page


def without_patterns(content: Content, sought: Sought) -> Remainder:
    paths = [path for path in content.scope_paths if not sought.is_in(path)]
    lost_paths = [path for path in content.scope_paths if path not in paths]
    notes = [f"The path {sought.replaced_in(path)} is removed." for path in lost_paths]
    is_widened = bool(lost_paths) and not paths
    if is_widened:
        notes.append("It then has no paths, and so holds everywhere.")
    checks = []
    for check in content.checks:
        described = describe(sought.replaced_in(check))
        if sought.is_in({**check, "message": "", "in": ""}):
            notes.append(f"This check is removed: {described}")
        elif is_widened and not (check.get("paths") or "forbid_command" in check):
            notes.append(f"This check would then cover every file, so it is removed: {described}")
        elif "message" in check:
            checks.append(check | {"message": sought.replaced_in(check["message"])})
        else:
            checks.append(check)
    return Remainder(paths, checks, notes)
