"""One project in several repositories."""

import io
import json
import re

import pytest

from hark.server.projects.models import Project
from tests.cast import exported, ok, run_jobs, titles
from tests.repo import Repo
from tests.server.transfer.imports.samples import adr


@pytest.fixture
def api(owner, tmp_path):
    repo = Repo(tmp_path / "api")
    repo.git("remote", "add", "origin", "git@example.test:acme/api.git")
    owner.link(repo)
    return repo


@pytest.fixture
def web(owner, api, tmp_path):
    repo = Repo(tmp_path / "site")
    repo.git("remote", "add", "origin", "https://example.test/acme/web")
    owner.add_repository("web", repo)
    return repo


def rules(agent, **arguments):
    return sorted(titles(agent.brief(**arguments)["recent_decisions"]))


def test_paths_mean_the_primary_unless_a_repository_is_named(owner, agent, api, web):
    owner.write("decision", "Of api", scope_paths=["src/**"])
    owner.write("decision", "Of web", scope_paths=["src/**"], scope_repos=["Web"])
    owner.write("decision", "Of both", scope_repos=["api", "web"])
    owner.write("decision", "Of all")
    for task in ({}, {"task": "Of", "paths": ["src/cart.ts"]}):
        assert rules(agent, **task) == ["Of all", "Of api", "Of both"]
        for name in ("web", "git@example.test:acme/web.git"):
            assert rules(agent, repo=name, **task) == ["Of all", "Of both", "Of web"]
    assert agent.brief(repo="web")["omitted"] == []
    assert titles(agent.call("check_change", paths=["src/a.ts"], repo="web")["entries"]) == [
        "Of web"
    ]
    assert ("Of web" in exported(web), "Of api" in exported(web), "Of web" in exported(api)) == (
        True,
        False,
        False,
    )
    assert "It has: api, web" in agent.refused("get_agent_brief", repo="wbe")
    assert "no repository called" in agent.refused(
        "add_journal_entry", kind="note", title="A", scope_repos=["x"]
    )


def test_what_an_agent_scopes_by_path_gets_its_sessions_repository(owner, agent, web):
    owner.write("decision", "Only append to the ledger", scope_paths=["src/**"])
    session = {"session_id": agent.brief(repo="web")["session_id"]}
    new = agent.write("decision", "No inline styles", scope_paths=["src/**"], **session)
    assert (new["scope_repos"], new["provenance"]["repo"], new["related"]) == (["web"], "web", [])
    assert "scope_repos" not in agent.write("decision", "Be brief", **session)
    edit = agent.write("decision", "Only ever append", revises="D-1", **session)
    assert "scope_repos" not in edit["proposal"]
    owner.accept(new)
    successor = agent.call("supersede_decision", id="D-2", title="Use classes", rationale="CSP")
    assert successor["scope_repos"] == ["web"]


def test_a_rule_that_leaves_a_repository_is_news_to_those_who_were_told_it(
    owner, agent, web, machine
):
    owner.write("decision", "Use cents")
    owner.write("decision", "Of web", scope_repos=["web"])
    session = agent.brief(repo="api")["session_id"]
    talk = machine.conversation()
    talk.start()

    owner.write("decision", "Use cents", revises="D-1", scope_repos=["web"])
    owner.write("decision", "Still of web", revises="D-2")
    machine.conversation(name="next").start()  # which fetches the feed

    def news():
        result = agent.call("context_search", query="fonts", session_id=session)
        return result.get("news", []), talk.prompt("Go on").splitlines()[1:]

    line = "[Decided] D-1 now holds only in web: “Use cents”"
    assert [news(), news()] == [([line], [f"- {line}"]), ([], [])]


def test_evidence_is_sought_in_the_sessions_repository_first(owner, agent, api, web):
    for name, repo in {"api": api, "web": web}.items():
        repo.git("tag", "v1", repo.commit(f"Release {name}"))
    session = {"session_id": agent.brief(repo="web")["session_id"]}
    assert agent.write("ship", "A", evidence=["v1"], **session)["title"] == "Release web"
    elsewhere = agent.write("ship", "B", evidence=[api.commit("Add an endpoint")], **session)
    assert (elsewhere["acceptance"], ", in api" in elsewhere["body"]) == ("observed", True)
    assert not agent.brief(repo="web").says("Add an endpoint")
    assert agent.call("get_repo_activity", repo="api").says("Add an endpoint")


def test_a_brief_has_its_own_handoff_and_names_the_others(owner, agent, web):
    for name, done, warning in [
        ("web", "Styled the cart", ""),
        ("api", "Renamed total", "total is now sum"),
    ]:
        session = agent.brief(repo=name, branch="main")["session_id"]
        agent.hand_off(done, watch_out_for=warning, session_id=session)
    for _ in range(2):
        brief = agent.brief(repo="web", branch="main")
        assert brief["handoff"]["latest"]["what_i_did"] == "Styled the cart"
        assert [(each["repo"], each["title"]) for each in brief["handoff"]["others"]] == [
            ("api", "Renamed total")
        ]
        assert [(each["repo"], each["text"]) for each in brief["warnings"]] == [
            ("api", "total is now sum")
        ]
    owner.trust("strict")
    assert not agent.brief(repo="web").says("total")


def test_stale_rules_lessons_trials_and_trailers_know_their_repository(owner, agent, api, web):
    owner.write("next_up", "Ship the cart")
    for repo in (api, web):
        repo.commit_all("Add", {"src/cart.ts": "reset the sandbox\n" if repo is web else "x\n"})
    owner.write("decision", "Of api", scope_paths=["src/**"])
    owner.write(
        "decision",
        "Of web",
        scope_paths=["src/**"],
        scope_repos=["web"],
        checks=[{"forbid": "sandbox"}],
    )
    session = agent.brief(repo="web")["session_id"]
    handoff = agent.hand_off(
        "Worked", lessons=["Reset the sandbox, src/cart.ts:1"], session_id=session
    )
    assert handoff["lesson_checks"][0]["found"]
    web.commit_all("Drop it\n\nHark-Closes: NX-1", {"src/cart.ts": None})
    ok(owner.api("post", f"projects/{owner.team.code}/repos/web/sync/"))
    run_jobs()
    assert re.findall(r'aria-label="(\S+) may be stale"', owner.page("review/")) == ["D-2"]
    assert "would have flagged 1 of" in owner.page("records/D-2/")
    assert agent.read("NX-1")["reported_done"]


def test_each_repository_imports_its_own_files(owner, agent, api, web):
    for name, repo in {"api": api, "web": web}.items():
        files = {"CONTRIBUTING.txt": "x", "AGENTS.md": f"# Tests\nRun make test-{name}.\n"}
        repo.commit_all("Add", files | {"docs/adr/0001-a.md": adr(f"Use {name} keys")})
        body = {"from_repository": True, "repo": name}
        batch = ok(owner.api("post", f"projects/{owner.team.code}/imports/", body))
        run_jobs()
        owner.accept_batch(batch)
    entries = agent.call("list_journal_entries")["entries"]
    assert {(each["key"], *each.get("scope_repos", [])) for each in entries} == {
        ("AGENTS.md#tests", "api"),
        ("web:AGENTS.md#tests", "web"),
        ("docs/adr/0001-a.md", "api"),
        ("web:docs/adr/0001-a.md", "web"),
    }


def test_they_are_listed_changed_unlinked_and_linked_again(owner, agent, api, web):
    address = f"projects/{owner.team.code}/repos/"
    owner.write("decision", "Of web", scope_repos=["web"])
    listed = ok(agent.api("get", address))["results"]
    assert [(e["name"], e["primary"], e["location"]) for e in listed] == [
        ("api", True, None),
        ("web", False, None),
    ]
    refusals = {
        "already has a repository called web": {"name": "web", "location": str(api.path)},
        "linked already, as api": {"name": "again", "location": str(api.path)},
        "up to 40 letters": {"name": "a/b", "location": str(api.path)},
    }
    for cause, body in refusals.items():
        assert cause in owner.api("post", address, body).text
    assert ok(owner.api("patch", f"{address}web/", {"export": False}))["export"] is False
    assert "keeps its name" in owner.api("patch", f"{address}web/", {"name": "site"}).text

    assert "1 rule holds only there" in owner.page("settings/unlink/?repo=web")
    assert [owner.api("delete", f"{address}web/").status_code for _ in range(2)] == [204, 404]
    assert (rules(agent), rules(agent, repo="web")) == ([], ["Of web"])
    assert owner.add_repository("web", web)["primary"] is False


def test_linking_another_address_asks_first(owner, api, tmp_path):
    owner.write("decision", "Of api", scope_paths=["src/**"])
    other = {"location": str(Repo(tmp_path / "web").path), "export": "on"}
    asked = owner.submit("settings/link/", **other).text
    assert all(each in asked for each in ("Of api", "Add it beside api", "Replace api"))
    owner.submit("settings/repositories/new/", **other)
    assert [each.name for each in Project.objects.get().repositories.all()] == ["api", "web"]


def test_an_archive_keeps_them(owner, agent, api, web):
    owner.write("decision", "Of api", scope_paths=["src/**"])
    owner.write("decision", "Of web", scope_paths=["src/**"], scope_repos=["web"])
    session = {"session_id": agent.brief(repo="web")["session_id"]}
    agent.write("ship", "Cart", evidence=[web.commit("Add the cart")], **session)
    agent.hand_off("Styled the cart", **session)
    archive = agent.archive()
    assert str(web.path).encode() not in archive
    owner.restore(archive)
    there = {"venture": Project.objects.last().code}
    assert (rules(agent, **there), rules(agent, repo="web", **there)) == (["Of api"], ["Of web"])
    brief = agent.brief(repo="https://example.test/acme/web.git", **there)
    assert (brief["handoff"]["latest"]["what_i_did"], brief.says("Add the cart")) == (
        "Styled the cart",
        True,
    )

    head, *rest = io.BytesIO(archive)
    without = json.dumps(json.loads(head) | {"repos": []}).encode() + b"\n"
    assert "which the archive lacks" in owner.restore(b"".join([without, *rest])).text
