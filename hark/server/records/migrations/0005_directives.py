from typing import Any

from django.db import migrations, models


def check_conflicts_again(apps: Any, schema_editor: object) -> None:
    """A job finds which pending proposals name a rejected alternative, and ledgers that."""
    pending = apps.get_model("records", "Revision").objects.filter(state="proposed")
    for project in (
        pending.exclude(may_conflict_with=[]).values_list("project", flat=True).distinct()
    ):
        jobs = apps.get_model("jobs", "Job").objects
        jobs.create(task="records.check_conflicts", subject=str(project))


class Migration(migrations.Migration):
    dependencies = [
        ("jobs", "0001_initial"),
        ("records", "0004_revision_reaffirms"),
    ]

    operations = [
        migrations.AddField(
            model_name="revision",
            name="applies_when",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="revision",
            name="directive",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="revision",
            name="names_rejected_of",
            field=models.JSONField(default=list),
        ),
        migrations.AddField(
            model_name="revision",
            name="needs_curation",
            field=models.BooleanField(default=True),
        ),
        migrations.AlterField(
            model_name="revision",
            name="urgency",
            field=models.PositiveSmallIntegerField(
                choices=[(0, "Conflict"), (1, "Rule"), (2, "Other"), (3, "Feed"), (4, "Curation")],
                default=2,
            ),
        ),
        migrations.RunPython(check_conflicts_again, migrations.RunPython.noop),
    ]
