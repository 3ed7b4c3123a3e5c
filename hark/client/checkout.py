"""Find the Hark project around a folder, by reading git's files: running git is too slow."""

import os
import re
from typing import NamedTuple

from hark.client.files import read_text
from hark.text import exported

_IN_A_REFTABLE = "ref: refs/heads/.invalid"
_REMOTE = r"""(?im)^\s*\[remote "(.*)"\][^\[]*?^\s*url\s*=\s*"?([^"\s]+)"""


class Checkout(NamedTuple):
    root: str
    code: str

    @property
    def main_root(self) -> str:
        """The same for every worktree of one clone."""
        return _main_root(self.root)

    @property
    def branch(self) -> str:
        head = _head(self.root)
        if head == _IN_A_REFTABLE:
            return _ask_git(self.root, "branch", "--show-current")
        return head.removeprefix("ref: refs/heads/") if head.startswith("ref: ") else ""

    @property
    def head(self) -> str:
        """The commit that was just made. A ref is packed only later, so its file is there."""
        head = _head(self.root)
        if head == _IN_A_REFTABLE:
            return _ask_git(self.root, "rev-parse", "--quiet", "--verify", "HEAD")
        if not head.startswith("ref: "):
            return head
        return read_text(os.path.join(_common_dir(self.root), head.removeprefix("ref: "))).strip()

    @property
    def signs(self) -> list[str]:
        """What tells which of its project's repositories it is: its remotes, then .hark/repo."""
        config = read_text(os.path.join(_common_dir(self.root), "config"))
        urls = dict(re.findall(_REMOTE, config)) if "[remote" in config else {}
        remotes = []
        if urls:
            from hark.text.remotes import remote_name

            remotes = [remote_name(urls[name]) for name in sorted(urls, key="origin".__ne__)]
        files = (
            read_text(os.path.join(each, exported.REPO)) for each in (self.root, self.main_root)
        )
        name = next(filter(None, map(str.strip, files)), "").lower()[:40]
        return [each[:1000] for each in [*remotes[:10], name] if each]

    def relative(self, path: str, cwd: str) -> str | None:
        """The path as the repository knows it, or None if it lies outside the project."""
        whole = os.path.realpath(os.path.join(cwd, path))
        holder = find_checkout(os.path.dirname(whole))  # perhaps another worktree
        if holder is None or holder.code != self.code:
            return None
        if holder.main_root != self.main_root and holder.signs != self.signs:
            return None  # another of the project's repositories
        relative = os.path.relpath(whole, holder.root).replace(os.sep, "/")
        if relative.isascii():
            return relative
        import unicodedata

        return unicodedata.normalize("NFC", relative)


def find_checkout(folder: str) -> Checkout | None:
    folder = os.path.realpath(folder)
    while True:
        # A new worktree lacks the file until it has been committed.
        for holder in dict.fromkeys([folder, _main_root(folder)]):
            code = read_text(os.path.join(holder, exported.PROJECT)).strip().upper()
            if re.fullmatch(r"V-[0-9]{1,12}", code):
                return Checkout(folder, code)
        if (parent := os.path.dirname(folder)) == folder:
            return None
        folder = parent


def _ask_git(root: str, *arguments: str) -> str:
    from hark.checks.git import GitFailed, GitReader

    try:
        return GitReader(root).run(*arguments).strip()
    except GitFailed:
        return ""


def _head(root: str) -> str:
    return read_text(os.path.join(_git_dir(root), "HEAD")).strip()


def _git_dir(root: str) -> str:
    dot_git = os.path.join(root, ".git")
    pointer = read_text(dot_git).strip()
    return os.path.join(root, pointer.removeprefix("gitdir: ")) if pointer else dot_git


def _common_dir(root: str) -> str:
    git_dir = _git_dir(root)
    common = read_text(os.path.join(git_dir, "commondir")).strip()
    return os.path.realpath(os.path.join(git_dir, common)) if common else git_dir


def _main_root(root: str) -> str:
    holder, name = os.path.split(_common_dir(root))
    return holder if name == ".git" else root
