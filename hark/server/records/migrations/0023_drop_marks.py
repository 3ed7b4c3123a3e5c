from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("records", "0022_fill_repos")]

    operations = [
        migrations.RemoveField("record", "marks"),
        migrations.AddIndex(
            "record",
            models.Index(
                condition=models.Q(("repos__isnull", False)),
                fields=["project", "brief_group", "repos", "acceptance", "number"],
                name="record_by_repo",
            ),
        ),
    ]
