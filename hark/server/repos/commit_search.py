"""Find commits by the words of their subjects and by the paths that they touch."""

import json
import math
import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from heapq import nlargest
from itertools import islice
from typing import NamedTuple
from uuid import UUID

from django.db import connection, transaction
from django.db.models import Q, QuerySet, prefetch_related_objects

from hark.common.text import globs
from hark.common.text.everyday import IN_ANY_PROMPT, PLAIN, ROUTINE
from hark.common.text.words import terms
from hark.server.repos.models import Commit, CommitsWithTerm, Repository

INDEX_BATCH_SIZE = 4000
MAX_TERMS = 12
MAX_COMMITS_PER_TERM = 2000  # older commits are not found by that word alone
MAX_SEARCH_CANDIDATES = 200  # of the best by words, and of the newest by paths
MAX_BRIEF_CANDIDATES = 30
MAX_SCANNED_BY_PATH = 2000  # a brief looks no further back for a path, which has no index

# Plain SQL, since writers wait while these rows go in
_ADD_TERM = """
    INSERT INTO repos_commitswithterm (repository_id, term, until, ids) VALUES (%s, %s, %s, %s)
"""
_REVERT = re.compile(r'(?i)revert:? "?(.+?)"?(?: \([#!]\d+\))?')
_PLAIN_IN_JSON = re.compile(r"[A-Za-z0-9_./ -]+")


class _Hit(NamedTuple):
    pk: int
    subject: str
    score: float
    by_path: bool


def index_new_commits(repository: Repository) -> None:
    """Index the words of new commits, in batches so that no writer waits long."""
    repository_id = Repository._meta.pk.get_db_prep_value(repository.pk, connection)
    commits = repository.commits.order_by("pk").values_list("at", "pk", "subject")
    indexed_to = repository.indexed_to
    while new := sorted(commits.filter(pk__gt=indexed_to)[:INDEX_BATCH_SIZE]):
        ids_by_term = defaultdict[str, list[int]](list)
        for _, pk, subject in new:
            for term in set(terms(subject)):
                ids_by_term[term].append(pk)
        until = connection.ops.adapt_datetimefield_value(new[-1][0])
        rows = [(repository_id, term, until, json.dumps(ids)) for term, ids in ids_by_term.items()]
        unmoved = Repository.objects.filter(pk=repository.pk, indexed_to=indexed_to)
        indexed_to = max(pk for _, pk, _ in new)
        with transaction.atomic(), connection.cursor() as cursor:
            if not unmoved.update(indexed_to=indexed_to):
                return  # another sync is at it
            cursor.executemany(_ADD_TERM, rows)


def index_anew(repository: Repository) -> None:
    with transaction.atomic():
        Repository.objects.filter(pk=repository.pk).update(indexed_to=0)
        CommitsWithTerm.objects.filter(repository=repository).delete()
    repository.indexed_to = 0
    index_new_commits(repository)


def forget_words(commit: Commit, *, kept: str) -> None:
    """Take out of the index the words that a commit loses when its subject becomes `kept`."""
    lost = set(terms(commit.subject)) - set(terms(kept))
    rows = CommitsWithTerm.objects.filter(repository=commit.repository_id)
    # The words are not sent to the database, which might log them.
    affected = [pk for pk, term in rows.values_list("pk", "term") if term in lost]
    for row in rows.filter(pk__in=affected):
        row.ids = [pk for pk in row.ids if pk != commit.pk]
        if row.ids:
            row.save(update_fields=["ids"])
        else:
            row.delete()


def matching(
    repositories: list[UUID],
    commits: QuerySet[Commit],
    query: str,
    paths: Sequence[str],
    limit: int,
) -> list[Commit]:
    """Return the commits with one of the words and one of the paths: the best, then the newest."""
    scores = _scores(repositories, _search_terms(query))
    hits = _candidates(commits, scores, commits, paths, MAX_SEARCH_CANDIDATES)
    if query.strip():
        hits = [hit for hit in hits if hit.score]
    if paths:
        hits = [hit for hit in hits if hit.by_path]
    return _load(sorted(hits, key=lambda hit: -hit.score)[:limit])


def bearing_on(
    repositories: list[UUID], commits: QuerySet[Commit], task: str, paths: Sequence[str], limit: int
) -> list[Commit]:
    """Return the commits that bear on a task. A revert leads, in place of what it took back."""
    wanted = set(_search_terms(task)) - PLAIN - ROUTINE
    newest = commits.filter(pk__in=commits.values("pk")[:MAX_SCANNED_BY_PATH])
    scores = _scores(repositories, wanted)
    hits = []
    reverted = set()
    for hit in _candidates(commits, scores, newest, paths[:8], MAX_BRIEF_CANDIDATES):
        shared = wanted.intersection(terms(hit.subject))
        is_close = hit.by_path or (len(shared) >= min(2, len(wanted)) and shared - IN_ANY_PROMPT)
        if is_close and hit.subject not in reverted:
            hits.append(hit)
            if revert := _REVERT.fullmatch(hit.subject):
                reverted.add(revert[1])
    return _load(sorted(hits, key=_rank_in_brief)[:limit])


def _rank_in_brief(hit: _Hit) -> tuple[bool, float]:
    is_a_matching_revert = hit.score and _REVERT.match(hit.subject)
    return not is_a_matching_revert, -hit.score - hit.by_path


def _search_terms(text: str) -> list[str]:
    return sorted(dict.fromkeys(terms(text[:2000])), key=IN_ANY_PROMPT.__contains__)[:MAX_TERMS]


def _scores(repositories: list[UUID], wanted: Collection[str]) -> dict[int, float]:
    """Score commits by id. A rarer word counts for more, and of equals the newest comes first."""
    ids_by_term = defaultdict[str, list[int]](list)
    rows = CommitsWithTerm.objects.filter(repository__in=repositories, term__in=wanted)
    for term, ids in rows.order_by("term", "until", "pk").values_list("term", "ids"):
        ids_by_term[term] += ids
    scores: dict[int, float] = {}
    for ids in sorted(ids_by_term.values(), key=len):
        weight = 1 + 2 / math.log2(1 + len(ids))
        for pk in [
            *reversed(ids[-MAX_COMMITS_PER_TERM:]),
            *scores.keys() & ids[:-MAX_COMMITS_PER_TERM],
        ]:
            scores[pk] = scores.get(pk, 0) + weight
    return scores


def _candidates(
    commits: QuerySet[Commit],
    scores: dict[int, float],
    by_path: QuerySet[Commit],
    paths: Sequence[str],
    limit: int,
) -> list[_Hit]:
    """Return the best commits by words and the newest by paths, together and newest first."""
    columns = ("at", "pk", "subject", "paths")
    best = nlargest(limit, scores, key=scores.__getitem__)
    rows = list(commits.filter(pk__in=best).order_by().values_list(*columns))
    if paths:
        tests = Q(*(Q(paths__icontains=_literal_part(path)) for path in paths), _connector=Q.OR)
        # The database's test is loose: `src/api_v2` must not use up the places of `src/api`.
        likely = by_path.filter(tests).values_list(*columns).iterator(limit)
        rows += islice((row for row in likely if globs.Paths(row[3]).covered_by(paths)), limit)
    covered = globs.Paths(path for *_, touched in rows for path in touched).covered_by(paths)
    return [
        _Hit(pk, subject, scores.get(pk, 0), not covered.isdisjoint(touched))
        for _, pk, subject, touched in sorted({row[1]: row for row in rows}.values(), reverse=True)
    ]


def _literal_part(glob: str) -> str:
    """Return a text that every path under the glob contains, for the database to narrow by."""
    pieces = _PLAIN_IN_JSON.findall(re.sub(r"\{.*\}", "*", glob.removeprefix("./")))
    return str(max(pieces, key=len, default="")).strip("/") or '"'


def _load(hits: list[_Hit]) -> list[Commit]:
    by_pk = Commit.objects.in_bulk([hit.pk for hit in hits])
    commits = [by_pk[hit.pk] for hit in hits if hit.pk in by_pk]
    prefetch_related_objects(commits, "tags")
    return commits
