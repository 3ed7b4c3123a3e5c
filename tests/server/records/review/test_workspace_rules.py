"""Rules for all of a workspace's projects."""

import pytest

from hark.server.projects.models import Project
from hark.server.records.models import RuleException
from tests.cast import exported, ok, run_jobs, titles

NEVER = "Never log card numbers"


@pytest.fixture
def other(owner):
    return ok(owner.api("post", "projects/", {"name": "Zqshop"}))["code"]


@pytest.fixture
def rule(owner, other):
    fields = {"scope_paths": ["src/**"], "rejected_alternatives": ["masking: it leaks"]}
    return owner.write("decision", NEVER, workspace_wide=True, **fields)


def page_of(rule):
    return rule["url"].removeprefix("http://testserver")


def test_a_proposal_is_reviewed_once_and_reaches_every_project(owner, agent, other, repo):
    session = {"session_id": agent.brief()["session_id"]}
    proposal = agent.write("decision", "Never log cards", workspace_wide=True, **session)
    assert (proposal["ref"], proposal["status"]) == ("WS-D-1", "candidate")
    assert "Never log cards" in owner.page("/inbox/")
    owner.ask(proposal, "Say numbers")
    assert agent.call("list_checklist", **session).says("Say numbers")
    owner.accept(agent.write("decision", NEVER, revises="WS-D-1", **session))
    assert agent.call("list_checklist", **session)["news"] == [
        f"[Decided] WS-D-1 is now in force: {NEVER}"
    ]

    later = ok(owner.api("post", "projects/", {"name": "Later"}))["code"]
    for code in (owner.team.code, other, later):
        for task in ({}, {"task": "Log the card"}):
            [told] = agent.brief(venture=code, **task)["recent_decisions"]
            assert (told["ref"], told["workspace_wide"]) == ("WS-D-1", True)
        assert agent.search("card", venture=code) == [NEVER]
        assert titles(agent.call("context_list", venture=code)["entries"]) == [NEVER]
    assert exported(repo).count(NEVER) == 2
    assert [each["code"] for each in agent.call("list_ventures")["ventures"]] == [
        owner.team.code,
        other,
        later,
    ]


def test_it_holds_only_rules(agent, rule):
    for fields, cause in [
        ({"kind": "note"}, "only rules"),
        ({"kind": "decision", "scope_repos": ["web"]}, "Only a project's record"),
        ({"kind": "decision", "personal": True}, "stays where it is"),
    ]:
        assert cause in agent.refused("add_journal_entry", title="A", workspace_wide=True, **fields)


def test_a_projects_proposal_is_checked_against_it(owner, agent, rule):
    proposal = agent.write("decision", "Log card numbers, with masking")
    assert proposal["likely_conflicts"] == ["WS-D-1"]
    assert titles(proposal["related"]) == [NEVER]
    card = owner.page("review/")
    assert ("May conflict with WS-D-1" in card, 'name="replacing"' in card) == (True, False)
    assert titles(agent.call("check_change", paths=["src/a.py"])["entries"]) == [NEVER]
    assert (
        agent.call("supersede_decision", id="WS-D-1", title="Mask them", rationale="Law")["ref"]
        == "WS-D-2"
    )


def test_an_owner_excepts_a_project_and_ends_that(team, owner, agent, other, rule, repo):
    session = {"session_id": agent.brief()["session_id"]}
    assert "must not be empty" in owner.submit("records/WS-D-1/exception/", reason=" ").text
    page = owner.submit("records/WS-D-1/exception/", reason="It is the vault").text
    assert "It is the vault" in page
    assert "It is the vault" in team.person("viewer").page(page_of(rule))
    assert "no longer holds in this project" in agent.call("list_checklist", **session)["news"][0]
    for found in (
        agent.brief(),
        agent.brief(task=NEVER),
        agent.call("context_search", query="card"),
    ):
        assert not found.says(NEVER)
    assert (NEVER in exported(repo), agent.brief(venture=other).says(NEVER)) == (False, True)

    owner.restore(agent.archive())
    assert not agent.brief(venture=Project.objects.last().code).says(NEVER)
    owner.submit("records/WS-D-1/exception/", lift="")
    assert (NEVER in exported(repo), agent.brief().says(NEVER)) == (True, True)


def test_an_exception_passes_to_a_successor_in_plain_sight_and_an_undo_takes_it_back(
    team, owner, agent, rule
):
    owner.submit("records/WS-D-1/exception/", reason="It is the vault")
    agent.write("decision", "Log card numbers masked", workspace_wide=True)
    for _ in range(2):
        card = owner.open("/inbox/")
        assert f"The exception for {team.code} would pass" in card
        accepted = card.press("Accept, and supersede WS-D-1")
        assert agent.search("card") == []
        accepted.press("Undo")
    owner.open("/inbox/").press("Accept")
    assert agent.search("card") == ["Log card numbers masked"]


def test_an_exception_is_not_said_to_end_once_it_has_passed_on(owner, agent, rule):
    owner.submit("records/WS-D-1/exception/", reason="It is the vault")
    owner.accept(agent.call("supersede_decision", id="WS-D-1", title="Mask them", rationale="Law"))
    page = owner.submit("records/WS-D-1/exception/", lift="")
    assert "WS-D-1 is not in force: it is superseded by WS-D-2" in page.text


def test_a_projects_rule_is_promoted(owner, agent, other):
    owner.write("decision", NEVER, scope_paths=["src/**"], checks=[{"forbid": "card"}])
    owner.submit("records/D-1/pin/", revision=1)
    assert "D-1 is now WS-D-1" in owner.submit("records/D-1/share/", revision=1).text
    assert "has left force" in owner.submit("records/D-1/share/", revision=1).text
    for code in (owner.team.code, other):
        assert [(e["ref"], e["pinned"]) for e in agent.brief(venture=code)["recent_decisions"]] == [
            ("WS-D-1", True)
        ]
    assert agent.read("WS-D-1")["checks"] == [{"forbid": "card"}]


def test_searches_and_refs_cross_projects_but_not_workspaces(team, owner, agent, other, rule):
    agent.write("note", "Unreviewed card note", venture=other)
    ok(
        owner.api(
            "post",
            f"projects/{other}/records/",
            {"kind": "decision", "title": "Tokenise each card"},
        )
    )
    found = agent.call("context_search", query="card", all_projects=True)["entries"]
    assert [each["ref"] for each in found] == ["WS-D-1", f"{other}/D-1"]
    assert agent.read(f"{other.lower()}/d-1")["title"] == "Tokenise each card"

    outsider = team.outsider()
    theirs = ok(outsider.api("post", "projects/", {"name": "Theirs"}))["code"]
    stranger = outsider.agent()
    assert stranger.search("card", venture=theirs, all_projects=True) == []
    assert not stranger.brief(venture=theirs).says(NEVER)
    for name in (f"{other}/D-1", "WS-D-1", rule["id"]):
        assert "no such" in stranger.refused("context_read", venture=theirs, id=name)
    assert outsider.browser.get(page_of(rule)).status_code == 404
    assert (
        outsider.submit(f"/projects/{theirs}/records/WS-D-1/exception/", reason="No").status_code
        == 404
    )


def test_a_limited_token_reads_what_applies_and_learns_of_no_other_project(owner, agent, other):
    body = {"kind": "decision", "title": NEVER}
    ok(owner.api("post", f"projects/{other}/records/", body))
    ok(owner.api("post", f"projects/{other}/records/", body | {"title": "Zqsecret card"}))
    owner.submit(f"/projects/{other}/records/D-1/share/", revision=1)
    pending = agent.write("decision", "Zqpending", workspace_wide=True)
    owner.ask(pending, "Zqcomment")
    limited = owner.agent(project=owner.team.code)

    said = [
        limited.brief(task="card"),
        limited.call("context_search", query="card", all_projects=True),
        limited.read("WS-D-1"),
        limited.write("decision", "Log card numbers"),
    ]
    assert all(each.says(NEVER) for each in said)
    assert not any(word in each.text + each.json for each in said for word in ("Zq", other))
    assert ok(limited.api("get", f"records/{said[2]['id']}/"))["title"] == NEVER
    assert limited.api("get", f"records/{pending['id']}/").status_code == 404
    assert "no such record" in limited.refused("context_read", id="WS-D-2")
    assert (
        len({limited.refused("context_read", id=f"{code}/D-1") for code in (other, "V-9999")}) == 1
    )
    for fields in ({"workspace_wide": True}, {"revises": "WS-D-1"}):
        assert "limited to one project" in limited.refused("add_journal_entry", **body, **fields)


def test_an_erasure_clears_files_caches_and_exceptions(owner, agent, other, rule, repo):
    owner.submit(f"/projects/{other}/records/WS-D-1/exception/", reason=f"Not: {NEVER}")
    recall = f"projects/{owner.team.code}/feed/"
    before = agent.api("get", recall)
    assert (NEVER in before.text, agent.brief().says(NEVER)) == (True, True)
    owner.erase(rule)
    after = agent.api("get", recall)
    assert after.json()["tags"] != before.json()["tags"]
    assert "WS-D-1 no longer holds (erased)" in after.text
    kept = [after.text, agent.brief().text, exported(repo), list(RuleException.objects.values())]
    assert NEVER not in str(kept)


def test_they_go_through_an_archive_and_take_an_import(team, owner, agent, rule):
    code = Project.objects.get(holds_workspace_rules=True).code
    archive = agent.archive(f"projects/{code}")
    assert "has rules already" in owner.restore(archive).text

    outsider = team.outsider()
    theirs = ok(outsider.api("post", "projects/", {"name": "Theirs"}))["code"]
    team.workspace = outsider.user.memberships.get().workspace
    assert (
        "No rule is in force yet"
        in outsider.browser.get(f"/workspaces/{team.workspace.pk}/rules/", follow=True).text
    )
    stranger = outsider.agent()
    assert not stranger.brief(venture=theirs).says(NEVER)
    outsider.restore(archive)
    assert stranger.call("context_read", venture=theirs, id="WS-D-1")["scope_paths"] == ["src/**"]
    assert stranger.brief(venture=theirs).says(NEVER)

    team.code = code
    owner.accept_batch(agent.import_files({"AGENTS.md": "# Reviews\nGet two approvals."}))
    run_jobs()
    assert agent.read("WS-C-1")["status"] == "accepted"


def test_a_long_index_goes_on_into_them(owner, agent, rule, monkeypatch):
    monkeypatch.setattr("hark.server.mcp.tools.reading.INDEX_PAGE", 2)
    for number in range(2):
        owner.write("note", f"Note {number}")
        owner.write("convention", f"Habit {number}", workspace_wide=True)
    pages = [agent.call("context_list")]
    while cursor := pages[-1].get("next_cursor"):
        pages.append(agent.call("context_list", cursor=cursor))
    refs = [each["ref"] for page in pages for each in page["entries"]]
    assert refs == ["N-2", "N-1", "WS-C-2", "WS-C-1", "WS-D-1"]
