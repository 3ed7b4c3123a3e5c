"""Changes to a user's files: worked out first, shown, and only then made."""

import difflib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import click

from hark.cli.client.common import Exit, Failure
from hark.cli.client.wiring import Setting, Wire
from hark.formats.jsonc import Malformed
from hark.formats.working_tree import replace_file
from hark.text.secrets import scrub


@dataclass(frozen=True)
class Change:
    path: Path
    old: str
    new: str  # empty: the file goes

    def diff(self) -> str:
        lines = difflib.unified_diff(self.old.splitlines(), self.new.splitlines(), n=0, lineterm="")
        changed = [line for line in list(lines)[2:] if not line.startswith("@@")]
        if len(changed) > 80 and not (self.old and self.new):
            changed = [*changed[:1], f"… and {len(changed) - 1} more lines"]
        verb = "Change" if self.old and self.new else "Create" if self.new else "Remove"
        shown = scrub("\n".join(changed).encode(errors="replace").decode()).text
        holder = next(
            (each for each in self.path.resolve().parents if (each / ".git").exists()), ""
        )
        if holder and "hark_pat_" in self.new:
            shown += f"\nThis puts your token inside the git repository {holder}. Do not commit it."
        return f"{verb} {self.path}\n{shown}\n"

    def apply(self) -> None:
        path = self.path.resolve()  # settings are often links into a dotfiles repository
        if self.new:
            content = self.new.encode(errors="surrogateescape")
            replace_file(path, content, private="hark_pat_" in self.new)
        else:
            path.unlink(missing_ok=True)
            with suppress(OSError):
                if path.parent.name == ".hark":
                    path.parent.rmdir()


def read(path: Path) -> str:
    try:
        content = path.read_bytes() if path.exists() else b""
    except OSError as error:
        raise _untouchable(path, error.strerror) from None
    if b"\0" in content:
        raise _untouchable(path, "it is not UTF-8")
    return content.decode(errors="surrogateescape")


def plan(path: Path, edit: Callable[[str], str]) -> list[Change]:
    old = read(path)
    try:
        new = edit(old)
    except Malformed as error:
        raise _untouchable(path, error) from None
    return [Change(path, old, new)] if new != old else []


def wiring_change(setting: Setting, wire: Wire) -> list[Change]:
    return plan(setting.path, lambda text: setting.add(text, wire))


def agree_to(changes: list[Change], *, yes: bool) -> None:
    for change in changes:
        click.echo(change.diff())
    if changes and not yes:
        click.confirm("Make these changes?", default=True, abort=True)


def _untouchable(path: Path, reason: object) -> Failure:
    return Failure(f"{path} cannot be edited: {reason}. Nothing was changed.", Exit.REFUSED)
