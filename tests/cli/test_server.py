"""The server's commands, run as programs."""

import sqlite3
from contextlib import closing

import httpx2
import pytest

from tests.journeys.harness import OWNER, Instance, eventually


def test_a_first_start_with_the_demo_and_a_second(tmp_path):
    hark = Instance(tmp_path)
    decisions = hark.data / "demo-repository/.hark/DECISIONS.md"
    with hark.serving("--demo"), httpx2.Client(trust_env=False) as http:
        assert http.get(hark.setup_link()).status_code == 200
        assert http.get(f"{hark.url}/static/css/base.css").status_code == 200
        assert "There is no page at this address" in http.get(f"{hark.url}/nowhere").text
        eventually(decisions.exists)
        assert "Address already in use" in hark.run("serve", "--port", str(hark.port)).stderr
    assert "fictional" in decisions.read_text()
    assert hark.data.stat().st_mode & 0o777 == 0o700
    assert (hark.data / "secret_key").stat().st_mode & 0o777 == 0o600

    key = (hark.data / "secret_key").read_text()
    hark.environment |= OWNER
    with hark.serving("--demo"):
        assert httpx2.get(hark.setup_link(), trust_env=False).status_code == 404
    assert (hark.data / "secret_key").read_text() == key

    verified = hark.run("verify")
    assert (verified.returncode, verified.stdout.count("0 problems")) == (0, 1)
    with closing(sqlite3.connect(hark.data / "hark.sqlite3", isolation_level=None)) as database:
        with pytest.raises(sqlite3.IntegrityError, match="append-only"):
            database.execute("DELETE FROM ledger_event")
        database.execute("UPDATE records_revision SET title = 'x' WHERE title LIKE 'Keep the%'")
    tampered = hark.run("verify")
    assert tampered.returncode == 1
    assert "revision 1 of D-1 differs" in tampered.stdout


def test_verify_does_not_pass_an_empty_folder(tmp_path):
    result = Instance(tmp_path).run("verify")
    assert result.returncode == 1
    assert "no Hark database" in result.stderr


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("HARK_BASE_URL", "hark.example.com"),
        ("HARK_SESSION_IDLE_SECONDS", "soon"),
        ("HARK_DATA_DIR", "/dev/null/hark"),
        ("DATABASE_URL", "mysql://user:hunter2@localhost/hark"),
        ("HARK_ADMIN_EMAIL", "nobody"),
    ],
)
def test_a_wrong_setting_stops_start_up_with_one_line_that_names_it(tmp_path, name, value):
    hark = Instance(tmp_path, **{name: value})
    result = hark.run("serve", "--port", str(hark.port))
    [line] = result.stderr.splitlines()
    assert (result.returncode, name in line, "hunter2" in line) == (1, True, False)
