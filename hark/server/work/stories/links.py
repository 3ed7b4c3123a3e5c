"""Find the sessions behind commits, also where a squash, a rebase or an amend changed the hash."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple
from uuid import UUID

from django.conf import settings
from django.db.models import Min, Q

from hark.server.projects.models import Project
from hark.server.records.models import Citation
from hark.server.repos.messages import Message, read_messages
from hark.server.repos.models import Commit, Repository
from hark.server.work.models import Activity, Session

SHORT_HASHES = range(7, 13)  # a hook that saw only git's output has a hash of such a length
UNCOMMITTED_FOR = timedelta(days=7)  # the longest that an edit is taken to wait for its commit
SLACK = timedelta(seconds=2)  # git counts whole seconds, and hooks report after the event
MAX_EDITS = 2000
MAX_REPLACED = 200  # commits that are looked at, for the earlier forms of one


class Link(NamedTuple):
    session: UUID
    is_certain: bool
    at: datetime  # when the session did its part


def seen_by_hooks(project: Project, hashes: Sequence[str]) -> list[Link]:
    """Return the sessions whose hooks saw them make one of these commits."""
    names = {sha[:length] for sha in hashes for length in (*SHORT_HASHES, len(sha))}
    made = Activity.objects.filter(kind=Activity.Kind.COMMIT, value__in=names)
    rows = made.filter(session__project=project).order_by("at").values_list("session", "at")
    return [Link(session, True, at) for session, at in dict(rows).items()]


class Linker:
    """Links to sessions those of the commits that are in one repository."""

    def __init__(self, repository: Repository, commits: Sequence[Commit]) -> None:
        commits = [commit for commit in commits if commit.repository_id == repository.pk]
        self.repository = repository
        self.sessions = Session.objects.filter(project=repository.project_id)
        self.first_start = self.sessions.aggregate(at=Min("started_at"))["at"]
        self.squashed = defaultdict[int | None, list[Commit]](list)
        for part in repository.commits.filter(became__in=commits):
            self.squashed[part.became_id].append(part)
        parts = [part for parts in self.squashed.values() for part in parts]
        self.messages: dict[str, Message] = read_messages(repository, [*commits, *parts])

    def links(self, commit: Commit) -> list[Link]:
        """Return what hooks saw. Only where they saw nothing, go by branch, paths and time."""
        if self.first_start is None:
            return []
        versions = self._versions(commit)
        hashes = [version.sha for version in versions]
        heads = self.repository.publications.filter(merge_sha=commit.sha).exclude(head_sha="")
        hashes += heads.values_list("head_sha", flat=True)
        if certain := seen_by_hooks(self.repository.project, hashes):
            return certain
        if commit.at + SLACK < self.first_start:
            return []
        probable = [*self._citing(versions), *self._editing(commit, versions)]
        return list({link.session: link for link in probable}.values())

    def _versions(self, commit: Commit) -> list[Commit]:
        """Return the commit, those that became it, and those that an amend or a rebase replaced."""
        versions = [commit, *self.squashed[commit.pk]]
        for version in list(versions):
            if message := self.messages.get(version.sha):
                versions += self._replaced_by(version, message.written_at)
        return list(dict.fromkeys(versions))

    def _replaced_by(self, version: Commit, written_at: datetime) -> list[Commit]:
        """Return the earlier forms of a commit. They all have its author's date."""
        gone = self.repository.commits.filter(
            at__range=(written_at, max(written_at, version.at)),
            author=version.author,
            removed=True,
            became=None,
        )
        paths = set(version.paths)
        alike = [old for old in gone.order_by("at")[:MAX_REPLACED] if paths & set(old.paths)]
        later = [old for old in alike if old.at != written_at]
        messages = read_messages(self.repository, later) if later else {}
        dates = {sha: message.written_at for sha, message in messages.items()}
        return [old for old in alike if written_at in (old.at, dates.get(old.sha))]

    def _citing(self, versions: list[Commit]) -> Iterator[Link]:
        """An agent without hooks may have cited the commit, or have been on its branch."""
        cited = Citation.objects.filter(commit__in=versions).values("revision__session_id")
        is_behind_it = Q(pk__in=cited)
        idle = timedelta(seconds=settings.HARK_SESSION_IDLE_SECONDS)
        for version in versions:
            if version.branch:
                is_behind_it |= Q(
                    harness="",
                    repo=self.repository.key,
                    branch=version.branch,
                    started_at__range=(version.at - UNCOMMITTED_FOR, version.at + SLACK),
                    last_seen_at__gte=version.at - idle,
                )
        for session in self.sessions.filter(is_behind_it):
            yield Link(session.pk, False, session.last_seen_at)

    def _editing(self, commit: Commit, versions: list[Commit]) -> Iterator[Link]:
        """Yield the sessions whose edits of the commit's files no earlier commit had taken."""
        times = [version.at for version in versions]
        times += [self.messages[commit.sha].written_at] if commit.sha in self.messages else []
        start, end = min(times) - UNCOMMITTED_FOR, max(times) + SLACK
        sessions = self.sessions.filter(
            repo=self.repository.key, started_at__lte=end, last_seen_at__gte=start
        )
        edits = Activity.objects.filter(
            session__in=sessions,
            kind=Activity.Kind.EDIT,
            value__in=commit.paths,
            at__range=(start, end),
        )
        by_session = defaultdict[Session, list[Activity]](list)
        for edit in edits.select_related("session").order_by("-at")[:MAX_EDITS]:
            by_session[edit.session].append(edit)
        branches = {version.branch for version in versions} - {""}
        for session, its_edits in by_session.items():
            branch = its_edits[0].branch or session.branch
            left = self._uncommitted(its_edits, branch, before=versions)
            is_its_branch = branch in (*branches, self.repository.default_branch, "")
            # A branch may have come and gone between two of Hark's looks.
            is_mostly_its = not branches and 2 * len(left) > len(commit.paths)
            if left and (
                is_its_branch or (is_mostly_its and not self.repository.has_branch(branch))
            ):
                yield Link(session.pk, False, its_edits[0].at)

    def _uncommitted(self, edits: list[Activity], branch: str, before: list[Commit]) -> set[str]:
        first = min(before, key=lambda version: (version.at, version.pk))
        earlier = self.repository.commits.filter(
            Q(branch=branch) | Q(branch="", merged=branch == self.repository.default_branch),
            Q(at__lt=first.at) | Q(at=first.at, pk__lt=first.pk),
            at__gte=edits[-1].at.replace(microsecond=0),
        )
        taken = list(earlier.values_list("at", "paths")[:MAX_EDITS])
        return {
            edit.value
            for edit in edits
            if not any(
                at >= edit.at.replace(microsecond=0) and edit.value in paths for at, paths in taken
            )
        }
