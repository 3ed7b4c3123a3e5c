from prometheus_client.parser import text_string_to_metric_families

from tests.cast import later

BEARER = {"Authorization": "Bearer made-up"}


def samples(text):
    families = text_string_to_metric_families(text)
    return {(s.name, *s.labels.values()): s.value for each in families for s in each.samples}


def test_they_are_off_unless_configured_and_need_their_token(team, settings):
    assert team.http.get("/metrics", headers={"Authorization": "Bearer "}).status_code == 404
    settings.HARK_METRICS_TOKEN = "another"
    assert team.http.get("/metrics", headers=BEARER).status_code == 401


def test_they_count_calls_and_what_waits_and_hold_no_text(team, owner, agent, repo, settings):
    settings.HARK_METRICS_TOKEN = "made-up"
    before = samples(team.http.get("/metrics", headers=BEARER).text)
    agent.write("note", "zebra")
    agent.refused("context_read", id="zebra")
    agent.rpc("tools/call", {"name": "zebra"})
    owner.write("decision", "Keep zebras")
    with later(minutes=5):
        text = team.http.get("/metrics", headers=BEARER).text
    grown = {key: value - before.get(key, 0) for key, value in samples(text).items()}
    assert "zebra" not in text
    assert grown["hark_calls_total", "mcp", "context_read", "refused"] == 1
    assert grown["hark_call_seconds_count", "mcp", "add_journal_entry"] == 1
    assert (grown["hark_proposals_waiting",], grown["hark_jobs_waiting",] > 0) == (1, True)
    assert min(grown["hark_export_lag_seconds",], grown["hark_job_age_seconds",]) >= 300
