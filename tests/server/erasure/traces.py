from pathlib import Path

from django.db import connection

MARKER = "zqxmarkerkj"


def traces():
    """The tables that hold the marker, and on SQLite the files that do."""
    found = []
    with connection.cursor() as cursor:
        for table in connection.introspection.table_names():
            cursor.execute(f'SELECT * FROM "{table}"')
            found += [table] * (MARKER in repr(cursor.fetchall()).lower())
    if connection.vendor == "sqlite":
        database = Path(connection.settings_dict["NAME"])
        files = database.parent.glob(f"{database.name}*")
        found += [file.name for file in files if MARKER.encode() in file.read_bytes().lower()]
    return found
