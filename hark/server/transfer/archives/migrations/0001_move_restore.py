from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    """The model comes from `imports`, which made its table."""

    dependencies = [("imports", "0002_move_restore")]

    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.CreateModel(
                    name="Restore",
                    fields=[
                        (
                            "project",
                            models.OneToOneField(
                                on_delete=models.CASCADE,
                                primary_key=True,
                                related_name="+",
                                serialize=False,
                                to="projects.project",
                            ),
                        ),
                        (
                            "owner",
                            models.ForeignKey(
                                on_delete=models.PROTECT,
                                related_name="restores",
                                to=settings.AUTH_USER_MODEL,
                            ),
                        ),
                        ("step", models.PositiveSmallIntegerField(default=0)),
                        ("offset", models.PositiveBigIntegerField(default=0)),
                    ],
                    options={"db_table": "imports_restore"},
                )
            ]
        )
    ]
