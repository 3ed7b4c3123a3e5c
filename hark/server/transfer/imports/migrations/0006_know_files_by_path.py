import django.db.models.deletion
from django.db import migrations, models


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
    ]
