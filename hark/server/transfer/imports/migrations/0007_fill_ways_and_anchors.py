"""Say how each earlier batch came, and where in its file each item stood."""

from typing import Any

from django.db import migrations
from django.db.migrations.recorder import MigrationRecorder


def fill(apps: Any, schema_editor: Any) -> None:
    batches = apps.get_model("imports", "Batch").objects
    batches.filter(by_agent=True).update(way="checkout")
    # Since that migration, only an import from the repository has had no time of arrival.
    applied = MigrationRecorder(schema_editor.connection).migration_qs
    for since in applied.filter(app="imports", name="0005_doubts_and_order"):
        read = batches.filter(by_agent=False, received_at=None, created_at__gt=since.applied)
        read.update(way="repository")
    batches.filter(way="upload", repo="").update(names_its_repo=False)
    items = apps.get_model("imports", "Item").objects
    sections = list(items.filter(key__contains="#").only("path", "key"))
    for item in sections:
        item.anchor = item.key.partition(f"{item.path}#")[2]
    items.bulk_update(sections, ["anchor"], batch_size=200)


class Migration(migrations.Migration):
    dependencies = [("imports", "0006_know_files_by_path")]
    operations = [migrations.RunPython(fill, migrations.RunPython.noop)]
