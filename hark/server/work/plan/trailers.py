"""A commit on the default branch with `Hark-Closes: NX-3` reports that item done."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta

from hark.common import limits
from hark.common.errors import Invalid
from hark.server.accounts.actor import Actor
from hark.server.accounts.models import Role
from hark.server.projects.access import access_to
from hark.server.projects.models import Project
from hark.server.records.models.revision import BY_TRAILER
from hark.server.records.reading.refs import find_record
from hark.server.records.writing.request import Origin
from hark.server.repos.activity import FoundEvidence
from hark.server.repos.models import Commit, Repository
from hark.server.repos.tree import Branch
from hark.server.work.plan.closing import Proof, checked_refs, close_refs

# On any line, since a squash leaves each commit's trailers in the middle of the message.
_TRAILER = re.compile(r"(?im)^[ \t*-]*Hark-Closes:(.*)$")
_REF = re.compile(r"(?i)\b(?:V-[0-9]{1,9}/)?[A-Z]{1,2}-[0-9]{1,9}(?:\.[0-9]{1,3})?\b")
_GITS_SECOND = timedelta(seconds=1)


def read_trailers(project: Project, repository: Repository) -> None:
    """Read the trailers of the commits that were not read before. This may raise `GitError`."""
    tips = Branch(repository).tips
    read = repository.trailers_read if repository.git.has_commits(repository.trailers_read) else []
    # A revision needs a user, and each workspace has an owner. The commit's author gets the credit.
    assert project.workspace is not None
    owner = project.workspace.memberships.filter(role=Role.OWNER).earliest("pk").user
    access = access_to(Actor(user=owner, client="git", can_write=True), project)
    access = replace(access, repo=repository.key)
    for sha, message in repository.git.messages(tips, without=read, holding="Hark-Closes:"):
        if commit := repository.commits.filter(sha=sha, merged=True).first():
            refs = list(_refs(project, commit, message, is_old=not read))
            proof = Proof([sha], [FoundEvidence(commit)])
            close_refs(access, Origin(credit=commit.author or "A commit"), refs, proof, BY_TRAILER)
    Repository.objects.filter(pk=repository.pk).update(trailers_read=tips)


def _refs(project: Project, commit: Commit, message: str, *, is_old: bool) -> Iterator[str]:
    """A history that is read for the first time may speak of another project's refs."""
    for name in _REF.findall(" ".join(_TRAILER.findall(message)))[: limits.LIST_ITEMS]:
        try:
            [ref] = checked_refs(project, [name.upper().removeprefix(f"{project.code}/")])
        except Invalid:  # nobody is there to be told
            continue
        record = find_record(project.records.all(), ref.partition(".")[0])
        assert record is not None
        is_known = record.revisions.filter(finishes=True, citations__commit=commit).exists()
        if not is_known and not (is_old and commit.at + _GITS_SECOND < record.occurred_at):
            yield ref
