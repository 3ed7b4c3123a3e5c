"""The part of a brief that comes from its reader's personal memory."""

from hark.common.text.sentences import cut_at_a_word
from hark.server.records.reading import personal
from hark.server.records.reading.lines import record_line, whole_text
from hark.server.records.search.finding import search_own
from hark.server.telling.budget import Item, JsonValue, Part
from hark.server.telling.in_force import summary_json
from hark.server.telling.loader import RecordLoader, narrow
from hark.server.work.sessions.receipts import Telling

SECTION = "Personal: keep out of shared records"


def personal_part(loader: RecordLoader) -> Part:
    """Preferences are told, and notes named: those that bear on the task, then the newest."""
    access = loader.access
    sizes = loader.sizes
    chosen = []
    if access.memory:
        records = personal.in_force(access).order_by("-kind", "-changed_position")
        chosen = list(narrow(records)[: sizes.listed * 2])
    total = len(chosen)
    if total > sizes.listed:
        relevant = search_own(access, loader.request.task, limit=sizes.listed // 2)
        chosen = list(dict.fromkeys([*relevant, *chosen]))
        total = records.count()
    items = []
    for record in chosen:
        is_told = record.kind == "preference"
        text = cut_at_a_word(
            whole_text(record.revision) if is_told else record.revision.title, sizes.line
        )
        line = record_line(record, f"{record.spec.noun.capitalize()}: {text}")
        json_value = JsonValue("personal", summary_json(record, text))
        items.append(
            Item(section=SECTION, line=line, json_values=[json_value], told=Telling.of(record))
        )
    return Part(
        name="personal items",
        share=10,
        items=items,
        total=total,
        read_with="context_list personal=true",
    )
