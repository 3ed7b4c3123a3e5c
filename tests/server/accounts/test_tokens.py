from datetime import timedelta

from hark.server.accounts.models import Token
from hark.server.core import clock
from tests.cast import later, ok, titles


def test_a_token_is_stored_as_a_digest(agent):
    assert agent.token.startswith("hark_pat_")
    assert agent.token[9:-4] not in str(list(Token.objects.values()))


def test_a_token_is_read_only_unless_asked(owner):
    assert owner.api("post", "tokens/", {"name": "Reader"}).json()["scopes"] == ["read"]


def test_a_read_only_token_is_briefed_and_cannot_write(owner):
    reader = owner.agent(scopes=["read"])
    assert reader.brief()["session_id"]
    assert "read-only" in reader.refused("add_journal_entry", kind="note", title="Hello")


def test_a_token_for_one_project_cannot_tell_that_others_exist(owner):
    other = owner.api("post", "projects/", {"name": "Website"}).json()
    limited = owner.agent(project=owner.team.code)
    assert [each["name"] for each in limited.call("list_ventures")["ventures"]] == ["Billing"]
    assert limited.refused("get_agent_brief", venture=other["code"]) == limited.refused(
        "get_agent_brief", venture="V-999999"
    )


def test_a_revoked_token_is_refused_in_mcp_and_rest(owner, agent):
    assert agent.api("get", "projects/").status_code == 200
    owner.submit(f"/connections/{Token.objects.get().pk}/revoke/")
    assert agent.api("get", "projects/").status_code == 401
    assert agent.rpc("tools/list").status_code == 401


def test_nobody_revokes_another_persons_token(team, agent):
    response = team.person("owner").submit(f"/connections/{Token.objects.get().pk}/revoke/")
    assert response.status_code == 404
    assert agent.rpc("tools/list").status_code == 200


def test_the_page_shows_a_new_token_once_inside_the_connect_commands(owner):
    page = owner.submit("/connections/", name="Codex", can_write="on").text
    secret = page.partition('id="new-token">')[2].partition("<")[0]
    assert f"Authorization: Bearer {secret}" in page
    assert secret not in owner.page("/connections/")
    assert Token.objects.get().can_write


def test_a_token_warns_in_its_last_week_and_then_stops(owner):
    agent = owner.agent(expires_at=(clock.now() + timedelta(days=10)).isoformat())
    assert not agent.brief().says("expires")
    with later(days=4):
        assert agent.call("list_ventures").says("This token expires on")
        assert agent.brief().says("This token expires on")
        assert "expires on" in ok(agent.api("get", "caller/"))["notice"]
        assert 'class="warn">expires' in owner.page("/connections/").replace("> ", ">")
    with later(days=10):
        assert (agent.rpc("tools/list").status_code, agent.api("get", "caller/").status_code) == (
            401,
            401,
        )
        assert "expired" in owner.page("/connections/")


def test_an_expiry_that_is_past_or_no_time_is_refused(owner):
    for moment in ("2001-01-01T00:00:00Z", "soon"):
        response = owner.api("post", "tokens/", {"name": "CI", "expires_at": moment})
        assert (response.status_code, "expires_at" in response.text) == (400, True)
    assert "in the future" in owner.submit("/connections/", name="CI", expires_at="2001-01-01").text
    assert not Token.objects.exists()


def test_a_service_is_an_author_of_its_own(owner, agent):
    ci = owner.agent(name="Nightly", service="ci")
    owner.accept(agent.write("preference", "Short answers"))
    theirs = agent.write("blocker", "No sandbox")
    own = ci.write("blocker", "No runner")
    assert own["provenance"]["author"] == "ci"
    assert "Test Owner" not in ci.read("B-2").text
    assert "no personal memory" in ci.refused("add_journal_entry", kind="preference", title="Loud")
    assert ci.api("get", "memory/archive/").status_code == 404
    assert "has proposed" in ci.refused(
        "add_journal_entry", kind="blocker", title="X", revises="B-1"
    )
    assert "ci has proposed" in agent.refused(
        "add_journal_entry", kind="blocker", title="X", revises="B-2"
    )

    owner.ask(theirs, "Which sandbox?")
    owner.ask(own, "Which runner?")
    for caller, title in [(agent, "No sandbox"), (ci, "No runner")]:
        brief = caller.brief()
        assert (titles(brief["verdicts"]), brief.says("Short answers")) == (
            [title],
            caller is agent,
        )
    assert not ci.call("close_session", session_id=agent.brief()["session_id"])["closed"]

    ci.hand_off("Built", watch_out_for="A full disk")
    closed = ci.write("note", "Tidied", closes=["B-1", "B-2", "H-1.1"])["closed"]
    assert [each["outcome"] for each in closed] == ["reported_done", "withdrawn", "withdrawn"]


def test_a_service_imports_under_its_name_and_nothing_personal(owner):
    ci = owner.agent(service="ci")
    ci.import_files({"AGENTS.md": "# Style\nUse tabs.", "CLAUDE.local.md": "# Me\nBe brief."})
    [entry] = ci.call("list_candidates")["entries"]
    assert entry["provenance"]["author"] == "ci"
    assert "Be brief" not in owner.page("/memory/")
