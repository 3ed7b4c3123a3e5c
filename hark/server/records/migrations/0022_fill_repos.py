from typing import Any

from django.db import migrations


def fill(apps: Any, schema_editor: object) -> None:
    """The keys were stored as one text, such as `<api><web>`."""
    records = apps.get_model("records", "Record").objects
    for marks in list(records.exclude(marks="").values_list("marks", flat=True).distinct()):
        records.filter(marks=marks).update(repos=marks[1:-1].split("><"))


class Migration(migrations.Migration):
    dependencies = [("records", "0021_repos_as_a_list")]

    operations = [migrations.RunPython(fill)]
