"""Recent work in a brief: what was shipped, and what git shows."""

from django.db.models import QuerySet

from hark.common.text.sentences import cut_at_a_word
from hark.server.core.fast import Param, compiled_query
from hark.server.records.models import Citation, Record
from hark.server.records.policy import APPROVED
from hark.server.records.reading.lines import observed_line, record_line
from hark.server.records.reading.queries import recent_work
from hark.server.repos.activity import observation_json, observed_commits
from hark.server.repos.commit_search import bearing_on
from hark.server.repos.models import Commit, Observation
from hark.server.telling.budget import BriefItem, Part, Section
from hark.server.telling.loader import RecordLoader
from hark.server.telling.wording import summary_json
from hark.server.work.sessions.receipts import Telling

LINES = 3


def work_part(loader: RecordLoader) -> Part:
    request = loader.request
    limit = loader.sizes.listed if request.is_full else LINES
    ships = loader.newest("ship", limit)
    work = recent_work(loader.reach, ships, limit=limit, branch=request.branch)
    if len(work) >= limit and request.has_a_task:  # older commits may bear on the task
        repos = loader.reach.repositories
        commits = observed_commits(repos, branch=request.branch)
        relevant = bearing_on(repos, commits, request.task, loader.paths, limit - 1)
        work = list(dict.fromkeys([*relevant, *work]))[:limit]
    if request.by_hook:
        work = _beyond_git_log(work)
    items = [_item(source, loader.sizes.title) for source in work]
    return Part("work", items, share=7, total=len(items), read_with="get_repo_activity")


def _beyond_git_log(work: list[Record | Observation]) -> list[Record | Observation]:
    """Drop the commits, which an agent has in its checkout, unless they were logged as shipped."""
    ids = [source.pk for source in work if isinstance(source, Commit)]
    shipped = _shipped(commits=ids) if ids else []
    return [source for source in work if not isinstance(source, Commit) or source.pk in shipped]


@compiled_query
def _shipped(commits: Param) -> QuerySet[Citation, int]:
    ships = Citation.objects.filter(revision__record__kind="ship", revision__state__in=APPROVED)
    return ships.filter(commit__id__in=commits).values_list("commit", flat=True)


def _item(source: Record | Observation, limit: int) -> BriefItem:
    if isinstance(source, Record):
        title = cut_at_a_word(source.revision.title, limit)
        line, value = record_line(source, title), summary_json(source, title)
        return BriefItem(Section.WORK, line, {"observed": value}, told=Telling.of(source))
    subject = cut_at_a_word(source.subject, limit)
    value = {**observation_json(source), "date": f"{source.at:%Y-%m-%d}", "subject": subject}
    line = observed_line(source, limit=limit)
    return BriefItem(Section.WORK, line, {"observed": value}, commit=getattr(source, "sha", ""))
