"""A whole conversation in each harness, from its recorded payloads."""

import json

import pytest

from hark.client.hooks.main import HARNESSES, respond
from hark.server.records.models import Record
from hark.server.work.models import Activity, Session
from tests.machine import PAYLOADS

SECRET = "ghp_" + "q7Zk2" * 8


@pytest.mark.parametrize("harness", HARNESSES)
@pytest.mark.many_cases
def test_a_conversation_is_briefed_guarded_and_handed_off(owner, machine, server, harness):
    owner.write("decision", "Use cents")
    owner.write("attempt", "Batching refunds", do_instead="Send them singly.")
    talk = machine.conversation(harness)

    assert "[Decided] D-1 Use cents" in talk.start()
    owner.write("attempt", "Caching exchange rates")
    machine.conversation(name="another").start()  # which refreshes the cache
    assert "Caching exchange rates" in talk.prompt("zqprompt: cache the exchange rates")
    owner.write("decision", "Keep the provider", rationale="Contract.", scope_paths=["pay/**"])
    machine.conversation(name="a third").start()
    refused = talk.before_edit("pay/api.py", ("two", "zqcontent"))
    assert "Keep the provider\n  Why: Contract." in refused.refusal
    assert refused.decision in ("deny", "")
    assert talk.before_edit("pay/api.py").refusal == ""
    talk.edited("pay/api.py", ("two", "zqcontent"))
    talk.ran(f"TOKEN={SECRET} pytest -k zqcommand", "failed")
    talk.step("commit", ("add-b", "zqoutput"))
    talk.end(
        f"Added refunds with {SECRET}.\n```py\nzqcode\n```\nNext steps:\n- Validate on staging"
    )

    handoff = Record.objects.get(kind="handoff").revision
    result = "unknown" if harness == "codex" else "failed"  # its payload has no exit code
    assert handoff.body.startswith("Added refunds with [redacted].\nEdited pay/api.py\nCommit ")
    assert handoff.body.endswith(f"Ran pytest: {result}")
    assert (handoff.what_changed, handoff.whats_next) == ("pay/api.py", "Validate on staging")
    assert (handoff.branch, handoff.client) == (
        "main",
        Session.objects.get(harness=harness, ending="handed_off").agent_name,
    )

    sent = b" ".join(server.sent).decode()
    assert "Added refunds" in sent
    assert "zq" not in sent
    assert "q7Zk2" not in sent
    assert str(machine.home.parent) not in sent
    kept = " ".join(file.read_text() for file in machine.state.rglob("*.json"))
    assert "zq" not in kept


@pytest.mark.parametrize("harness", HARNESSES)
def test_outside_a_project_every_recorded_payload_does_nothing(
    harness, tmp_path, monkeypatch, capsys
):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    recordings = list((PAYLOADS / harness).iterdir())
    for file in recordings:
        payload = json.loads(file.read_text().replace("/repo", str(tmp_path)))
        handler = {"handler": ".".join(file.stem.split(".")[:3]), "cwd": str(tmp_path)}
        reply = respond(harness, json.dumps(handler | payload).encode())
        assert reply in ({}, {"permission": "allow"}, {"continue": True})
    assert len(recordings) > 10
    assert (list(tmp_path.iterdir()), capsys.readouterr().err) == ([], "")


@pytest.mark.many_cases
@pytest.mark.parametrize("harness", HARNESSES)
def test_malformed_input_never_blocks_a_tool(machine, harness):
    talk = machine.conversation(harness)
    names = {"cursor": "preToolUse", "gemini": "BeforeTool"}
    mistyped = {"hook_event_name": names.get(harness, "PreToolUse"), "tool_input": 3, "input": []}
    for payload in [
        "",
        "not json",
        "[1]",
        "null",
        "[" * 100_000,
        mistyped | {"tool_name": "Write"},
    ]:
        assert talk.send(payload).json == ({"permission": "allow"} if harness == "cursor" else {})


def test_codex_has_its_exit_codes_in_the_transcript(machine):
    talk = machine.conversation("codex")
    item = {"payload": {"item": {"id": "call-1", "exit_code": 1}}}
    machine.write("transcript.jsonl", f"{json.dumps(item)}\n")
    talk.ran("npm test", tool_use_id="call-1", transcript_path="~/transcript.jsonl")
    talk.end()
    assert Activity.objects.get(kind="test").result == "failed"


@pytest.mark.parametrize("has_its_own_hooks", [True, False])
def test_cursor_running_claude_codes_hooks_too_makes_one_handoff(machine, has_its_own_hooks):
    cursor = machine.conversation("cursor")
    claude = machine.conversation("claude-code")
    if has_its_own_hooks:
        machine.write(".cursor/hooks.json", "hark-hook cursor")
    for recording in ["sessionStart", "postToolUse", "afterAgentResponse", "sessionEnd"]:
        payload = "\ufeff" + json.dumps(cursor.payload(recording))
        claude.send(payload)
        cursor.send(payload)
    assert (Session.objects.count(), Record.objects.count()) == (1, 1)
