"""A change is whole wherever it reaches, and what Hark reports of it is so."""

import json

import pytest

from tests.cast import exported, later, ok, run_jobs, run_task


def workspace_rule(owner, title="Never log card numbers"):
    return owner.write("decision", title, workspace_wide=True)


def test_an_exception_passes_to_the_rules_successor(owner, agent):
    workspace_rule(owner)
    owner.submit("records/WS-D-1/exception/", reason="We handle no cards")
    form = owner.open("records/WS-D-1/").follow("Supersede")
    assert f"{owner.team.code} has an exception to it" in form
    form.press("Save", title="Never store card numbers", rationale="Stricter")
    assert not agent.brief().says("card numbers")
    rule = agent.read("WS-D-2")
    assert (rule["label"], rule["applicability"]) == ("Excepted", "excepted")
    assert "does not hold in this project" in rule.text.splitlines()[0]


@pytest.mark.parametrize("ref", ["D-1", "WS-D-1"])
def test_undoing_a_promotion_takes_the_copy_out_of_force(owner, agent, ref):
    owner.write("decision", "Use cents")
    owner.open("records/D-1/").press("Make it a workspace rule")
    assert "Undone" in owner.open(f"records/{ref}/").press("Undo the last verdict")
    assert [rule["ref"] for rule in agent.brief()["recent_decisions"]] == ["D-1"]


def test_a_promotion_whose_copy_was_edited_is_not_undone(owner, agent):
    owner.write("decision", "Use cents")
    promoted = owner.open("records/D-1/").press("Make it a workspace rule")
    owner.write("decision", "Use pence", revises="WS-D-1")
    assert "too late" in promoted.press("Undo")
    assert [rule["ref"] for rule in agent.brief()["recent_decisions"]] == ["WS-D-1"]


def test_a_restore_says_what_it_lacks_and_tells_nobody_anothers_verdict(team, owner, agent):
    workspace_rule(owner)
    owner.write("decision", "No printing", checks=[{"forbid": "print"}])
    owner.ask(agent.write("decision", "Use floats"), "Say why")
    assert "are not in it" in owner.page("imports/")
    archive = agent.archive()
    assert "lacks" not in owner.restore(archive).text

    restorer = team.person("owner", team.outsider().user.memberships.get().workspace)
    restorer.user.name = "Someone Else"
    restorer.user.save()
    team.workspace = restorer.user.memberships.get().workspace
    assert "lacks rules that its old one had: WS-D-1" in restorer.restore(archive).text
    [project] = ok(restorer.api("get", "projects/"))["results"]
    team.code = project["code"]
    assert "Hark is trying" not in restorer.page("records/D-1/")
    assert not restorer.agent().brief().says("Say why")
    assert "Use floats" in restorer.page("review/")


@pytest.mark.parametrize("revises", [{}, {"revises": "D-1"}])
def test_undoing_a_rejection_is_no_news_of_a_rule(owner, agent, revises):
    owner.write("decision", "Use cents")
    session = {"session_id": agent.brief()["session_id"]}
    proposal = agent.write("decision", "Use floats", **revises, **session)
    agent.call("context_read", id=proposal["ref"], **session)
    owner.reject(proposal)
    agent.call("context_list", **session)
    owner.undo(proposal)
    assert "news" not in agent.call("context_list", **session)


def test_a_proposal_for_the_workspace_is_posted_once(owner, agent, receiver):
    second = ok(owner.api("post", "projects/", {"name": "Search"}))["code"]
    for project in ("", f"/projects/{second}/"):
        owner.submit(f"{project}settings/notify/", url=receiver.url)
    agent.write("decision", "Never log card numbers", workspace_wide=True)
    for minutes in (1, 2):
        with later(minutes=minutes):
            run_task("notices.post_all")
    [(_, body)] = receiver.posts
    assert [record["ref"] for record in json.loads(body)["records"]] == ["WS-D-1"]


def test_an_archived_project_needs_no_review(owner, agent):
    agent.write("decision", "Use floats")
    assert 'class="count"' in owner.page("")
    owner.submit("settings/archive/")
    for path in ("", "review/", "/"):
        assert 'class="count"' not in owner.page(path)
        assert "Use floats" not in owner.page(path).partition("Since you last looked")[0]
    assert agent.brief()["open_candidates"] == 0


def test_an_archived_projects_checkout_is_written_only_for_an_erasure(owner, repo):
    leaked = workspace_rule(owner, "The key is zebra-4711")
    before = exported(repo)

    def write_for_the_workspace(title):
        owner.open(leaked["url"].removeprefix("http://testserver").replace("WS-D-1", "new")).press(
            "Save", title=title
        )

    owner.submit("settings/archive/")
    write_for_the_workspace("Use cents")
    assert exported(repo) == before
    owner.erase(leaked)
    assert "zebra" not in exported(repo)
    write_for_the_workspace("Round half up")
    assert "Round half up" not in exported(repo)
    owner.submit("settings/archive/", allow="")
    run_jobs()
    assert "Round half up" in exported(repo)
