from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("repos", "0004_name_the_primary")]

    operations = [
        migrations.AlterField(
            "repository",
            "project",
            models.ForeignKey("projects.project", models.CASCADE, related_name="repositories"),
        )
    ]
