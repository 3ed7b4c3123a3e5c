"""An exception for a path: asked for in one line, and accepted from a card that shows no more."""

import shlex

import pytest

from hark.server.records.models import Record

CHECKS = [{"forbid": r"print\("}, {"protect": True, "paths": ["db/"], "except_paths": ["db/x"]}]


@pytest.fixture
def rule(owner):
    owner.write("decision", "Use the logger for output")
    return owner.write("convention", "Use the logger", rationale="Logs are kept", checks=CHECKS)


def excepted():
    rule = Record.objects.get(kind="convention")
    return [check.get("except_paths", []) for check in rule.revision.checks]


def refusal(machine, path):
    talk = machine.conversation()
    talk.start()
    return talk.before_tool("Write", {"file_path": path, "content": "print(1)\n"})


@pytest.mark.many_cases
@pytest.mark.parametrize("path", ["cli.py", "tools/it's a $(touch x) cli.py"])
def test_a_refusal_ends_with_the_command_that_asks(owner, machine, rule, path):
    program, *words, why = shlex.split(refusal(machine, path).splitlines()[-1])
    assert (program, words[:3], words[-1]) == ("hark", ["propose", "--revises", "C-1"], "--why")
    assert "Say why" in machine.hark(*words, why, exits=5)

    machine.hark(*words, "It writes to the terminal")
    assert "already recorded" in machine.hark(*words, "It writes to the terminal")
    assert "Hark refused" in refusal(machine, path)
    card = owner.open("review/")
    assert "Its checks would no longer hold in" in card
    assert "It writes to the terminal" in card
    assert not [
        words for words in ("print", "Loosens", "Logs are kept", "elates to") if words in card
    ]
    card.press("Accept")

    assert refusal(machine, path) == ""
    assert "Hark refused" in refusal(machine, f"elsewhere/{path}")
    assert Record.objects.get(kind="convention").revision.rationale == "Logs are kept"


def test_a_second_request_keeps_the_first(owner, agent, rule):
    agent.call("add_journal_entry", revises="C-1", except_paths=["a/"], rationale="One reason")
    why = "Another, with ghp_" + "a1B2" * 9
    agent.call("add_journal_entry", revises="C-1", except_paths="b/, c/", rationale=why)

    card = owner.open("review/")
    assert ("One reason\nAnother, with" in card, "ghp_a1B2" in card) == (True, False)
    card.press("Accept")
    assert excepted() == [["a/", "b/", "c/"], ["db/x", "a/", "b/", "c/"]]


def test_a_rejected_request_gets_the_same_answer_again(owner, agent, rule):
    asked = {"revises": "C-1", "except_paths": ["a/"], "rationale": "A reason"}
    owner.reject(agent.call("add_journal_entry", **asked), "Use the logger there too")

    again = agent.call("add_journal_entry", **asked)
    assert agent.call("list_candidates")["entries"] == []
    assert "Use the logger there too" in again.text


def test_a_request_that_does_more_is_shown_whole(owner, agent, rule):
    asked = {"except_paths": ["a/"], "rationale": "A reason", "checks": CHECKS[:1]}
    agent.call("add_journal_entry", revises="C-1", **asked)

    card = owner.page("review/")
    assert "Drops a check in force" in card
    assert "A reason" in card


def test_a_request_that_cannot_be_met_names_the_cause(owner, agent, machine, rule):
    owner.write("decision", "Use pnpm", checks=[{"forbid_command": "npm"}])
    owner.write("decision", "No prints", checks=[{"forbid": "print", "except_paths": ["a/"]}])
    asked = {"except_paths": ["a/"], "rationale": "A reason"}
    causes = {"D-1": "no check of files", "D-2": "no check of files", "D-3": "already leave out a/"}
    for ref, cause in causes.items():
        assert cause in agent.refused("add_journal_entry", revises=ref, **asked)
    assert "needs revises" in agent.refused("add_journal_entry", kind="note", title="A", **asked)
    assert "needs --revises" in machine.hark("propose", "--revises=C-1", "--except=a/", exits=2)

    talk = machine.conversation()
    talk.start()
    assert talk.before_command("npm install").endswith("ask the user.")


def test_a_breach_has_a_button(team, owner, repo, rule):
    repo.commit_all("Add tools", {"a.py": "print(1)\n", "tools/b.py": "print(2)\n"})
    owner.sync()

    page = team.person("member").open("records/C-1/")
    assert "A reviewer decides" in page.press("Ask for the exception", reason="It is a script")
    assert excepted() == [[], ["db/x"]]
    owner.open("review/").press("Accept")
    assert excepted()[0] == ["./a.py"]

    page = owner.open("records/C-1/")
    assert "now leave out tools/b.py" in page.press("Make the exception", reason="So is this")
    assert excepted()[0] == ["./a.py", "tools/b.py"]
    assert "Make an exception" not in owner.page("records/C-1/")
