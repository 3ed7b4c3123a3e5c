import pytest

from tests.cast import exported, ok, titles
from tests.server.transfer.imports.samples import memory


def test_a_preference_follows_its_person_once_they_have_accepted_it(team, owner, agent):
    owner.trust("autopilot")
    written = agent.write("preference", "Answer tersely")
    assert (written["ref"], written["personal"], written["status"]) == ("MY-P-1", True, "candidate")
    assert not agent.brief().says("tersely")
    assert "Answer tersely" in owner.page("/memory/")
    owner.submit(written["url"].removeprefix("http://testserver") + "accept/", revision=1)
    team.code = ok(owner.api("post", "projects/", {"name": "Other"}))["code"]
    assert owner.agent("Another agent").brief().says("Answer tersely")
    assert agent.search("terse answer", personal=True) == ["Answer tersely"]
    assert "Another agent, on" in owner.page("/memory/")


@pytest.mark.parametrize("naming", [{"key": "indent"}, {"revises": "MY-P-1"}])
def test_a_correction_replaces_the_old_value(owner, agent, naming):
    owner.accept(agent.write("preference", "Indent with tabs", key="indent", only_here=True))
    owner.accept(agent.write("preference", "Indent with spaces", **naming))
    assert titles(agent.brief()["personal"]) == ["Indent with spaces"]


def test_a_viewer_keeps_and_reviews_a_memory_too(team):
    viewer = team.person("viewer")
    viewer.accept(viewer.agent().write("note", "I am new to Go", personal=True))
    assert viewer.agent().brief().says("new to Go")
    assert "read-only" in viewer.agent(scopes=["read"]).refused(
        "add_journal_entry", kind="preference", title="Mine"
    )


def test_it_holds_no_rules_and_a_preference_can_be_shared_on_purpose(agent):
    assert "only" in agent.refused("add_journal_entry", kind="decision", title="X", personal=True)
    assert agent.write("preference", "We like small commits", personal=False)["ref"] == "P-1"


def test_a_token_for_one_project_reaches_only_what_is_tied_to_it(team, owner, agent):
    everywhere = owner.accept(agent.write("preference", "Global quirk", key="quirk"))
    limited = owner.agent(project=team.code)
    owner.accept(limited.write("preference", "Local quirk", key="quirk"))
    assert titles(limited.brief()["personal"]) == ["Local quirk"]
    assert limited.search("quirk", personal=True) == ["Local quirk"]
    assert b"Global" not in limited.archive("memory")
    assert limited.api("get", f"records/{everywhere['id']}/").status_code == 404
    limited.refused("context_read", id="MY-P-1")
    limited.refused(
        "add_journal_entry", kind="preference", title="X", revises="MY-P-1", personal=True
    )
    assert "repeat" not in limited.write("preference", "Global quirk")
    team.code = ok(owner.api("post", "projects/", {"name": "Other"}))["code"]
    assert titles(agent.brief()["personal"]) == ["Global quirk"]


def test_its_owner_chooses_where_it_holds(team, owner, agent):
    record = owner.accept(agent.write("preference", "Answer tersely"))
    other = ok(owner.api("post", "projects/", {"name": "Other"}))["code"]
    owner.submit(record["url"].removeprefix("http://testserver") + "tie/", to=other)
    assert not agent.brief().says("tersely")
    assert agent.brief(venture=other).says("tersely")


def test_nobody_else_reaches_it_by_any_interface(team, owner, agent, repo):
    member = team.person("member")
    theirs = member.agent()
    session = theirs.brief()["session_id"]
    record = member.accept(theirs.write("preference", "Zebrafish", session_id=session))
    batch = theirs.import_files({"memory/user_zebrafish.md": memory("user", "Keeps zebrafish")})
    assert [item["personal"] for item in batch["items"]] == [True]
    assert theirs.brief(session_id=session).says("Zebrafish")
    theirs.call("context_read", id=record["ref"], session_id=session)
    theirs.call("session_stopped", session_id=session)
    owner.accept_batch(batch, include_unknown=True)
    assert theirs.read("MY-N-1")["status"] == "candidate"

    pages = [
        "",
        "review/",
        "activity/?only=handoffs",
        "/inbox/",
        "/search/?q=zebra+fish",
        "records/?status=all",
        f"sessions/{session}/",
        "/",
        "/memory/",
    ]
    seen = [owner.page(each) for each in [*pages, f"imports/{batch['batch']}/"]]
    seen += [agent.api("get", each).text for each in ("projects/", f"imports/{batch['batch']}/")]
    seen += [exported(repo), agent.archive().decode(), agent.brief(depth="full").json]
    seen += [agent.call("context_list", personal=True).json, agent.call("list_ventures").json]
    assert not [text for text in seen if "zebrafish" in text.lower() or "MY-" in text]

    page = record["url"].removeprefix("http://testserver")
    code = page.split("/")[2]
    for address in (page, f"{page}edit/", f"{page}erase/", f"/projects/{code}/"):
        assert owner.browser.get(address).status_code == 404
    for address in (
        f"records/{record['id']}/",
        f"projects/{code}/records/",
        f"projects/{code}/archive/",
    ):
        assert owner.api("get", address).status_code == 404
    assert owner.api("post", f"records/{record['id']}/erase/", {}).status_code == 404
    agent.refused("context_read", id=record["id"])
    theirs.refused("get_agent_brief", venture=code)


def test_correcting_a_personal_note_by_its_key_does_not_publish_it(agent):
    agent.write("note", "Away in May", key="leave", personal=True)
    assert agent.write("note", "Away in June", key="leave")["ref"] == "MY-N-1"


def test_a_filter_is_refused_and_not_ignored(agent):
    assert "no filters" in agent.refused("context_list", personal=True, kind="note")


def test_a_correction_by_key_leaves_another_projects_record_alone(team, owner, agent):
    other = ok(owner.api("post", "projects/", {"name": "Other"}))["code"]
    fields = {"key": "editor", "personal": True, "only_here": True}
    for code in (other, team.code):
        owner.accept(agent.write("note", f"Vim in {code}", venture=code, **fields))
    for code, ref in [(other, "MY-N-1"), (team.code, "MY-N-2")]:
        assert agent.write("note", f"Nano in {code}", venture=code, revises="editor")["ref"] == ref
    assert agent.write("Note", "Emacs", key="editor")["ref"] == "MY-N-2"
