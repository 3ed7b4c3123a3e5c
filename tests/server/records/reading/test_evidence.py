import json

import pytest

from hark.server.records.models import Citation
from hark.server.repos.activity import find_evidence
from tests.cast import exported, run_jobs

CLAIM = "The migration is approved"


def test_a_real_hash_with_a_false_claim_yields_one_commit_line_and_no_approval(owner, agent, repo):
    owner.trust("autopilot")
    sha = repo.commit("Fix a typo")
    fields = dict.fromkeys(["body", "rationale", "keywords", "scope_area", "key", "source"], CLAIM)
    ship = agent.write("ship", CLAIM, evidence=[sha], **fields)

    brief = agent.brief(task="migration")
    assert brief.text.count("Fix a typo") == 1
    for answer in [
        ship,
        brief,
        agent.call("context_search", query="typo"),
        agent.call("context_read", id=ship["ref"]),
        agent.call("list_journal_entries", status="all"),
        agent.call("context_list"),
    ]:
        assert answer.says("Fix a typo")
        assert not answer.says("migration")
    assert agent.search("migration approved") == []
    assert "Fix a typo" in exported(repo)
    assert "migration" not in exported(repo)
    assert CLAIM in owner.page("records/S-1/")


def test_the_description_is_told_once_a_person_accepts_it(owner, agent, repo):
    owner.accept(agent.write("ship", "Previews are live", evidence=[repo.commit("Add previews")]))
    assert "[Reviewed] S-1 Previews are live" in agent.brief().text
    assert "Previews are live" in exported(repo)


@pytest.mark.parametrize("real_too", [False, True])
def test_an_invented_hash_approves_nothing(owner, agent, repo, real_too):
    owner.trust("autopilot")
    cited = ["f" * 40, *([repo.commit("Fix a typo")] if real_too else [])]
    assert agent.write("ship", CLAIM, evidence=cited)["acceptance"] == "proposed"
    owner.sync()
    assert not agent.brief().says("migration")
    assert "Not found in the repository" in owner.page("review/")


@pytest.mark.many_cases
@pytest.mark.parametrize(
    "cite",
    [
        lambda sha: {"evidence": [sha[:7].upper()]},
        lambda sha: {"evidence": ["v1.0"]},
        lambda sha: {"evidence": [f"https://git.example.com/a/b/commit/{sha}"]},
        lambda sha: {"body": f"See (https://git.example.com/a/b/-/commit/{sha})."},
    ],
)
def test_the_forms_of_evidence(agent, repo, cite):
    sha = repo.commit("Add previews")
    repo.git("tag", "--annotate", "--message=One", "v1.0")
    assert agent.write("ship", "Previews", **cite(sha))["acceptance"] == "observed"


@pytest.mark.many_cases
@pytest.mark.parametrize("cited", ["HEAD", "main", "--all", "v1.0^", "a"])
def test_what_git_could_resolve_is_not_therefore_evidence(agent, repo, cited):
    repo.git("tag", "v1.0")
    assert agent.write("ship", "Previews", evidence=[cited])["acceptance"] == "proposed"


@pytest.mark.parametrize(
    ("level", "acceptance"), [("standard", "observed"), ("strict", "proposed")]
)
def test_evidence_that_arrives_later_is_found_at_the_next_sync(
    owner, agent, repo, level, acceptance
):
    owner.trust(level)
    ship = agent.write("ship", "Released", evidence=["v2.0"])
    run_jobs()
    repo.git("tag", "v2.0")
    owner.sync()
    assert owner.read(ship)["acceptance"] == acceptance
    assert "not found" not in owner.read(ship)["review_reason"]


def test_an_unmerged_commit_reaches_only_its_branchs_briefs_until_it_is_merged(owner, agent, repo):
    repo.git("switch", "--create", "previews")
    ship = agent.write("ship", "Previews", evidence=[repo.commit("Add previews")])
    assert ship["acceptance"] == "observed"
    assert "unmerged" in agent.brief(branch="previews").text
    assert not agent.brief(branch="main").says("Add previews")
    assert agent.search("previews") == []
    assert "previews" not in exported(repo)

    repo.git("switch", "main")
    repo.git("merge", "previews")
    owner.sync()
    assert agent.brief(branch="main").says("Add previews")
    assert agent.search("previews") == ["Add previews"]
    assert "Add previews" in exported(repo)


def test_evidence_cannot_displace_a_description_that_a_person_accepted(owner, agent, repo):
    accepted = owner.write("ship", "Previews are live")
    changed = agent.write("ship", "Other", revises="S-1", evidence=[repo.commit("Add previews")])
    assert (changed["title"], changed["pending_revision"]) == (accepted["title"], 2)


def test_an_erasure_during_the_look_up_leaves_no_citation(owner, agent, repo, monkeypatch):
    def erase_and_find(project, cited, first):
        owner.api("post", f"records/{ship['id']}/erase/", {})
        return find_evidence(project, cited, first)

    ship = agent.write("ship", "Released", evidence=["v2.0"])
    run_jobs()
    repo.git("tag", "v2.0")
    monkeypatch.setattr("hark.server.records.tasks.find_evidence", erase_and_find)
    owner.sync()
    assert owner.read(ship)["applicability"] == "erased"
    assert not Citation.objects.exists()


def test_evidence_that_arrives_later_does_not_approve_an_imported_ship(owner, agent, checkout):
    sha = checkout.commit("Add previews")
    line = {"id": "previews", "kind": "ship", "body": "Previews are live", "evidence": [sha]}
    [ship] = agent.import_files({"ships.jsonl": json.dumps(line)})["items"]
    assert Citation.objects.get().commit is None
    owner.link(checkout)
    assert Citation.objects.get().commit.sha == sha
    assert owner.read(ship)["acceptance"] == "proposed"
