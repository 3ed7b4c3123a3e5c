from hark.accounts.models import Token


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


def test_a_revoked_token_is_refused_at_both_doors(owner, agent):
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
