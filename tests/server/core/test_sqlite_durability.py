import pytest
from django.db import connection


@pytest.mark.skipif(connection.vendor != "sqlite", reason="These are SQLite's settings.")
def test_a_commit_reaches_the_disk_itself_on_macos_too(database):
    with connection.cursor() as cursor:
        assert cursor.execute("PRAGMA fullfsync").fetchone() == (1,)
