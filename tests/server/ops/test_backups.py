"""Backing up, restoring and upgrading, with the real program."""

import sqlite3
from contextlib import closing

import pytest

from tests.journeys.harness import OWNER, Instance, eventually
from tests.journeys.load import PROJECT, Load


def instance(folder, **variables):
    folder.mkdir()
    return Instance(folder, **variables)


def sql(hark, statement):
    with closing(sqlite3.connect(hark.data / "hark.sqlite3", isolation_level=None)) as database:
        return database.execute(statement).fetchall()


def refusal(hark, *arguments):
    result = hark.run(*arguments)
    assert result.returncode == 1, result.stdout
    return result.stderr


@pytest.mark.exhaustive
@pytest.mark.services
def test_a_backup_taken_under_load_moves_to_postgresql_and_back(tmp_path, database_url):
    first = instance(tmp_path / "first", **OWNER)
    file = tmp_path / "backup.zip"
    with first.serving(), first.signed_in() as owner:
        owner.post("/api/v1/projects/", json={"name": "Billing"})
        owner.post(f"{PROJECT}records/", json={"kind": "decision", "title": "Store cents"})
        with Load(first, owner, agents=1).running() as load:
            before = eventually(lambda: list(load.acknowledged))
            assert first.run("backup", file).returncode == 0
        assert "in use" in refusal(first, "restore", file, "--force")
    assert file.stat().st_mode & 0o777 == 0o600
    assert "--force" in refusal(first, "backup", file)
    assert "--force" in refusal(first, "restore", file)

    load.acknowledged = before
    load.owner = None
    for hark in (instance(tmp_path / "second", DATABASE_URL=database_url), first):
        restored = hark.run("restore", file, *["--force"] * (hark is first))
        assert restored.returncode == 0, restored.stderr
        with hark.serving(), hark.signed_in() as load.owner:
            assert load.lost_or_doubled() == []
            found, _ = hark.call(load.tokens[0], "context_search", venture="V-001", query="cent")
            assert found["entries"][0]["title"] == "Store cents"
            hark.call(load.tokens[0], "end_session", venture="V-001", what_i_did="Moved")
        assert hark.run("verify").returncode == 0
        assert hark.run("backup", file, "--force").returncode == 0
    assert list(first.data.glob("backups/before-restore-*/hark.sqlite3"))


@pytest.mark.services
def test_an_older_database_is_copied_first_and_a_newer_one_refused(tmp_path):
    hark = Instance(tmp_path)
    with hark.serving():
        assert not (hark.data / "backups").exists()
    sql(hark, "DROP TABLE django_session")
    sql(hark, "DELETE FROM django_migrations WHERE app = 'sessions'")
    with hark.serving():
        [copy] = hark.data.glob("backups/before-migrating-*")
    tables = "SELECT name FROM sqlite_master WHERE name IN ('django_session', 'ledger_event')"
    with closing(sqlite3.connect(copy)) as old:
        assert old.execute(tables).fetchall() == [("ledger_event",)]
    assert len(sql(hark, tables)) == 2

    (tmp_path / "junk").write_text("Not a backup")
    assert "is not a backup" in refusal(hark, "restore", tmp_path / "junk", "--force")
    sql(hark, "INSERT INTO django_migrations VALUES (999, 'records', '9999_later', '2099-01-01')")
    assert "newer Hark" in refusal(hark, "serve", "--port", str(hark.port))
