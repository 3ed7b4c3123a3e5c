"""What the start and prompt hooks tell a conversation."""

import pytest

from hark.server.work.models import Activity, Receipt
from tests.journeys.harness import eventually


def test_a_prompt_gets_at_most_three_relevant_items_and_each_only_once(owner, machine):
    for number in range(55):
        owner.write("decision", f"Refunds rule{number}" if number < 5 else f"Fonts rule{number}")
    talk = machine.conversation()
    assert "Refunds" not in talk.start()
    assert talk.prompt("Please fix the typo in the footer") == ""
    words = "Change how refunds work: rule0 rule1 rule2 rule3 rule4"
    assert [talk.prompt(words).count("[Decided]") for _ in range(3)] == [3, 2, 0]
    talk.end()
    assert [each.told.count() for each in Receipt.objects.filter(call="the prompt hook")] == [
        3,
        2,
    ]


def test_rules_that_change_in_mid_conversation_arrive_by_themselves(owner, agent, machine):
    owner.write("decision", "Retry twice")
    owner.write("convention", "Squash commits")
    talk = machine.conversation()
    talk.has_sync_process = True
    talk.start()
    agent.write("decision", "Only proposed")
    owner.write("decision", "Never retry", revises="D-1")
    owner.submit("records/C-1/retire/", revision=1)
    [cache] = machine.state.glob("projects/*/*/rules.json")
    eventually(lambda: "no longer holds" in cache.read_text())

    news = talk.prompt("hello")
    assert "[Decided] D-1 Decision: Never retry" in news
    assert "C-1 no longer holds (retired)" in news
    assert "Only proposed" not in cache.read_text()
    assert talk.prompt("hello") == ""


def test_after_a_compaction_come_the_rules_blockers_and_next_step(owner, agent, machine):
    owner.write("decision", "Keep the provider")
    owner.write("blocker", "No sandbox")
    agent.hand_off("A long story", whats_next="Validate on staging")
    talk = machine.conversation()
    talk.start()
    recap = talk.start(source="compact")
    assert all(each in recap for each in ("Keep the provider", "No sandbox", "Validate on staging"))
    assert "A long story" not in recap
    assert Activity.objects.get().kind == "compaction"


def test_a_qa_start_gives_the_rest_at_the_first_edit(owner, machine):
    owner.write("decision", "Keep the provider")
    owner.write("blocker", "No sandbox")
    machine.configure(start="qa")
    claude = machine.conversation()
    gemini = machine.conversation("gemini", "two")
    for talk in (claude, gemini):
        assert [each in talk.start() for each in ("Keep the provider", "No sandbox")] == [1, 0]
    assert "No sandbox" in claude.before_edit("a.py").context
    assert claude.edited("a.py") == claude.before_edit("b.py").context == ""
    assert gemini.before_edit("a.py").context == ""  # it cannot inject there
    assert "No sandbox" in gemini.edited("a.py")


@pytest.mark.many_cases
@pytest.mark.parametrize(
    ("harness", "compaction"), [("opencode", "session.compacted"), ("cursor", "preCompact")]
)
def test_where_the_brief_outlasts_a_compaction_what_came_after_it_is_told_again(
    owner, machine, harness, compaction
):
    owner.write("decision", "Retry twice")
    owner.write("decision", "Use cents", scope_paths=["pay/**"])
    talk = machine.conversation(harness)
    talk.start()
    owner.submit("records/D-1/retire/", revision=1)
    owner.write("decision", "Only append", scope_paths=["ledger/**"])
    machine.conversation(name="another").start()  # which refreshes the cache
    news = talk.prompt("hello")
    assert all(each in news for each in ("D-1 no longer holds", "Only append"))

    talk.send(talk.payload(compaction))

    assert talk.prompt("hello") == news
    assert bool(talk.before_edit("pay/a.py").refusal) == (harness == "cursor")


@pytest.mark.many_cases
@pytest.mark.parametrize("source", ["resume", "compact"])
def test_a_second_brief_does_not_swallow_a_withdrawal(owner, machine, source):
    owner.write("decision", "Retry twice")
    talk = machine.conversation()
    assert "Retry twice" in talk.start()
    owner.submit("records/D-1/retire/", revision=1)
    owner.write("decision", "Use cents")

    assert "Use cents" in talk.start(source=source)

    news = talk.prompt("hello")
    assert ("D-1 no longer holds" in news, "Use cents" in news) == (True, False)


def test_a_subagent_hears_its_rules_once_and_takes_nothing_from_its_parent(owner, machine):
    owner.write("decision", "Use cents", scope_paths=["pay/**"])
    owner.write("blocker", "No sandbox")
    machine.configure(start="qa")
    talk = machine.conversation("codex")
    talk.start()
    owner.write("decision", "Never retry")

    assert "Use cents" in talk.start(hook_event_name="SubagentStart", agent_id="a")
    assert talk.step("before_edit", ("a.txt", "pay/a.py"), agent_id="a").json == {}
    machine.conversation(name="another").start()  # which refreshes the cache
    assert talk.step("prompt", agent_id="a").context == ""

    assert "Never retry" in talk.prompt("hello")
    assert "No sandbox" in talk.before_edit("a.py").context
