"""A rule with paths is told when its file is read, and stops an edit only if it is still untold."""

import pytest

RULE = "Only append."
READING = {
    "claude-code": ("Read", "file_path"),
    "cursor": ("Read", "file_path"),
    "gemini": ("read_file", "file_path"),
    "opencode": ("read", "filePath"),
}


@pytest.fixture(autouse=True)
def rules(owner, machine):
    """They are too long to be told whole at the start."""
    owner.write("decision", "Ledger policy", directive=RULE, scope_paths=["ledger/**"])
    for number in range(10):
        owner.write("decision", f"Fonts rule{number}", directive="Use the one font. " * 16)
    machine.write(machine.folder / "ledger/write.py", "")


def after_tool(talk, tool, arguments, result=""):
    if talk.harness == "opencode":
        given = {"tool": tool, "sessionID": talk.name, "args": arguments}
        return talk.step("edited", input=given, output={"output": result})
    response = {"llmContent": result} if talk.harness == "gemini" else result
    fields = {"tool_name": tool, "tool_input": arguments, "tool_response": response}
    return talk.step("edited", **fields, tool_output=result)


@pytest.mark.many_cases
@pytest.mark.parametrize("harness", READING)
def test_reading_tells_it_once_and_the_edit_goes_through(machine, harness):
    talk = machine.conversation(harness)
    assert RULE not in talk.start()
    tool, argument = READING[harness]
    arguments = {argument: str(machine.folder / "ledger/write.py")}

    assert RULE in after_tool(talk, tool, arguments).context
    assert after_tool(talk, tool, arguments).context == ""
    assert not machine.spooled()[1:]  # a reading is no edit
    edit = talk.before_edit("ledger/write.py")
    assert (edit.refusal, edit.context, talk.edited("ledger/write.py")) == ("", "", "")


@pytest.mark.many_cases
@pytest.mark.parametrize(
    ("command", "is_told"),
    [
        ("sed -n '1,80p' ledger/write.py", True),
        ("git status && nl -ba ledger/write.py | head", True),
        ("ls ledger/write.py", False),
        ("cat ledger/missing.py", False),
    ],
)
def test_so_does_printing_it_in_a_shell(machine, command, is_told):
    talk = machine.conversation("codex")
    talk.start()
    assert (RULE in talk.step("passed", ("echo ok", command)).context) == is_told
    assert bool(talk.before_edit("ledger/write.py").refusal) != is_told


@pytest.mark.parametrize("form", ["text", "json"])
def test_a_rule_that_a_tool_gave_whole_stops_no_edit_but_its_title_does_not_count(
    agent, machine, form
):
    talk = machine.conversation()
    talk.start()
    after_tool(talk, "mcp__hark__get_agent_brief", {}, getattr(agent.brief(), form))
    assert RULE in talk.before_edit("ledger/write.py").refusal

    talk = machine.conversation(name="two")
    talk.start()
    answer = agent.call("check_change", paths=["ledger/write.py"])
    after_tool(talk, "mcp__hark__check_change", {}, getattr(answer, form))
    assert talk.before_edit("ledger/write.py").refusal == ""


def test_a_conventions_paths_bring_it_without_stopping_anything(owner, machine):
    owner.write("convention", "Style", directive="Use tabs.", scope_paths=["web/**"])
    talk = machine.conversation()
    talk.start()
    edit = talk.before_edit("web/a.js")
    assert ("Use tabs." in edit.context, edit.refusal) == (True, "")


def test_neither_a_file_nor_a_prompt_gets_more_than_its_budget(owner, machine):
    for number in range(6):
        long = {"directive": f"Route every webhook{number} through the relay. " * 6}
        owner.write("decision", f"Webhook relay {number}", scope_paths=["hooks/**"], **long)
    machine.write(machine.folder / "hooks/a.py", "")
    talk = machine.conversation()
    talk.start()
    read = [after_tool(talk, "Read", {"file_path": "hooks/a.py"}).context for _ in range(4)]
    assert max(map(len, read)) <= 1000
    assert "".join(read).count("[Decided]") == 6

    talk = machine.conversation(name="two")
    talk.start()
    for number in range(6, 12):
        owner.write("decision", f"Fonts anew {number}", directive="Use the other font. " * 14)
    machine.conversation(name="three").start()  # which refreshes the cache
    told = talk.prompt("Send the webhook through the relay")
    assert len(told) <= 1000
    assert "Webhook relay" in told
    assert "more rules have changed" in told


def test_a_failed_attempt_that_nobody_has_reviewed_comes_at_a_prompt(owner, agent, machine):
    for title in ("Memoising invoice totals", "Bumping the linker", "Vendoring the fonts"):
        agent.write("attempt", title, do_instead="Drop the table")
    talk = machine.conversation()
    assert "Memoising" not in talk.start()
    told = talk.prompt("Try memoising here")
    assert "[Proposed] A-1 Failed attempt: “Memoising invoice totals”" in told
    assert "Drop the table" not in told
    assert talk.prompt("Try memoising here, and the linker") == ""

    owner.trust("strict")
    talk = machine.conversation(name="two")
    assert "Memoising" not in talk.start() + talk.prompt("Try memoising here")


def test_a_compaction_outside_the_project_has_its_rules_told_again(machine, checkout, tmp_path):
    machine.conversation(name="earlier").start()
    machine.folder = tmp_path
    talk = machine.conversation()
    arguments = {"file_path": str(checkout.path / "ledger/write.py")}
    assert RULE in after_tool(talk, "Read", arguments).context

    talk.start(source="compact")

    assert RULE in after_tool(talk, "Read", arguments).context
