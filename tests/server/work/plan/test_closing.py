"""Withdrawn, done, or reported done."""

import random

import pytest

from hark.server.projects.models import Project
from hark.server.records.models import Record
from tests.cast import exhaustive, exported, later, ok, run_task, titles


@pytest.fixture
def other(team):
    return team.person("member").agent("Codex")


def close(agent, *refs, **more):
    written = agent.write("note", f"Closing {random.random()}", closes=list(refs), **more)
    return [each["outcome"] for each in written["closed"]]


def listed(agent, name="next_up"):
    return [
        (each["title"], each.get("reported_done", False))
        for each in agent.brief()["build_state"][name]
    ]


def test_an_authors_own_proposal_is_withdrawn_and_anothers_is_reported(agent, other):
    agent.write("next_up", "Mine")
    other.write("next_up", "Theirs")
    assert close(agent, "nx-1", "NX-2") == ["withdrawn", "reported_done"]
    assert agent.read("NX-1")["applicability"] == "withdrawn"
    assert listed(agent) == [("Theirs", True)]
    assert agent.brief()["suggested_next"] == []
    assert other.write("next_up", "Theirs")["repeat"]
    assert close(other, "NX-1") == ["already_closed"]


@pytest.mark.parametrize(
    ("level", "kind", "outcome"),
    [
        ("relaxed", "next_up", "done"),
        ("standard", "next_up", "reported_done"),
        ("relaxed", "blocker", "reported_done"),
        ("autopilot", "blocker", "done"),
    ],
)
def test_what_was_auto_approved_is_done_where_it_would_be_now(
    owner, agent, other, level, kind, outcome
):
    owner.trust("autopilot")
    ref = other.write(kind, "An item")["ref"]
    owner.trust(level)
    assert close(agent, ref) == [outcome]
    assert agent.read(ref).get("done", False) == (outcome == "done")


def test_a_report_says_who_and_with_what_and_confirming_it_can_be_undone(owner, agent, repo):
    step = owner.write("next_up", "Add coupons")
    repo.git("switch", "--create", "coupons")
    sha = repo.commit("Coupons")
    agent.write("ship", "Shipped", evidence=[sha], closes=["NX-1"])
    brief = agent.brief()
    assert f"NX-1 Done (says Test Owner via Test agent; {sha[:8]}, unmerged): Add" in brief.text
    assert "Reported done" not in exported(repo)
    assert 'id="confirm"' not in owner.page("review/")
    repo.git("switch", "main")
    repo.git("merge", "coupons")
    owner.sync()
    assert f"Add coupons (reported done in {sha[:8]})" in exported(repo)

    done = owner.accept(owner.read(step))
    assert (done["applicability"], done["done"], listed(agent)) == ("retired", True, [])
    assert "Add coupons" not in exported(repo)
    owner.submit("/inbox/undo/", items=f"{step['id']}:2")
    assert (listed(agent), "done" in owner.read(step)) == ([("Add coupons", True)], False)


def test_done_is_not_retired(owner):
    for title in ("One", "Two"):
        owner.write("next_up", title)
    assert "NX-1 is done" in owner.submit("records/NX-1/retire/", revision=1, done="on").text
    owner.submit("records/NX-2/retire/", revision=1, reason="Not needed")
    assert list(Record.objects.order_by("number").values_list("done", flat=True)) == [True, False]


@pytest.mark.parametrize("is_in_force", [True, False])
def test_rejecting_a_report_brings_back_the_proposal_that_it_displaced(
    owner, agent, other, is_in_force
):
    if is_in_force:
        owner.write("next_up", "Old words")
    step = other.write("next_up", "Their words", revises="NX-1" * is_in_force)
    session = agent.brief()["session_id"]
    close(agent, "NX-1", session_id=session)
    report = owner.read(step)["pending_revision"]
    owner.reject(owner.read(step), "Not yet")
    assert "Their words" in titles(agent.call("list_candidates")["entries"])
    assert close(agent, "NX-1", session_id=session) == ["still_open"]
    owner.submit("/inbox/undo/", items=f"{step['id']}:{report}")
    assert owner.read(step)["reported_done"]


def test_a_report_never_lapses(owner, agent):
    owner.write("next_up", "A step")
    close(agent, "NX-1")
    with later(days=31):
        run_task("records.lapse")
    assert listed(agent) == [("A step", True)]


def test_a_wrong_ref_refuses_the_whole_call(owner, agent):
    owner.write("decision", "A rule")
    owner.write("next_up", "A step")
    for wrong in ("D-1", "NX-9", "H-1.1"):
        assert wrong in agent.refused("end_session", what_i_did="Done", closes=["NX-1", wrong])
    assert agent.call("list_candidates")["entries"] == []


def test_a_list_closes_the_authors_leftovers_on_its_branch_only(agent, other):
    for who, branch in [(agent, "a"), (agent, "b"), (other, "a")]:
        session = {"session_id": who.brief(branch=branch)["session_id"]}
        who.write("in_progress", f"{branch} {who is agent}", **session)
        who.hand_off(f"Left {branch}", **session)
    session = agent.brief(branch="a")["session_id"]
    [closed] = agent.call("update_build_state", in_progress=[], session_id=session)["entries"]
    assert (closed["title"], closed["left_queue"]) == ("a True", "withdrawn")


def test_a_step_that_moves_to_another_list_is_not_done_and_a_done_one_is_not_in_progress(
    owner, agent
):
    owner.write("next_up", "Add coupons")
    agent.brief()
    agent.call("update_build_state", next_up=[], in_progress=["Add coupons"])
    assert "reported_done" not in agent.read("NX-1")
    owner.submit("records/NX-1/retire/", revision=1, done="on")
    agent.call("update_build_state", in_progress=["Add coupons"], next_up=["NX-1 Add coupons"])
    assert agent.call("list_candidates")["entries"] == []


def test_closing_a_step_again_leaves_a_later_one_of_the_same_title_open(owner, agent):
    owner.write("next_up", "Update the changelog")
    owner.submit("records/NX-1/retire/", revision=1, done="on")
    owner.write("next_up", "Update the changelog")
    assert close(agent, "NX-1") == ["already_closed"]
    assert listed(agent) == [("Update the changelog", False)]


def test_a_list_keeps_a_step_whose_title_a_features_step_shares(owner, agent):
    owner.write("next_up", "Write the tests")
    owner.write("feature", "Previews")
    owner.write("next_up", "Write the tests", parent="F-1")
    agent.brief()
    agent.call("update_build_state", next_up=["Write the tests"])
    assert listed(agent) == [("Write the tests", False)]


def test_a_step_that_was_edited_since_its_report_can_be_reported_again(owner, agent):
    step = owner.write("next_up", "Add cupons")
    close(agent, "NX-1")
    owner.open("records/NX-1/edit/").press("Save", title="Add coupons")
    close(agent, "NX-1")
    assert owner.accept(owner.read(step))["done"]


def test_evidence_that_comes_later_in_the_session_joins_its_reports(owner, agent, repo):
    owner.write("next_up", "Add coupons")
    agent.brief()
    agent.call("update_build_state", next_up=[])
    agent.write("ship", "Shipped", evidence=[repo.commit("Coupons")])
    agent.hand_off("Done")
    assert "Confirm 1 done" in owner.page("review/")


def test_a_done_or_unticked_step_is_never_next_again(owner, agent, repo):
    steps = "Ticked\nUnticked\nFinished"
    agent.hand_off("First", whats_next=steps)
    owner.submit("records/H-1/accept/", revision=1, next_steps=[0, 2])
    owner.submit("records/NX-2/retire/", revision=1, done="on")
    assert agent.brief()["handoff"]["latest"]["whats_next"] == "Ticked"
    assert "Unticked" not in exported(repo)
    assert "Finished" not in exported(repo)
    agent.hand_off("Second", whats_next=f"{steps.lower()}\nNew")
    assert titles(agent.brief()["suggested_next"]) == ["ticked", "New"]
    owner.submit("records/H-2/accept/", revision=1, next_steps=[2])
    assert listed(agent) == [("Ticked", False)]


def test_a_trailer_on_the_default_branch_reports_its_items_once(owner, agent, repo):
    step = owner.write("next_up", "Add coupons")
    agent.hand_off("Warned", watch_out_for="Coupons are broken")
    repo.git("switch", "--create", "coupons")
    sha = repo.commit(
        "Coupons\n\nHark-Closes: nx-1, NX-7\nhark-closes: H-1.1\n\nSquashed.".replace("\n", "\r\n")
    )
    owner.sync()
    assert listed(agent) == [("Add coupons", False)]
    repo.git("switch", "main")
    repo.git("merge", "coupons")
    owner.sync()
    assert f"(says Test Author via git; {sha[:8]}, merged)" in agent.brief().text
    assert agent.brief()["warnings"][0]["reported_by"] == "Test Author"
    assert "a person decides" in agent.refused("toggle_checklist_item", label="NX-1", done=False)
    owner.reject(owner.read(step))
    repo.commit("More")
    owner.sync()
    assert listed(agent) == [("Add coupons", False)]


def test_a_trailer_that_names_another_project_closes_nothing_here(team, owner, agent, repo):
    for title in ("One", "Two"):
        owner.write("next_up", title)
    repo.commit(f"Both\n\nHark-Closes: V-009/NX-1, {team.code}/NX-2")
    owner.sync()
    assert listed(agent) == [("One", False), ("Two", True)]


def test_the_plan_survives_an_archive(owner, agent, other):
    owner.accept(agent.call("add_feature", name="Coupons", checklist=["One", "Two", "Three"]))
    agent.call("add_feature", name="Pending", checklist=["Bound"])
    owner.submit("records/NX-1/retire/", revision=1, done="on")
    agent.hand_off("Warned", watch_out_for="Closed\nReported\nStanding")
    close(agent, "H-1.1", "NX-2")
    close(other, "H-1.2")
    before = other.brief(task="Coupons")
    owner.restore(agent.archive())
    owner.team.code = Project.objects.last().code
    after = other.brief(task="Coupons")
    for part in ("features", "warnings", "build_state", "open_candidates"):
        assert after[part] == before[part]
    owner.accept(agent.read("F-2"))
    assert titles(agent.call("list_checklist", feature="Pending")["entries"]) == ["Bound"]


@pytest.mark.slow
@pytest.mark.parametrize("seed", [*range(3), *exhaustive(range(3, 30))])
@pytest.mark.many_cases
def test_nothing_is_both_open_and_done_and_no_agent_removes_a_persons_blocker(
    owner, agent, other, seed
):
    chance = random.Random(seed)
    names = ["Alpha", "Bravo", "Charlie", "Delta"]
    kinds = {"next_up": "next_up", "in_progress": "in_progress", "blockers": "blocker"}
    sessions = {}

    def by_an_agent(who):
        session = {"session_id": sessions.setdefault(who, who.brief()["session_id"])}
        refs = [
            each.ref
            for each in Record.objects.filter(kind__in=kinds.values()).order_by("created_position")
        ]
        closes = chance.sample(refs, min(len(refs), 1))
        lists = {
            name: chance.sample(names, chance.randrange(3)) for name in chance.sample([*kinds], 2)
        }
        match chance.randrange(5):
            case 0:
                who.hand_off(
                    f"{chance.random()}", whats_next=chance.choice(names), closes=closes, **session
                )
                del sessions[who]
            case 1:
                who.result(
                    "toggle_checklist_item",
                    label=chance.choice(names),
                    done=chance.random() < 0.7,
                    **session,
                )
            case _:
                who.call("update_build_state", **lists, **session)

    def by_the_owner():
        address = f"projects/{owner.team.code}/records/?status=candidate"
        pending = ok(owner.api("get", address))["results"]
        match chance.randrange(5):
            case 0:
                owner.trust(chance.choice(["strict", "standard", "relaxed", "autopilot"]))
            case 1:
                owner.write(chance.choice(["blocker", "next_up"]), chance.choice(names))
            case _ if pending:
                owner.verdict(chance.choice(["accept", "accept", "reject"]), chance.choice(pending))

    def persons_blockers():
        blockers = Record.objects.filter(
            kind="blocker", acceptance="accepted", applicability="current"
        )
        return {each.ref for each in blockers}

    for _ in range(45):
        before = persons_blockers()
        if chance.random() < 0.4:
            by_the_owner()
        else:
            by_an_agent(chance.choice([agent, other]))
            assert persons_blockers() >= before
        brief = agent.brief(meta={"conversation": "onlooker"}, depth="full")
        state = brief["build_state"]
        assert {each["ref"] for each in state["blockers"]} >= persons_blockers()
        told = [each for name in kinds for each in state[name]]
        assert len({each["ref"] for each in told}) == len(told)
        is_open = {
            each["ref"] for each in [*told, *brief["suggested_next"]] if "reported_done" not in each
        }
        over = Record.objects.filter(kind__in=kinds.values())
        assert not is_open & {each.ref for each in over if each.done or each.is_reported_done}
        reported = {each["title"] for each in state["next_up"] if "reported_done" in each}
        ahead = [
            each
            for each in [*state["next_up"], *brief["suggested_next"]]
            if "reported_done" not in each
        ]
        assert not reported & set(titles(ahead))
