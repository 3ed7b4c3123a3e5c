"""Keep a repository's merged pull requests and published releases current."""

from collections.abc import Callable

from django.db import transaction
from django.db.models import QuerySet

from hark.common.text.plain import excerpt
from hark.common.text.secrets import ERASED, scrub
from hark.server.core import clock
from hark.server.core.jobs.names import Task
from hark.server.core.jobs.outbox import enqueue
from hark.server.core.sealing import unseal
from hark.server.repos.forges import FORGES
from hark.server.repos.forges.base import Forge, ForgeError, News, Throttled
from hark.server.repos.models import Publication, Repository


def poll(repository: Repository, row: QuerySet[Repository], renew: Callable[[], None]) -> bool:
    """Store what is new at the forge, and say whether a merged pull request was among it."""
    now = clock.now()
    state = repository.forge_state
    if not repository.forge or (repository.throttled_until or now) > now:
        return False
    token = unseal(repository.token)
    forge = FORGES[repository.forge](repository.remote, token, is_trusted=repository.is_trusted)
    has_merges = False
    try:
        for news in forge.poll(state):
            renew()
            has_merges |= any(item.head for item in news.items)
            with transaction.atomic():
                if row.update(forge_state=state):
                    _store(repository, forge, news)
    except Throttled as throttled:
        row.update(forge_error=str(throttled), throttled_until=clock.now() + throttled.pause)
    except ForgeError as error:
        row.update(forge_error=str(error))
    else:
        row.update(forge_error="")
    return has_merges


def _store(repository: Repository, forge: Forge, news: News) -> None:
    if news.has_every_release:
        repository.publications.filter(kind="release").update(merged=False, removed=True)
    rows = {
        (item.kind, item.key): Publication(
            repository=repository,
            kind=item.kind,
            key=item.key,
            subject=excerpt(scrub(item.title).text, 300),
            author=excerpt(item.author, 100),
            at=item.at,
            url=forge.url_of(item.kind, item.key),
            merged=item.into_branch in ("", repository.default_branch),
            head_sha=item.head[:64],
            merge_sha=item.merge[:64],
        )
        for item in news.items
    }
    redacted = repository.publications.filter(subject__contains=ERASED) if rows else []
    for old in redacted:  # the forge's title may still hold the secret
        if row := rows.get((old.kind, old.key)):
            row.subject = old.subject
    Publication.objects.bulk_create(
        rows.values(),
        batch_size=300,
        update_conflicts=True,
        unique_fields=["repository", "url"],
        update_fields=["subject", "merged", "removed", "head_sha", "merge_sha"],
    )
    if rows or news.has_every_release:
        enqueue(Task.CHECK_EVIDENCE, repository.project_id)
