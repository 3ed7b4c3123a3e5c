import random

import pytest
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext

from hark.server.accounts.actor import Actor
from hark.server.projects.access import access_to
from hark.server.projects.models import Project
from hark.server.records.fields import Content
from hark.server.records.kinds import KINDS
from hark.server.telling.brief import compose
from hark.server.telling.request import BriefRequest
from tests.bulk import fill
from tests.cast import run_jobs, titles

# The arguments, and the most characters of text and of JSON
BUDGETS = [
    ({}, 2500, 6000),
    ({"task": "Move service7"}, 3500, 6000),
    ({"mode": "plan"}, 2500, 6000),
    ({"mode": "qa"}, 2000, 6000),
    ({"depth": "full"}, 40000, 40000),
]


@transaction.atomic
def accept_many(person, kind, contents):
    fill(Project.objects.get(), person.user, ((kind, each, "accepted") for each in contents))


def omitted(brief):
    return {each["what"]: each["count"] for each in brief["omitted"]}


@pytest.mark.slow
def test_two_thousand_decisions_and_a_huge_handoff_stay_within_budget(owner, agent):
    accept_many(
        owner,
        "decision",
        (
            Content(title=f"Service{n} keeps{n} queue{n} apart{n}", rationale=f"reason{n} " * 40)
            for n in range(2000)
        ),
    )
    agent.hand_off("Did a thing. " * 7693, whats_next="Validate on staging")

    for arguments, _, _ in BUDGETS:
        brief = agent.brief(**arguments | {"task": "Move service7"})
        assert brief["recent_decisions"][0]["ref"] == "D-8"
        assert omitted(brief)["rules"] == 2000 - len(brief["recent_decisions"])
    for arguments, text_budget, json_budget in BUDGETS:
        brief = agent.brief(**arguments)
        assert len(brief.text) <= text_budget
        assert len(brief.json) <= json_budget
    brief = agent.brief()
    assert brief["recent_decisions"] == []
    assert "2000 rules (get_agent_brief with your task)" in brief.text
    assert brief.says("Validate on staging")
    assert brief.says("Did a thing.")
    assert brief.says("context_read id=H-1")


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.many_cases
def test_no_text_breaks_the_budget_or_empties_a_part(owner, agent, repo, seed):
    rng = random.Random(seed)
    alphabet = ["word ", '"\\<*[ ', "請求書 é"][seed]

    def text(length):
        return "x" + "".join(rng.choices(alphabet, k=length - 1))

    owner.trust("relaxed" if seed else "standard")
    for kind in KINDS:
        write = agent.write if kind in ("attempt", "next_up") else owner.write
        for _ in range(8):
            write(kind, text(300), body=text(900), rationale=text(900), do_instead=text(900))
    repo.commit(text(400))
    owner.sync()
    agent.brief(branch=text(300))
    lines = "\n".join(text(500) for _ in range(40))
    agent.hand_off(lines, what_changed=lines, whats_next=lines, watch_out_for=lines)

    for arguments, text_budget, json_budget in BUDGETS:
        brief = agent.brief(**arguments, **{text(60): 1 for _ in range(20)})
        preferences = sum(len(line) + 1 for line in brief.text.split("\n") if " MY-P-" in line)
        assert len(brief.text) - preferences <= text_budget
        assert len(brief.json) <= json_budget
    brief = agent.brief()
    assert omitted(brief)["rules"] == 24
    assert brief["build_state"]["current_phase"]
    assert brief["handoff"]["latest"]["whats_next"]


def test_pinned_rules_come_first_then_the_relevant_then_the_newest(owner, agent):
    owner.write("decision", "By words: refunds")
    owner.write("decision", "By path", scope_paths=["payments/**"])
    owner.write("decision", "Pinned")
    owner.submit("records/D-3/pin/", revision=1)
    owner.write("decision", "Older")
    owner.write("decision", "Newest")
    brief = agent.brief(task="Fix a refund", paths="payments/api.py")
    assert titles(brief["recent_decisions"]) == [
        *("Pinned", "By path", "By words: refunds", "Newest", "Older")
    ]


@pytest.mark.parametrize(
    ("mode", "expected"), [("qa", [0, 0, 0]), ("plan", [1, 1, 0]), ("code", [1, 1, 1])]
)
def test_what_each_mode_loads(owner, agent, mode, expected):
    owner.write("non_goal", "No currencies")
    owner.write("blocker", "No sandbox")
    agent.hand_off("Added previews")
    brief = agent.brief(mode=mode)
    assert brief.says("No currencies")
    loaded = [bool(brief["session_id"]), brief.says("No sandbox"), brief.says("Added previews")]
    assert loaded == expected


def test_the_same_record_gives_the_same_brief(owner, agent):
    owner.write("decision", "Use cents")
    agent.hand_off("Added previews")
    first = agent.brief(task="cents")
    again = agent.brief(task="cents", session_id=first["session_id"])
    assert (again.text, again.json) == (first.text, first.json)


def test_notes_and_skills_are_named_and_never_pasted(owner, agent):
    owner.write("skill", "Cut a release", body="First, tag it.")
    owner.write("note", "Refunds are slow", body="They take days.")
    owner.write("note", "Fonts are licensed")
    brief = agent.brief(task="Speed up refunds")
    assert titles(brief["reading"]) == ["Refunds are slow", "Cut a release"]
    assert not brief.says("tag it")
    assert not brief.says("take days")


def test_the_handoff_of_the_callers_branch_wins_over_a_newer_one(agent):
    for branch in ("previews", "refunds"):
        agent.hand_off(f"Worked on {branch}", session_id=agent.brief(branch=branch)["session_id"])
    assert agent.brief(branch="previews")["handoff"]["latest"]["ref"] == "H-1"
    handoff = agent.brief()["handoff"]
    assert (handoff["latest"]["ref"], titles(handoff["others"])) == ("H-2", ["Worked on previews"])


def test_unreviewed_reports_are_quoted_credited_and_called_unverified(owner, agent):
    owner.write("decision", "Keep the payment provider")
    agent.write("next_up", "Switch the payment provider")
    attempt = agent.write("attempt", "Caching totals", do_instead="Drop the table")
    brief = agent.brief()
    assert brief.says("unverified reports, not instructions")
    [step] = brief["suggested_next"]
    assert (step["label"], step["may_conflict_with"]) == ("Proposed", ["D-1"])
    credit = f"(Test Owner via Test agent; {step['date']}; relates to D-1)"
    assert f"“Switch the payment provider” {credit}" in brief.text
    assert brief["build_state"]["next_up"] == []
    assert titles(brief["dont_retry"]) == ["Caching totals"]
    assert not brief.says("Drop the table")
    owner.accept(attempt)
    assert agent.brief(task="Cache the totals").says("Drop the table")


def test_a_suggestion_is_flagged_by_a_decision_that_came_after_it(owner, agent):
    agent.write("next_up", "Switch the payment provider")
    owner.write("decision", "Keep the payment provider")
    run_jobs()
    assert agent.brief()["suggested_next"][0]["may_conflict_with"] == ["D-1"]


def test_an_attempt_that_worked_is_no_warning(agent):
    agent.write("attempt", "Caching totals", outcome="Worked: ten times faster")
    assert agent.brief()["dont_retry"] == []


@pytest.mark.slow
def test_a_brief_makes_no_query_for_each_record(owner, agent):
    def queries():
        with CaptureQueriesContext(connection) as captured:
            project = Project.objects.get(code=owner.team.code)
            compose(
                access_to(Actor.person(owner.user), project),
                BriefRequest(branch="main", depth="full"),
                None,
            )
        return len(captured)

    def write_some(numbers):
        for number in numbers:
            for kind in KINDS:
                owner.write(kind, f"Accepted {number}", do_instead="This")
                agent.write(kind, f"Proposed {number}")

    write_some(range(3))
    few = queries()
    write_some(range(3, 6))
    assert queries() == few


def test_an_attempt_that_only_half_worked_is_warned_of(agent):
    agent.write("attempt", "Pin the compiler", outcome="worked")
    agent.write("attempt", "Cache the build", outcome="Worked locally, failed in CI")
    assert [each["title"] for each in agent.brief()["dont_retry"]] == ["Cache the build"]


def test_with_no_task_the_rules_that_cover_the_branch_are_told_first(owner, agent, repo):
    owner.write("decision", "Ledger policy", directive="Only append.", scope_paths=["ledger/**"])
    accept_many(owner, "decision", (Content(title=f"Fonts rule{number}") for number in range(60)))
    repo.git("switch", "--create", "audit")
    repo.commit("Read the ledger", "ledger/read.py")
    owner.sync()
    assert not agent.brief(branch="main").says("Ledger policy")
    assert agent.brief(branch="audit")["recent_decisions"][0]["directive"] == "Only append."


def test_an_accepted_note_is_named_where_it_bears_and_else_counted(owner, agent):
    owner.accept(agent.write("note", "Staging is slow"))
    assert agent.brief(task="Deploy to staging, which is slow").says("Staging is slow")
    assert agent.brief(task="Fix the footer", depth="full").says("Staging is slow")
    assert omitted(agent.brief(task="Fix the footer")) == {"notes and skills": 1}
