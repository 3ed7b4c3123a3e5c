"""What agents learned: whether it is written down where they say, and whether it recurs."""

import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, cached_property

from django.db.models import Subquery

from hark.common import limits
from hark.common.digests import digest
from hark.common.text.words import terms
from hark.server.projects.models import Project
from hark.server.records.models import Record, RecordQuerySet
from hark.server.records.policy import Acceptance
from hark.server.repos.actions import linked_repositories
from hark.server.repos.git import GitError
from hark.server.repos.tree import Branch
from hark.server.work.models import LineCheck

MAX_HANDOFFS_SEARCHED = 1000
MAX_HANDOFFS_READ = 200  # of those, that have lessons
SAME_LESSON = 0.6  # the share of two lessons' words that they have in common
_CITATION = re.compile(r"(?<![^\s(`'\"\[])([\w./@+-]{1,300}):(\d{1,7})(?:-(\d{1,7}))?(?![\w/:])")
_FILE_NAME = re.compile(r"/|\.[A-Za-z]\w*$|^[A-Z]{4,}$|^[A-Z]\w*file$")


@dataclass
class Lesson:
    handoff: Record
    index: int
    text: str
    check: LineCheck | None = None
    earlier: list["Lesson"] = field(default_factory=list)  # the same, in other handoffs
    promoted_to: Record | None = None

    @cached_property
    def citation(self) -> re.Match[str] | None:
        matches = _CITATION.finditer(self.text[:2000])
        return next((match for match in matches if _FILE_NAME.search(match[1])), None)

    @cached_property
    def words(self) -> frozenset[str]:
        text = self.text[:2000]
        return frozenset(terms(text.replace(self.citation[0], "") if self.citation else text))

    @property
    def times(self) -> int:
        return 1 + len(self.earlier)

    @property
    def source(self) -> str:
        return f"{self.handoff.ref}, lesson {self.index + 1}"


def list_lessons(project: Project) -> list[Lesson]:
    """Return each lesson of the newest handoffs once, as last worded, the most frequent first."""
    distinct: list[Lesson] = []
    with_word: dict[str, list[Lesson]] = defaultdict(list)
    lessons = [lesson for handoff in _handoffs(project) for lesson in lessons_of(handoff)]
    conventions = project.records.whole().in_force().filter(kind="convention")
    promoted = conventions.filter(revision__source__in=[lesson.source for lesson in lessons])
    promotions = {record.revision.source: record for record in promoted}
    for lesson in lessons:
        alike = (other for word in sorted(lesson.words) for other in with_word[word][:20])
        newest = next((other for other in alike if _are_the_same(lesson, other)), lesson)
        newest.promoted_to = newest.promoted_to or promotions.get(lesson.source)
        if newest is lesson:
            distinct.append(lesson)
            for word in lesson.words:
                with_word[word].append(lesson)
        elif all(lesson.handoff != same.handoff for same in [newest, *newest.earlier]):
            newest.earlier.append(lesson)
    return sorted(distinct, key=lambda lesson: (bool(lesson.promoted_to), -lesson.times))


def lessons_of(handoff: Record) -> list[Lesson]:
    checks = {check.lesson: check for check in handoff.line_checks.all()}
    return [
        Lesson(handoff, index, text, checks.get(digest(text)))
        for index, text in enumerate(handoff.revision.lessons)
    ]


def with_promotions(handoff: Record) -> list[Lesson]:
    """Return a handoff's lessons, each with any convention that it became, here or elsewhere."""
    conventions = {
        lesson.source: newest.promoted_to
        for newest in list_lessons(handoff.project)
        for lesson in [newest, *newest.earlier]
    }
    lessons = lessons_of(handoff)
    for lesson in lessons:
        lesson.promoted_to = conventions.get(lesson.source)
    return lessons


def report_on(handoff: Record) -> list[Lesson]:
    """Check a new handoff's lessons, and find the earlier handoffs that had them too."""
    if not handoff.revision.lessons:
        return []
    check_citations(handoff.project, [handoff])
    others = _handoffs(handoff.project).iterator(MAX_HANDOFFS_READ)
    known = [lesson for other in others if other != handoff for lesson in lessons_of(other)]
    lessons = lessons_of(handoff)
    for lesson in lessons:
        by_handoff = {other.handoff: other for other in known if _are_the_same(lesson, other)}
        lesson.earlier = list(by_handoff.values())
    return lessons


def check_citations(project: Project, handoffs: list[Record] | None = None) -> None:
    """What is not found is looked for again after each sync: it may not be committed yet."""
    repositories = {repo.key: repo for repo in linked_repositories(project)}
    branch = cache(Branch)
    for handoff in _handoffs(project) if handoffs is None else handoffs:
        names = dict.fromkeys([handoff.revision.branch, ""])
        repository = repositories.get(handoff.revision.repo)
        branches = [branch(repository, name) for name in names] if repository else []
        for lesson in lessons_of(handoff):
            is_found = lesson.check and lesson.check.outcome == LineCheck.Outcome.FOUND
            if lesson.citation and not is_found:
                with suppress(GitError):  # the sync reports that
                    handoff.line_checks.update_or_create(
                        lesson=digest(lesson.text), defaults={"outcome": _look_up(lesson, branches)}
                    )


def _look_up(lesson: Lesson, branches: list[Branch]) -> LineCheck.Outcome:
    assert lesson.citation is not None
    path = lesson.citation[1].removeprefix("./")
    first = int(lesson.citation[2])
    last = min(int(lesson.citation[3] or first), first + 20)
    outcome = LineCheck.Outcome.NO_FILE if branches else LineCheck.Outcome.NO_REPOSITORY
    for branch in branches:
        if 0 < branch.sizes.get(path, 0) <= limits.DOCUMENT_BYTES:
            lines = branch.read(path).decode(errors="replace").removesuffix("\n").split("\n")
            if not 0 < first <= len(lines):
                outcome = LineCheck.Outcome.NO_LINE
            elif lesson.words.intersection(terms("\n".join(lines[first - 1 : last]))):
                return LineCheck.Outcome.FOUND
            else:
                outcome = LineCheck.Outcome.DIFFERS
    return outcome


def _handoffs(project: Project) -> RecordQuerySet:
    handoffs = project.records.filter(kind="handoff")
    newest = Subquery(handoffs.order_by("-number").values("number")[:1])
    handoffs = handoffs.filter(number__gt=newest - MAX_HANDOFFS_SEARCHED)
    handoffs = handoffs.exclude(acceptance=Acceptance.REJECTED)
    handoffs = handoffs.exclude(revision__lessons=[]).select_related("revision__author")
    return handoffs.prefetch_related("line_checks").order_by("-number")[:MAX_HANDOFFS_READ]


def _are_the_same(one: Lesson, other: Lesson) -> bool:
    shared = 2 * len(one.words & other.words)
    return shared > 0 and shared >= SAME_LESSON * (len(one.words) + len(other.words))
