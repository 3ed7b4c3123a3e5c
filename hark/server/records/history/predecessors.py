"""The rules that a rule took the place of, however many links back."""

from collections import defaultdict
from collections.abc import Sequence
from uuid import UUID

from django.db.models.expressions import RawSQL

from hark.server.records.models import Record

MAX_PREDECESSORS = 50


def predecessors(records: Sequence[Record]) -> dict[UUID, list[Record]]:
    """Return the records that each one replaced, nearest first, in one query for all."""
    if not records:
        return {}
    earlier = RawSQL(
        f"""WITH RECURSIVE chain(id) AS (
            SELECT id FROM records_record
            WHERE superseded_by_id IN ({", ".join(["%s"] * len(records))})
            UNION SELECT r.id FROM records_record r JOIN chain ON r.superseded_by_id = chain.id
        ) SELECT id FROM chain""",
        [record.pk.hex for record in records],
    )
    replaced_by: dict[UUID | None, list[Record]] = defaultdict(list)
    ancestors = Record.objects.filter(pk__in=earlier).select_related("revision", "project")
    for record in ancestors.order_by("-created_position"):
        replaced_by[record.superseded_by_id].append(record)
    chains = {}
    for record in records:
        chain = chains[record.pk] = list(replaced_by[record.pk])
        for link in chain:  # which grows as it is read
            unseen = [older for older in replaced_by[link.pk] if older not in chain]
            chain += unseen[: MAX_PREDECESSORS - len(chain)]
    return chains
