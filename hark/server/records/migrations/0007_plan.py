import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models

import hark.server.core.clock


class Migration(migrations.Migration):
    dependencies = [
        ("projects", "0001_initial"),
        ("records", "0006_checks"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Closure",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("line", models.PositiveSmallIntegerField()),
                ("position", models.PositiveBigIntegerField()),
                (
                    "outcome",
                    models.CharField(
                        choices=[
                            ("withdrawn", "Withdrawn"),
                            ("reported_done", "Reported"),
                            ("dismissed", "Dismissed"),
                            ("promoted", "Promoted"),
                            ("kept", "Kept"),
                        ],
                        max_length=15,
                    ),
                ),
                ("by", models.CharField(max_length=300)),
                ("at", models.DateTimeField(default=hark.server.core.clock.now)),
            ],
        ),
        migrations.CreateModel(
            name="HandoffLine",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveSmallIntegerField()),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("standing", "Standing"),
                            ("reported", "Reported"),
                            ("closed", "Closed"),
                            ("judged_step", "Judged Step"),
                        ],
                        max_length=15,
                    ),
                ),
                ("key", models.CharField(max_length=16)),
                ("ref", models.CharField(max_length=30)),
                ("text", models.TextField()),
                ("terms", models.TextField()),
                ("acceptance", models.CharField(max_length=15)),
                ("credit", models.CharField(max_length=410)),
                ("reported_by", models.CharField(blank=True, max_length=300)),
                ("written_at", models.DateTimeField()),
            ],
        ),
        migrations.AddField(
            model_name="record",
            name="done",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="record",
            name="feature",
            field=models.PositiveIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="record",
            name="step_key",
            field=models.CharField(blank=True, max_length=16),
        ),
        migrations.AddField(
            model_name="revision",
            name="closes",
            field=models.JSONField(default=list),
        ),
        migrations.AddField(
            model_name="revision",
            name="feature_status",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="revision",
            name="features_touched",
            field=models.JSONField(default=list),
        ),
        migrations.AddField(
            model_name="revision",
            name="finishes",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="revision",
            name="parent",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="revision",
            name="with_feature",
            field=models.BooleanField(default=False),
        ),
        migrations.AlterField(
            model_name="change",
            name="applicability",
            field=models.CharField(
                choices=[
                    ("current", "Current"),
                    ("superseded", "Superseded"),
                    ("retired", "Retired"),
                    ("lapsed", "Lapsed"),
                    ("withdrawn", "Withdrawn"),
                    ("erased", "Erased"),
                ],
                max_length=10,
            ),
        ),
        migrations.AlterField(
            model_name="record",
            name="applicability",
            field=models.CharField(
                choices=[
                    ("current", "Current"),
                    ("superseded", "Superseded"),
                    ("retired", "Retired"),
                    ("lapsed", "Lapsed"),
                    ("withdrawn", "Withdrawn"),
                    ("erased", "Erased"),
                ],
                default="current",
                max_length=10,
            ),
        ),
        migrations.AlterField(
            model_name="revision",
            name="urgency",
            field=models.PositiveSmallIntegerField(
                choices=[
                    (0, "Conflict"),
                    (1, "Rule"),
                    (2, "Other"),
                    (3, "Feed"),
                    (4, "Curation"),
                    (5, "With Feature"),
                    (6, "Spark"),
                ],
                default=2,
            ),
        ),
        migrations.AddIndex(
            model_name="record",
            index=models.Index(
                condition=models.Q(("step_key__gt", "")),
                fields=["project", "step_key"],
                name="record_by_step",
            ),
        ),
        migrations.AddIndex(
            model_name="record",
            index=models.Index(
                condition=models.Q(("feature__isnull", False)),
                fields=["project", "feature", "brief_group", "done"],
                name="record_by_feature",
            ),
        ),
        migrations.AddField(
            model_name="closure",
            name="revision",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="closures",
                to="records.revision",
            ),
        ),
        migrations.AddField(
            model_name="handoffline",
            name="author",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="handoffline",
            name="handoff",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="lines",
                to="records.record",
            ),
        ),
        migrations.AddField(
            model_name="handoffline",
            name="project",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="handoff_lines",
                to="projects.project",
            ),
        ),
        migrations.AddIndex(
            model_name="handoffline",
            index=models.Index(fields=["project", "state", "written_at"], name="line_by_time"),
        ),
        migrations.AddIndex(
            model_name="handoffline",
            index=models.Index(fields=["project", "key"], name="line_by_key"),
        ),
    ]
