"""The server's commands, run as programs."""

import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import httpx2
import pytest

from tests.journeys.harness import EMAIL, OWNER, Instance, eventually


@pytest.mark.services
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

    assert hark.run("reset-password", EMAIL).stdout.startswith(f"{hark.url}/accounts/")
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
        ("DATABASE_URL", "postgresql://user:hunter2@%2Fnowhere/hark"),
        ("REDIS_URL", "localhost:6379"),
        ("EMAIL_URL", "smtp://user:hunter2@mail:port"),
        ("HARK_RATE_LIMIT", "-1"),
        ("HARK_OPEN_SIGNUP", "maybe"),
        ("HARK_SECRET_KEY", "hunter2"),
        ("HARK_GITHUB_CLIENT_SECRET", "hunter2"),
        ("HARK_ADMIN_EMAIL", "nobody"),
    ],
)
@pytest.mark.many_cases
def test_a_wrong_setting_stops_start_up_with_one_line_that_names_it(tmp_path, name, value):
    hark = Instance(tmp_path, **{name: value})
    result = hark.run("serve", "--port", str(hark.port))
    [line] = result.stderr.splitlines()
    assert (result.returncode, name in line, "hunter2" in line) == (1, True, False)


@pytest.mark.services
def test_behind_https_the_deploy_check_is_clean_and_proxy_headers_are_read(tmp_path):
    hark = Instance(tmp_path, HARK_BASE_URL="https://hark.example.com", **OWNER)
    manage = Path(__file__).parents[3] / "manage.py"
    command = [sys.executable, manage, "check", "--deploy", "--fail-level=WARNING"]
    check = subprocess.run(command, env=hark.environment, capture_output=True, text=True)
    assert (check.returncode, check.stderr) == (0, "")

    proxied = {"Host": "hark.example.com", "X-Forwarded-Proto": "https"}
    with hark.serving(), httpx2.Client(base_url=hark.url, trust_env=False) as http:
        login = http.get("/accounts/login/", headers=proxied)
        assert "Secure" in login.headers["set-cookie"]
        assert "max-age" in login.headers["strict-transport-security"]
        assert http.get("/").headers["location"] == "https://hark.example.com/"
        assert http.get("/", headers=proxied | {"Host": "other.example"}).status_code == 400
        challenge = http.post("/mcp", headers=proxied).headers["www-authenticate"]
        assert "https://hark.example.com/.well-known/" in challenge

    link = hark.run("reset-password", EMAIL.upper()).stdout
    assert link.startswith("https://hark.example.com/accounts/password/reset/key/")
    assert "HARK_TWO_FACTOR" in hark.run("reset-password", EMAIL, "--remove-two-factor").stderr
    assert "Nobody here" in hark.run("reset-password", "other@example.com").stderr


def test_the_worker_needs_redis(tmp_path):
    hark = Instance(tmp_path)
    assert "REDIS_URL" in hark.run("worker").stderr
