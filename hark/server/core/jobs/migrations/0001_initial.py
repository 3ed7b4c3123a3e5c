from django.db import migrations, models

import hark.server.core.clock


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Lease",
            fields=[
                ("name", models.CharField(max_length=100, primary_key=True, serialize=False)),
                ("holder", models.UUIDField()),
                ("expires_at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="Job",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("task", models.CharField(max_length=100)),
                ("subject", models.CharField(blank=True, max_length=100)),
                ("every", models.DurationField(null=True)),
                ("due_at", models.DateTimeField(db_index=True, default=hark.server.core.clock.now)),
                ("claim", models.UUIDField(db_index=True, null=True)),
                ("failures", models.PositiveIntegerField(default=0)),
                ("error", models.CharField(blank=True, max_length=200)),
            ],
            options={
                "indexes": [models.Index(fields=["task", "subject"], name="job_by_task")],
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("every__isnull", False)),
                        fields=("task",),
                        name="one_schedule_a_task",
                    )
                ],
            },
        ),
    ]
