"""Which commits the agent made. The reflog says so, where HEAD may have moved on since."""

import math
import os
import re
from typing import Any

from hark.client import git_files
from hark.client.hooks import places, reflog
from hark.client.hooks.context import Context
from hark.client.hooks.reflog import Move

MAX_REMEMBERED = 200
_MAKES_COMMITS = r"\bgit\b[^;&|\n]{0,200}?\s(?:commit|revert)(?![\w-])"
_NEW_COMMIT = r"(?m)^(?:Output: )?\[[^\]\n]{1,200} ([0-9a-f]{7,64})\] "


def before_a_command(contexts: list[Context]) -> None:
    """What was committed since the last one is the user's work, but may rewrite the agent's."""
    for context in contexts:
        _credit(context, _new_moves(context, is_running=True)[0], are_its_own=False)


def after_a_command(contexts: list[Context]) -> None:
    """The first context is that of the command's own folder."""
    home = contexts[0]
    command = places.command_of(home)
    says_it_commits = "git" in command and bool(re.search(_MAKES_COMMITS, command))
    made = []
    for context in contexts:
        moves, was_running = _new_moves(context, is_running=False)
        made += [move.new for move in moves]
        _credit(context, moves, are_its_own=was_running or says_it_commits)
    if not says_it_commits:
        return
    # A worktree that is gone has taken its reflog along. Its branch, or git's output, still tells.
    shas = re.findall(_NEW_COMMIT, home.event.output)
    for sha in [*(_on_the_branches_named(home, command) if "remove" in command else []), *shas]:
        if not any(known.startswith(sha) for known in [*made, *own_commits(home)]):
            home.spool("commit", value=sha)
            _note(home, "commits", sha, {"clone": _clone_of(home), "subject": None})


def _on_the_branches_named(context: Context, command: str) -> list[str]:
    words = places.words_of(command) if "worktree add" in command else []
    names = {name for word in words for name in (word, os.path.basename(word)) if ".." not in name}
    since = context.conversation.read("begun").get("at", math.inf) - 1
    logs = [
        os.path.join(_clone_of(context), "logs", "refs", "heads", name.lstrip("/"))
        for name in names
    ]
    moves = [move for log in logs for move in reflog.moves_in(log)]
    return [move.new for move in moves if move.is_handmade and move.time >= since]


def own_commits(context: Context) -> dict[str, str | None]:
    """Those in this checkout's clone, each with its subject."""
    commits = context.conversation.read("commits")
    clone = _clone_of(context)
    return {sha: facts["subject"] for sha, facts in commits.items() if facts["clone"] == clone}


def _new_moves(context: Context, *, is_running: bool) -> tuple[list[Move], bool]:
    """Since the last look, and whether that was at the start of one of the agent's commands."""
    top = context.checkout.top
    git_dir = git_files.git_dir(top)
    position, was_running = context.conversation.read("reflogs-read").get(git_dir, (None, False))
    if position is None:
        position = places.reflog_at_the_beginning(context, top)
    now = reflog.length(git_dir)
    _note(context, "reflogs-read", git_dir, [now, is_running])
    return [] if position in (None, now) else reflog.moves_since(git_dir, position), was_running


def _credit(context: Context, moves: list[Move], *, are_its_own: bool) -> None:
    if not moves:
        return
    earlier = own_commits(context)
    own = dict(earlier)
    replaced: dict[str, str] = {}
    for move in moves:
        if move.is_amendment and move.old in own:
            replaced[move.new] = move.old
        elif move.is_replay:
            same = (sha for sha in own if own[sha] == move.subject and sha not in replaced.values())
            if not (original := next(same, None)):
                continue
            replaced[move.new] = original
        elif not (are_its_own and move.is_handmade):
            continue
        own[move.new] = move.subject
    is_rewritten = any(
        move.is_amendment or "rebase" in move.action or move.action.startswith(("reset", "pull"))
        for move in moves
    )
    dead = _on_no_branch(context, list(own)) if own and is_rewritten else set()
    for sha in [sha for sha in own if sha not in earlier and sha not in dead]:
        original = replaced.get(sha, "")
        while original in replaced and original not in earlier:
            original = replaced[original]
        context.spool("commit", value=sha, replaces=original if original in dead else "")
        _note(context, "commits", sha, {"clone": _clone_of(context), "subject": own[sha]})
    for sha in dead & earlier.keys():
        context.spool("commit", replaces=sha)
        _note(context, "commits", sha, None)


def _on_no_branch(context: Context, commits: list[str]) -> set[str]:
    from hark.common.checks.git import GitReader

    options = ["--ignore-missing", *commits, "--not", "--branches", "--tags", "HEAD", "--"]
    lost = GitReader(context.checkout.root).run("rev-list", *options, may_fail=True).split()
    return {sha for sha in commits if any(each.startswith(sha) for each in lost)}


def _clone_of(context: Context) -> str:
    return git_files.common_dir(context.checkout.top)


def _note(context: Context, name: str, key: str, value: Any) -> None:
    """Set one key of one of the conversation's notes. None removes it."""
    notes = context.conversation.read(name)
    if notes.get(key) != value:
        kept = [(each, it) for each, it in (notes | {key: value}).items() if it is not None]
        context.conversation.write(name, dict(kept[-MAX_REMEMBERED:]))
