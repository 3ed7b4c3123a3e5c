"""Each search would read the whole of the list in which PostgreSQL holds back new entries."""

from typing import Any

from django.db import migrations


def index_at_once(apps: Any, editor: Any) -> None:
    if editor.connection.vendor == "postgresql":
        editor.execute("ALTER INDEX records_fts SET (fastupdate = off)")
        editor.execute("SELECT gin_clean_pending_list('records_fts')")


class Migration(migrations.Migration):
    dependencies = [("records", "0012_keep_to_the_primary")]

    operations = [migrations.RunPython(index_at_once, migrations.RunPython.noop)]
