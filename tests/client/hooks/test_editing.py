import pytest

from tests.cast import at_once


@pytest.fixture
def talk(owner, machine):
    owner.write("decision", "Keep the provider", scope_paths=["pay/**"])
    owner.write("non_goal", "No currencies", scope_paths=["*.py"])
    owner.write("convention", "Use tabs", scope_paths=["**"])
    machine.conversation(name="earlier").start()  # which fills the cache
    return machine.conversation()  # it has been told nothing


def test_all_covering_rules_come_together_and_once_in_each_conversation(machine, talk):
    assert talk.before_edit("docs/a.md").refusal == ""
    refusal = talk.before_edit("pay/api.py").refusal
    assert all(each in refusal for each in ("D-1", "NG-1", "repeat it", "ask the user"))
    assert talk.before_edit("pay/other.py").refusal == ""
    assert "NG-1" in machine.conversation(name="two").before_edit("app.py").refusal


def test_of_parallel_edits_one_is_stopped(talk):
    replies = at_once(talk.before_edit, [f"pay/{number}.txt" for number in range(6)])
    assert sum(bool(reply.refusal) for reply in replies) == 1


@pytest.mark.parametrize(
    ("setting", "harness", "decision"),
    [("ask", "claude-code", "ask"), ("ask", "codex", "deny"), ("off", "claude-code", "")],
)
def test_the_setting(machine, talk, setting, harness, decision):
    machine.configure(guard=setting)
    assert machine.conversation(harness, "two").before_edit("pay/a.txt").decision == decision


def test_harks_own_text_is_never_edited_but_the_rest_of_agents_md_is(machine, talk):
    machine.write(machine.folder / "AGENTS.md", "Our own words\n")
    machine.hark("pull")
    for _ in range(2):
        assert "hark propose" in talk.before_edit(".hark/DECISIONS.md").refusal
    assert "hark propose" in talk.before_edit("AGENTS.md", ("one", "Use tabs")).refusal
    assert talk.before_edit("AGENTS.md", ("one", "Our own words")).refusal == ""
    assert "hark propose" in machine.conversation("cursor").before_edit("AGENTS.md").refusal


def test_it_works_from_a_subfolder_and_in_a_worktree(machine, checkout, talk, tmp_path):
    machine.folder = checkout.path / "pay"
    machine.folder.mkdir()
    assert "D-1" in machine.conversation("codex", "two").before_edit("été.txt").refusal

    machine.folder = tmp_path / "work tree"
    checkout.git("worktree", "add", "-b", "refunds", machine.folder)
    assert "D-1" in machine.conversation(name="three").before_edit("pay/a.txt").refusal
    assert machine.conversation(name="four").before_edit("../elsewhere/a.py").refusal == ""


def test_it_works_from_above_the_project_and_among_several_roots(machine, talk, tmp_path):
    assert "D-1" in talk.step("before_edit", ("a.txt", "pay/a"), cwd=str(tmp_path)).refusal
    roots = [str(machine.home), str(machine.folder)]
    assert "D-1" in machine.conversation("cursor", "two").start(workspace_roots=roots)
