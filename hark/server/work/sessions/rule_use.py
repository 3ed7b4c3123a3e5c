"""What each rule has done: how often it stopped an agent, and when one last needed it."""

from typing import Any
from uuid import UUID

from django.db.models import Count, Exists, OuterRef, QuerySet, Subquery
from django.db.models.functions import Coalesce

from hark.server.records.models import CheckWatch, RecordQuerySet
from hark.server.work.models import Told

ORDERS = {
    "": "Newest first",
    "stops": "Stopped agents most often",
    "broken": "Broken now first",
    "needed": "Needed most recently",
    "unneeded": "Not needed for longest",
}


def with_use(rules: RecordQuerySet) -> RecordQuerySet:
    """Give each rule `stops`, `last_needed` and `is_broken`."""
    stops = Told.objects.stops().filter(record=OuterRef("pk")).order_by().values("record")
    needs = Told.objects.needs().filter(record=OuterRef("pk"))
    return rules.annotate(
        stops=Coalesce(Subquery(stops.annotate(total=Count("pk")).values("total")), 0),
        last_needed=Subquery(needs.order_by("-pk").values("receipt__at")[:1]),
        is_broken=Exists(_broken().filter(record=OuterRef("pk"))),
    )


def in_order(rules: RecordQuerySet, order: str) -> list[RecordQuerySet]:
    """Return the rules in runs that follow one another.

    Only the rules that have done something are sorted by it, and an index orders the rest.
    """
    ids: QuerySet[Any, UUID]
    if order == "stops":
        ids, by = Told.objects.stops().values_list("record", flat=True), "-stops"
    elif order == "broken":
        ids, by = _broken().values_list("record", flat=True), "-occurred_at"
    elif order in ("needed", "unneeded"):
        ids, by = Told.objects.needs().values_list("record", flat=True), "-last_needed"
    else:
        return [rules.newest_first()]
    active = with_use(rules.among(ids)).order_by(by, "-occurred_at", "-number")
    idle = rules.exclude(pk__in=ids).newest_first()
    return [idle.reverse(), active.reverse()] if order == "unneeded" else [active, idle]


def _broken() -> QuerySet[CheckWatch]:
    return CheckWatch.objects.exclude(broken_at=[])
