"""Load the stories of commits, with only what a reader of this project may be told."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from uuid import UUID

from django.db.models import QuerySet

from hark.common import limits
from hark.common.errors import Invalid, NotFound
from hark.common.text import globs
from hark.server.accounts.actor import Right
from hark.server.projects.access import Access
from hark.server.projects.models import Project
from hark.server.records.kinds import BRIEFED_RULES
from hark.server.records.models import Applicability, Record, Revision, Unjudged
from hark.server.records.policy import APPROVED, Acceptance
from hark.server.records.reach import reach_of
from hark.server.repos import commit_search
from hark.server.repos.activity import observed_commits, repository_ids
from hark.server.repos.messages import pull_request_of
from hark.server.repos.models import Commit
from hark.server.work.models import Activity, Session, Told
from hark.server.work.stories.links import (
    SLACK,
    UNCOMMITTED_FOR,
    Link,
    Linker,
    seen_by_hooks,
)

HASH = re.compile(r"[0-9a-f]{7,64}", re.IGNORECASE)
MAX_SESSIONS = 5  # behind one commit
MAX_RECORDS = 20  # of what one session was told, and of what it wrote
MAX_SEARCHED_FOR_A_MERGE = 10  # commits, since each takes a walk through the history
MAX_COMMITS_OF_A_SESSION = 50


@dataclass(frozen=True)
class Part:
    """One session's part in a commit."""

    session: Session
    is_certain: bool
    handoff: Record | None
    told: list[Revision]
    wrote: list[Revision]


@dataclass(frozen=True)
class Story:
    sha: str
    parts: list[Part]
    commit: Commit | None = None  # unless Hark has not read it
    body: str = ""
    pull_request: dict[str, str] | None = None


def of_hashes(access: Access, hashes: Sequence[str], *, unreviewed: bool) -> list[Story]:
    """Return a story for each whole hash, even if only hooks have seen that commit."""
    access.require(Right.READ)
    project = access.project
    known = Commit.objects.filter(repository__in=repository_ids(project), sha__in=hashes)
    stories = {
        story.sha: story for story in of_commits(project, list(known), unreviewed=unreviewed)
    }
    return [
        stories.get(sha) or Story(sha, _parts(seen_by_hooks(project, [sha]), unreviewed))
        for sha in hashes
    ]


def hashes_starting(project: Project, text: str) -> list[str]:
    """Return the commits that a text may be the hash of, or the start of it."""
    if not HASH.fullmatch(text := text.strip().lower()):
        return []
    span = (text, text.ljust(64, "f"))
    read = Commit.objects.filter(repository__in=repository_ids(project), sha__range=span)
    seen = Activity.objects.filter(kind=Activity.Kind.COMMIT, value__range=span)
    return sorted(
        set(read.order_by().values_list("sha", flat=True)[:5])
        or set(seen.filter(session__project=project).values_list("value", flat=True)[:5])
    )


def the_hash_starting(project: Project, text: str) -> str:
    match hashes_starting(project, text):
        case [sha]:
            return sha
        case []:
            raise NotFound(f"{project.code} has no such record, and Hark has seen no such commit.")
    raise Invalid("Several commits begin like that. Give more of the hash.")


def newest_touching(project: Project, path: str, limit: int) -> list[Commit]:
    limits.check_text("path", path, limits.PATH)
    repositories = repository_ids(project)
    commits = observed_commits(repositories)
    return commit_search.matching(repositories, commits, "", [globs.only(path)], limit)


def of_commits(project: Project, commits: Sequence[Commit], *, unreviewed: bool) -> list[Story]:
    """Without `unreviewed`, leave out whatever no person or trust level has approved."""
    linkers = _linkers(project, commits)
    stories = []
    for number, commit in enumerate(commits):
        linker = linkers[commit.repository_id]
        commit.repository = linker.repository
        message = linker.messages.get(commit.sha)
        pull_request = pull_request_of(commit, searches=number < MAX_SEARCHED_FOR_A_MERGE)
        parts = _parts(linker.links(commit), unreviewed)
        stories.append(
            Story(commit.sha, parts, commit, message.body if message else "", pull_request)
        )
    return stories


def _linkers(project: Project, commits: Sequence[Commit]) -> dict[UUID, Linker]:
    ids = {commit.repository_id for commit in commits}
    repositories = project.repositories.filter(pk__in=ids)
    return {repository.pk: Linker(repository, commits) for repository in repositories}


def commits_of(session: Session) -> list[tuple[Commit, bool]]:
    """Return the commits that a session is behind, each with whether that is certain."""
    project = session.project
    commits = Commit.objects.filter(repository__in=repository_ids(project))
    made = session.activity.filter(kind=Activity.Kind.COMMIT).values("value")
    candidates = list(commits.filter(sha__in=made).select_related("became"))
    candidates = [commit.became or commit for commit in candidates]
    edited = set(session.activity.filter(kind=Activity.Kind.EDIT).values_list("value", flat=True))
    span = (session.started_at - SLACK, session.last_seen_at + UNCOMMITTED_FOR)
    later = commits.filter(at__range=span, removed=False, became=None).order_by("at")
    candidates += [
        commit
        for commit in later[: limits.LIST_ITEMS * 5]
        if edited.intersection(commit.paths) or commit.branch == session.branch != ""
    ]
    candidates = list(dict.fromkeys(candidates))[:MAX_COMMITS_OF_A_SESSION]
    linkers = _linkers(project, candidates)
    return [
        (commit, link.is_certain)
        for commit in candidates
        for link in linkers[commit.repository_id].links(commit)
        if link.session == session.pk
    ]


def _parts(links: list[Link], unreviewed: bool) -> list[Part]:
    parts = []
    for link in links[:MAX_SESSIONS]:
        session = Session.objects.select_related("user", "project").get(pk=link.session)
        handoff = _handoff(session, link, unreviewed)
        told, wrote = _told(session, link), _wrote(session, unreviewed)
        parts.append(Part(session, link.is_certain, handoff, told, wrote))
    return parts


def _handoff(session: Session, link: Link, unreviewed: bool) -> Record | None:
    """Return the first handoff after the work. One that nobody judged in time still tells of it."""
    written = Revision.objects.filter(session_id=session.pk).values("record")
    handoffs = session.project.records.whole().filter(
        kind="handoff",
        pk__in=written,
        acceptance__in=[*APPROVED, *([Acceptance.PROPOSED] if unreviewed else [])],
        applicability__in=[Applicability.CURRENT, Applicability.LAPSED],
    )
    later = handoffs.filter(revision__created_at__gte=link.at - SLACK)
    return later.order_by("number").first()


def _told(session: Session, link: Link) -> list[Revision]:
    """Return the rules as they were worded when the session heard them, before its work."""
    told = Told.objects.of_session(session).filter(
        what=Told.What.RULE, receipt__at__lte=link.at + SLACK
    )
    rules = Record.objects.filter(project__in=reach_of(session.project).projects).not_erased()
    revisions = Revision.objects.filter(pk__in=told.values("revision"), record__in=rules)
    return _newest_of_each(revisions.filter(record__kind__in=BRIEFED_RULES, state__in=APPROVED))


def _wrote(session: Session, unreviewed: bool) -> list[Revision]:
    records = session.project.records.not_erased().filter(kind__in=[*BRIEFED_RULES, "attempt"])
    revisions = Revision.objects.filter(session_id=session.pk, record__in=records, retires=False)
    revisions = revisions.exclude(state=Unjudged.WITHDRAWN)
    return _newest_of_each(revisions if unreviewed else revisions.filter(state__in=APPROVED))


def _newest_of_each(revisions: QuerySet[Revision]) -> list[Revision]:
    ordered = revisions.select_related("record__project", "record__superseded_by")
    ordered = ordered.order_by("record__kind", "record__number", "number")[: limits.LIST_ITEMS]
    return list({revision.record_id: revision for revision in ordered}.values())[:MAX_RECORDS]
