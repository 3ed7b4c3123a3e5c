"""Find at once the decisions of which a project knows nothing, so that they are written together.

Any sign that `writing` would follow up sends an item the slow way.
"""

from collections import Counter
from collections.abc import Mapping

from hark.server.projects.models import Project
from hark.server.records.models import Original
from hark.server.records.writing.request import ValidatedWrite
from hark.server.transfer.imports.identity import has_erased
from hark.server.transfer.imports.models import Item


def unknown_decisions(project: Project, writes: Mapping[Item, ValidatedWrite]) -> dict[Item, str]:
    """Map each such item to the fingerprint of its text. Call with the gate open."""
    if not writes or not project.is_ordinary or has_erased(project):
        return {}
    signs = {item: _signs(item, validated) for item, validated in writes.items()}
    keys, texts, documents = zip(*signs.values(), strict=True)
    items = Item.objects.filter(batch__project=project)
    records = project.records
    originals = Original.objects.filter(revision__project=project, fingerprint__in=documents)
    known = {
        *records.exclude(key="").filter(key__in=keys).values_list("key", flat=True),
        *items.filter(successor__in=keys).values_list("successor", flat=True),
        *project.revisions.filter(fingerprint__in=texts).values_list("fingerprint", flat=True),
        *originals.values_list("fingerprint", flat=True),
    }
    among_them = Counter([*keys, *texts, *documents])
    known.update(sign for sign, count in among_them.items() if count > 1)
    unknown = {}
    for item, (key, text, document) in signs.items():
        is_decision = item.form == writes[item].request.kind.name == "decision"
        may_update = item.updates_id or item.namesakes
        if is_decision and not may_update and known.isdisjoint([key, text, document]):
            unknown[item] = text
    return unknown


def _signs(item: Item, validated: ValidatedWrite) -> tuple[str, str, str]:
    request = validated.request
    assert request.imported is not None
    text = request.content.fingerprint("decision", False, None)
    return item.key, text, request.imported.original.fingerprint
