from tests.cast import later


def test_the_rate_limit_is_per_credential_and_shared_by_mcp_and_rest(owner, agent, settings):
    settings.HARK_RATE_LIMIT = 2
    assert agent.rpc("tools/list").status_code == agent.api("get", "projects/").status_code == 200
    for refusal in (agent.rpc("tools/list"), agent.api("get", "projects/")):
        assert refusal.status_code == 429
        assert 1 <= int(refusal.headers["Retry-After"]) <= 60
    assert owner.agent().rpc("tools/list").status_code == 200
    with later(seconds=61):
        agent.rpc("tools/list")
    assert agent.rpc("tools/list").status_code == 200


def test_a_rate_limit_of_zero_is_none(agent, settings):
    settings.HARK_RATE_LIMIT = 0
    assert {agent.rpc("tools/list").status_code for _ in range(3)} == {200}


def test_the_monthly_cap_stops_agents_but_never_a_sessions_end(team, owner, agent, settings):
    settings.HARK_MONTHLY_CAP = 3
    sessions = [agent.brief()["session_id"] for _ in range(3)]
    assert owner.agent().refused("get_agent_brief").startswith("plan cap")
    rest = agent.api("get", f"projects/{team.code}/records/")
    assert (rest.status_code, rest.json()["detail"][:8]) == (429, "plan cap")

    assert agent.hand_off("Did it", session_id=sessions[0])["ref"] == "H-1"
    assert agent.call("close_session", session_id=sessions[1])["closed"]
    assert agent.call("session_stopped", session_id=sessions[2])["closed"]
    assert owner.write("note", "People are not capped")["status"] == "accepted"
    assert "3 of this month’s 3" in owner.page(f"/workspaces/{team.workspace.pk}/")
    with later(days=32):
        assert agent.brief()["session_id"]
