"""Give each item of each receipt a row of its own, and each verdict that was told, too."""

from itertools import islice
from typing import Any

from django.db import migrations
from django.db.models import OuterRef, Subquery

RULES = ("decision", "non_goal", "convention", "skill")
MOMENTS = {
    "the prompt hook": "prompt",
    "a hook": "prompt",
    "the edit hook": "edit",
    "a check's refusal": "refusal",
    "a check at the stop": "stop",
    "check_change": "check",
    "context_search": "search",
    "context_read": "read",
    "news": "news",
}


def fill(apps: Any, schema_editor: object) -> None:
    receipts = apps.get_model("work", "Receipt").objects
    for private in apps.get_model("work", "PrivateReceipt").objects.order_by("pk").iterator():
        kept = {name: getattr(private, name) for name in ("session_id", "call", "at", "revisions")}
        receipts.create(**kept, is_private=True)
    every = receipts.select_related("session").order_by("pk").iterator()
    while batch := list(islice(every, 200)):
        _fill_receipts(apps, batch)
    _fill_verdicts(apps)


def _fill_receipts(apps: Any, receipts: list[Any]) -> None:
    told = apps.get_model("work", "Told")
    revisions = apps.get_model("records", "Revision").objects.select_related("record")
    revisions = revisions.only("state", "decided_at", "record__kind")
    named = {pk for receipt in receipts for pk in receipt.revisions}
    known = {str(pk): revision for pk, revision in revisions.in_bulk(named).items()}
    rows = []
    for receipt in receipts:
        is_a_brief = receipt.call.endswith(" brief")
        may_be_dropped = is_a_brief and receipt.session.harness == "cursor"
        for revision in filter(None, map(known.get, receipt.revisions)):
            was_accepted = revision.state == "accepted" and (
                revision.decided_at is None or revision.decided_at <= receipt.at
            )
            is_a_rule = revision.record.kind in RULES and was_accepted and not may_be_dropped
            rows.append(
                told(
                    receipt=receipt,
                    record_id=revision.record_id,
                    revision=revision,
                    what="rule" if is_a_rule else "text",
                    in_full=str(revision.pk) not in receipt.listed
                    and receipt.call != "context_list",
                    moment="brief" if is_a_brief else MOMENTS.get(receipt.call, "list"),
                )
            )
    told.objects.bulk_create(rows, batch_size=500)


def _fill_verdicts(apps: Any) -> None:
    """Only the first session that heard a verdict was kept."""
    verdicts = apps.get_model("records", "Verdict").objects
    proposed = apps.get_model("records", "Revision").objects.filter(pk=OuterRef("revision"))
    verdicts.update(client=Subquery(proposed.values("client")))
    receipts = apps.get_model("work", "Receipt").objects.filter(is_private=False).order_by("at")
    for verdict in verdicts.exclude(told_in=None).select_related("revision").iterator():
        own = receipts.filter(session=verdict.told_in)
        if receipt := own.filter(at__gte=verdict.at).first() or own.last():
            apps.get_model("work", "Told").objects.create(
                receipt=receipt,
                record_id=verdict.revision.record_id,
                revision=verdict.revision,
                what="verdict",
                number=verdict.position,
                in_full=verdict.kind == "changes_requested",
                moment="news",
            )


class Migration(migrations.Migration):
    dependencies = [("work", "0007_told")]

    operations = [migrations.RunPython(fill)]
