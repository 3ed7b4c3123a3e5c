"""Recent work in a brief: what was shipped, and what git shows."""

from hark.common.text.sentences import cut_at_a_word
from hark.server.records.models import Record
from hark.server.records.reading.lines import observed_line, record_line
from hark.server.records.reading.queries import recent_work
from hark.server.repos.activity import observation_json, observed_commits, observed_publications
from hark.server.repos.commit_search import bearing_on
from hark.server.repos.models import Observation
from hark.server.telling.budget import BriefItem, Part, Section
from hark.server.telling.loader import RecordLoader
from hark.server.telling.wording import summary_json
from hark.server.work.sessions.receipts import Telling


def work_part(loader: RecordLoader) -> Part:
    request, limit = loader.request, loader.sizes.listed
    ships = loader.newest("ship", limit)
    work = recent_work(loader.reach, ships, limit=limit, branch=request.branch)
    total = len(work)
    if total >= limit:  # there may be more, and older commits may bear on the task
        repos = loader.reach.repositories
        commits = observed_commits(repos, branch=request.branch)
        total = loader.count("ship") + observed_publications(repos).count() + commits.count()
        if request.task or loader.paths:
            relevant = bearing_on(repos, commits, request.task, loader.paths, limit // 2)
            work = list(dict.fromkeys([*relevant, *work]))[:limit]
    items = [_item(source, loader.sizes.title) for source in work]
    return Part("work", items, share=7, total=total, read_with="get_repo_activity")


def _item(source: Record | Observation, limit: int) -> BriefItem:
    if isinstance(source, Record):
        title = cut_at_a_word(source.revision.title, limit)
        line, value = record_line(source, title), summary_json(source, title)
        return BriefItem(Section.WORK, line, {"observed": value}, told=Telling.of(source))
    subject = cut_at_a_word(source.subject, limit)
    value = {**observation_json(source), "date": f"{source.at:%Y-%m-%d}", "subject": subject}
    line = observed_line(source, limit=limit)
    return BriefItem(Section.WORK, line, {"observed": value}, commit=getattr(source, "sha", ""))
