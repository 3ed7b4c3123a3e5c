import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("projects", "0001_initial"),
        ("records", "0005_directives"),
        ("work", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="receipt",
            name="listed",
            field=models.JSONField(default=list),
        ),
        migrations.CreateModel(
            name="Telling",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "door",
                    models.CharField(
                        choices=[
                            ("brief", "A brief"),
                            ("the prompt hook", "The prompt hook"),
                            ("the edit hook", "The edit hook"),
                            ("a hook", "A hook of release 0.1"),
                            ("check_change", "A check of a change"),
                            ("context_search", "A search"),
                            ("context_read", "A reading of it"),
                            ("list_journal_entries", "A list of records"),
                        ],
                        max_length=30,
                    ),
                ),
                ("times", models.PositiveBigIntegerField()),
                ("last_at", models.DateTimeField()),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="projects.project",
                    ),
                ),
                (
                    "record",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="tellings",
                        to="records.record",
                    ),
                ),
            ],
            options={
                "ordering": ["-times", "door"],
                "constraints": [
                    models.UniqueConstraint(fields=("record", "door"), name="one_sum_a_door")
                ],
            },
        ),
    ]
