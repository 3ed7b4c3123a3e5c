"""Checks before an edit, before a command and at the stop, through the real hook."""

import re

import pytest

from tests.journeys.harness import free_port
from tests.machine import RECORDINGS
from tests.repo import Repo

PRINT = {"forbid": r"\bprint\(", "message": "Use the logger."}
OLD = "print('old')\nx = 1\nx = 1\n"


def patch(*lines):
    return "\n".join(["*** Begin Patch", *lines, "*** End Patch"])


def replacing(harness, old, new, path="src/a.py"):
    hunk = patch(
        f"*** Update File: {path}", "@@", f"-{old}", *(f"+{line}" for line in new.split("\n"))
    )
    snake = {"file_path": path, "old_string": old, "new_string": new}
    return {
        "claude-code": ("Edit", snake),
        "codex": ("apply_patch", {"command": hunk}),
        "cursor": ("Write", snake),
        "gemini": ("replace", snake),
        "opencode": ("edit", {"filePath": path, "oldString": old, "newString": new}),
    }[harness]


def write(talk, path, content):
    return talk.before_tool("Write", {"file_path": path, "content": content})


@pytest.fixture
def rules(owner, machine, checkout):
    directive = "Send all output to the logger."
    owner.write(
        "decision", "Never print", directive=directive, checks=[PRINT], scope_paths=["src/"]
    )
    owner.write(
        "convention",
        "Leave what is released or generated",
        checks=[
            {"protect": True, "paths": ["migrations/"]},
            {"protect": True, "paths": ["*.lock"], "edit_only": True},
            {"together": ["docs/"], "paths": ["api/"]},
            {"forbid_command": "pip install"},
        ],
    )
    checkout.commit_all("Begin", {"src/a.py": OLD, "migrations/1.sql": "one\n", "uv.lock": "1\n"})


@pytest.fixture
def talk(rules, machine):
    talk = machine.conversation()
    talk.start()
    return talk


@pytest.mark.parametrize("harness", RECORDINGS)
@pytest.mark.many_cases
def test_each_harness_is_stopped_only_for_what_breaks_a_check(
    harness, rules, owner, machine, checkout, server
):
    talk = machine.conversation(harness)
    talk.start()
    for _ in range(2):
        refusal = talk.before_tool(*replacing(harness, "print('old')", "print('old')\nprint(zq)"))
        assert "[Decided] D-1 Decision: Never print\n  Directive: Send all output" in refusal
        assert "Broken at src/a.py:2, by “print(zq)”: Use the logger." in refusal
        assert refusal.endswith('hark propose --revises D-1 --except src/a.py --why "…"')
    assert talk.before_tool(*replacing(harness, "print('old')", "print('new')  # print(")) == ""
    assert "Broken by “pip install zq”" in talk.before_command("cd src && pip install zq")
    assert talk.before_command("echo pip install") == ""
    assert talk.stop() == ""

    checkout.write({"src/b.py": "print(zq)\n", "uv.lock": "2\n"})
    sent_back = talk.stop()
    assert "Broken at src/b.py:1" in sent_back
    assert "uv.lock" not in sent_back
    checkout.write({"src/b.py": "\n  print(zq)\n"})
    assert talk.stop() == ""
    talk.end()

    assert b"zq" not in b"".join(server.sent)
    assert "D-1 is still broken in src/b.py" in owner.agent().brief().text
    page = owner.page("records/D-1/")
    assert "Stopped an agent at an edit or a command twice" in page
    assert "Stopped an agent from finishing once" in page
    assert "Stopped an agent 3 times" in owner.page("rules/")
    assert re.findall(r"<dt>Stopped by a check</dt><dd[^>]*>(.*?)<", owner.page()) == ["4"]


def test_a_complying_edit_is_told_the_rule_once_and_not_stopped(talk, machine):
    assert talk.before_edit("src/a.py", ("one", "old")).json == {}  # its start told the rule
    talk = machine.conversation(name="untold")
    told = talk.before_edit("src/a.py", ("one", "old"))
    assert (told.refusal, "Send all output to the logger." in told.context) == ("", True)
    assert talk.before_edit("src/a.py", ("one", "old")).json == {}


def test_the_file_is_worked_out_from_each_kind_of_edit(talk, machine, checkout):
    checkout.write({"src/a.py": OLD.replace("\n", "\r\n")})
    twice = {"file_path": "src/a.py", "old_string": "x = 1\n", "new_string": "print(x)\n"}
    assert talk.before_tool("Edit", twice) == ""  # ambiguous, so the tool itself fails
    assert "src/a.py:3" in talk.before_tool("Edit", twice | {"replace_all": True})
    steps = [
        {"old_string": "'old')", "new_string": "'old')\ny"},
        {"old_string": "y", "new_string": "print()"},
    ]
    assert "src/a.py:2" in talk.before_tool("MultiEdit", {"file_path": "src/a.py", "edits": steps})
    assert "src/n.py:1" in talk.before_tool(
        "Edit", {"file_path": "src/n.py", "old_string": "", "new_string": "print()"}
    )
    assert "migrations/1.sql" in talk.before_tool(
        "NotebookEdit", {"notebook_path": "migrations/1.sql"}
    )
    assert write(talk, "api/a.py", "x") == write(talk, "../outside.py", "print(1)") == ""
    assert "by hand" in write(talk, "uv.lock", "2\n")
    assert "Hark writes .hark/checks.json" in write(talk, ".hark/checks.json", "{}")
    cursor = machine.conversation("cursor", "two")
    assert "migrations/1.sql" in cursor.before_tool("Delete", {"path": "migrations/1.sql"})


@pytest.mark.parametrize(
    ("lines", "place"),
    [
        (["*** Add File: src/n.py", "+", "+print(1)"], "src/n.py:2"),
        (["  *** Add File: src/n.py", "+print(1)"], "src/n.py:1"),
        (["*** Add File: a.txt", "+a", "\t*** Add File: src/n.py", "+print(1)"], "src/n.py:1"),
        (["*** Update File: src/a.py", "@@ x = 1", "-x = 1", "+print(1)"], "src/a.py:3"),
        (
            ["*** Update File: src/a.py", "@@", "-x = 1 ", "+print(1)", "*** End of File"],
            "src/a.py:3",
        ),
        (["*** Update File: src/a.py", "@@", "+print(1)"], "src/a.py:4"),
        (["*** Update File: src/a.py", "@@", "-not there", "+print(1)"], None),
        (["*** Update File: src/a.py", "*** Move to: src/b.py", "@@", "-x = 1", "+x = 2"], None),
        (["*** Update File: migrations/1.sql", "*** Move to: 1.sql"], "migrations/1.sql"),
        (["*** Delete File: src/a.py", "*** Add File: src/b.py", "+print('old')"], None),
    ],
)
@pytest.mark.many_cases
def test_a_patch_is_applied_as_its_tool_would(lines, place, rules, machine):
    talk = machine.conversation("codex")
    talk.start()
    refusal = talk.before_tool("apply_patch", {"command": patch(*lines)})
    assert f"Broken at {place}" in refusal if place else refusal == ""


def test_an_agent_may_undo_its_work_and_edit_what_it_has_just_made(talk, checkout):
    checkout.write({"migrations/1.sql": "changed\n", "migrations/2.sql": "two\n"})
    assert write(talk, "migrations/2.sql", "mended\n") == ""
    assert write(talk, "migrations/1.sql", "one\n") == ""
    assert "migrations/1.sql" in write(talk, "migrations/1.sql", "again\n")


def test_it_works_with_the_server_down_and_not_with_the_guard_off(talk, machine, server, checkout):
    url = f"http://127.0.0.1:{free_port()}"
    [cache] = machine.state.glob("projects/*")
    cache.rename(cache.with_name(cache.name.replace(server.url[-5:], url[-5:])))
    machine.configure(server=url)
    assert "Broken at" in write(talk, "src/n.py", "print(1)")
    machine.configure(guard="off")
    checkout.write({"src/n.py": "print(1)"})
    assert (
        write(talk, "src/m.py", "print(1)")
        == talk.before_command("pip install")
        == talk.stop()
        == ""
    )


def test_what_was_there_at_the_start_is_not_the_agents(rules, machine, checkout):
    checkout.write({"src/mine.py": "print(1)\n", "migrations/1.sql": None, "api/a.py": "x\n"})
    talk = machine.conversation()
    talk.start()
    assert talk.stop() == ""
    checkout.commit_all("Commit the user's work", {"src/mine.py": "print(1)\nprint(2)\n"})
    talk.start(source="compact")
    assert [line for line in talk.stop().splitlines() if "Broken" in line] == [
        "  Broken at src/mine.py:2, by “print(2)”: Use the logger."
    ]


LONG = "".join(f"line{number} = 1\n" for number in range(20))


@pytest.mark.parametrize(
    "arrival",
    [
        ["merge", "--no-edit", "other"],
        ["rebase", "other"],
        ["pull", "--rebase", ".", "other"],
        ["cherry-pick", "other"],
    ],
)
@pytest.mark.many_cases
def test_what_git_brings_in_is_not_the_agents(arrival, rules, machine, checkout):
    checkout.commit_all("Grow", {"src/a.py": LONG})
    checkout.git("switch", "--create", "other")
    theirs = {"src/a.py": f"print(1)\n{LONG}", "migrations/1.sql": "2\n", "api/a.py": "x\n"}
    checkout.commit_all("Theirs", theirs)
    checkout.git("switch", "main")
    talk = machine.conversation()
    talk.start()
    checkout.commit_all("Own", {"src/a.py": f"{LONG}print(2)\n"})
    checkout.git(*arrival)
    assert [line for line in talk.stop().splitlines() if "Broken" in line] == [
        "  Broken at src/a.py:22, by “print(2)”: Use the logger."
    ]


def test_a_switch_an_amend_and_a_conflict(rules, machine, checkout):
    checkout.git("switch", "--create", "other")
    checkout.commit_all("Theirs", {"src/a.py": "print(1)\n", "migrations/2.sql": "two\n"})
    checkout.git("switch", "main")
    checkout.commit_all("The user's", {"src/a.py": "print(2)\nprint(3)\n"})
    talk = machine.conversation()
    talk.start()
    checkout.git("commit", "--amend", "--message=Reworded")
    checkout.git("reset", "--soft", "HEAD^")
    assert talk.stop() == ""
    checkout.commit_all("Again")
    checkout.git("merge", "other", check=False)
    assert talk.stop() == ""
    checkout.git("merge", "--abort")
    checkout.git("switch", "other")
    assert talk.stop() == ""
    checkout.write({"migrations/2.sql": "changed\n"})
    assert "Broken at migrations/2.sql" in talk.stop()


def test_an_agent_that_keeps_breaking_a_rule_can_still_stop(talk, checkout):
    answers = []
    for number in range(4):
        checkout.write({"src/n.py": f"print({number})\n"})
        answers.append(bool(talk.stop()))
    assert answers == [True, True, True, False]


def test_the_handoff_has_only_what_remains(talk, checkout, owner):
    checkout.write({"src/n.py": "print(1)\n", "api/a.py": "x\n"})
    assert "api/a.py" in talk.stop()
    checkout.write({"src/n.py": None})
    talk.step("end")
    assert owner.agent().read("H-1")["watch_out_for"] == "C-1 is still broken in api/a.py"


def test_an_agents_own_handoff_gains_the_warning(talk, machine, checkout, owner):
    checkout.write({"src/n.py": "print(1)\n"})
    machine.hark("handoff", "Added n", "--watch-out=It is slow")
    talk.end()
    [handoff] = owner.agent().call("list_journal_entries", kind="handoff", status="all")["entries"]
    assert handoff["watch_out_for"] == "It is slow\nD-1 is still broken in src/n.py"


def test_the_monitor_tool_runs_commands_too(talk):
    assert "pip install x" in talk.before_tool("Monitor", {"command": "pip install x | tail"})


def test_when_the_person_is_asked_the_model_is_told_the_rule_too(talk, machine):
    machine.configure(guard="ask")
    arguments = {"file_path": "src/n.py", "content": "print(1)"}

    reply = talk.step("before_edit", tool_name="Write", tool_input=arguments)

    assert reply.decision == "ask"
    assert all("Send all output to the logger." in each for each in (reply.refusal, reply.context))


@pytest.mark.parametrize("harness", ["claude-code", "codex"])
def test_a_subagent_starts_with_the_rules(harness, rules, machine):
    talk = machine.conversation(harness)
    talk.start()

    reply = talk.step("start", hook_event_name="SubagentStart", agent_id="a1")

    assert reply.json["hookSpecificOutput"]["hookEventName"] == "SubagentStart"
    assert "Send all output to the logger." in reply.context


def test_a_patch_is_checked_in_each_repository_that_it_touches(rules, owner, machine, tmp_path):
    other = Repo(tmp_path / "web")
    other.commit_all("Begin", {".hark/project": owner.team.code})
    machine.vouch_for(other.path, owner.team.code)
    talk = machine.conversation("codex")
    talk.start()

    both = patch("*** Add File: src/n.py", "+x = 1", "*** Add File: ../web/src/w.py", "+print(1)")

    assert "Broken at src/w.py:1" in talk.before_tool("apply_patch", {"command": both})


def test_a_conversation_that_is_closed_later_is_not_blamed_for_what_others_did_meanwhile(
    talk, machine, checkout, owner
):
    checkout.write({"src/own.py": "print(1)\n"})
    assert talk.stop()
    interrupted = machine.conversation(name="interrupted")
    interrupted.start()
    assert interrupted.stop() == ""
    interrupted.run("echo 'print(2)' > src/theirs.py")

    talk.step("end")
    interrupted.step("end")

    assert [owner.agent().read(ref)["watch_out_for"] for ref in ("H-1", "H-2")] == [
        "D-1 is still broken in src/own.py",
        "D-1 is still broken in src/theirs.py",
    ]
