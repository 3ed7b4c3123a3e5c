import uuid

import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models

import hark.server.core.clock


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("projects", "0001_initial"),
        ("records", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Session",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("client", models.CharField(max_length=100)),
                (
                    "harness",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("claude-code", "Claude Code"),
                            ("codex", "Codex"),
                            ("cursor", "Cursor"),
                            ("gemini", "Gemini CLI"),
                            ("opencode", "OpenCode"),
                        ],
                        max_length=20,
                    ),
                ),
                ("can_write", models.BooleanField()),
                ("conversation", models.CharField(blank=True, max_length=64)),
                ("branch", models.TextField(blank=True)),
                ("started_at", models.DateTimeField(default=hark.server.core.clock.now)),
                ("last_seen_at", models.DateTimeField(default=hark.server.core.clock.now)),
                (
                    "ending",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("handed_off", "Handed off"),
                            ("closed", "Closed"),
                            ("stopped", "Stopped"),
                        ],
                        max_length=10,
                    ),
                ),
                ("closing_note", models.TextField(blank=True)),
                ("first_user", models.CharField(blank=True, max_length=300)),
                ("handed_off_at", models.DateTimeField(null=True)),
                ("approach", models.CharField(blank=True, max_length=15)),
                ("tests_before_ship", models.BooleanField(null=True)),
                ("failure", models.CharField(blank=True, max_length=15)),
                (
                    "handoff",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="records.record",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="sessions",
                        to="projects.project",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Receipt",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("call", models.CharField(max_length=30)),
                ("at", models.DateTimeField(default=hark.server.core.clock.now)),
                ("revisions", models.JSONField()),
                ("commits", models.JSONField(default=list)),
                ("characters", models.PositiveIntegerField(null=True)),
                (
                    "session",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="receipts",
                        to="work.session",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="PrivateReceipt",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("call", models.CharField(max_length=30)),
                ("at", models.DateTimeField(default=hark.server.core.clock.now)),
                ("revisions", models.JSONField()),
                (
                    "memory",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="private_receipts",
                        to="projects.project",
                    ),
                ),
                (
                    "session",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="work.session",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Activity",
            fields=[
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("edit", "Edited"),
                            ("commit", "Committed"),
                            ("test", "Ran tests"),
                            ("compaction", "Context was compacted"),
                            ("told", "Was reminded of rules"),
                            ("handoff", "Handed off"),
                            ("end", "Conversation ended"),
                        ],
                        max_length=10,
                    ),
                ),
                ("value", models.TextField(blank=True)),
                ("result", models.CharField(blank=True, max_length=7)),
                ("at", models.DateTimeField()),
                (
                    "session",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="activity",
                        to="work.session",
                    ),
                ),
            ],
            options={
                "ordering": ["at"],
            },
        ),
        migrations.CreateModel(
            name="LineCheck",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("lesson", models.CharField(max_length=64)),
                (
                    "outcome",
                    models.CharField(
                        choices=[
                            ("found", "Found in the repository"),
                            ("no_repository", "Not found: no repository is linked"),
                            ("no_file", "Not found: no such file is committed"),
                            ("no_line", "Not found: the file has no such line"),
                            ("differs", "Not found: that line is about something else"),
                        ],
                        max_length=15,
                    ),
                ),
                (
                    "handoff",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="line_checks",
                        to="records.record",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("handoff", "lesson"), name="one_check_each")
                ],
            },
        ),
        migrations.AddIndex(
            model_name="session",
            index=models.Index(fields=["project", "started_at"], name="session_by_start"),
        ),
        migrations.AddIndex(
            model_name="session",
            index=models.Index(fields=["user", "conversation"], name="session_by_conversation"),
        ),
        migrations.AddIndex(
            model_name="session",
            index=models.Index(fields=["project", "ending"], name="session_by_ending"),
        ),
        migrations.AddIndex(
            model_name="session",
            index=models.Index(
                condition=models.Q(("ending", "")), fields=["last_seen_at"], name="session_open"
            ),
        ),
    ]
