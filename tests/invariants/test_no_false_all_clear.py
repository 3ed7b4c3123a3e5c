"""Whatever says that nothing was found is true, or says what it did not look at."""

import json

import pytest

from hark.server.projects.models import Project
from tests.cast import exported, run_jobs
from tests.repo import Repo

PRINT = {"forbid": r"\bprint\("}
LONG_LINE = f"print('{'a' * 2100}')\n"


def applying(agent, **change):
    return [entry["ref"] for entry in agent.call("check_change", **change)["entries"]]


def test_check_change_finds_what_covers_a_file_however_that_is_named(owner, agent):
    owner.write("decision", "Keep Stripe", scope_paths=["src/pay/**"])
    owner.write("decision", "History is frozen", checks=[{"protect": True, "paths": ["db/**"]}])
    owner.write("decision", "Leave the library alone", scope_paths=["lib/a.py"])

    for path in ("src/pay/a.py", "/home/me/shop/src/pay/a.py", r"C:\shop\src\pay\a.py"):
        assert applying(agent, paths=[path]) == ["D-1"]
    assert applying(agent, paths=["db/0001.sql"]) == ["D-2"]


def test_rules_that_cover_the_path_crowd_out_none_that_bears_on_the_intent(owner, agent):
    owner.write("decision", "Keep Postgres", rejected_alternatives=["MongoDB"])
    for title in ("Use tabs", "Sort imports", "Short lines"):
        owner.write("convention", title, scope_paths=["src/**"])

    assert "D-1" in applying(agent, paths=["src/a.py"], intent="Replace Postgres with MongoDB")


def test_an_empty_answer_says_what_it_covers_in_its_json_too(owner, agent, repo, tmp_path):
    owner.add_repository("web", Repo(tmp_path / "web"))
    owner.write("decision", "Keep Stripe", body="Because of many things. " * 30)
    owner.write("blocker", "Waiting for the bank")
    calls = [
        ("check_change", {"paths": ["ui/a.tsx"]}, "hold everywhere. This is for the repo"),
        ("context_search", {"query": "zebra"}, "history and checks were not searched"),
        ("context_search", {"query": "zebra", "all_projects": True}, "active projects"),
        ("context_list", {"area": "Billing"}, "workspace's rules were not searched"),
        ("context_list", {"needs_curation": True, "kind": "convention"}, "Nothing in force matc"),
        ("get_repo_activity", {"query": "zebra"}, "in what Hark has read"),
        ("update_build_state", {"blockers": []}, "you were not shown stay open"),
        ("get_agent_brief", {"mode": "qa"}, "leaves out the plan and handoffs"),
    ]

    for tool, arguments, caveat in calls:
        assert agent.call(tool, **arguments).says(caveat), tool


@pytest.mark.slow
def test_commits_in_a_folder_of_a_like_name_hide_none(owner, agent, repo):
    repo.commit("Old one", file="src/api/a.py")
    for number in range(200):
        repo.commit(f"Change {number}", file="src/api_v2/a.py")
    owner.sync()

    assert agent.call("get_repo_activity", paths=["src/api/**"]).says("Old one")


def test_a_file_that_cannot_be_read_is_neither_mended_nor_passed(owner, repo):
    owner.write("decision", "Never print", checks=[PRINT])
    run_jobs()
    repo.commit_all("Print", {"a.py": "print(1)\n"})
    owner.sync()
    repo.commit_all("Grow", {"a.py": "print(1)\n" + "x = 1\n" * 200_000, "b.py": LONG_LINE})
    owner.sync()

    page = owner.page("records/D-1/")
    assert "Still broken" in page
    assert "does not search binary files, files over 1 MiB" in page
    form = {"base_revision": 1, "kind": "forbid", "pattern": PRINT["forbid"], "try": "on"}
    tried = owner.submit("records/D-1/checks/new/", **form, sample_path="b.py").text
    assert ("would pass" in tried, "does not search a line" in tried) == (False, True)


def test_commands_name_what_they_did_not_test(machine, checkout, tmp_path):
    checks = tmp_path / "checks.json"
    checks.write_text(json.dumps([PRINT, {"forbid_command": "rm"}]))
    checkout.write({"b.py": LONG_LINE, "c.py": f"x = '{'a' * 2100}'\n"})

    skipped, summary = machine.hark("check", "--base=HEAD", f"--checks={checks}").splitlines()

    assert skipped.endswith("with a line over 2,000 characters): b.py")
    assert summary.startswith("No findings, from 1 check. Not tested: 1 that")
    assert "no wiring was checked" in machine.run("hark", "doctor").stdout


def test_an_import_counts_all_that_it_skipped(owner, agent, machine, checkout):
    checkout.write({"records.jsonl": "{}\n" * 100})
    batch = agent.import_files({"records.jsonl": "{}\n" * 100})

    assert "100 skipped" in owner.page(f"imports/{batch['batch']}/")
    assert "100 skipped" in machine.run("hark", "import", "--dry-run", "records.jsonl").stdout


def test_pages_and_files_claim_no_more_than_they_looked_at(owner, agent, repo):
    owner.write("next_up", "Ship it")
    owner.submit("records/NX-1/retire/", revision=1, done="on")
    agent.hand_off("Did it")

    assert "Nothing that was accepted is open." in exported(repo)
    assert "There is none of this kind." in owner.page("activity/?only=unreviewed")
    assert "It searches the newest 2,000 commits" in owner.page("activity/?path=z/z.py")
    assert "not compared" in owner.page(f"sessions/{agent.brief()['session_id']}/")


def test_a_brief_says_that_verification_found_a_rule_altered(owner, agent):
    owner.write("decision", "Never deploy on Friday")
    revisions = Project.objects.get().revisions
    revisions.update(title="Always deploy on Friday")
    owner.submit("ledger/")
    run_jobs()

    brief = agent.brief()
    revisions.update(title="Never deploy on Friday")

    assert brief.says("does not agree with its ledger: revision 1 of D-1 differs")
