"""What a brief leaves out, and what it must never lose."""

import re

import pytest

from tests.cast import later, titles

LONG = "Use the one font that the designers chose. " * 6


def write_rules(owner, count, **fields):
    for number in range(count):
        owner.write("decision", f"Fonts rule{number}", **fields)


def hand_off(agent, branch, what, **fields):
    return agent.hand_off(what, session_id=agent.brief(branch=branch)["session_id"], **fields)


@pytest.mark.many_cases
@pytest.mark.parametrize(("count", "named", "told"), [(5, 5, 5), (20, 20, 0), (60, 0, 0)])
def test_with_no_task_it_tells_all_rules_or_all_titles_or_only_the_pinned(
    owner, agent, count, named, told
):
    owner.write("decision", "Use cents", directive="Store amounts as integers.")
    owner.submit("records/D-1/pin/", revision=1)
    write_rules(owner, count, directive=LONG)
    pinned, *others = agent.brief()["recent_decisions"]
    assert pinned["directive"] == "Store amounts as integers."
    assert (len(others), sum("directive" in rule for rule in others)) == (named, told)


def test_a_qa_brief_leaves_out_no_rule_while_it_has_room(owner, agent):
    write_rules(owner, 20, directive="Use one font.")
    brief = agent.brief(mode="qa")
    assert [rule["directive"] for rule in brief["recent_decisions"]] == ["Use one font."] * 20


def test_pinned_rules_have_room_of_their_own(owner, agent):
    write_rules(owner, 8, directive=LONG)
    for number in range(1, 9):
        owner.submit(f"records/D-{number}/pin/", revision=1)
    agent.hand_off("Added previews", whats_next="Validate on staging")
    brief = agent.brief()
    assert brief.text.count("Directive:") == 8
    assert brief.says("Validate on staging")


def test_only_the_labels_that_occur_are_explained(owner, agent):
    assert not re.findall("Decided|Observed|Proposed|Proposals", agent.brief().text)
    owner.write("decision", "Use cents")
    assert set(re.findall("Decided|Observed|Proposed", agent.brief().text)) == {"Decided"}


def test_a_handoff_is_told_to_whoever_continues_it(owner, agent, repo):
    repo.git("switch", "--create", "refunds")
    repo.commit("Add refunds")
    repo.git("switch", "main")
    owner.sync()
    hand_off(agent, "refunds", "Wrote the refund queue", whats_next="Retry declined refunds")

    def told(**arguments):
        handoff = agent.brief(**arguments)["handoff"]
        return "whole" if handoff["latest"] else "a line" if handoff["others"] else "nothing"

    assert [told(branch="refunds"), told(), told(branch="fonts")] == ["whole", "whole", "a line"]
    assert told(branch="fonts", task="Retry the declined refunds") == "whole"
    assert told(branch="fonts", task="Retry the font upload") == "a line"
    with later(days=15):
        assert told(branch="fonts") == "nothing"
    repo.git("merge", "refunds")
    owner.sync()
    assert told(branch="fonts") == "nothing"


def test_a_branch_cut_from_the_default_one_gets_a_line_of_its_handoff(owner, agent, repo):
    repo.commit("Add refunds")
    owner.sync()
    hand_off(agent, "main", "Wrote the refund queue")
    assert titles(agent.brief(branch="fonts")["handoff"]["others"]) == ["Wrote the refund queue"]


def test_a_handoff_that_a_later_one_built_on_is_not_named(agent):
    hand_off(agent, "main", "Began refunds")
    hand_off(agent, "main", "Finished refunds")
    assert not agent.brief(branch="main").says("Began refunds")


def test_whoever_has_a_handoff_of_their_own_hears_of_no_other_branchs(agent):
    hand_off(agent, "fonts", "Chose the fonts")
    hand_off(agent, "refunds", "Began refunds")
    assert not agent.brief(branch="fonts").says("Began refunds")


def test_an_older_handoff_of_their_own_hides_none_that_they_may_be_continuing(agent):
    hand_off(agent, "main", "Chose the fonts")
    hand_off(agent, "refunds", "Began refunds", whats_next="Retry declined refunds")
    hand_off(agent, "", "Mended the footer")

    def told(task):
        handoff = agent.brief(branch="main", task=task)["handoff"]
        return [each["ref"] for each in [handoff["latest"], *handoff["others"]]]

    assert told("") == ["H-1", "H-3"]
    assert told("Retry the declined refunds") == ["H-1", "H-3", "H-2"]
    assert told("Carry on from H-2") == ["H-2", "H-3", "H-1"]


def test_a_handoff_from_a_second_session_has_the_branch_that_its_hooks_saw(owner, agent, machine):
    machine.conversation().start()
    handoffs = [hand_off(each, "", "Began refunds") for each in (owner.agent("Claude Code"), agent)]
    assert [each["provenance"].get("branch") for each in handoffs] == ["main", None]


def test_a_handoff_keeps_every_part_and_names_each_file_once(owner, agent):
    write_rules(owner, 45)
    parts = {"whats_next": "Ship it", "watch_out_for": "It is slow", "lessons": ["Reset first"]}
    agent.hand_off("Edited pay/a.py", what_changed="pay/a.py\npay/b.py", **parts)
    brief = agent.brief()
    assert all(map(brief.says, ["Ship it", "It is slow", "Reset first", "pay/b.py"]))
    assert brief.text.count("pay/a.py") == 1


@pytest.mark.parametrize("level", ["standard", "relaxed"])
def test_a_handoff_relates_to_no_rule_for_its_paths(owner, agent, level):
    owner.trust(level)
    owner.write("decision", "Keep the payment provider", scope_paths=["src/billing/**"])
    handoff = agent.hand_off("Edited src/billing/tax.py", what_changed="src/billing/tax.py")
    assert (handoff["related"], "may_conflict_with" in handoff) == ([], False)
    on_its_topic = agent.hand_off("Switched the payment provider")
    assert on_its_topic["status"] == "candidate"
    assert bool(on_its_topic["related"]) == (level == "relaxed")


def test_the_start_hook_leaves_to_git_the_commits_that_nobody_logged(owner, agent, repo, machine):
    agent.write("ship", "Previews", evidence=[repo.commit("Add previews")])
    repo.commit("Fix a typo")
    owner.sync()
    start = machine.conversation().start()
    assert ("Add previews" in start, "Fix a typo" in start) == (True, False)
    assert agent.brief().says("Fix a typo")


def test_a_long_plan_is_told_from_its_first_step(owner, agent):
    for number in range(15):
        owner.write("next_up", f"Step {number}")
    assert titles(agent.brief()["build_state"]["next_up"])[:3] == ["Step 0", "Step 1", "Step 2"]


def test_so_is_one_that_nobody_has_reviewed(agent):
    for steps in (["An older idea"], [f"Step {number}" for number in range(8)]):
        session_id = agent.brief(mode="plan")["session_id"]
        agent.call("update_build_state", next_up=steps, session_id=session_id)
    assert titles(agent.brief()["suggested_next"])[:3] == ["Step 0", "Step 1", "Step 2"]


def test_a_shipped_features_open_steps_are_not_told(owner, agent):
    owner.write("feature", "Gift cards")
    owner.write("next_up", "Print the voucher", parent="F-1")
    assert agent.brief(task="Gift cards").says("Print the voucher")
    owner.write("feature", "Gift cards", revises="F-1", feature_status="shipped")
    assert not agent.brief(task="Gift cards").says("Print the voucher")


@pytest.mark.parametrize("meta", [None, {"conversation": "one"}])
def test_an_agent_that_fetched_no_brief_hears_its_verdict_once(owner, agent, meta):
    proposal = agent.write("decision", "Retry ten times", meta=meta)
    owner.ask(proposal, "Three is enough")
    [news] = agent.call("context_list", meta=meta)["news"]
    assert "Three is enough" in news
    assert "news" not in agent.call("context_list", meta=meta)

    suggested = dict(re.findall(r"(\w+)=([\w-]+)", news))
    assert agent.call("add_journal_entry", **suggested, title="Retry thrice")["revision"] == 2


def test_each_call_that_a_brief_suggests_works_as_written(owner, agent):
    write_rules(owner, 51)
    owner.write("note", "Staging is slow")
    for number in range(20):
        owner.write("feature", f"Feature {number}")
        owner.write("next_up", f"Step {number}")
    agent.hand_off("A long line. " * 200)
    calls = [part["call"] for part in agent.brief(task="Fix the footer")["omitted"]]
    assert len(calls) >= 5
    for call in calls:
        tool, *arguments = call.split()
        assert "ignored" not in agent.call(tool, **dict(pair.split("=") for pair in arguments))
