import uuid

import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models

import hark.server.core.clock


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("accounts", "0001_initial"),
        ("ledger", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Project",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("active", "Active"),
                            ("archived", "Archived"),
                            ("restoring", "Restoring"),
                            ("deleted", "Deleted"),
                        ],
                        default="active",
                        max_length=10,
                    ),
                ),
                ("code", models.CharField(max_length=20, unique=True)),
                ("name", models.CharField(max_length=100)),
                (
                    "trust_level",
                    models.CharField(
                        choices=[
                            ("strict", "strict"),
                            ("standard", "standard"),
                            ("relaxed", "relaxed"),
                            ("autopilot", "autopilot"),
                        ],
                        default="standard",
                        max_length=10,
                    ),
                ),
                ("is_draft", models.BooleanField(default=False)),
                ("proposed_path", models.TextField(blank=True)),
                ("remote", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(default=hark.server.core.clock.now)),
                (
                    "chain",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="project",
                        to="ledger.chain",
                    ),
                ),
                (
                    "person",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "proposed_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "workspace",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="projects",
                        to="accounts.workspace",
                    ),
                ),
            ],
            options={
                "ordering": ["chain_id"],
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(
                            models.Q(("person__isnull", False), ("workspace", None)),
                            models.Q(("person", None), ("workspace__isnull", False)),
                            _connector="OR",
                        ),
                        name="shared_or_personal",
                    )
                ],
            },
        ),
    ]
