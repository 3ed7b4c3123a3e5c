"""A repository had its project's id as its key. The value stays, and becomes its own."""

import uuid

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("repos", "0002_trailers_read")]

    operations = [
        migrations.AlterField(
            "repository", "project", models.UUIDField(primary_key=True, db_column="project_id")
        ),
        migrations.RenameField("repository", "project", "id"),
        migrations.AlterField(
            "repository",
            "id",
            models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False),
        ),
        migrations.AddField(
            "repository",
            "project",
            models.ForeignKey(
                "projects.project", models.CASCADE, null=True, related_name="repositories"
            ),
        ),
        migrations.AddField("repository", "name", models.CharField(blank=True, max_length=40)),
        migrations.AddField("repository", "known_as", models.TextField(blank=True)),
    ]
