"""The items that hooks keep on a developer's machine, where they match prompts and paths.

Rules are many and seldom change, so they have a tag of their own. Reports are all the rest:
features, notes and skills by name, warnings, verdicts, and the person's own proposed rules. What
others are changing has a third tag, since it changes with every edit.
"""

from collections import Counter
from typing import Any
from uuid import UUID

from django.db.models import QuerySet

from hark.common.digests import digest
from hark.common.formats.documents.places import record_number
from hark.common.selection import Item
from hark.common.text.for_agents import inline, quoted
from hark.common.text.plain import clip
from hark.server.accounts.actor import Right
from hark.server.core import clock
from hark.server.core.fast import Param, compiled_query
from hark.server.projects.access import Access
from hark.server.projects.models import Project
from hark.server.records.kinds import RULES
from hark.server.records.models import (
    WARNING_LASTS,
    HandoffLine,
    IndexSize,
    Record,
    SharedChange,
    WordCount,
    is_in_force,
)
from hark.server.records.policy import APPROVED
from hark.server.records.reach import Reach, reach_of
from hark.server.records.reading.positions import last_changed
from hark.server.repos.names import has_several, repos_of
from hark.server.telling import items, verdicts
from hark.server.telling.loader import narrow
from hark.server.telling.parts.reports import MAX_ATTEMPTS_READ
from hark.server.work.models import Harness
from hark.server.work.plan import warnings
from hark.server.work.sessions import presence
from hark.server.work.sessions.sayings import own_new_rules

RULE_KINDS = (*RULES, "attempt")
MENTIONED_KINDS = ("feature", "skill", "note")
MAX_OF_A_KIND = 200  # of withdrawals, warnings and mentions; and as many mentions again with paths
# Characters of a record's terms, besides its title and keywords. Each prompt reads them all.
MIN_TEXT = 1_500
MAX_TEXT = 4_000
TOTAL_TEXT = 600_000


def feed_tags(access: Access) -> dict[str, str]:
    """Return a tag for the rules and one for the reports. Each changes whenever its part may."""
    access.require(Right.READ)
    project = access.project
    position = max(
        *last_changed(project, RULE_KINDS), project.reach_position, project.erased_position
    )
    reports = [
        last_changed(project, MENTIONED_KINDS),
        _warning_states(project=project.pk, since=clock.now() - WARNING_LASTS),
        _attempt_revisions(project=project.pk),
        [saying.revision_id for saying in own_new_rules(access)],
        [(item["key"], item["due_to"]) for item in _verdicts(access)],
        [project.reach_hash, project.trust_level, project.erased_position, clock.now().date()],
        _erased_from_memory(access),
    ]
    return {"rules": str(position), "reports": digest(reports)[:16]}


def _erased_from_memory(access: Access) -> int:
    """Return the last erasure in the person's memory, of which a cached brief tells too."""
    return access.memory.erased_position if access.memory else 0


def get_feed(access: Access, known_tags: dict[str, str]) -> dict[str, Any]:
    """Return the items of all the project's repositories, but for a part whose tag is known."""
    tags = feed_tags(access)  # first, so that a change meanwhile is fetched again
    project = access.project
    reach = reach_of(project)
    repos = [repo._asdict() for repo in repos_of(project)] if has_several(project) else []
    feed: dict[str, Any] = {"tags": tags, "erased": project.erased_position, "repos": repos}
    feed["erased_from_memory"] = _erased_from_memory(access)
    if tags["rules"] != known_tags.get("rules"):
        feed["rules"] = {"position": int(tags["rules"]), **_rules(reach)}
    if tags["reports"] != known_tags.get("reports"):
        proposed = dict.fromkeys(saying.revision for saying in own_new_rules(access))
        personal = [*_verdicts(access), *map(items.proposal_item, proposed)]
        feed["reports"] = [*_mentions(reach), *_warnings(project), *personal]
    feed["others_tag"] = presence.tag(project)
    if feed["others_tag"] != known_tags.get("others"):
        feed["others"] = _others(access, presence.unmerged_work(project.pk, feed["others_tag"]))
    return feed


def _others(access: Access, works: list[presence.Work]) -> list[dict[str, Any]]:
    """Return everyone's unmerged work. Times are ages, so that no clock need be right."""
    now = clock.now()
    changed_by = Counter(path for work in works for path in work.paths)
    entries = []
    for work in works:
        session = work.session
        who = inline(clip(f"{session.agent_name}, for {session.user_name}", 80))
        is_named = work.branch and access.project.shows_unreviewed
        branch = f", on the branch {quoted(clip(work.branch, 80))}" if is_named else ""
        entry = {
            "session": str(session.pk),
            "who": f"{who}{branch},",
            "is_open": session.is_open,
            "repos": [work.repo],
            "checkout": work.checkout,
            "branch": work.branch,
            "paths": {path: int((now - at).total_seconds()) for path, at in work.paths.items()},
            "overlaps": any(changed_by[path] > 1 for path in work.paths),
        }
        if session.user_id == access.actor.user.pk:
            entry |= {"harness": session.harness, "conversation": session.conversation}
        entries.append(entry)
    return entries


def _rules(reach: Reach) -> dict[str, Any]:
    changes = SharedChange.objects.filter(project=reach.project).values_list("rule", "position")
    shared_at = dict(changes) if reach.shared else {}

    def position_of(record: Record) -> int:
        return shared_at.get(record.pk, 0) if record.is_workspace_wide else record.changed_position

    records = Record.objects.with_revisions().in_force().reaching(reach).filter(kind__in=RULE_KINDS)
    records = records.exclude(brief_group="").select_related("search_entry")
    records = records.order_by("kind", "-number")
    text_kept = min(max(TOTAL_TEXT // (len(records) or 1), MIN_TEXT), MAX_TEXT)
    stated = set(reach.project.statements.holding().values_list("record", flat=True))
    in_force = []
    for record in records:
        entry = record.search_entry
        terms = [entry.title, entry.cues, entry.text[:text_kept]]
        item = items.rule_item(record, position_of(record)) | {"terms": terms}
        if record.pk in stated and "checks" not in item:  # the agent loads it with those files
            item.pop("paths", None)
        in_force.append(item)
    withdrawn = items.withdrawal_items({rule: position_of(rule) for rule in _withdrawn(reach)})
    return {
        "items": [*in_force, *withdrawn],
        "elsewhere": [
            items.elsewhere_item(reach.project, rule, position_of(rule))
            for rule in records
            if rule.repos and rule.spec.is_rule and has_several(reach.project)
        ],
        "cited_as": _other_names(reach.project),
        "statistics": _statistics(reach, in_force),
    }


def _statistics(reach: Reach, rules: list[Item]) -> dict[str, Any]:
    """Count the records that hold each of the rules' terms."""
    used = {term for rule in rules for terms in rule["terms"] for term in terms.split()}
    counts = Counter[str]()
    stored = WordCount.objects.filter(project__in=reach.projects).values_list("term", "records")
    for term, holders in stored:
        counts[term] += holders if term in used else 0
    sizes = list(IndexSize.objects.filter(project__in=reach.projects))
    records = sum(size.records for size in sizes)
    return {
        "records": records,
        "average_length": sum(size.terms for size in sizes) / max(records, 1),
        "frequency": dict(+counts),
    }


def _withdrawn(reach: Reach) -> list[Record]:
    rules = Record.objects.reaching(reach).filter(kind__in=RULES, changed_position__gt=0)
    gone = rules.exclude(is_in_force()).with_revisions().order_by("-changed_position")
    excepted = Record.objects.filter(pk__in=reach.excepted, acceptance__in=APPROVED)
    return [
        *gone.filter(is_workspace_wide=False)[:MAX_OF_A_KIND],
        *gone.filter(is_workspace_wide=True)[: MAX_OF_A_KIND if reach.shared else 0],
        *excepted.with_revisions(),
    ]


def _other_names(project: Project) -> dict[str, dict[str, str]]:
    """Map a name that code may cite, such as ADR-38, and the file that it is from, to a ref.

    A superseded rule's names lead to the rule that took its place.
    """
    rules = project.records.filter(kind__in=RULES).only(
        "kind", "number", "key", "is_personal", "is_workspace_wide", "superseded_by", "project"
    )
    by_id = {rule.pk: rule for rule in rules}
    names: dict[str, dict[str, str]] = {}
    for rule in sorted(by_id.values(), key=lambda rule: rule.number):
        newest = rule
        for _ in by_id:  # bounded, since a restored archive could hold a loop
            if newest.superseded_by_id is None or newest.superseded_by_id not in by_id:
                break
            newest = by_id[newest.superseded_by_id]
        if newest is not rule:
            names[rule.ref] = {"": newest.ref}
        if rule.kind == "decision" and (number := record_number(rule.key)) is not None:
            names.setdefault(f"ADR-{number}", {})[rule.key] = newest.ref
    return names


def _mentions(reach: Reach) -> list[Item]:
    mentioned: list[Record] = []
    for kind in MENTIONED_KINDS:
        records = Record.objects.reaching(reach) if kind == "skill" else reach.project.records.all()
        records = records.in_force().filter(brief_group=kind).select_related("revision")
        records = records.defer("revision__body", "revision__rationale")
        newest = list(records.order_by("-occurred_at", "-number")[:MAX_OF_A_KIND])
        if len(newest) == MAX_OF_A_KIND:
            scoped = records.filter(search_entry__paths__gt="", search_entry__project=reach.project)
            newest += scoped.order_by("-number")[:MAX_OF_A_KIND]
        mentioned += dict.fromkeys(newest)
    return list(map(items.mention_item, mentioned))


def _warnings(project: Project) -> list[Item]:
    standing = warnings.standing(project).select_related("handoff")
    if not project.shows_unreviewed:
        standing = standing.filter(acceptance__in=APPROVED)
    distinct = warnings.distinct(standing[:MAX_OF_A_KIND])
    attempts = narrow(_unreviewed_attempts(project.pk), reports=True)[:MAX_ATTEMPTS_READ]
    return [
        *(items.warning_item(project, warning) for warning in distinct),
        *map(items.unreviewed_attempt_item, attempts if project.shows_unreviewed else []),
    ]


def _unreviewed_attempts(project: Param) -> QuerySet[Record]:
    attempts = Record.objects.briefed(in_force=False, unreviewed=True)
    return attempts.filter(project=project, brief_group="attempt").order_by("-occurred_at")


@compiled_query
def _attempt_revisions(project: Param) -> QuerySet[Record, UUID]:
    return _unreviewed_attempts(project).values_list("revision", flat=True)[:MAX_ATTEMPTS_READ]


@compiled_query
def _warning_states(project: Param, since: Param) -> QuerySet[HandoffLine, tuple[Any, ...]]:
    lines = HandoffLine.objects.filter(project=project, written_at__gt=since)
    standing = lines.filter(state__in=warnings.STANDING).order_by("-written_at", "number")
    return standing.values_list("pk", "state", "key", "acceptance")[:MAX_OF_A_KIND]


def _verdicts(access: Access) -> list[Item]:
    due = verdicts.due_to(verdicts.own_verdicts(access), Harness.values)
    return [items.verdict_item(access, verdict) | {"due_to": due[verdict]} for verdict in due]
