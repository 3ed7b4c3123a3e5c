"""Why a file is as it is, and the story of one commit."""

from typing import NamedTuple
from urllib.parse import urlencode

from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from hark.common import limits
from hark.server.projects.models import Project
from hark.server.records.search.finding import rules_covering
from hark.server.web.visit import Visit, project_view
from hark.server.work.stories import reading

NEWEST = 10


class Lead(NamedTuple):
    project: Project
    text: str
    url: str


@project_view()
def of_a_path(visit: Visit) -> HttpResponse:
    project = visit.project
    if not (path := _as_a_path(visit.request.GET.get("path", ""))):
        return redirect(f"{project.get_absolute_url()}activity/?only=commits")
    commits = reading.newest_touching(project, path, NEWEST)
    return visit.render(
        "project/why.html",
        path=path,
        rules=rules_covering(visit.access, path),
        stories=reading.of_commits(project, commits, unreviewed=True),
    )


@project_view()
def of_a_commit(visit: Visit, sha: str) -> HttpResponse:
    sha = reading.the_hash_starting(visit.project, sha)
    [story] = reading.of_hashes(visit.access, [sha], unreviewed=True)
    return visit.render("project/commit.html", story=story)


def leads(project: Project, query: str) -> list[Lead]:
    """Return the pages that a search is asking for, if it is a commit's hash or a file's path."""
    found = [
        Lead(project, f"The commit {sha[:8]}", reverse("commit", args=[project.code, sha]))
        for sha in reading.hashes_starting(project, query)
    ]
    path = _as_a_path(query)
    may_be_a_path = len(path) <= limits.PATH and ("/" in path or len(path.split()) == 1)
    if may_be_a_path and set(path) & set("./") and reading.newest_touching(project, path, 1):
        url = f"{reverse('why', args=[project.code])}?{urlencode({'path': path})}"
        found.append(Lead(project, f"Why {path} is as it is", url))
    return found


def _as_a_path(text: str) -> str:
    """Leave out a line's number, which means something only in one checkout."""
    path, _, lines = text.strip().rpartition(":")
    is_a_place = path and lines.replace("-", "").isdecimal()
    return (path if is_a_place else text.strip()).replace("\\", "/").removeprefix("./")
