"""Notes, skills and preferences in a brief: the team's, and those of its reader's own memory."""

from dataclasses import replace

from hark.common.text.sentences import cut_at_a_word
from hark.server.core.ledger.cache import ledger_head, until_next_write
from hark.server.projects.models import Project
from hark.server.records.models import Record
from hark.server.records.reading import personal
from hark.server.records.reading.lines import record_line, whole_text
from hark.server.records.search.finding import search_personal
from hark.server.telling.budget import BriefItem, Part, Section
from hark.server.telling.loader import RecordLoader, narrow
from hark.server.telling.wording import summary_json
from hark.server.work.sessions.receipts import Telling


def reading_part(loader: RecordLoader) -> Part:
    """Name the notes and skills that bear on the task, or all if they are very few."""
    records = loader.relevant_to_task("skill", "note", "preference")
    request, limit = loader.request, loader.sizes.listed
    skill_count = loader.count_with_shared("skill")
    total = skill_count + loader.count("note", "preference")
    if request.is_full or skill_count <= limit // 2:
        records += loader.newest_with_shared("skill", limit)
    if request.is_full or (total <= limit // 2 and not (request.has_a_task or request.by_hook)):
        records += loader.newest("note", limit)
    items = []
    for record in list(dict.fromkeys(records))[:limit]:
        title = cut_at_a_word(record.revision.title, loader.sizes.title)
        line, value = record_line(record, title), summary_json(record, title)
        told = Telling.of(record, in_full=False)
        items.append(BriefItem(Section.READING, line, {"reading": value}, told=told))
    total = len(items) if request.by_hook else total  # hooks name the others where they bear
    return Part("notes and skills", items, share=2, total=total, read_with="context_list")


def personal_part(loader: RecordLoader) -> Part:
    """Preferences are told, and notes named: those that bear on the task, then the newest."""
    access = loader.access
    sizes = loader.sizes
    chosen = []
    if access.memory:
        head, *_ = ledger_head(chain=access.memory.chain_id)[0]
        only_tied = bool(access.actor.only_project)
        chosen = _newest_personal(head, access.memory, access.project, only_tied, sizes.listed * 2)
    total = len(chosen)
    if total > sizes.listed:
        relevant = search_personal(access, loader.request.task, limit=sizes.listed // 2)
        chosen = list(dict.fromkeys([*relevant, *chosen]))
        total = personal.in_force(access).count()
    items = []
    for record in chosen:
        text = whole_text(record.revision) if record.kind == "preference" else record.revision.title
        text = cut_at_a_word(text, sizes.line)
        line = record_line(record, f"{record.spec.noun.capitalize()}: {text}")
        value = summary_json(record, text)
        item = BriefItem(Section.PERSONAL, line, {"personal": value}, told=Telling.of(record))
        items.append(replace(item, is_standing=record.kind == "preference"))
    read_with = "context_list personal=true"
    told = min(sum(item.is_standing for item in items), sizes.listed)
    return Part("personal items", items, share=10, total=total, read_with=read_with, essential=told)


@until_next_write
def _newest_personal(
    memory: Project, project: Project, only_tied: bool, limit: int
) -> list[Record]:
    records = personal.bearing_on(memory, project, only_tied=only_tied).in_force()
    return list(narrow(records.order_by("-kind", "-changed_position"))[:limit])
