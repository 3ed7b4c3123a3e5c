import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("records", "0019_verdict_client"),
        ("work", "0006_several_repositories"),
    ]

    operations = [
        migrations.AddField(
            model_name="receipt",
            name="is_private",
            field=models.BooleanField(default=False),
        ),
        migrations.CreateModel(
            name="Told",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "what",
                    models.CharField(
                        choices=[
                            ("rule", "Rule"),
                            ("text", "Text"),
                            ("withdrawal", "Withdrawal"),
                            ("verdict", "Verdict"),
                            ("warning", "Warning"),
                        ],
                        max_length=10,
                    ),
                ),
                ("number", models.PositiveBigIntegerField(default=0)),
                ("in_full", models.BooleanField()),
                (
                    "moment",
                    models.CharField(
                        choices=[
                            ("brief", "A brief"),
                            ("prompt", "The prompt hook"),
                            ("edit", "The edit hook"),
                            ("refusal", "A check that refused an edit or a command"),
                            ("stop", "A check that sent it back when it stopped"),
                            ("check", "A check of a change"),
                            ("search", "A search"),
                            ("read", "A reading of it"),
                            ("list", "A list of records"),
                            ("news", "News, beside a tool’s result"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "receipt",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="told",
                        to="work.receipt",
                    ),
                ),
                (
                    "record",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="told",
                        to="records.record",
                    ),
                ),
                (
                    "revision",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="records.revision",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
    ]
