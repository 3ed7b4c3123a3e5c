from typing import Any

from django.db import migrations


def queue(apps: Any, schema_editor: object) -> None:
    """Names such as C++, and words with vowel signs, have terms of their own from here on."""
    if apps.get_model("records", "SearchEntry").objects.exists():
        apps.get_model("jobs", "Job").objects.create(task="records.renew_index", subject="0")


class Migration(migrations.Migration):
    dependencies = [("jobs", "0001_initial"), ("records", "0023_drop_marks")]

    operations = [migrations.RunPython(queue, migrations.RunPython.noop)]
