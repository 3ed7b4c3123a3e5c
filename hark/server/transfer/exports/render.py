"""The text of the three exported files. It depends on the record alone, never on the clock."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from django.db.models import BooleanField, ExpressionWrapper, Q

from hark.common.checks.definition import describe
from hark.common.text import exported
from hark.common.text.markdown import blockquote, glob, inline, quoted
from hark.common.text.plain import ELLIPSIS, excerpt, normalise
from hark.common.text.sentences import cut_at_a_word, shorten
from hark.common.text.stories import HANDOFF_PARTS
from hark.server.records import brief_groups
from hark.server.records.kinds import BRIEFED_RULES, KINDS, PLAN_LISTS
from hark.server.records.models import Applicability, Record, RecordQuerySet
from hark.server.records.reach import Reach
from hark.server.records.reading.instruction_files import stated_conventions
from hark.server.records.reading.lines import observed_line, record_line, whole_text
from hark.server.records.reading.present import label
from hark.server.records.reading.queries import recent_work
from hark.server.records.reading.steps import reports_on, what_still_holds
from hark.server.repos.names import shown_name
from hark.server.work.plan.features import Progress, progress_of_features

MAX_BLOCK_CHARACTERS = 2500
_MARKERS_AND_STAMP = 220
MAX_RECENT_WORK = 15

_NOTICE = "Hark writes this file from the project record. A merged edit of it becomes a proposal."


class File(NamedTuple):
    name: str
    kinds: tuple[str, ...]  # whose changes can alter it
    render: Callable[[Reach], str]


def _in_force(reach: Reach) -> RecordQuerySet:
    return Record.objects.reaching(reach).in_force().select_related("revision")


def decisions_file(reach: Reach) -> str:
    project = reach.project
    blocks = [
        f"# Decisions: {inline(project.name)} ({project.code})",
        "Hark writes this file from the project record, and a named person accepted every entry. "
        "An edit here takes effect once it is merged, and then accepted in Hark.",
    ]
    rules = _in_force(reach).select_related("revision__decided_by")
    rules = rules.order_by("is_workspace_wide", "number")
    by_kind: dict[str, list[str]] = {kind: [] for kind in BRIEFED_RULES}
    for record in rules.filter(kind__in=BRIEFED_RULES).iterator(500):
        by_kind[record.kind] += _rule(record)
    for kind, entries in by_kind.items():
        if entries:
            blocks += [f"## {KINDS[kind].noun.capitalize()}s", *entries]
    if len(blocks) == 2:
        blocks.append("No decision, non-goal or convention is in force here.")
    superseded = (
        reach.project.records.in_repo(reach.repo_key)
        .select_related("revision", "superseded_by")
        .filter(kind__in=BRIEFED_RULES, applicability=Applicability.SUPERSEDED)
    )
    lines = []
    for old in superseded.order_by("kind", "number"):
        successor = f" (superseded by {old.superseded_by})" if old.superseded_by else ""
        lines.append(f"- {old.ref} {inline(old.revision.title)}{successor}")
    blocks += _section("## Superseded", lines)
    return _joined(blocks)


def _rule(record: Record) -> Iterator[str]:
    revision = record.revision
    yield f"### {record.ref} {inline(revision.title)}"
    directive = record.told_directive
    facts = [f"Directive: {inline(directive)}"] if directive else []
    if revision.applies_when:
        facts.append(f"Applies when: {inline(revision.applies_when)}")
    facts += [
        f"[{label(record)}] Accepted by {inline(str(revision.decided_by))} "
        f"on {revision.decided_at:%Y-%m-%d}{', and pinned' if record.pinned else ''}."
    ]
    if record.is_workspace_wide:
        facts.append("It is a rule of the whole workspace.")
    if revision.first_decided_by:
        facts.append(
            f"Restored from an archive; first accepted by {inline(revision.first_decided_by)}."
        )
    facts += [f"Scope: {glob(path)}" for path in revision.scope_paths]
    facts += [f"Check: {inline(describe(check))}" for check in revision.checks]
    if revision.scope_area:
        facts.append(f"Area: {inline(revision.scope_area)}")
    facts += [f"Rejected: {inline(alternative)}" for alternative in revision.rejected_alternatives]
    yield "\n".join(f"- {fact}" for fact in facts)
    yield blockquote(revision.body)
    if rationale := blockquote(revision.rationale):
        yield f"Why:\n\n{rationale}"


def checked_rules(reach: Reach) -> list[dict[str, Any]]:
    rules = _in_force(reach).filter(kind__in=BRIEFED_RULES).exclude(revision__checks=[])
    return [
        {
            "ref": rule.ref,
            "title": rule.revision.title,
            "directive": rule.told_directive or rule.revision.title,
            # Sorted, since PostgreSQL keeps the keys in an order of its own
            "checks": [dict(sorted(check.items())) for check in rule.revision.scoped_checks],
        }
        for rule in rules.order_by("is_workspace_wide", "kind", "number")
    ]


def handoff_file(reach: Reach) -> str:
    project = reach.project
    in_force = _in_force(reach)
    blocks = [f"# Handoff: {inline(project.name)} ({project.code})", _NOTICE]
    blocks += ["## Plan", *(_plan(reach) or ["Nothing that was accepted is open."])]

    if handoff := in_force.filter(kind="handoff").order_by("-occurred_at", "-number").first():
        revision = handoff.revision
        branch = f", on branch {quoted(revision.branch)}" if revision.branch else ""
        blocks += [
            "## Newest handoff",
            f"[{label(handoff)}] {handoff.ref}, from {inline(revision.author_name)} "
            f"on {handoff.occurred_at:%Y-%m-%d}{branch}.",
        ]
        for part, entries in what_still_holds(project, handoff)[0].items():
            lines = [f"- {quoted(entry)}" for entry in entries]
            blocks += [f"### {HANDOFF_PARTS[part]}", "\n".join(lines)]

    lines = [
        _title_line(work) if isinstance(work, Record) else observed_line(work, in_file=True)
        for work in recent_work(reach, in_force.described_ships(), limit=MAX_RECENT_WORK)
    ]
    blocks += _section("## Recent work", lines)
    return _joined(blocks)


def _plan(reach: Reach) -> list[str]:
    headings = {"summary": "Summary", "phase": "Phase", **PLAN_LISTS}
    planned = list(_in_force(reach).filter(kind__in=headings).in_plan_order())
    reports = reports_on(item for item in planned if item.brief_group == brief_groups.REPORTED)
    reported = [item for item in planned if item.pk in reports and reports[item.pk].is_merged]
    still_open = [item for item in planned if item not in reported]

    blocks = []
    for kind, heading in headings.items():
        items = [item for item in still_open if item.kind == kind and not item.feature]
        lines = [_line(item, whole_text(item.revision)) for item in items]
        blocks += _section(f"### {heading}", lines)
    blocks += _section("### Features", list(_features(reach, still_open)))
    lines = [
        f"{_title_line(item)} (reported done in {inline(reports[item.pk].evidence[0])})"
        for item in reported
    ]
    return blocks + _section("### Reported done, and not yet confirmed", lines)


def _features(reach: Reach, planned: list[Record]) -> Iterator[str]:
    """Yield the lines of each feature that has not shipped, with its open steps."""
    steps: dict[int | None, list[Record]] = {}
    for step in planned:
        steps.setdefault(step.feature, []).append(step)
    features = _in_force(reach).filter(kind="feature").exclude(revision__feature_status="shipped")
    progress = progress_of_features(reach.project)
    for feature in features.order_by("revision__feature_status", "number"):
        revision = feature.revision
        # An agent's word alone changes no file, so reports are not counted here.
        counted = progress.get(feature.number, Progress())._replace(
            reported_done=0, is_handed_off=False
        )
        status = counted.status_of(feature).replace("_", " ")
        yield f"{_title_line(feature)} ({status}; {counted.in_words})"
        if revision.body:
            yield f"  - About: {inline(shorten(revision.body, 400))}"
        yield from (f"  - Scope: {glob(path)}" for path in revision.scope_paths)
        yield from (f"  {_title_line(step)}" for step in steps.get(feature.number, []))


def agents_block(reach: Reach) -> str:
    project = reach.project
    in_force = _in_force(reach)
    repo = reach.repo.key if reach.repo else ""
    place = f" and `repo` {name}" if (name := shown_name(project, repo)) else ""
    head = [f"## Project record: {inline(excerpt(project.name, 60))} ({project.code})"]
    if summary := in_force.filter(kind="summary").first():
        head.append(
            f"[{label(summary)}] {inline(cut_at_a_word(whole_text(summary.revision), 240))}"
        )
    head.append(
        f"Before you start, call Hark's `get_agent_brief` tool with `venture` {project.code}"
        f"{place}, and your `task`. "
        "Propose what the user states as a standing rule or decision with `add_journal_entry`. "
        "Before you stop, call `end_session`. If Hark is unreachable, read "
        f"`{exported.HANDOFF}` and `{exported.DECISIONS}`; they may be stale. Hark writes this "
        "block, so propose a change there instead of editing it."
    )
    in_files = [
        statement.record_id
        for statement in stated_conventions(project, repo)
        if statement.still_holds
    ]
    not_in_files = in_force.filter(kind__in=BRIEFED_RULES).exclude(pk__in=in_files)
    is_own_decision = Q(kind="decision", is_workspace_wide=False)
    is_for_its_paths = is_own_decision & ~Q(revision__scope_paths=[])
    rules = not_in_files.exclude(is_for_its_paths) | in_force.filter(pinned=True)
    comes_last = ExpressionWrapper(is_own_decision, BooleanField())
    rules = rules.order_by("-pinned", comes_last, "is_workspace_wide", "kind", "number")
    more = f"More rules are in `{exported.DECISIONS}`."
    room = MAX_BLOCK_CHARACTERS - _MARKERS_AND_STAMP - len(_joined([*head, more]))
    has_more = not_in_files.filter(is_for_its_paths, pinned=False).exists()
    lines: list[str] = []
    for rule in rules.iterator(100):
        prefix = "Non-goal: " if rule.kind == "non_goal" else ""
        line = _line(rule, prefix + _what_to_do(rule))
        room -= len(line) + 2  # room for CRLF
        if room < 0:
            has_more = True
            break
        lines.append(line)
    return _joined([*head, "\n".join(lines), more if has_more else ""])


def _what_to_do(rule: Record) -> str:
    title = cut_at_a_word(rule.revision.title, 200)
    directive = rule.told_directive
    if normalise(directive).startswith(normalise(title).removesuffix(ELLIPSIS)):
        return directive
    return f"{title.rstrip('.:')}: {directive}" if directive else title


def _line(record: Record, text: str) -> str:
    return record_line(record, text, in_file=True)


def _title_line(record: Record) -> str:
    return _line(record, record.revision.title)


def _section(heading: str, lines: list[str]) -> list[str]:
    return [heading, "\n".join(lines)] if lines else []


def _joined(blocks: list[str]) -> str:
    return "".join(f"{block}\n\n" for block in blocks if block)


FILES = [
    File(exported.DECISIONS, BRIEFED_RULES, decisions_file),
    File(
        exported.HANDOFF,
        ("summary", "phase", *PLAN_LISTS, "feature", "handoff", "ship"),
        handoff_file,
    ),
    File(exported.AGENTS, ("summary", "skill", *BRIEFED_RULES), agents_block),
]
