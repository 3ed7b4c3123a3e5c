from typing import Any

import django.db.models.deletion
from django.db import migrations, models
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
    dependencies = [
        ("imports", "0005_doubts_and_order"),
        ("records", "0014_merge_pairs"),
    ]

    operations = [
        migrations.AddField(
            model_name="batch",
            name="names_its_repo",
            field=models.BooleanField(default=True),
        ),
        migrations.AddField(
            model_name="batch",
            name="origin",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="batch",
            name="way",
            field=models.CharField(
                choices=[
                    ("upload", "Upload"),
                    ("checkout", "Checkout"),
                    ("repository", "Repository"),
                ],
                default="upload",
                max_length=10,
            ),
        ),
        migrations.AddField(
            model_name="item",
            name="anchor",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="item",
            name="is_answered",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="item",
            name="namesakes",
            field=models.JSONField(default=list),
        ),
        migrations.AddField(
            model_name="item",
            name="updates",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="records.record",
            ),
        ),
        migrations.AlterField(
            model_name="item",
            name="outcome",
            field=models.CharField(
                choices=[
                    ("waiting", "Waiting"),
                    ("new", "New"),
                    ("revised", "Revised"),
                    ("unchanged", "Unchanged"),
                    ("skipped", "Skipped"),
                    ("unsure", "Unsure"),
                ],
                default="waiting",
                max_length=10,
            ),
        ),
        migrations.RunPython(fill, migrations.RunPython.noop),
    ]
