from typing import Any

from django.db import migrations, models


def mark_reaffirmations(apps: Any, schema_editor: object) -> None:
    """Release 0.1 marked one only by its note, which is what the ledger goes on vouching for."""
    revisions = apps.get_model("records", "Revision").objects
    revisions.filter(change_note="Reaffirmed.", retires=False).update(reaffirms=True)


class Migration(migrations.Migration):
    dependencies = [("records", "0003_plain_names")]

    operations = [
        migrations.AddField("revision", "reaffirms", models.BooleanField(default=False)),
        migrations.RunPython(mark_reaffirmations, migrations.RunPython.noop),
    ]
