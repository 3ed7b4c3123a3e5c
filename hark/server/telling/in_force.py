"""The parts of a brief that come from what is in force: work, reading and outdated files."""

from collections.abc import Iterable
from typing import Any
from uuid import UUID

from hark.common.text.for_agents import inline, quoted
from hark.common.text.sentences import cut_at_a_word
from hark.server.records.models import Record, RecordQuerySet
from hark.server.records.reading.lines import observed_line, record_line
from hark.server.records.reading.present import label
from hark.server.records.reading.queries import recent_work
from hark.server.repos.activity import observation_json, observed_commits, observed_publications
from hark.server.repos.commit_search import bearing_on
from hark.server.repos.models import Observation
from hark.server.telling.budget import Item, JsonValue, Part
from hark.server.telling.loader import RecordLoader
from hark.server.telling.request import Sizes
from hark.server.work.sessions.receipts import Telling

WORK = "Recent work"
READING = "Read on demand with context_read"
OUTDATED = "No longer true"


def summary_json(record: Record, title: str) -> dict[str, Any]:
    return {
        "ref": record.ref,
        "title": title,
        "acceptance": record.acceptance,
        "label": label(record),
    }


def outdated_part(loader: RecordLoader) -> Part:
    """Conventions that no longer hold, and the files from which the agent still loads them."""
    paths = {
        each.record_id: each.path for each in loader.in_instruction_files if not each.still_holds
    }
    items = []
    for record in _changed_last(paths)[: max(loader.sizes.listed, 2)] if paths else []:
        fate = "revised" if record.is_in_force else record.fate
        file = cut_at_a_word(paths[record.pk], 80)
        title = cut_at_a_word(record.statement.revision.title, 60)
        value = {"ref": record.ref, "file": file, "still_states": title, "since": fate}
        line = f"- {inline(file)} still states {record.ref} {quoted(title)}, which was {fate}."
        json_value = JsonValue("outdated", {**value, "acceptance": record.acceptance})
        items.append(Item(section=OUTDATED, line=line, json_values=[json_value]))
    return Part(
        name="outdated instructions",
        share=12,
        items=items,
        total=len(paths),
        read_with="get_agent_brief depth=full",
    )


def _changed_last(ids: Iterable[UUID]) -> RecordQuerySet:
    records = Record.objects.filter(pk__in=ids).order_by("-changed_position")
    return records.select_related("statement__revision", "superseded_by")


def work_part(loader: RecordLoader) -> Part:
    sizes = loader.sizes
    branch = loader.request.branch
    total = loader.count("ship")
    ships = loader.newest("ship", sizes.listed)
    work = recent_work(loader.reach, ships, limit=sizes.listed, branch=branch)
    if len(work) < sizes.listed:
        total = len(work)
    else:
        total += observed_publications(loader.reach.repositories).count()
        commits = observed_commits(loader.reach.repositories, branch=branch)
        total += commits.count()
        if loader.request.task or loader.paths:
            here = loader.reach.repositories
            bearing = bearing_on(
                here, commits, loader.request.task, loader.paths, sizes.listed // 2
            )
            work = list(dict.fromkeys([*bearing, *work]))[: sizes.listed]
    items = [
        _named(each, WORK, sizes) if isinstance(each, Record) else _observed_item(each, sizes)
        for each in work
    ]
    return Part(name="work", share=7, items=items, total=total, read_with="get_repo_activity")


def _observed_item(source: Observation, sizes: Sizes) -> Item:
    value = {
        **observation_json(source),
        "date": f"{source.at:%Y-%m-%d}",
        "subject": cut_at_a_word(source.subject, sizes.title),
    }
    line = observed_line(source, limit=sizes.title)
    return Item(
        section=WORK,
        line=line,
        json_values=[JsonValue("observed", value)],
        commit=getattr(source, "sha", ""),
    )


def reading_part(loader: RecordLoader) -> Part:
    """Notes and skills are named, never pasted: those that bear on the task, then the newest."""
    sizes = loader.sizes
    kinds = ["skill", "note", "preference"]
    relevant = loader.relevant_to_task(kinds, sizes.listed)
    skills = loader.newest_with_shared("skill", sizes.listed)
    is_enough = len(skills) >= sizes.listed or (relevant and loader.request.depth == "compact")
    notes = [] if is_enough else loader.newest("note", sizes.listed)
    chosen = list(dict.fromkeys([*relevant, *skills, *notes]))[: sizes.listed]
    items = [_named(record, READING, sizes) for record in chosen]
    total = loader.count_with_shared(*kinds)
    return Part(
        name="notes and skills", share=2, items=items, total=total, read_with="context_search"
    )


def _named(record: Record, section: str, sizes: Sizes) -> Item:
    title = cut_at_a_word(record.revision.title, sizes.title)
    json_value = JsonValue(
        "observed" if section == WORK else "reading", summary_json(record, title)
    )
    line = record_line(record, title)
    return Item(
        section=section,
        line=line,
        json_values=[json_value],
        told=Telling.of(record, in_full=section == WORK),
    )
