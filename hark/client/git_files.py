"""What git's own files say about a working tree. Running git is too slow for most hooks."""

import os
import re

from hark.common.files import names_in, read_text

_REMOTE = r"""(?im)^\s*\[remote "(.*)"\][^\[]*?^\s*url\s*=\s*"?([^"\r\n]*[^"\s])"""
_SUBMODULE = r"""(?im)^\s*path\s*=\s*"?([^"\r\n]*[^"\s])"""


def top_of(folder: str) -> str:
    """Return the top of the working tree that holds the folder, or the folder if none does."""
    top = folder
    while not os.path.exists(os.path.join(top, ".git")):
        if (parent := os.path.dirname(top)) == top:
            return folder
        top = parent
    return top


def git_dir(top: str) -> str:
    dot_git = os.path.join(top, ".git")
    pointer = read_text(dot_git).strip().removeprefix("gitdir: ")
    return os.path.realpath(os.path.join(top, pointer)) if pointer else dot_git


def common_dir(top: str) -> str:
    """Return the git folder that all worktrees of one clone share."""
    worktree_dir = git_dir(top)
    common = read_text(os.path.join(worktree_dir, "commondir")).strip()
    return os.path.realpath(os.path.join(worktree_dir, common)) if common else worktree_dir


def main_worktree(top: str) -> str:
    holder, name = os.path.split(common_dir(top))
    return holder if name == ".git" else top


def git_dirs_of_worktrees(top: str) -> list[str]:
    common = common_dir(top)
    linked = os.path.join(common, "worktrees")
    return [common, *(os.path.join(linked, name) for name in names_in(linked))]


def remote_urls(top: str) -> list[str]:
    """Return the URLs of the remotes, origin's first."""
    config = read_text(os.path.join(common_dir(top), "config"))
    urls = dict(re.findall(_REMOTE, config)) if "[remote" in config else {}
    return [urls[name] for name in sorted(urls, key=lambda name: name != "origin")]


def submodules(top: str) -> list[str]:
    """Return the folders of the submodules that are checked out, at any depth."""
    listed = read_text(os.path.join(top, ".gitmodules"))
    folders = []
    for path in re.findall(_SUBMODULE, listed) if listed else []:
        folder = os.path.realpath(os.path.join(top, path))
        if folder.startswith(top + os.sep) and os.path.exists(os.path.join(folder, ".git")):
            folders += [folder, *submodules(folder)]
    return folders


def worktree_of(git_dir: str) -> str:
    """Return the linked worktree that a folder within `.git/worktrees` belongs to."""
    dot_git = read_text(os.path.join(git_dir, "gitdir")).strip()
    return os.path.dirname(os.path.join(git_dir, dot_git))
