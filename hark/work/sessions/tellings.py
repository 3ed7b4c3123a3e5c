"""How often each rule was told, and through which door: the receipts, summed as they are left."""

from collections.abc import Iterable
from datetime import datetime
from uuid import UUID

from django.db import connection
from django.db.models import OuterRef, QuerySet, Subquery, Sum
from django.db.models.functions import Coalesce

from hark.lib.compiled_queries import Param, compiled_query
from hark.lib.database import repeating_cursor
from hark.records.kinds import BRIEFED_RULES, RULES
from hark.records.models import Record, Revision
from hark.records.policy import APPROVED
from hark.records.visibility import IN_FORCE
from hark.work.models import Door, Receipt, Telling

STOPPING = (Door.REFUSAL, Door.STOP)
# A brief tells what is often needed, and a search lists much that is not, so neither counts.
_SIGNS_OF_NEED = (Door.PROMPT, Door.EDIT, Door.HOOK, Door.CHECK, Door.READ, *STOPPING)

_ADD = """
    INSERT INTO work_telling (project_id, record_id, door, times, last_at)
    VALUES (%s, %s, %s, 1, %s)
    ON CONFLICT (record_id, door) DO UPDATE SET
        times = work_telling.times + 1,
        last_at = CASE WHEN excluded.last_at > work_telling.last_at
            THEN excluded.last_at ELSE work_telling.last_at END
"""


def count(project_id: UUID, told: Iterable[tuple[UUID, str, datetime]]) -> None:
    """Add rules, each with a receipt's call and time. In order, or two calls could deadlock."""
    rows = sorted(
        (project_id.hex, rule.hex, door, connection.ops.adapt_datetimefield_value(at))
        for rule, call, at in told
        if (door := Door.BRIEF.value if call.endswith(" brief") else call) in Door.values
    )
    if rows:
        with repeating_cursor() as cursor:
            cursor.executemany(_ADD, rows)


def count_receipts(project_id: UUID, receipts: list[Receipt]) -> None:
    named = {pk for receipt in receipts for pk in receipt.revisions}
    served = Revision.objects.filter(record__kind__in=RULES, state__in=APPROVED).only("record_id")
    rules = {str(pk): each.record_id for pk, each in served.in_bulk(sorted(named)).items()}
    count(
        project_id,
        [
            (rules[pk], receipt.call, receipt.at)
            for receipt in receipts
            for pk in receipt.revisions
            if pk in rules and pk not in receipt.listed
        ],
    )


def with_times_told(rules: QuerySet[Record]) -> QuerySet[Record]:
    own = Telling.objects.filter(record=OuterRef("pk"))
    times = own.values("record").annotate(total=Sum("times")).values("total")
    return rules.annotate(
        times_told=Coalesce(Subquery(times), 0),
        last_told=Subquery(own.order_by("-last_at").values("last_at")[:1]),
    )


@compiled_query
def most_needed(limit: int, project: Param) -> QuerySet[Record, UUID]:
    rules = Record.objects.filter(IN_FORCE, kind__in=BRIEFED_RULES)
    needed = rules.filter(tellings__project=project, tellings__door__in=_SIGNS_OF_NEED)
    by_need = needed.values("pk").annotate(n=Sum("tellings__times"))
    return by_need.order_by("-n", "-changed_position").values_list("pk", flat=True)[:limit]
