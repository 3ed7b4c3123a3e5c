"""Changes to a user's files: worked out first, shown, and only then made."""

import difflib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import click

from hark.client.cli.setup.harness_settings import Harness
from hark.client.cli.shared import Exit, Failure
from hark.common.formats.jsonc import Malformed
from hark.common.formats.working_tree import replace_file
from hark.common.names import TOKEN_PREFIX
from hark.common.text.secrets import scrub


@dataclass(frozen=True)
class Change:
    path: Path
    old: str
    new: str  # empty: the file goes
    edit: Callable[[str], str]

    def diff(self) -> str:
        lines = difflib.unified_diff(self.old.splitlines(), self.new.splitlines(), n=0, lineterm="")
        changed = [line for line in list(lines)[2:] if not line.startswith("@@")]
        if len(changed) > 80 and not (self.old and self.new):
            changed = [*changed[:1], f"… and {len(changed) - 1} more lines"]
        verb = "Change" if self.old and self.new else "Create" if self.new else "Remove"
        shown = scrub("\n".join(changed).encode(errors="replace").decode()).text
        parents = self.path.resolve().parents
        holder = next((folder for folder in parents if (folder / ".git").exists()), None)
        if holder and TOKEN_PREFIX in self.new:
            shown += f"\nThis puts your token inside the git repository {holder}. Do not commit it."
        return f"{verb} {self.path}\n{shown}\n"

    def apply(self) -> None:
        """Edit the file as it is now: a running agent may have written it since it was shown."""
        for change in plan(self.path, self.edit):
            change._write()

    def _write(self) -> None:
        # Settings are often links into a dotfiles repository, whose files must stay.
        if self.new or self.path.is_symlink():
            text = self.new or ("{}\n" if self.path.suffix.startswith(".json") else "")
            content = text.encode(errors="surrogateescape")
            replace_file(self.path.resolve(), content, private=TOKEN_PREFIX in text)
        else:
            self.path.unlink(missing_ok=True)
            with suppress(OSError):
                if self.path.parent.name == ".hark":
                    self.path.parent.rmdir()


def plan(path: Path, edit: Callable[[str], str]) -> list[Change]:
    """Return the change that the edit would make, if it makes any."""
    try:
        old = path.read_bytes().decode(errors="surrogateescape") if path.exists() else ""
        if "\0" in old:
            raise Malformed("it is not UTF-8")
        new = edit(old)
    except (OSError, Malformed) as error:
        problem = f"{path} cannot be edited: {getattr(error, 'strerror', error)}."
        raise Failure(f"{problem} It is left as it was.", Exit.REFUSED) from None
    return [Change(path, old, new, edit)] if new != old else []


def wiring_changes(harness: Harness) -> list[Change]:
    return [change for setting in harness.settings for change in plan(setting.path, setting.add)]


def agree_to(changes: list[Change], *, yes: bool) -> None:
    for change in changes:
        click.echo(change.diff())
    if changes and not yes:
        click.confirm("Make these changes?", default=True, abort=True)
