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
            name="Batch",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("by_agent", models.BooleanField()),
                ("client", models.CharField(blank=True, max_length=100)),
                ("is_limited", models.BooleanField()),
                ("created_at", models.DateTimeField(default=hark.server.core.clock.now)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("receiving", "Receiving"),
                            ("reading", "Reading"),
                            ("ready", "Ready"),
                            ("applying", "Applying"),
                            ("done", "Done"),
                        ],
                        default="receiving",
                        max_length=10,
                    ),
                ),
                ("files", models.PositiveIntegerField(default=0)),
                ("is_linked", models.BooleanField(default=False)),
                (
                    "accepted_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "author",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="batches",
                        to="projects.project",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Restore",
            fields=[
                (
                    "project",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="projects.project",
                    ),
                ),
                ("step", models.PositiveSmallIntegerField(default=0)),
                ("offset", models.PositiveBigIntegerField(default=0)),
                (
                    "owner",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="restores",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Item",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("path", models.TextField()),
                ("key", models.TextField(blank=True)),
                ("form", models.CharField(blank=True, max_length=15)),
                ("is_personal", models.BooleanField(default=False)),
                ("source_status", models.CharField(blank=True, max_length=10)),
                ("date", models.DateField(null=True)),
                (
                    "outcome",
                    models.CharField(
                        choices=[
                            ("waiting", "Waiting"),
                            ("new", "New"),
                            ("revised", "Revised"),
                            ("unchanged", "Unchanged"),
                            ("skipped", "Skipped"),
                        ],
                        default="waiting",
                        max_length=10,
                    ),
                ),
                ("notes", models.JSONField(default=list)),
                ("found", models.JSONField(null=True)),
                ("superseded_by", models.TextField(blank=True)),
                ("supersedes", models.JSONField(default=list)),
                ("successor", models.TextField(blank=True)),
                ("is_ticked", models.BooleanField(default=False)),
                (
                    "batch",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="items",
                        to="imports.batch",
                    ),
                ),
                (
                    "revision",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="records.revision",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
                "indexes": [
                    models.Index(fields=["batch", "outcome", "id"], name="item_by_outcome"),
                    models.Index(fields=["key", "batch"], name="item_by_key"),
                    models.Index(fields=["batch", "successor"], name="item_by_successor"),
                ],
            },
        ),
    ]
