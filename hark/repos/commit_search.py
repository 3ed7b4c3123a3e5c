"""Find commits by the words of their subjects and by the paths that they touch."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from functools import reduce
from operator import add
from typing import NamedTuple

from django.db.models import Case, Q, QuerySet, When, prefetch_related_objects

from hark.repos.models import Commit
from hark.text import globs
from hark.text.everyday import IN_ANY_PROMPT, PLAIN, ROUTINE
from hark.text.words import terms

MOST_WORDS = 6
MOST_PATHS = 4
CANDIDATES = 100

_REVERT = re.compile(r'(?i)revert:? "?(.+?)"?(?: \([#!]\d+\))?')
# Which SQL can look for in the JSON of either database
_LITERAL = re.compile(r"[A-Za-z0-9_./ -]+")


class _Found(NamedTuple):
    pk: int
    subject: str
    words: set[str]
    by_path: bool


def matching(
    commits: QuerySet[Commit], query: str, paths: Sequence[str], limit: int
) -> list[Commit]:
    """Those that touch one of the paths and have one of the words: the best, then the newest."""
    wanted = _needles(query)
    if query.strip() and not wanted:
        return []
    commits = commits.filter(_any(_path_tests(paths, len(paths))))
    found = _candidates(commits, wanted, paths, [], max(limit, CANDIDATES))
    kept = [each for each in found if (each.words or not wanted) and (each.by_path or not paths)]
    return _load(_ranked(kept)[:limit])


def bearing_on(
    commits: QuerySet[Commit], task: str, paths: Sequence[str], limit: int
) -> list[Commit]:
    """Those that an agent should know of. A revert stands for what it took back, and leads."""
    wanted = {term: text for term, text in _needles(task).items() if term not in PLAIN | ROUTINE}
    if not (wanted or paths):
        return []
    found = _candidates(commits, wanted, paths, _path_tests(paths, MOST_PATHS), CANDIDATES)
    telling = wanted.keys() - IN_ANY_PROMPT
    close = [
        each
        for each in found
        if each.by_path or (len(each.words) >= min(2, len(wanted)) and each.words & telling)
    ]
    kept = []
    reverted = set()
    for each in close:  # among equals, the newest comes first
        if each.subject not in reverted:
            kept.append(each)
            reverted |= {match[1] for match in [_REVERT.fullmatch(each.subject)] if match}
    ranked = _ranked(kept)
    ranked.sort(key=lambda each: not (each.words and _REVERT.fullmatch(each.subject)))
    return _load(ranked[:limit])


def _needles(text: str) -> dict[str, str]:
    """The most telling terms, each with the letters that all its forms begin with."""
    needles = {}
    for word in re.findall(r"[^\W_]+", text[:2000]):
        for term in terms(word)[:1]:
            needles[term] = word[: max(len(term.removesuffix("i")), 2)]
    return {
        term: needles[term] for term in sorted(needles, key=IN_ANY_PROMPT.__contains__)[:MOST_WORDS]
    }


def _path_tests(paths: Sequence[str], most: int) -> list[Q]:
    literals = (
        max(_LITERAL.findall(re.sub(r"\{.*\}", "*", path.removeprefix("./"))), key=len, default="")
        for path in paths[:most]
    )
    return [Q(paths__icontains=each.strip("/") or '"') for each in literals]


def _any(tests: list[Q]) -> Q:
    return Q(*tests, _connector=Q.OR)


def _candidates(
    commits: QuerySet[Commit],
    wanted: dict[str, str],
    paths: Sequence[str],
    path_tests: list[Q],
    limit: int,
) -> list[_Found]:
    """The database narrows by letters, in one pass; whole words and globs are checked here."""
    tests = [Q(subject__icontains=letters) for letters in wanted.values()]
    tests += [_any(path_tests)] if path_tests else []
    if tests:
        hits = reduce(add, (Case(When(test, then=1), default=0) for test in tests))
        commits = commits.alias(hits=hits).order_by("-hits", "-at", "-pk")
    rows = list(commits.values_list("pk", "subject", "paths")[:limit])
    covered = globs.Paths(path for *_, touched in rows for path in touched).covered_by(paths)
    return [
        _Found(pk, subject, wanted.keys() & terms(subject), not covered.isdisjoint(touched))
        for pk, subject, touched in rows
    ]


def _ranked(found: list[_Found]) -> list[_Found]:
    counts = Counter(word for each in found for word in each.words)
    weights = {word: 1 + math.log(len(found) / count) / 4 for word, count in counts.items()}
    return sorted(
        found, key=lambda each: -math.fsum([each.by_path, *map(weights.__getitem__, each.words)])
    )


def _load(found: list[_Found]) -> list[Commit]:
    by_pk = Commit.objects.in_bulk([each.pk for each in found])
    commits = [by_pk[each.pk] for each in found if each.pk in by_pk]
    prefetch_related_objects(commits, "tags")
    return commits
