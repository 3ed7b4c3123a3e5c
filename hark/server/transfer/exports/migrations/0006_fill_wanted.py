"""A file should say what was last written to it, so that a folder with another version is named."""

from typing import Any

from django.db import migrations
from django.db.models import F


def fill(apps: Any, schema_editor: object) -> None:
    apps.get_model("exports", "ExportedFile").objects.filter(wanted="").update(wanted=F("written"))


class Migration(migrations.Migration):
    dependencies = [("exports", "0005_waiting_exports")]
    operations = [migrations.RunPython(fill, migrations.RunPython.noop)]
