"""What a checkout has changed since a base, as git tells it."""

import os
import re
from typing import NamedTuple

from hark.client.cli.shared import Exit, Failure
from hark.common.checks.changes import Change, Read, file_reader, plain_text
from hark.common.checks.git import GitReader
from hark.common.checks.others_work import OthersWork, being_brought_in

_USUAL_BASES = ["origin/HEAD", "origin/main", "origin/master", "main", "master"]


class Base(NamedTuple):
    name: str
    commit: str  # empty before the first commit

    def read(self, git: GitReader, name: str) -> str:
        text = git.run("cat-file", "blob", f"{self.commit}:./{name}", may_fail=True)
        return plain_text(text.encode(errors="surrogateescape")) if self.commit else ""


def find_base(git: GitReader, given: str | None) -> Base:
    for name in [given] if given else _USUAL_BASES:
        if commit := git.commit_named(name):
            return Base(name, commit)
    raise Failure(f"git does not know the base {name}. Give --base.", Exit.USAGE)


def since(git: GitReader, base: Base) -> list[Change]:
    """Return the changes from where the branch left the base to the working tree, new files too."""
    # While the base is being merged in, what comes with it is not the branch's work.
    heads = filter(None, ["HEAD", git.commit_named("MERGE_HEAD")])
    fork = git.run("merge-base", base.commit, *heads, may_fail=True).strip()
    if not fork:
        advice = "Fetch more history; in GitHub Actions, set fetch-depth: 0."
        raise Failure(f"git cannot tell where this left {base.name}. {advice}", Exit.USAGE)

    def in_the_tree(path: str) -> Read | None:
        return file_reader(os.path.join(git.root, path))

    changes = {
        path: Change(path, git.reader(old), git.reader(new) if new.is_stored else in_the_tree(path))
        for path, (old, new) in git.differences("diff", fork).items()
    }
    for path in git.fields("ls-files", "--others", "--exclude-standard", "-z"):
        if not _is_our_output(os.path.join(git.root, path)):
            changes.setdefault(path, Change(path, None, in_the_tree(path)))
    return [change for change in changes.values() if change.before or change.after]


def _is_our_output(path: str) -> bool:
    """Return whether this command's output goes to the file, as in `hark check > report.json`."""
    try:
        return any(os.path.samestat(os.lstat(path), os.fstat(stream)) for stream in (1, 2))
    except OSError:
        return False


def arriving(git: GitReader) -> list[OthersWork]:
    """Return what a merge or a pick is bringing in, which is not the next commit's own work."""
    # Before a clean merge's commit, git names the other side only in its hook's environment.
    if heads := [name[8:] for name in os.environ if re.fullmatch("GITHEAD_[0-9a-f]{40,64}", name)]:
        return [OthersWork(git.since_the_fork("HEAD", head), arrives_now=True) for head in heads]
    return being_brought_in(git, git.run("rev-parse", "--absolute-git-dir").rstrip("\n"))
