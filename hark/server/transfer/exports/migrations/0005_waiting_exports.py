from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("exports", "0004_imported_files_and_positions"),
    ]

    operations = [
        migrations.AddField(
            model_name="exportedfile",
            name="is_asked_for",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="exportedfile",
            name="waits_because",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="exportedfile",
            name="wanted",
            field=models.CharField(blank=True, max_length=64),
        ),
    ]
