"""A message that begins `team rule:` or `team decision:` is proposed by the prompt hook."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hark.client.hooks.team_rules import read_team_rule
from hark.common.errors import Invalid
from hark.server.records.models import Record, Revision
from hark.server.work.models import Saying
from tests.cast import at_once, ok
from tests.machine import RECORDINGS

PNPM = "team rule: use pnpm, never npm, because npm rewrites the lockfile"


def texts():
    revisions = Revision.objects.exclude(record__kind="handoff").order_by("created_at")
    return list(revisions.values_list("title", "rationale"))


@pytest.mark.many_cases
@pytest.mark.parametrize("harness", RECORDINGS)
def test_the_person_gets_a_link_and_the_agent_a_ref(owner, machine, harness):
    reply = machine.conversation(harness).say(PNPM)

    rule = Record.objects.get()
    assert (rule.ref, rule.acceptance) == ("C-1", "proposed")
    assert texts() == [("use pnpm, never npm", "npm rewrites the lockfile")]
    line = f"Hark proposed it as C-1. Review it: {rule.url}"
    assert line in reply.context if harness == "cursor" else reply.notice == line
    assert "add_journal_entry revises=C-1" in reply.context
    card = owner.page("records/C-1/")
    assert "<bdi>Test Owner</bdi> typed this" in card
    assert "Hark cannot verify that." in card


def test_no_other_word_of_any_prompt_reaches_the_server_or_the_disk(machine, server):
    talk = machine.conversation()
    talk.start()
    for prompt in (
        "zqfirst is the task",
        "zqbefore team rule: zqinside",
        " team rule: zqindented",
        "zqline\nteam rule: zqsecondline",
        "team rules: zqplural",
        "TEAM DECISION: we keep zqsent,\r\nand zqwrapped\r\n \r\nzqlater\nteam rule: zqagain",
        "team rule: no zqfenced output\n```\nzqcode\n```",
        "team rule:\n\nzqafterempty",
        "team rule: " + "zqlong " * 60,
    ):
        talk.say(prompt)
    talk.edited("a.py")
    talk.end()
    on_disk = [file.read_bytes() for file in machine.home.rglob("*") if file.is_file()]
    machine.conversation(name="next").start()

    assert texts() == [("we keep zqsent, and zqwrapped", ""), ("no zqfenced output", "")]
    assert Record.objects.get(kind="decision").ref == "D-1"
    everything = b" ".join([*server.sent, *on_disk])
    for word in (b"zqsent", b"zqwrapped", b"zqfenced"):
        everything = everything.replace(word, b"")
    assert b"zq" not in everything


def test_a_file_that_the_harness_attaches_is_no_part_of_it(machine):
    attached = "\n--- Content from referenced files ---\nContent from @a.txt:\nzqfile"
    machine.conversation("gemini").say(f"team rule: a{attached}")
    talk = machine.conversation("opencode", "two")
    parts = [{"type": "text", "text": text} for text in ("team rule: b", "zqfile")]
    talk.step("prompt", output={"parts": parts})

    assert texts() == [("a", ""), ("b", "")]


def test_a_subagents_prompt_is_not_the_users(machine):
    machine.conversation("codex").step("prompt", ("hello", PNPM), agent_id="helper")

    assert texts() == []


@pytest.mark.parametrize(
    ("typed", "rule", "reason"),
    [
        (" use pnpm", "use pnpm", ""),
        ("\nuse pnpm", "use pnpm", ""),
        (" Use pnpm. Because: it is fast.", "Use pnpm.", "it is fast."),
        (" use pnpm (because it is fast)", "use pnpm", "it is fast"),
        (" use pnpm — because of the lockfile", "use pnpm", "because of the lockfile"),
        (" call `a because b` first because c", "call `a because b` first", "c"),
        (" because it is fast, use pnpm", "because it is fast, use pnpm", ""),
        (" pass --because-flag", "pass --because-flag", ""),
        (" hash passwords with argon2id", "hash passwords with argon2id", ""),
    ],
)
def test_what_follows_because_is_the_reason(typed, rule, reason):
    assert read_team_rule(typed) == (rule, reason)


@given(st.text("ab because\n\r`(),.", max_size=40), st.sampled_from(["\n\n", "\r\n\r\n", "\r \r"]))
def test_nothing_after_a_blank_line_is_read(first, blank_line):
    try:
        stated = read_team_rule(f"{first}a{blank_line}zq because zq")
    except Invalid as fault:
        stated = [str(fault)]

    assert "zq" not in "".join(stated)


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("team rule:", "right after the colon"),
        ("team rule: " + "word " * 70, "349 characters before any “because”; the limit is 300"),
        ("team rule: short because " + "word " * 500, "over 2,000 characters"),
    ],
)
def test_an_empty_or_overlong_one_is_told_why(machine, typed, cause):
    reply = machine.conversation().say(typed)

    assert reply.notice.startswith("Hark proposed nothing.")
    assert (cause in reply.notice, reply.refusal, texts()) == (True, "", [])


def test_a_secret_is_left_out_before_it_is_sent(machine, server):
    reply = machine.conversation().say("team rule: the staging password is `Zq8Lm3Vx9Tb2`")

    assert "looked like a secret" in reply.notice
    assert b"Zq8Lm3Vx9Tb2" not in b" ".join(server.sent)


def test_a_long_rule_is_told_whole(owner, agent, machine):
    rule = "Name each queue after its consumer. " * 6 + "But NEVER in production."
    machine.conversation().say(f"team rule: {rule}")
    owner.open("records/C-1/").press("Accept")

    assert agent.brief().says(rule)


def test_offline_it_waits_in_the_spool_and_the_link_comes_at_a_stop(machine, server):
    talk = machine.conversation()
    talk.start()
    with server.unavailable():
        assert "kept it on this machine" in talk.say(PNPM).notice
        assert (talk.step("said").notice, texts()) == ("", [])

    assert "C-1 “use pnpm, never npm” http" in talk.step("said").notice
    assert talk.step("said").notice == ""
    assert len(texts()) == 1


def test_an_event_that_arrives_twice_is_answered_alike(agent):
    event = {"id": "1", "kind": "convention", "age": 0, "value": "use pnpm"}
    body = {"conversation": "one", "harness": "codex", "events": [event]}

    address = f"projects/{agent.team.code}/activity/"

    answers = at_once(lambda _: ok(agent.api("post", address, body)), range(3))

    assert {answer["answers"]["1"]["outcome"] for answer in answers} == {"proposed"}
    assert (len(texts()), Saying.objects.count()) == (1, 1)


def test_the_hooks_route_puts_nothing_in_force_even_for_a_person(owner):
    event = {"id": "1", "kind": "decision", "age": 0, "value": "use pnpm"}
    body = {"conversation": "one", "harness": "codex", "events": [event]}
    ok(owner.api("post", f"projects/{owner.team.code}/activity/", body))

    assert Record.objects.get().acceptance == "proposed"


def test_a_repeat_makes_no_second_proposal(owner, agent, machine):
    talk = machine.conversation()
    talk.say("team rule: use pnpm")
    agent.call("add_journal_entry", revises="C-1", title="Use pnpm here", scope_paths=["web/**"])

    assert "C-1, which still awaits review" in talk.say("Team Decision:  Use pnpm.").notice
    assert "C-1, which still" in talk.say("team rule: use pnpm because it is fast").notice
    pending = Record.objects.get().pending
    assert (pending.rationale, pending.scope_paths) == ("it is fast", ["web/**"])
    assert "Proposed again" not in owner.page("records/C-1/")

    owner.open("records/C-1/").press("Accept")
    assert "in force already, as C-1" in talk.say("team rule: use pnpm here").notice
    assert Record.objects.count() == 1


def test_a_workspace_rule_is_not_proposed_again_where_it_holds(owner, agent, machine):
    owner.accept(agent.write("convention", "Use pnpm, never npm", workspace_wide=True))
    talk = machine.conversation()
    assert "in force already, as WS-C-1" in talk.say(PNPM).notice

    owner.submit("records/WS-C-1/exception/", reason="Not yet")
    assert "proposed it as C-1" in talk.say(PNPM).notice


def test_words_that_were_rejected_or_erased_do_not_come_back(owner, agent, machine):
    talk = machine.conversation()
    for rule in ("use pnpm", "use yarn"):
        talk.say(f"team rule: {rule}")
    owner.reject(agent.read("C-1"))
    owner.erase(agent.read("C-2"))

    assert "a reviewer has rejected these words as C-1" in talk.say("team rule: use pnpm").notice
    assert "A person erased this text" in talk.say("team rule: use yarn").notice
    assert not Revision.objects.pending().exists()
    machine.conversation(name="next").start()
    kept = [file.read_text() for file in machine.state.rglob("*") if file.is_file()]
    assert "yarn" not in "".join(kept)


def test_where_nothing_can_be_proposed_the_person_hears_why(owner, server, machine, tmp_path):
    machine.sign_in(server.url, owner.agent(scopes=["read"]).token)
    assert "This token is read-only" in machine.conversation().say(PNPM).notice

    machine.configure(checkouts={})
    for _ in range(2):
        assert machine.conversation().say(PNPM).notice.startswith("Hark proposed nothing.")

    machine.folder = tmp_path
    assert "this folder has no project" in machine.conversation().say(PNPM).notice
    assert texts() == []
