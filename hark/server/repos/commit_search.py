"""Find commits by the words of their subjects and by the paths that they touch."""

import json
import math
import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from heapq import nlargest
from typing import NamedTuple
from uuid import UUID

from django.db import connection, transaction
from django.db.models import Q, QuerySet, prefetch_related_objects

from hark.common.text import globs
from hark.common.text.everyday import IN_ANY_PROMPT, PLAIN, ROUTINE
from hark.common.text.words import terms
from hark.server.repos.models import Commit, CommitsWithTerm, Repository

INDEXED_AT_A_TIME = 4000
MOST_TERMS = 12
COMMON = 2000  # of more commits with a word, only the newest are found by it alone
READ_FOR_A_SEARCH = 200  # of the best by words, and of the newest by paths
READ_FOR_A_BRIEF = 30
NEWEST_BY_PATH = 2000  # a brief looks no further back for a path, which has no index

# Plain SQL, since writers wait while these rows go in
_ADD_TERM = """
    INSERT INTO repos_commitswithterm (repository_id, term, until, ids) VALUES (%s, %s, %s, %s)
"""
_REVERT = re.compile(r'(?i)revert:? "?(.+?)"?(?: \([#!]\d+\))?')
_PLAIN_IN_JSON = re.compile(r"[A-Za-z0-9_./ -]+")


class _Found(NamedTuple):
    pk: int
    subject: str
    score: float
    by_path: bool


def index_new_commits(repository: Repository) -> None:
    """A few thousand at a time, so that no writer waits long."""
    key = Repository._meta.pk.get_db_prep_value(repository.pk, connection)
    commits = repository.commits.order_by("pk").values_list("at", "pk", "subject")
    mark = repository.indexed_to
    while new := sorted(commits.filter(pk__gt=mark)[:INDEXED_AT_A_TIME]):
        holding = defaultdict[str, list[int]](list)
        for _, pk, subject in new:
            for term in set(terms(subject)):
                holding[term].append(pk)
        until = connection.ops.adapt_datetimefield_value(new[-1][0])
        rows = [(key, term, until, json.dumps(ids)) for term, ids in holding.items()]
        unmoved = Repository.objects.filter(pk=repository.pk, indexed_to=mark)
        mark = max(pk for _, pk, _ in new)
        with transaction.atomic(), connection.cursor() as cursor:
            if not unmoved.update(indexed_to=mark):
                return  # another sync is at it
            cursor.executemany(_ADD_TERM, rows)


def forget_words(commit: Commit, *, kept: str) -> None:
    """Its subject is about to become `kept`, so the words that it loses no longer find it."""
    lost = set(terms(commit.subject)) - set(terms(kept))
    rows = CommitsWithTerm.objects.filter(repository=commit.repository_id)
    # The words are not sent to the database, which might log them.
    for row in rows.filter(
        pk__in=[pk for pk, term in rows.values_list("pk", "term") if term in lost]
    ):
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
    """Those that touch one of the paths and have one of the words: the best, then the newest."""
    scores = _scores(repositories, _most_telling(query))
    found = _read(commits, scores, commits, paths, READ_FOR_A_SEARCH)
    kept = [
        each for each in found if (each.score or not query.strip()) and (each.by_path or not paths)
    ]
    return _load(sorted(kept, key=lambda each: -each.score)[:limit])


def bearing_on(
    repositories: list[UUID], commits: QuerySet[Commit], task: str, paths: Sequence[str], limit: int
) -> list[Commit]:
    """Those that an agent should know of. A revert stands for what it took back, and leads."""
    wanted = set(_most_telling(task)) - PLAIN - ROUTINE
    newest = commits.filter(pk__in=commits.values("pk")[:NEWEST_BY_PATH])
    kept = []
    reverted = set()
    for each in _read(commits, _scores(repositories, wanted), newest, paths[:8], READ_FOR_A_BRIEF):
        shared = wanted.intersection(terms(each.subject))
        is_close = each.by_path or (len(shared) >= min(2, len(wanted)) and shared - IN_ANY_PROMPT)
        if is_close and each.subject not in reverted:
            kept.append(each)
            if revert := _REVERT.fullmatch(each.subject):
                reverted.add(revert[1])
    kept.sort(
        key=lambda each: (
            not (each.score and _REVERT.match(each.subject)),
            -each.score - each.by_path,
        )
    )
    return _load(kept[:limit])


def _most_telling(text: str) -> list[str]:
    return sorted(dict.fromkeys(terms(text[:2000])), key=IN_ANY_PROMPT.__contains__)[:MOST_TERMS]


def _scores(repositories: list[UUID], wanted: Collection[str]) -> dict[int, float]:
    """By commit. A rarer word counts for more, and of equals the newest comes first."""
    holding = defaultdict[str, list[int]](list)
    rows = CommitsWithTerm.objects.filter(repository__in=repositories, term__in=wanted)
    for term, ids in rows.order_by("term", "until", "pk").values_list("term", "ids"):
        holding[term] += ids
    scores: dict[int, float] = {}
    for ids in sorted(holding.values(), key=len):
        weight = 1 + 2 / math.log2(1 + len(ids))
        for pk in [*reversed(ids[-COMMON:]), *scores.keys() & ids[:-COMMON]]:
            scores[pk] = scores.get(pk, 0) + weight
    return scores


def _read(
    commits: QuerySet[Commit],
    scores: dict[int, float],
    by_path: QuerySet[Commit],
    paths: Sequence[str],
    limit: int,
) -> list[_Found]:
    """The candidates, newest first. The database narrows by letters; globs are tried here."""
    columns = ("at", "pk", "subject", "paths")
    rows = list(
        commits.filter(pk__in=nlargest(limit, scores, key=scores.__getitem__))
        .order_by()
        .values_list(*columns)
    )
    if paths:
        tests = Q(*(Q(paths__icontains=_letters(path)) for path in paths), _connector=Q.OR)
        rows += by_path.filter(tests).values_list(*columns)[:limit]
    covered = globs.Paths(path for *_, touched in rows for path in touched).covered_by(paths)
    return [
        _Found(pk, subject, scores.get(pk, 0), not covered.isdisjoint(touched))
        for _, pk, subject, touched in sorted({row[1]: row for row in rows}.values(), reverse=True)
    ]


def _letters(glob: str) -> str:
    """Which every path that it covers has."""
    pieces = _PLAIN_IN_JSON.findall(re.sub(r"\{.*\}", "*", glob.removeprefix("./")))
    return str(max(pieces, key=len, default="")).strip("/") or '"'


def _load(found: list[_Found]) -> list[Commit]:
    by_pk = Commit.objects.in_bulk([each.pk for each in found])
    commits = [by_pk[each.pk] for each in found if each.pk in by_pk]
    prefetch_related_objects(commits, "tags")
    return commits
