"""PostgreSQL behind PgBouncer and Redis behind TLS, as hosting companies offer them."""

import subprocess
import sys

import pytest

from tests.company import Authority
from tests.journeys.harness import (
    OWNER,
    Instance,
    eventually,
    free_port,
    is_listening,
    new_token,
    pgbouncer,
    redis,
)

pytestmark = pytest.mark.services

CONNECT = """
import django; django.setup()
from hark.celery import app
app.connection_for_write().ensure_connection(max_retries=0)
"""


def test_behind_pgbouncer_in_transaction_mode(tmp_path, database_url, checkout):
    with pgbouncer(database_url, tmp_path) as pooled:
        hark = Instance(tmp_path, DATABASE_URL=pooled, **OWNER)
        with hark.serving(), hark.signed_in() as owner:
            owner.post("/api/v1/projects/", json={"name": "Billing"})
            owner.put("/api/v1/projects/V-001/repo/", json={"location": str(checkout.path)})
            rule = {"kind": "decision", "title": "Use cents"}
            owner.post("/api/v1/projects/V-001/records/", json=rule)
            token = new_token(owner)
            for _ in range(8):
                assert "Use cents" in hark.call(token, "get_agent_brief", venture="V-001")[1]
            decisions = checkout.path / ".hark/DECISIONS.md"
            eventually(lambda: decisions.exists() and "Use cents" in decisions.read_text())
            assert owner.get("/projects/V-001/activity/?only=sessions").status_code == 200
            assert "Use cents" in owner.get("/api/v1/projects/V-001/archive/").text
            for command in (["verify"], ["backup", tmp_path / "backup"]):
                assert hark.run(*command).returncode == 0


def test_a_brokers_certificate_is_checked(tmp_path):
    authority, port = Authority(tmp_path), free_port()
    options = ["--tls-port", str(port), "--tls-auth-clients", "no"]
    options += ["--tls-cert-file", authority.certificate, "--tls-key-file", authority.key]

    def complaint(host, **variables):
        hark = Instance(tmp_path, REDIS_URL=f"rediss://{host}:{port}", **variables)
        environment = hark.environment | {"DJANGO_SETTINGS_MODULE": "hark.settings"}
        command = [sys.executable, "-c", CONNECT]
        return subprocess.run(command, env=environment, capture_output=True, text=True).stderr

    with redis(0, tmp_path, *options):
        eventually(lambda: is_listening(port))
        trust = {"REQUESTS_CA_BUNDLE": str(authority.file)}
        assert "CERTIFICATE_VERIFY_FAILED" in complaint("localhost")
        assert "mismatch" in complaint("127.0.0.1", **trust)
        assert complaint("localhost", **trust) == ""
