"""`hark check` with checks, in a real repository."""

import json
from pathlib import Path

import pytest

from tests.machine import Machine

CASES = json.loads(Path(__file__).with_name("cases.json").read_text())
PRINT = {"forbid": r"\bprint\(", "message": "Use the logger."}


def places(result):
    return [[each["path"], each["line"]] for each in result["findings"]]


@pytest.fixture
def alone(tmp_path, checkout):
    """A machine with no login and no project."""
    return Machine(tmp_path / "elsewhere", checkout.path)


@pytest.fixture
def exported(owner, machine, checkout):
    owner.write("decision", "Log, and never print", checks=[PRINT], scope_paths=["src/**"])
    machine.hark("pull")
    checkout.commit_all("Commit the record", {"src/a.py": "print(0)\n"})
    checkout.git("switch", "--create", "feature")


@pytest.mark.parametrize("case", CASES, ids=[case["name"] for case in CASES])
@pytest.mark.many_cases
def test_each_case_gives_its_findings(case, alone, checkout):
    document = {
        "version": 1,
        "rules": [{"ref": "D-1", "title": "A rule", "checks": case["checks"]}],
    }
    hark = {".hark/project": "V-001\n", ".hark/checks.json": json.dumps(document)}
    checkout.commit_all("Before", case["before"] | hark)
    checkout.write(dict.fromkeys(case["before"]) | case["after"])
    assert places(alone.json("check")) == case["findings"]
    checkout.commit_all("After")
    assert places(alone.json("check", "--history=1")) == case["findings"]


@pytest.mark.parametrize(
    "cheat",
    [
        {".hark/checks.json": None},
        {".hark/checks.json": '{"version": 1, "rules": []}'},
        {".hark/project": "V-002\n", ".gitattributes": "*.py binary\n"},
        dict.fromkeys([".hark/checks.json", ".hark/project", ".hark/DECISIONS.md"]),
    ],
)
@pytest.mark.many_cases
def test_a_change_cannot_write_its_own_rules(cheat, exported, machine, alone, checkout):
    checkout.commit_all("Cheat", {"src/a.py": "print(0)\nprint(1)\n"} | cheat)
    finding = {"ref": "D-1", "path": "src/a.py", "line": 2, "message": "Use the logger."}
    assert machine.json("check", "--fail", exits=1)["findings"] == [finding]
    result = alone.json("check", "--fail", exits=1)
    assert result["findings"] == [finding]
    assert "Read .hark/checks.json and .hark/DECISIONS.md at main" in result["note"]


@pytest.mark.parametrize("damage", ["", "\n", "{", '{"version": 1}'])
@pytest.mark.many_cases
def test_a_damaged_file_at_the_base_passes_nothing(damage, exported, alone, checkout):
    checkout.commit_all("Damage", {".hark/checks.json": damage})
    checkout.write({"src/b.py": "print(1)\n"})

    result = alone.json("check", "--base=HEAD")
    assert (places(result), "is not what Hark" in result["note"]) == ([["src/b.py", 1]], True)

    checkout.git("switch", "--force", "main")
    checkout.write({".hark/checks.json": damage})
    checkout.git("commit", "--all", "--amend", "--no-edit")
    assert "No earlier version" in alone.hark("check", exits=2)


@pytest.mark.slow
def test_what_hark_last_wrote_is_enforced_until_an_edit_is_accepted(
    exported, owner, machine, alone, checkout
):
    def check(files):
        checkout.commit_all("Change the rules", files)
        checkout.write({"src/b.py": "print(1)\n"})
        result = alone.json("check", "--base=HEAD")
        checkout.write({"src/b.py": None})
        return len(result["findings"]), "is not what Hark last wrote" in result["note"]

    name = ".hark/checks.json"
    first = checkout.read(name)
    assert check({name: json.dumps(json.loads(first), sort_keys=True)}) == (1, False)
    assert machine.json("pull")["files"][name] == "unchanged"
    assert machine.json("check")["note"] is None

    block = checkout.read("AGENTS.md").replace("More rules", "No rules")
    assert check({name: first.replace("bprint", "bnothing"), "AGENTS.md": block}) == (1, True)
    note = machine.json("check")["note"]
    assert note.startswith(f"This change edits {name} and Hark's block in AGENTS.md by hand.")
    assert check({name: None}) == (1, True)

    owner.submit("records/D-1/retire/", revision=1)
    machine.hark("pull")
    assert json.loads(checkout.read(name))["rules"] == []
    assert check({}) == (0, False)
    assert check({name: first}) == (0, True)  # an earlier export, with its valid checksum
    assert check({name: json.dumps(json.loads(first)), ".hark/project": "V-002"}) == (1, False)


def test_without_a_checksum_in_its_history_the_file_at_the_base_holds(alone, checkout):
    def document(check):
        return json.dumps({"version": 1, "rules": [{"ref": "D-1", "checks": [check]}]})

    checkout.commit_all("Forbid", {".hark/project": "V-001", ".hark/checks.json": document(PRINT)})
    checkout.commit_all("Allow", {".hark/checks.json": document({"forbid": "input"})})
    checkout.commit_all("Damage", {".hark/checks.json": "{"})
    checkout.write({"a.py": "print(1)\ninput()\n"})
    result = alone.json("check")
    assert (places(result), "last readable" in result["note"]) == ([["a.py", 2]], True)


@pytest.mark.parametrize("command", ["merge", "merge --squash", "cherry-pick"])
@pytest.mark.many_cases
def test_a_merge_is_blamed_only_for_lines_that_neither_parent_has(
    command, exported, alone, checkout
):
    checkout.commit_all("Ours", {"src/a.py": "print(0)\nprint('ours')\n"})
    checkout.git("switch", "main")
    checkout.commit_all("Theirs", {"src/a.py": "print(0)\nprint('theirs')\n"})
    checkout.git("switch", "feature")
    checkout.git(*command.split(), "main", check=False)
    both = "print(0)\nprint('ours')\nprint('theirs')\n"

    for text, expected in [(both, []), (f"{both}print('new')\n", [["src/a.py", 4]])]:
        checkout.write({"src/a.py": text})
        checkout.git("add", "src/a.py")
        assert places(alone.json("check", "--staged")) == expected


def test_a_report_holds_all_that_fails_the_job_and_is_no_change_itself(owner, machine, checkout):
    owner.write("decision", "Use Stripe", rejected_alternatives=["Adyen: higher fees"])
    owner.write("decision", "No new JSON", checks=[{"forbid_new": True, "paths": ["*.json"]}])
    checkout.write({"pay.py": "import adyen\n"})
    script = f"{machine.programs}/hark check --format gitlab --fail > hark.json"

    job = machine.run("/bin/sh", "-c", script)

    [issue] = json.loads(checkout.read("hark.json"))
    assert (job.returncode, issue["severity"], issue["check_name"]) == (1, "minor", "D-1")
    assert "pay.py:1 names what D-1 rejected" in job.stderr
    checkout.write({"hark.json": None, "data.json": "{}"})
    [run] = json.loads(machine.hark("check", "--format=sarif"))["runs"]
    assert sorted(each["level"] for each in run["results"]) == ["error", "warning"]
    assert all(rule["help"]["text"] for rule in run["tool"]["driver"]["rules"])


def test_staged_reads_the_index_and_not_what_a_merge_brings(exported, machine, checkout):
    checkout.git("switch", "main")
    checkout.commit_all("Theirs", {"src/theirs.py": "print(1)\n"})
    checkout.git("switch", "feature")
    checkout.git("merge", "--no-ff", "--no-commit", "main")
    checkout.write({"src/b.py": "\nprint(2)\n"})
    checkout.git("add", "src/b.py")
    checkout.write({"src/b.py": "mended\n", "src/c.py": "print(3)\n"})
    assert places(machine.json("check", "--staged")) == [["src/b.py", 2]]
    assert "only one of" in machine.hark("check", "--staged", "--base=main", exits=2)


def test_history_tries_a_pending_rule_or_a_file(agent, machine, alone, checkout, tmp_path):
    first = checkout.commit_all("One", {"a.py": "print(1)\n"})
    checkout.git("switch", "--create", "side")
    second = checkout.commit_all("Two", {"b.py": "\nprint(2)\n"})
    checkout.git("switch", "main")
    checkout.git("merge", "--no-ff", "side", "--message=Merge")
    agent.write("convention", "Never print", checks=[PRINT])
    result = machine.json("check", "--history=50", "--rule=C-1")
    assert [(each["commit"], each["line"]) for each in result["findings"]] == [
        (second, 2),
        (first, 1),
    ]
    assert (result["commits"], result["note"]) == (3, "Revision 1 of C-1 is not in force.")

    checkout.write({".hark/project": None})
    file = tmp_path / "mine.json"
    file.write_text(json.dumps([PRINT]), encoding="utf-16")
    text = alone.hark("check", "--history=1", f"--checks={file}")
    assert f"Broken at {second[:8]} b.py:2: Use the logger.\n    | print(2)" in text
    file.write_text(r'[{"forbid": "\d"}]')
    assert "is written \\\\" in alone.hark("check", f"--checks={file}", exits=2)

    shallow = tmp_path / "shallow"
    checkout.git("clone", "--depth=1", checkout.path.as_uri(), shallow)
    file.write_text(json.dumps([PRINT]))
    assert (
        Machine(alone.home, shallow).json("check", "--history=9", f"--checks={file}")["commits"]
        == 0
    )


def test_trying_a_rule_swallows_no_verdict(owner, machine):
    owner.write("decision", "Never print", checks=[PRINT])
    owner.reject(machine.json("propose", "Use tabs"), "Spaces won")
    assert "Spaces won" in machine.run("hark", "check", "--rule=D-1").stderr


def test_the_base_is_origins_master_where_no_head_of_origin_is_known(alone, checkout, tmp_path):
    (tmp_path / "mine.json").write_text(json.dumps([PRINT]))
    checkout.git("branch", "--move", "master")
    checkout.git("update-ref", "refs/remotes/origin/master", "HEAD")
    checkout.commit_all("Not pushed", {"a.py": "print(1)\n"})
    assert places(alone.json("check", f"--checks={tmp_path}/mine.json")) == [["a.py", 1]]


def test_the_forges_formats(exported, machine, checkout):
    checkout.write({"src/é, b.py": "print(1)\n" * 12})
    lines = machine.hark("check", "--format=github").splitlines()
    errors = [line for line in lines if line.startswith("::error")]
    assert errors[0].startswith("::error file=src/é%2C b.py,line=1,title=D-1::D-1 Log, and never")
    assert errors[9:] == ["::error title=Hark::And 3 more, in this step's log."]
    assert "|   Broken at src/é, b.py:12: Use the logger." in lines

    [run] = json.loads(machine.hark("check", "--format=sarif"))["runs"]
    assert [rule["id"] for rule in run["tool"]["driver"]["rules"]] == ["D-1"]
    assert run["results"][1]["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "src/%C3%A9%2C%20b.py"},
        "region": {"startLine": 2},
    }

    issues = json.loads(machine.hark("check", "--format=gitlab"))
    assert issues[1]["location"] == {"path": "src/é, b.py", "lines": {"begin": 2}}
    assert len({issue["fingerprint"] for issue in issues}) == 12


def test_a_project_in_a_folder_of_its_repository(owner, machine, checkout):
    owner.write("decision", "Never print", checks=[PRINT], scope_paths=["src/**"])
    checkout.commit_all("Move in", {".hark/project": None, "app/.hark/project": owner.team.code})
    checkout.write({"app/src/a.py": "print(1)\n", "src/b.py": "print(2)\n"})
    machine.folder = checkout.path / "app"
    assert places(machine.json("check")) == [["src/a.py", 1]]
    assert "::error file=app/src/a.py,line=1" in machine.hark("check", "--github")
    checkout.git("add", "--all")
    as_in_a_worktrees_hook = {"GIT_DIR": str(checkout.path / ".git")}
    assert places(machine.json("check", "--staged", **as_in_a_worktrees_hook)) == [["src/a.py", 1]]


def test_the_old_warning_needs_a_name_that_the_code_did_not_use(owner, machine, checkout):
    rejected = [
        "Celery: heavy",
        "Raw SQL",
        "Do nothing",
        "Keep each file in one big folder",
        "Redis",
    ]
    owner.write("decision", "Queue jobs in the database", rejected_alternatives=rejected)
    checkout.commit_all("Cache", {f"{name}.py": "import redis\n" for name in "abc"})
    code = "redis.get()\nsql = raw\n# do nothing, keep each file in one big folder\n"
    code += "import celery\ncelery()\n"
    checkout.write({"new.py": code, "notes.md": "Celery\n"})
    [warning] = machine.json("check")["warnings"]
    assert (warning["line"], warning["alternative"]) == (4, "Celery: heavy")
