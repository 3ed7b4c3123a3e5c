import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from hark.server.transfer.imports.models import Batch, Item
from tests.cast import exported, later, ok, run_jobs, run_task, titles
from tests.server.transfer.imports.samples import DECISIONS, INSTRUCTIONS, adr, memory


def standing(agent):
    entries = agent.call("list_journal_entries", status="all")["entries"]
    return {each["title"]: (each["status"], each["applicability"]) for each in entries}


def page_of(batch):
    return f"imports/{batch['batch']}/"


def test_everything_arrives_as_candidates_at_any_trust_level(owner, agent):
    owner.trust("autopilot")
    batch = agent.import_files(DECISIONS | {"memory/a.md": memory("project", "Deploys are slow")})
    assert batch["state"] == "ready"
    assert set(standing(agent).values()) == {("candidate", "current")}
    assert agent.search("PostgreSQL") == []
    assert batch["items"][0] | {"id": ""} == {
        "path": "adr/0001-mysql.md",
        "kind": "decision",
        "title": "Use MySQL",
        "id": "",
        "source_status": "superseded",
        "superseded_by": "adr/0002-postgres.md",
        "ref": "D-1",
        "date": "2024-03-05",
        "personal": False,
        "warnings": [],
        "outcome": "new",
    }


def test_one_acceptance_sorts_a_batch_by_its_statuses(owner, agent):
    batch = agent.import_files(DECISIONS)
    owner.accept_batch(batch)
    assert standing(agent) == {
        "Use MySQL": ("accepted", "superseded"),
        "Use PostgreSQL": ("accepted", "current"),
        "Serve GraphQL": ("rejected", "current"),
        "Adopt Kafka": ("candidate", "current"),
        "Schedule with cron": ("accepted", "retired"),
        "Store cents": ("candidate", "current"),
    }
    assert agent.read("D-1")["superseded_by_ref"] == "D-2"
    owner.accept_batch(batch, include_unknown=True)
    assert set(titles(agent.brief()["recent_decisions"])) == {"Use PostgreSQL", "Store cents"}
    assert standing(agent)["Adopt Kafka"] == ("candidate", "current")


def test_what_awaits_review_is_compared_with_the_rules_that_a_batch_brings(owner, agent):
    proposal = agent.write("decision", "Move from PostgreSQL to MongoDB")
    owner.accept_batch(agent.import_files(DECISIONS))
    postgres = agent.read("adr/0002-postgres.md")["ref"]
    assert postgres in agent.read(proposal["ref"])["may_conflict_with"]


def test_the_whole_document_is_kept_and_searched(owner, agent):
    owner.accept_batch(agent.import_files(DECISIONS))
    record = agent.read("adr/0002-postgres.md")
    assert record["original"] == DECISIONS["adr/0002-postgres.md"]
    assert (record["source"], record["occurred_at"][:10]) == ("adr/0002-postgres.md", "2024-03-05")
    assert agent.search("mysqldump") == ["Use PostgreSQL"]


def test_the_page_starts_with_the_right_ticks_and_takes_changed_ones(owner, agent):
    notes = {"memory/a.md": memory("project", "Deploys are slow")}
    batch = agent.import_files(
        DECISIONS | notes | {"AGENTS.md": INSTRUCTIONS, "logo.md": b"\0\1\2"}
    )
    page = owner.page(page_of(batch))
    boxes = re.findall(r'"checkbox" name="(\w+)" value="(\w+)" aria-label="(.*?)"( checked)?', page)
    assert {label for name, _, label, on in boxes if on and name != "groups"} == {
        *("D-1", "D-2", "D-3", "D-5", "C-1", "C-2")
    }
    assert "logo.md" in page
    form = dict(re.findall(r'name="(shown-\w+)" value="(.*?)"', page))
    form["accepted"] = [value for _, value, label, _ in boxes if label in ("D-2", "C-1")]
    owner.submit(page_of(batch), groups=["accepted", "notes"], **form)
    run_jobs()
    assert {each["ref"] for each in agent.call("context_list")["entries"]} == {"D-2", "C-1", "N-1"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_importing_again_adds_nothing(owner, agent, encoding):
    owner.accept_batch(agent.import_files(DECISIONS))
    before = agent.archive()
    same = {path: text.replace("\n", "\r\n").encode(encoding) for path, text in DECISIONS.items()}
    for files in (same, {f"moved/{path}": data for path, data in same.items()}):
        assert {item["outcome"] for item in agent.import_files(files)["items"]} == {"unchanged"}
    assert agent.archive() == before


def test_a_changed_file_proposes_a_revision_and_keeps_what_a_person_added(owner, agent):
    owner.accept_batch(agent.import_files({"adr/1.md": adr("Retry", decision="Retry twice.")}))
    owner.write("decision", "Retry", revises="D-1", scope_paths=["billing/**"])
    for times in ("thrice", "once"):
        batch = agent.import_files({"adr/1.md": adr("Retry", decision=f"Retry {times}.")})
    assert [(item["ref"], item["outcome"]) for item in batch["items"]] == [("D-1", "revised")]
    assert agent.read("D-1")["body"] == "Retry twice."
    owner.accept_batch(batch)
    assert (agent.read("D-1")["body"], agent.read("D-1")["scope_paths"]) == (
        "Retry once.",
        ["billing/**"],
    )


@pytest.mark.parametrize("old_says_so", [True, False])
def test_a_later_import_supersedes_what_an_earlier_one_put_in_force(owner, agent, old_says_so):
    owner.accept_batch(agent.import_files({"adr/0001-a.md": adr("Use MySQL")}))
    files = {"adr/0002-b.md": adr("Use PostgreSQL", "Accepted\n\nSupersedes [1](0001-a.md)")}
    if old_says_so:
        files["adr/0001-a.md"] = adr("Use MySQL", "Superseded by [2](0002-b.md)")
    batch = agent.import_files(files)
    assert "Supersedes D-1, which is in force" in owner.page(page_of(batch))
    owner.accept_batch(batch)
    assert titles(agent.brief()["recent_decisions"]) == ["Use PostgreSQL"]
    assert agent.read("D-1")["superseded_by_ref"] == "D-2"


def test_bad_files_are_named_and_the_rest_goes_on(agent):
    files = {
        "a.md": b"\0\xff" * 9 + b"\1\0\0",
        "b.md": b"x" * (2**21 + 1),
        "c.json": "{",
        "d.md": adr("Fine"),
    }
    batch = agent.import_files(files)
    assert titles(batch["items"]) == ["Fine"]
    reasons = {each["path"]: each["reason"] for each in batch["skipped"]}
    assert reasons.keys() == {"a.md", "b.md", "c.json"}
    assert "2 MiB" in reasons["b.md"]


def test_a_persons_upload_is_scrubbed_and_waits_for_their_ticks(owner, agent):
    text = adr("Sign in", decision="Use ghp_" + "a1B2" * 9 + " for it.")
    page = owner.submit("imports/", files=[SimpleUploadedFile("0001-x.md", text.encode())]).text
    assert "Hark is reading" in page
    run_jobs()
    assert agent.read("D-1")["status"] == "candidate"
    assert b"ghp_" not in agent.archive()
    assert not Item.objects.filter(found__isnull=False).exists()


def test_a_batch_cannot_be_accepted_unread_and_an_abandoned_one_is_dropped(team, owner, agent):
    batch = ok(agent.api("post", f"projects/{team.code}/imports/", {"more": True}))
    assert owner.api("post", f"imports/{batch['batch']}/accept/", {}).status_code == 409
    with later(days=2):
        run_task("imports.prune")
    assert not Batch.objects.exists()


def test_an_import_has_a_limit(team, agent, monkeypatch):
    monkeypatch.setattr("hark.common.limits.IMPORTED_FILES", 1)
    files = [{"path": name, "content": ""} for name in "ab"]
    response = agent.api("post", f"projects/{team.code}/imports/", {"files": files})
    assert "at most 1 files" in response.json()["detail"]
    assert not Batch.objects.exists()


def test_the_linked_repository_gives_what_is_in_its_usual_places(owner, agent, repo):
    (repo.path / "docs/adr").mkdir(parents=True)
    (repo.path / "docs/adr/0001-a.md").write_text(adr("Use PostgreSQL"))
    (repo.path / "docs/adr/0002-link.md").symlink_to("0001-a.md")
    (repo.path / "docs/guide.md").write_text(adr("Not in a usual place"))
    (repo.path / "AGENTS.md").write_text(repo.read("AGENTS.md") + INSTRUCTIONS)
    repo.git("add", "-A")
    repo.git("commit", "-m", "Write it down")
    owner.submit("imports/", repository="")
    run_jobs()
    assert set(standing(agent)) == {"Use PostgreSQL", "Indentation", "Commit messages"}
    assert Batch.objects.get().items.get(outcome="skipped").path == "docs/adr/0002-link.md"


class TestConventionsThatAFileStates:
    def test_they_are_not_repeated_but_can_be_found(self, owner, agent, repo):
        owner.accept_batch(agent.import_files({"AGENTS.md": INSTRUCTIONS}))
        assert not agent.brief(task="indentation with tabs").says("Indentation")
        assert agent.brief()["omitted"] == []
        assert "Indentation" in exported(repo)
        assert "Indentation" not in repo.read("AGENTS.md")
        assert agent.search("tabs") == ["Indentation"]

    def test_an_agent_that_does_not_load_the_file_is_told(self, owner, agent):
        owner.accept_batch(agent.import_files({"CLAUDE.md": INSTRUCTIONS}))
        assert owner.agent("Codex").brief().says("Indentation")
        assert not owner.agent("Claude Code").brief().says("Indentation")

    def test_once_superseded_the_file_is_named_until_it_is_mended(self, owner, agent, repo):
        owner.accept_batch(agent.import_files({"AGENTS.md": INSTRUCTIONS}))
        owner.accept(
            agent.call("supersede_decision", id="C-1", title="Use spaces", rationale="PEP 8")
        )
        brief = agent.brief()
        assert "AGENTS.md still states C-1 “Indentation”, which was superseded by C-3" in brief.text
        assert [each["file"] for each in brief["outdated"]] == ["AGENTS.md"]
        (repo.path / "AGENTS.md").write_text(INSTRUCTIONS[INSTRUCTIONS.index("## Commit") :])
        repo.git("add", "AGENTS.md")
        repo.git("commit", "-m", "Drop tabs")
        owner.sync()
        assert agent.brief()["outdated"] == []
        assert not agent.brief().says("Commit messages")

    def test_one_that_leaves_the_file_is_told_again(self, owner, agent):
        owner.accept_batch(agent.import_files({"AGENTS.md": INSTRUCTIONS}))
        agent.import_files({"AGENTS.md": INSTRUCTIONS[INSTRUCTIONS.index("## Commit") :]})
        assert titles(agent.brief()["conventions"]) == ["Indentation"]


def test_a_renamed_section_is_neither_doubled_nor_brought_back(owner, agent):
    batch = agent.import_files({"AGENTS.md": INSTRUCTIONS})
    owner.accept_batch(batch)
    owner.erase(batch["items"][0])
    batch = agent.import_files({"AGENTS.md": INSTRUCTIONS.replace("## ", "## On ")})
    assert ([item["outcome"] for item in batch["items"]], len(batch["skipped"])) == (
        ["unchanged"],
        1,
    )
    assert agent.brief()["conventions"] == []


@pytest.mark.slow
def test_records_are_told_apart_by_their_ids(agent):
    lines = [f'{{"id": "{key}", "body": "Use TLS", "owner": "{n}"}}' for n, key in enumerate("aba")]
    for outcome in ("new", "unchanged"):
        batch = agent.import_files({"r.jsonl": "\n".join(lines)})
        assert [item["outcome"] for item in batch["items"]] == [outcome] * 2
        assert "same id" in batch["skipped"][0]["reason"]


def test_a_member_accepts_only_the_personal_part_of_their_batch(team):
    member = team.person("member")
    agent = member.agent()
    files = {"memory/me.md": memory("user", "Knows Go"), "adr/1.md": adr("Use cron")}
    member.accept_batch(agent.import_files(files), include_unknown=True)
    assert (agent.read("MY-N-1")["status"], agent.read("D-1")["status"]) == (
        "accepted",
        "candidate",
    )


def test_a_rule_comes_with_a_changed_document_only_once_a_person_took_that_in(owner, agent):
    def imported(decision):
        return agent.import_files({"adr/1.md": adr("Use Redis", decision=decision)})

    owner.accept_batch(imported("Use one."))
    imported("Use two.")
    owner.open("records/D-1/edit/").press("Save", keywords="cache")
    assert "Use one." in agent.read("D-1")["original"]
    imported("Use three.")
    owner.open("records/D-1/edit/?pending").press("Save and accept", keywords="store")
    assert "Use three." in agent.read("D-1")["original"]
