"""Handoffs, and whatever has paths, were about the one repository that there was."""

from typing import Any

from django.db import migrations

PRIMARY = "<>"


def mark(apps: Any, schema_editor: object) -> None:
    records = apps.get_model("records", "Record").objects.filter(is_personal=False)
    records.filter(kind="handoff").update(repos=PRIMARY)
    records.exclude(revision__scope_paths=[]).update(repos=PRIMARY)
    for pk, checks in list(
        records.exclude(revision__checks=[]).values_list("pk", "revision__checks")
    ):
        if any({"paths", "together"} & each.keys() for each in checks):
            records.filter(pk=pk).update(repos=PRIMARY)


class Migration(migrations.Migration):
    dependencies = [("records", "0011_several_repositories")]

    operations = [migrations.RunPython(mark, migrations.RunPython.noop)]
