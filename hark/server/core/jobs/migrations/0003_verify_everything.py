"""The daily check reads everything, so it is the same job as one that a person asks for."""

from typing import Any

from django.db import migrations


def fill(apps: Any, schema_editor: object) -> None:
    jobs = apps.get_model("jobs", "Job").objects
    jobs.filter(task="projects.verify_news").update(task="projects.verify")


class Migration(migrations.Migration):
    dependencies = [("jobs", "0002_job_queued_at")]
    operations = [migrations.RunPython(fill, migrations.RunPython.noop)]
