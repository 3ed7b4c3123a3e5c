from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("exports", "0003_several_repositories"),
    ]

    operations = [
        migrations.AddField(
            model_name="exportedfile",
            name="exported_position",
            field=models.PositiveBigIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="exportedfile",
            name="imported",
            field=models.CharField(blank=True, max_length=64),
        ),
        migrations.AddField(
            model_name="exportedfile",
            name="imported_in",
            field=models.UUIDField(null=True),
        ),
    ]
