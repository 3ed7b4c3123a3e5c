import uuid

import django.db.models.deletion
from django.db import migrations, models

import hark.clock


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("accounts", "0001_initial"),
        ("ledger", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Project",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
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
                ("created_at", models.DateTimeField(default=hark.clock.now)),
                (
                    "chain",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="project",
                        to="ledger.chain",
                    ),
                ),
                (
                    "workspace",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="projects",
                        to="accounts.workspace",
                    ),
                ),
            ],
            options={
                "ordering": ["chain_id"],
            },
        ),
    ]
