from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("projects", "0002_several_repositories"),
    ]

    operations = [
        migrations.AddField(
            model_name="project",
            name="erased_position",
            field=models.PositiveBigIntegerField(default=0),
        ),
    ]
