"""Where a conversation works: when it began, and which other checkouts its commands reach."""

import os
import re

from hark.client import git_files
from hark.client.checkout import find_checkout
from hark.client.hooks.context import Context
from hark.client.hooks.event import Event

MAX_COMMAND_END = 4000  # characters
MAX_FOLDERS = 30
_READERS = ("cat", "sed", "head", "tail", "nl", "less", "bat", "type", "Get-Content")
_WORD = r""""([^"]*)"|'([^']*)'|((?:\\ |[^\s;&|()<>="'])+)"""


def reflog_at_the_beginning(context: Context, top: str) -> int | None:
    """Return the reflog's position when the conversation began, or None in another clone."""
    reflogs: dict[str, int] = context.conversation.read("begun").get("reflogs", {})
    is_known = git_files.common_dir(top) in reflogs
    return reflogs.get(git_files.git_dir(top), 0) if is_known else None


def command_of(context: Context) -> str:
    """Return the command, or both ends of a long one: its middle is a file that it writes."""
    text = context.event.text
    if len(text) <= 2 * MAX_COMMAND_END:
        return text
    return f"{text[:MAX_COMMAND_END]}\n{text[-MAX_COMMAND_END:]}"


def reached_by_the_command(context: Context) -> list[Context]:
    """Return the project's other checkouts that a command names, as in `cd ../worktree`."""
    command = command_of(context)
    if not any(sign in command for sign in ("/", "\\", "cd ", "-C ", "pushd ", "worktree ")):
        return []
    paths = _paths_in(command, context.event.cwd)
    if "worktree add" in command and context.event.kind == "ran":  # its path may be a variable
        known = context.conversation.read("begun").get("reflogs", {})
        git_dirs = git_files.git_dirs_of_worktrees(context.checkout.top)[1:]
        paths += [git_files.worktree_of(git_dir) for git_dir in git_dirs if git_dir not in known]
    checkouts = set(map(find_checkout, paths)) - {context.checkout}
    others = [context.in_checkout(checkout) for checkout in checkouts if checkout]
    return [
        other
        for other in others
        if other.store.folder == context.store.folder and other.is_vouched_for
    ]


def files_read_by(event: Event) -> list[str]:
    """Return the files that a command prints. Codex has no other way to read one."""
    words = []
    for command in re.split(r"[;&|\n]+", event.text[:MAX_COMMAND_END]):
        program, _, arguments = command.strip().partition(" ")
        words += words_of(arguments) if program in _READERS else []
    return [word for word in words if os.path.isfile(os.path.join(event.cwd, word))]


def _paths_in(command: str, cwd: str) -> list[str]:
    paths = []
    previous = ""
    for word in words_of(command):
        path = os.path.join(cwd, os.path.expanduser(word.replace("$HOME", "~")))
        if previous in ("cd", "pushd"):
            cwd = path
        if "/" in word or os.sep in word or previous in ("cd", "pushd", "-C", "add"):
            paths += _expanded(path)
        previous = word
    distinct = list(dict.fromkeys(paths))
    return [*distinct[:MAX_FOLDERS], *distinct[MAX_FOLDERS:][-MAX_FOLDERS:]]


def _expanded(path: str) -> list[str]:
    """Expand the path as far as its first wildcard's folder, where a checkout could begin."""
    head, star, rest = path.partition("*")
    if not star:
        return [path]
    from glob import escape, glob

    return glob(escape(head) + star + rest.partition("/")[0])[:MAX_FOLDERS]


def words_of(command: str) -> list[str]:
    """Return the command's words. Quoted text counts whole, as a path, and split, as a script."""
    words = []
    for double, single, bare in re.findall(_WORD, command.replace("\0", "")):
        quoted = double or single
        words.append(quoted or bare.replace("\\ ", " "))
        if " " in quoted:
            words += words_of(quoted)
    return words
