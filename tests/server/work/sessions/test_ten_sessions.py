"""Ten sessions by two agents on two branches, at each trust level."""

import re

import pytest
from django.db import transaction

from hark.server.records.models import Revision
from tests.cast import exported, ok, run_jobs

STEPS = [
    f"{verb} the {thing}"
    for verb in ("Build", "Translate")
    for thing in ("cart", "receipt", "catalogue", "wishlist", "coupon form")
]
SAFARI = "Safari drops the state cookie; not fixed yet"
OTHER_BRANCH = "The exchange rates fixture is stale"
BLOCKER = "Staging DB is down, do not run migrations"


def open_items(brief):
    lists = [brief["build_state"][name] for name in ("next_up", "in_progress", "blockers")]
    told = [each for some in lists for each in some if not each.get("reported_done")]
    return [each["title"] for each in [*told, *brief["suggested_next"]]]


def queue(owner):
    address = f"projects/{owner.team.code}/records/?status=candidate&limit=200"
    return [each for each in ok(owner.api("get", address))["results"] if each["kind"] != "handoff"]


def accepting_everything_brings_nothing_back(owner, finished):
    with transaction.atomic():
        for each in queue(owner):
            owner.verdict("accept", each)
        assert not [step for step in finished if step in owner.page("brief/")]
        transaction.set_rollback(True)


def play(owner, repo, level):
    owner.trust(level)
    agents = [owner.agent("Claude Code"), owner.team.person("member").agent("Codex")]
    for step in STEPS:
        owner.write("next_up", step)
    for number, step in enumerate(STEPS[:9]):
        agent = agents[number % 2]
        branch = ("cart", "locale")[number % 2]
        brief = agent.brief(task=step, branch=branch)
        session = {"session_id": brief["session_id"]}
        if number == 3:
            assert brief.says(BLOCKER) == (level != "strict")
        blockers = {"blockers": [BLOCKER] if number == 2 else []}
        agent.call("update_build_state", in_progress=[step], **session)
        repo.git("switch", "--quiet", "-C", branch, "main")
        sha = repo.commit(f"Commit {number}")
        agent.write("ship", f"Shipped {number}", evidence=[sha], **session)
        lists = {"next_up": STEPS[number + 1 :], "in_progress": [], **blockers}
        agent.call("update_build_state", **lists, **session)
        warnings = {1: SAFARI, 7: OTHER_BRANCH}.get(number, "")
        rest = "\n".join(STEPS[number + 1 : number + 3])
        agent.hand_off(f"Session {number}", whats_next=rest, watch_out_for=warnings, **session)
        repo.git("switch", "--quiet", "main")
        repo.git("merge", "--quiet", branch)
        owner.sync()
        if number == 2 and level != "autopilot":  # where it is in force at once
            assert BLOCKER in [each["title"] for each in queue(owner)]
        accepting_everything_brings_nothing_back(owner, STEPS[: number + 1])
    return agents[1].brief(task="Fix signing in on Safari", branch="cart")


@pytest.mark.parametrize(
    "level",
    ["strict", "standard", pytest.param("relaxed", marks=pytest.mark.exhaustive), "autopilot"],
)
@pytest.mark.slow
def test_the_tenth_brief_is_true(owner, repo, level):
    brief = play(owner, repo, level)
    assert set(open_items(brief)) == {STEPS[9]}
    assert [each["title"] for each in brief["build_state"]["next_up"]].count(STEPS[9]) == 1
    assert not brief.says(BLOCKER)
    assert brief.says(SAFARI) == brief.says(OTHER_BRANCH) == (level != "strict")
    next_up = exported(repo).partition("### Next up")[2].partition("###")[0]
    assert re.findall(r"NX-\d+", next_up) == ["NX-10"]
    if level == "standard":
        assert [(each["ref"], each["reported_done"]) for each in queue(owner)] == [
            (f"NX-{number}", True) for number in range(9, 0, -1)
        ]
        items = re.search(r'id="confirm".*?name="items" value="(.*?)"', owner.page("review/"))[1]
        owner.submit("/inbox/accept/", items=items)
        run_jobs()
        assert queue(owner) == []
        assert (
            Revision.objects.filter(record__done=True, state="accepted", finishes=True).count() == 9
        )
