from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("repos", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="repository",
            name="trailers_read",
            field=models.JSONField(default=list),
        ),
    ]
