"""Let FTS5's `merge` join any two segments of a level, rather than wait for four."""

from typing import Any

from django.db import migrations


def merge_pairs(apps: Any, editor: Any) -> None:
    if editor.connection.vendor == "sqlite":
        editor.execute("INSERT INTO records_fts(records_fts, rank) VALUES ('usermerge', 2)")


class Migration(migrations.Migration):
    dependencies = [("records", "0013_no_pending_list")]

    operations = [migrations.RunPython(merge_pairs, migrations.RunPython.noop)]
