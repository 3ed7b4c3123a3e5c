"""The path globs of what is in force. A call with paths tries them all, so they are cached."""

from collections.abc import Sequence
from uuid import UUID

from django.db import connection
from django.db.models import Q, QuerySet

from hark.server.core.fast import Param, compiled_query
from hark.server.core.ledger.cache import ledger_head, until_next_write
from hark.server.projects.models import Project
from hark.server.records.kinds import RULES
from hark.server.records.models import SearchEntry
from hark.server.records.reading.positions import last_changed

Scope = tuple[int, list[str]]  # a search entry's id, and its globs


def current_scopes(project: Project, kinds: Sequence[str], repo: str | None) -> list[Scope]:
    """Return the scope of each entry that has one: the rules' first, and the newest first."""
    if connection.in_atomic_block:  # the entries may be ahead of the ledger, or be rolled back
        return _read(project.pk, tuple(kinds), repo)
    scopes: list[Scope] = []
    if rules := tuple(kind for kind in kinds if kind in RULES):
        # Rules have most of the scopes, and few writes change a rule.
        as_of = (*last_changed(project, RULES), project.erased_position)
        scopes += _cached(as_of, project.pk, rules, repo)
    if others := tuple(kind for kind in kinds if kind not in RULES):
        head, *_ = ledger_head(chain=project.chain_id)[0]
        scopes += _cached(head, project.pk, others, repo)
    return scopes


def _read(project: UUID, kinds: tuple[str, ...], repo: str | None) -> list[Scope]:
    rows = sorted(_scopes(kinds, project=project, repo=repo), reverse=True)
    return [(pk, paths.split("\n")) for pk, paths in rows]


_cached = until_next_write(_read)


@compiled_query
def _scopes(
    kinds: tuple[str, ...], project: Param, repo: Param
) -> QuerySet[SearchEntry, tuple[int, str]]:
    scoped = SearchEntry.objects.filter(project=project, kind__in=kinds, paths__gt="")
    if repo is not None:
        scoped = scoped.filter(Q(record__repos__isnull=True) | Q(record__repos__lists=repo))
    return scoped.values_list("pk", "paths")
