"""Checks are part of a revision: only a person puts one in force, and sees first what it does."""

import html
import json
import re

import pytest

from hark.server.projects.models import Project
from hark.server.records.models import CheckTrial
from tests.cast import exported, later, ok, run_jobs
from tests.server.transfer.imports.samples import adr

PRINT = {"forbid": r"\bprint\(", "message": "Use the logger."}


@pytest.fixture
def rule(owner):
    return owner.write(
        "decision", "Never print", key="print", checks=[PRINT], scope_paths=["src/**"]
    )


def in_force(agent):
    files = ok(agent.api("get", f"projects/{agent.team.code}/files/"))["files"]
    return json.loads(files.get(".hark/checks.json", '{"rules": []}'))["rules"]


@pytest.mark.parametrize(
    ("checks", "cause"),
    [
        ([{"forbid": "a(?=b)"}], "forbid is not an RE2 pattern"),
        ([{"forbid": "a", "unless": "("}], "unless is not an RE2 pattern"),
        ([{"forbid": "a" * 1001}], "the limit is 1,000"),
        ([{"forbid": ""}], "must be a pattern"),
        ([{"forbid": "a", "path": ["b"]}], "takes no key 'path'"),
        ([{"require": "a", "in": "anywhere"}], "takes no key 'in'"),
        ([{"forbid": "a", "protect": True}], "exactly one of"),
        ([{"protect": False}], "must be true"),
        ([{"together": [1]}], "list of globs"),
        ([{"forbid": "\0"}], "NUL"),
        ([{"forbid": "ghp_" + "a1B2c3D4e5F6" * 3}], "real token"),
        ([{"forbid": str(number)} for number in range(11)], "the limit is 10"),
    ],
)
def test_a_check_that_cannot_run_is_refused_with_the_cause(checks, cause, agent, team):
    assert cause in agent.refused("add_journal_entry", kind="decision", title="A", checks=checks)
    body = {"kind": "decision", "title": "A", "checks": checks}
    response = agent.api("post", f"projects/{team.code}/records/", body)
    assert (response.status_code, cause in response.text) == (400, True)


def test_checks_come_as_models_and_people_send_them(agent, machine):
    secretive = {"forbid": r'password = "\w+"|BEGIN RSA PRIVATE KEY'}
    for number, sent in enumerate([secretive, json.dumps([secretive]), [json.dumps(secretive)]]):
        assert agent.write("decision", f"Rule {number}", checks=sent)["checks"] == [secretive]
    assert machine.json("propose", "By hand", f"--check={json.dumps(PRINT)}")["checks"] == [PRINT]
    assert "not JSON" in machine.hark("propose", "By hand", "--check={", exits=2)
    assert "Only these kinds" in agent.refused(
        "add_journal_entry", kind="note", title="A", checks=[PRINT]
    )


@pytest.mark.parametrize(
    ("fields", "warning"),
    [
        ({"revises": "D-1", "checks": []}, "Drops"),
        ({"key": "print", "checks": [PRINT | {"unless": "noqa"}]}, "Loosens"),
        ({"revises": "D-1", "scope_paths": ["src/a/**"]}, "Loosens"),
        ({"revises": "D-1", "checks": [{"forbid": "never"}]}, "Rewrites"),
    ],
)
def test_no_token_weakens_a_check_and_the_card_says_so_first(fields, warning, rule, owner, agent):
    owner.trust("autopilot")
    before = in_force(agent)
    agent.write("decision", "Never print", **fields)
    assert in_force(agent) == before != []
    card = owner.page("review/").partition("<article")[2]
    assert card.index(f"{warning} a check in force") < card.index('class="fields diff"')
    assert "No directives are waiting" in owner.page("directives/")


def test_checks_and_scope_are_carried_over(rule, owner, agent):
    filled = [PRINT | {"paths": ["src/**"]}]
    owner.accept(agent.write("decision", "Print nothing", key="print"))
    assert in_force(agent)[0]["checks"] == filled
    owner.accept(agent.call("supersede_decision", id="D-1", title="Log", rationale="Clearer"))
    owner.open("records/D-2/supersede/").press(
        "Save", title="Log it", rationale="Shorter", scope_paths="src/**"
    )
    assert in_force(agent) == [
        {"ref": "D-3", "title": "Log it", "directive": "Log it", "checks": filled}
    ]
    dropping = agent.call(
        "supersede_decision", id="D-3", title="Print", rationale="Why not", checks=[]
    )
    assert "Drops a check in force" in owner.page("records/D-4/")
    owner.accept(dropping)
    assert in_force(agent) == []


def test_an_import_keeps_checks_and_cannot_slip_one_into_a_batch(owner, agent):
    owner.accept_batch(agent.import_files({"adr/1.md": adr("Never print")}))
    owner.write("decision", "Never print", revises="D-1", checks=[PRINT], scope_paths=["src/**"])
    before = in_force(agent)[0]["checks"]
    owner.accept_batch(
        agent.import_files({"adr/1.md": adr("Never print", decision="Use logging.")})
    )
    line = {
        "id": "x",
        "kind": "decision",
        "status": "active",
        "body": "Freeze",
        "checks": [{"protect": True}],
    }
    batch = agent.import_files({"records.json": json.dumps(line)})
    owner.accept_batch(batch)
    assert [(each["directive"], each["checks"]) for each in in_force(agent)] == [
        ("Use logging.", before)
    ]
    assert "reviewed alone" in owner.page(f"imports/{batch['batch']}/")


def test_they_are_exported_archived_and_erased(rule, owner, agent, repo):
    assert r"- Check: Add no line that matches `\bprint\(`. Use the logger." in exported(repo)
    assert r"matches `\bprint\(`" in agent.read("D-1").text
    assert json.loads(repo.read(".hark/checks.json"))["version"] == 1
    archive = agent.archive()
    assert "not an RE2 pattern" in owner.restore(archive.replace(rb"print\\(", b"print(")).text
    owner.restore(archive)
    [restored] = ok(owner.api("get", f"projects/{Project.objects.last().code}/records/"))["results"]
    assert restored["checks"] == [PRINT]
    owner.erase(rule)
    assert json.loads(repo.read(".hark/checks.json"))["rules"] == []
    assert b"logger" not in agent.archive()
    assert not CheckTrial.objects.filter(record=rule["id"]).exists()


def test_the_file_stays_on_a_forge_when_its_last_check_goes(rule, owner, forge):
    def rules():
        with later(minutes=1):
            run_jobs()
        return json.loads(forge.git("show", "hark/record:.hark/checks.json"))["rules"]

    owner.link_url(forge.url, export=True)
    assert len(rules()) == 1
    owner.write("decision", "Never print", revises="D-1", checks=[])
    assert rules() == []


def test_a_reviewer_sees_what_it_would_have_flagged_and_no_agent_does(team, owner, agent, repo):
    repo.commit_all("Debug", {"src/a.py": "print(zqsecret)\nprint(2)\n", "b.py": "print(3)\n"})
    repo.commit_all("Tidy", {"src/a.py": "print(zqsecret)\n"})
    owner.sync()
    proposed = agent.write("decision", "Never print", checks=[PRINT], scope_paths=["src/**"])
    assert "Hark is trying this" in owner.page("review/")
    run_jobs()
    for page in (owner.page("review/"), owner.page("records/D-1/")):
        assert "It would have flagged 1 of the last 3 commits." in page
        assert "1 line breaks it today." in page
        assert "print(zqsecret)" in page
    assert "zqsecret" not in team.person("member").page("records/D-1/")
    owner.accept(proposed)
    told = agent.read("D-1").json + agent.brief().json + agent.archive().decode() + exported(repo)
    assert "zqsecret" not in told


def test_commits_that_broke_it_since_are_on_its_page_and_the_overview(owner, repo):
    repo.commit_all("Before the rule", {"src/a.py": "print(1)\n"})
    owner.sync()
    owner.write("decision", "Never print", checks=[PRINT])
    repo.git("switch", "--create", "side")
    repo.commit_all("Debug for now", {"src/b.py": "print(2)\n"})
    owner.sync()
    repo.commit_all("Mend it", {"src/b.py": "log(2)\n"})
    repo.git("switch", "main")
    repo.git("merge", "--no-ff", "side", "--message=Merge")
    owner.sync()
    assert "Rules that are broken now" not in owner.page()
    repo.commit_all("Print again", {"src/c.py": "\nprint(3)\n"})
    owner.sync()
    since = owner.page("records/D-1/").partition("Commits that broke it")[2]
    assert "Print again" in since
    assert "src/c.py:2" in since
    assert "In src/c.py" in owner.page().partition("Rules that are broken now")[2]
    assert re.search(r"<dt>Broken by a commit</dt><dd[^>]*>1<", owner.page())
    assert "Broken now</span>" in owner.page("rules/")
    owner.write(
        "decision", "Never print", revises="D-1", checks=[PRINT | {"except_paths": ["src/c.py"]}]
    )
    assert "Rules that are broken now" not in owner.page()


def test_the_form_asks_for_what_was_left_empty_in_its_own_words(owner):
    owner.write("decision", "Never print")
    for kind, field in (("forbid", "pattern"), ("together", "together")):
        refused = owner.submit("records/D-1/checks/new/", base_revision=1, kind=kind)
        assert refused.context["form"].errors == {field: ["This field is required."]}


def test_the_form_tries_adds_edits_and_removes_a_check(team, owner, agent):
    owner.write("decision", "Never print", scope_paths=["src/**"])
    form = {"base_revision": 1, "kind": "forbid", "pattern": r"\bprint\(", "together": "unused"}
    sample = {"try": "on", "sample_path": "src/a.py", "sample": "# print(1)\r\nprint(2)"}
    tried = owner.submit("records/D-1/checks/new/", **form, **sample).text
    assert ("Line 1" in tried, "Line 2" in tried) == (False, True)
    assert (
        "does not cover"
        in owner.submit("records/D-1/checks/new/", **form, **sample | {"sample_path": "a.py"}).text
    )
    refused = owner.submit("records/D-1/checks/new/", **form | {"pattern": "print("})
    assert (refused.status_code, 'value="print("' in refused.text) == (400, True)
    assert in_force(agent) == []

    for _ in range(2):
        owner.submit("records/D-1/checks/new/", **form)
    assert in_force(agent)[0]["checks"] == [{"forbid": r"\bprint\(", "paths": ["src/**"]}]
    stale = owner.submit("records/D-1/checks/new/", base_revision=1, kind="protect")
    assert "has changed since revision 1" in stale.text
    assert r"\bprint\(" in html.unescape(owner.page("records/D-1/checks/1/"))

    team.person("member").submit(
        "records/D-1/checks/1/", **form | {"base_revision": 2}, remove="on"
    )
    assert in_force(agent) != []
    owner.submit("records/D-1/checks/1/", base_revision=2, kind="together", together="docs/")
    assert in_force(agent)[0]["checks"] == [{"together": ["docs/"], "paths": ["src/**"]}]


@pytest.fixture
def breached(owner, repo, rule):
    run_jobs()
    repo.commit_all("Print", {"src/a.py": "print(1)\n"})
    owner.sync()
    return repo


def test_what_is_broken_follows_the_tip_and_the_history_stays(owner, breached):
    page = owner.page("records/D-1/")
    assert ("1 line breaks it today" in page, "Still broken" in page) == (True, True)
    breached.commit_all("Rename", {"src/a.py": None, "src/b.py": "print(1)\n"})
    owner.sync()
    assert "src/b.py" in owner.page().partition("Rules that are broken now")[2]

    breached.commit_all("Mend", {"src/b.py": "log(1)\n"})
    owner.sync()

    page = owner.page("records/D-1/")
    assert all(each in page for each in ("No line breaks it today", "Fixed.", "src/a.py"))
    assert re.search(r"<dt>Fixed since</dt><dd[^>]*>[1-9]<", owner.page())
    assert "Rules that are broken now" not in owner.page()


def test_a_new_message_keeps_the_breaches(owner, breached):
    owner.open("records/D-1/checks/1/").press("Save", message="Log it.")
    run_jobs()

    assert (
        "src/a.py:1" in owner.page("records/D-1/"),
        "Rules that are broken now" in owner.page(),
    ) == (True,) * 2


def test_a_commit_counts_by_when_it_landed(owner, repo):
    repo.git("switch", "--create", "slow")
    repo.commit_all("Early", {"src/early.py": "print(1)\n"})
    repo.commit_all("Landed late", {"src/late.py": "print(2)\n"})
    repo.backdate()
    repo.git("switch", "main")
    repo.git("merge", "slow^")
    owner.write("decision", "Never print", checks=[PRINT])

    repo.git("merge", "slow")
    owner.sync()

    broken = owner.page().partition("Rules that are broken now")[2]
    assert ("src/late.py" in broken, "src/early.py" in broken) == (True, False)


@pytest.mark.parametrize("is_committed", [True, False])
@pytest.mark.parametrize("how", ["deleted", "mended", "excepted"])
@pytest.mark.many_cases
def test_agents_are_no_longer_told_of_what_is_no_longer_broken(
    how, is_committed, owner, agent, repo, rule, machine
):
    change = (lambda files: repo.commit_all("Change", files)) if is_committed else repo.write
    talk = machine.conversation()
    talk.start()
    change({"src/a.py": "print(1)\n"})
    talk.end()
    owner.sync()
    assert "D-1 is still broken in src/a.py" in agent.brief().text

    if how == "excepted":
        owner.open("records/D-1/checks/1/").press("Save", except_paths="src/a.py")
    else:
        change({"src/a.py": None if how == "deleted" else "log(1)\n"})
    owner.sync()

    assert "still broken" not in agent.brief().text


def test_a_check_is_tried_on_the_linked_repository_before_it_is_saved(owner, agent, repo):
    repo.commit_all("Print", {"src/a.py": "x = 1\nprint(1)\n", "src/b.py": "x = 1\n"})
    owner.sync()
    owner.write("decision", "Never print")

    def tried(path):
        form = owner.open("records/D-1/checks/new/")
        return form.press("Try it", pattern="print", sample_path=path).text

    assert all(each in tried("src/a.py") for each in ("That file breaks it today", "Line 2"))
    assert "would pass" in tried("src/b.py")
    assert all("has no such file" in tried(path) for path in ("src/c.py", "src", "../x"))
    assert all(each in tried("") for each in ("1 line breaks it today", "src/a.py:2", "flagged 1"))
    assert in_force(agent) == []


def test_a_protected_file_that_is_changed_back_is_no_longer_broken(owner, repo):
    owner.write("decision", "Leave it", checks=[{"protect": True, "paths": ["app.py"]}])
    repo.commit("Change it")
    owner.sync()
    assert "Rules that are broken now" in owner.page()

    repo.git("revert", "HEAD")
    owner.sync()

    assert "Rules that are broken now" not in owner.page()


def test_a_breach_stands_again_when_its_exception_ends(owner, breached):
    for paths, is_broken in [("src/a.py", False), ("", True)]:
        owner.open("records/D-1/checks/1/").press("Save", except_paths=paths)
        run_jobs()
        assert ("Rules that are broken now" in owner.page()) == is_broken


def test_an_old_line_is_no_breach_when_a_branch_that_merged_it_lands(owner, repo):
    repo.git("branch", "side")
    repo.commit_all("Old", {"old.py": "print(1)\n"})
    owner.write("decision", "Never print", checks=[PRINT])
    repo.git("switch", "side")
    repo.commit("Work")
    repo.git("merge", "--no-edit", "main")
    repo.git("switch", "main")

    repo.git("merge", "side")
    owner.sync()

    assert "Rules that are broken now" not in owner.page()


@pytest.mark.parametrize(
    "away", ["git stash -u", "git add src; git commit -m Own; git switch main"]
)
@pytest.mark.slow
def test_a_warning_stands_while_the_work_is_on_a_branch_or_in_a_stash(
    away, owner, agent, repo, rule, machine
):
    talk = machine.conversation()
    talk.start()
    talk.run("git switch -c side; mkdir src; echo 'print(1)' > src/a.py")
    talk.end()

    talk.run(away)
    owner.sync()

    assert "D-1 is still broken in src/a.py" in agent.brief().text
