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
    """Follow what the user has committed since the last command: it may rewrite the agent's."""
    for context in contexts:
        _credit(context, _new_moves(context, is_running=True)[0], by_the_agent=False)


def after_a_command(contexts: list[Context]) -> None:
    """Credit the agent with the command's commits. The first context is the command's folder."""
    origin = contexts[0]
    command = places.command_of(origin)
    says_it_commits = "git" in command and bool(re.search(_MAKES_COMMITS, command))
    made = []
    for context in contexts:
        moves, was_running = _new_moves(context, is_running=False)
        made += [move.new for move in moves]
        _credit(context, moves, by_the_agent=was_running or says_it_commits)
    if not says_it_commits:
        return
    # A worktree that is gone has taken its reflog along. Its branch, or git's output, still tells.
    shas = re.findall(_NEW_COMMIT, origin.event.output)
    if "remove" in command:
        shas = _on_the_branches_named(origin, command) + shas
    for sha in shas:
        if not any(known.startswith(sha) for known in [*made, *own_commits(origin)]):
            origin.conversation.spool("commit", value=sha)
            _note(origin, "commits", sha, {"clone": _clone_of(origin), "subject": None})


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
    """Return the subject of each commit that the agent has made in this clone, by its hash."""
    commits = context.conversation.read("commits")
    clone = _clone_of(context)
    return {sha: facts["subject"] for sha, facts in commits.items() if facts["clone"] == clone}


def _new_moves(context: Context, *, is_running: bool) -> tuple[list[Move], bool]:
    """Return HEAD's moves since the last look, and whether an agent's command began then."""
    top = context.checkout.top
    git_dir = git_files.git_dir(top)
    position, was_running = context.conversation.read("reflogs-read").get(git_dir, (None, False))
    if position is None:
        position = places.reflog_at_the_beginning(context, top)
    now = reflog.length(git_dir)
    _note(context, "reflogs-read", git_dir, [now, is_running])
    moves = [] if position in (None, now) else reflog.moves_since(git_dir, position)
    return moves, was_running


def _credit(context: Context, moves: list[Move], *, by_the_agent: bool) -> None:
    if not moves:
        return
    earlier = own_commits(context)
    credited = dict(earlier)
    replaced: dict[str, str] = {}
    for move in moves:
        if move.is_amendment and move.old in credited:
            replaced[move.new] = move.old
        elif move.is_replay:
            twins = [sha for sha, subject in credited.items() if subject == move.subject]
            original = next((sha for sha in twins if sha not in replaced.values()), None)
            if not original:
                continue
            replaced[move.new] = original
        elif not (by_the_agent and move.is_handmade):
            continue
        credited[move.new] = move.subject
    is_rewritten = any(
        move.is_amendment or "rebase" in move.action or move.action.startswith(("reset", "pull"))
        for move in moves
    )
    dropped = _on_no_branch(context, list(credited)) if credited and is_rewritten else set()
    for sha in [sha for sha in credited if sha not in earlier and sha not in dropped]:
        original = replaced.get(sha, "")
        while original in replaced and original not in earlier:
            original = replaced[original]
        replaces = original if original in dropped else ""
        context.conversation.spool("commit", value=sha, replaces=replaces)
        _note(context, "commits", sha, {"clone": _clone_of(context), "subject": credited[sha]})
    for sha in dropped & earlier.keys():
        context.conversation.spool("commit", replaces=sha)
        _note(context, "commits", sha, None)


def _on_no_branch(context: Context, commits: list[str]) -> set[str]:
    from hark.common.checks.git import GitReader

    options = ["--ignore-missing", *commits, "--not", "--branches", "--tags", "HEAD", "--"]
    lost = GitReader(context.checkout.root).run("rev-list", *options, may_fail=True).split()
    return {sha for sha in commits if any(commit.startswith(sha) for commit in lost)}


def _clone_of(context: Context) -> str:
    return git_files.common_dir(context.checkout.top)


def _note(context: Context, name: str, key: str, value: Any) -> None:
    """Set one key of one of the conversation's notes. None removes it."""
    notes = context.conversation.read(name)
    if notes.get(key) != value:
        notes = notes | {key: value}
        if value is None:
            del notes[key]
        context.conversation.write(name, dict([*notes.items()][-MAX_REMEMBERED:]))
