from typing import Any

from django.db import migrations

DOORS = (
    "brief",
    "a hook",
    "check_change",
    "context_search",
    "context_read",
    "list_journal_entries",
)


def sum_receipts(apps: Any, schema_editor: object) -> None:
    """Release 0.1's receipts do not say which rules a brief only named, so all of them count."""
    revisions = apps.get_model("records", "Revision").objects.filter(
        record__kind__in=("decision", "non_goal", "convention", "skill"), state="accepted"
    )
    rules = {str(pk): ids for pk, *ids in revisions.values_list("pk", "project", "record")}
    model = apps.get_model("work", "Telling")
    sums: dict[tuple[object, str], Any] = {}
    receipts = apps.get_model("work", "Receipt").objects.values_list("call", "at", "revisions")
    for call, at, served in receipts.iterator():
        door = "brief" if call.endswith(" brief") else call
        for project, record in (rules[pk] for pk in served if pk in rules and door in DOORS):
            if (record, door) not in sums:
                sums[record, door] = model(
                    project_id=project, record_id=record, door=door, times=0, last_at=at
                )
            telling = sums[record, door]
            telling.times += 1
            telling.last_at = max(telling.last_at, at)
    model.objects.bulk_create(sums.values(), batch_size=100)


class Migration(migrations.Migration):
    dependencies = [("work", "0002_tellings")]

    operations = [migrations.RunPython(sum_receipts, migrations.RunPython.noop)]
