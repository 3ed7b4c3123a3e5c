"""What an operator sees: headers, health and logs."""

import logging

from django.db import IntegrityError

from hark.server.core.jobs import outbox
from hark.server.core.logs import DiscreetFormatter
from tests.cast import run_due
from tests.journeys.harness import free_port


def test_pages_allow_no_inline_or_foreign_script(owner):
    policy = owner.browser.get("/")["Content-Security-Policy"]
    assert {"default-src 'none'", "script-src 'self'", "style-src 'self'"} <= set(
        policy.split("; ")
    )


def test_health_and_status_show_the_backlog_and_failed_jobs(owner, client):
    outbox.enqueue("exports.write", "not an id")
    run_due()
    outbox.enqueue("work.sweep")
    health = client.get("/healthz").json()
    assert (health["database"], health["broker"]) == ("ok", "none")
    assert (health["jobs_waiting"], health["jobs_failing"]) == (1, 1)
    assert "exports.write" in owner.page("/status/")


def test_with_redis_down_hark_is_up_and_says_so(owner, agent, client, settings):
    settings.REDIS_URL = f"redis://127.0.0.1:{free_port()}"
    settings.CACHES = {"default": settings.CACHES["default"] | {"LOCATION": settings.REDIS_URL}}
    settings.HARK_RATE_LIMIT = 1
    health = client.get("/healthz")
    assert (health.status_code, health.json()["broker"]) == (200, "down")
    assert "Redis does not answer" in owner.page("/status/")
    assert agent.write("note", "Hello")["ref"] == "N-1"
    assert agent.rpc("tools/list").status_code == 429


def test_logs_say_where_it_failed_and_hold_no_token_or_text(owner, agent, caplog, monkeypatch):
    def fail(*arguments, **keywords):
        raise IntegrityError(f"Failing row contains ({words})")

    words = "confidential plans"
    link = owner.invite(role="member")
    caplog.handler.setFormatter(DiscreetFormatter())
    caplog.set_level(logging.WARNING)
    monkeypatch.setattr("hark.server.records.writing.transitions.queue", fail)
    monkeypatch.setattr("hark.server.accounts.invitations.find", fail)
    assert "safe to send it again" in agent.refused("add_journal_entry", kind="note", title=words)
    agent.rpc("tools/call", {"name": [words], "arguments": words})
    owner.browser.raise_request_exception = False
    assert owner.browser.get(link).status_code == 500
    logging.getLogger("hark").error("Saw %s", agent.token)

    for expected in ("add_journal_entry failed", "IntegrityError", "/invitations/<str:key>/"):
        assert expected in caplog.text
    for private in (words, agent.token, link):
        assert private not in caplog.text
