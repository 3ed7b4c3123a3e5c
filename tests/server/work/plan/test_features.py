"""Features, their checklists, and sparks."""

import pytest

from tests.cast import exported, later, ok, run_task, titles

STEPS = ["Make the codes", "Credit the sender", "Mail the invitation"]
REFERRALS = {
    "name": "Referrals",
    "description": "A friend gets a month free. More.",
    "scope_paths": ["src/ref/**"],
}


@pytest.fixture
def feature(owner, agent):
    return owner.accept(agent.call("add_feature", **REFERRALS, checklist=STEPS))


def steps(agent, **which):
    return [
        (each["title"], each["done"]) for each in agent.call("list_checklist", **which)["entries"]
    ]


@pytest.mark.parametrize("level", ["standard", "relaxed"])
def test_a_feature_and_its_steps_are_one_card_one_verdict_and_one_undo(owner, agent, level):
    owner.trust(level)
    proposed = agent.call("add_feature", **REFERRALS, checklist=STEPS)
    brief = agent.brief()
    assert (brief["open_candidates"], brief.says(STEPS[0]), steps(agent)) == (1, False, [])
    page = owner.page("review/")
    assert (page.count("<article"), STEPS[2] in page) == (1, True)
    owner.accept(proposed)
    assert steps(agent, feature="referrals") == [(each, False) for each in STEPS]
    owner.submit("/inbox/undo/", items=f"{proposed['id']}:1")
    assert (steps(agent), agent.brief()["open_candidates"]) == ([], 1)
    owner.reject(proposed)
    assert agent.call("list_candidates")["entries"] == []


def test_a_step_that_its_reviewer_has_not_seen_is_not_accepted_with_it(owner, agent):
    seen = agent.call("add_feature", name="Referrals", checklist=STEPS[:1])
    agent.call("add_feature", name="Referrals", checklist=STEPS[:2])
    agent.write("next_up", STEPS[2], parent="Referrals")
    assert owner.verdict("accept", seen).status_code == 409
    owner.open("review/").press("Save and accept", title="Referral programme")
    assert steps(agent, feature="F-1") == [(each, False) for each in STEPS[:2]]
    assert titles(agent.call("list_candidates")["entries"]) == STEPS[2:]


def test_at_autopilot_an_agent_keeps_its_own_feature_but_not_a_persons(owner, agent):
    owner.trust("autopilot")
    owner.write("feature", "A person's")
    agent.call("add_feature", **REFERRALS, checklist=STEPS)
    assert agent.call("toggle_checklist_item", label=STEPS[0].upper())["done"]
    assert steps(agent, feature="Referrals")[0] == (STEPS[0], True)
    for name in ("Referrals", "F-1"):
        agent.call("move_feature_status", feature=name, status="shipped")
    assert [(each["ref"], each["feature_status"]) for each in agent.brief()["features"]] == [
        ("F-1", "planned")
    ]


def test_a_report_can_be_taken_back_and_a_done_step_reopened(owner, agent, feature):
    agent.call("toggle_checklist_item", label="NX-1")
    agent.call("toggle_checklist_item", label=STEPS[0], done=False)
    assert agent.call("list_candidates")["entries"] == []
    owner.accept(agent.call("toggle_checklist_item", label="NX-1"))
    owner.accept(agent.call("toggle_checklist_item", label="NX-1", done=False))
    assert steps(agent)[0] == (STEPS[0], False)


def test_mistakes_are_named(owner, agent, feature):
    owner.write("next_up", STEPS[0])
    assert "NX-1 (F-1), NX-4 (no feature)" in agent.refused("toggle_checklist_item", label=STEPS[0])
    assert "No step says that" in agent.refused("toggle_checklist_item", label="Other")
    assert "no such feature" in agent.refused("move_feature_status", feature="X", status="shipped")
    assert "no such feature" in agent.refused(
        "add_journal_entry", kind="next_up", title="A", parent="NX-1"
    )
    assert "Only the kind" in agent.refused(
        "add_journal_entry", kind="note", title="A", parent="F-1"
    )
    wrong = {"kind": "feature", "title": "A", "feature_status": "soon"}
    assert "planned" in agent.api("post", f"projects/{owner.team.code}/records/", wrong).text
    assert "No feature is called “Other”" in agent.hand_off("Done", features_touched=["Other"]).text


@pytest.mark.parametrize(
    "call",
    [
        {"task": "Finish the referral emails"},
        {"task": "Go on with F-1."},
        {"paths": ["src/ref/a.py"]},
        {"branch": "feat/referrals"},
        {"branch": "mine"},
    ],
)
@pytest.mark.many_cases
def test_the_feature_at_hand_comes_with_its_open_steps(owner, agent, feature, call):
    owner.write("feature", "Gift cards", feature_status="in_progress")
    owner.submit("records/NX-1/retire/", revision=1, done="on")
    session = agent.brief(branch="mine")["session_id"]
    agent.hand_off("Began", features_touched=["referrals"], closes=["NX-2"], session_id=session)
    first, second = agent.brief(**call)["features"]
    assert (first["ref"], first["done"], first["total"], titles(first["open"])) == (
        "F-1",
        1,
        3,
        STEPS[2:],
    )
    assert (second["ref"], "open" in second) == ("F-2", False)
    assert not any("open" in each for each in agent.brief(task="Fix the logo")["features"])


def test_a_list_of_next_steps_leaves_a_checklist_alone(agent, feature):
    session = {"session_id": agent.brief(task="Referrals")["session_id"]}
    agent.call("list_checklist", **session)
    assert agent.call("update_build_state", next_up=[STEPS[0]], **session)["entries"] == []


@pytest.mark.slow
def test_many_features_steps_and_warnings_leave_room_for_the_rules(owner, agent):
    owner.trust("autopilot")
    for number in range(12):
        owner.write(
            "decision",
            f"Rule {number}",
            directive=f"Always do the thing numbered {number}, whatever comes.",
        )
    for number in range(40):
        agent.call(
            "add_feature",
            name=f"Area{number} overhaul",
            checklist=[f"Step {number} {each} " * 5 for each in range(10)],
        )
        agent.hand_off(
            f"Done {number}", watch_out_for=[f"Area{number} trap {each} " * 8 for each in range(5)]
        )
    for task in ("", "Area7 overhaul"):
        brief = agent.brief(task=task)
        assert max(len(brief.text), len(brief.json)) <= 6000
        assert len(brief["recent_decisions"]) == 12
        assert min(len(brief["features"]), len(brief["warnings"])) >= 1
    assert brief["features"][0]["open"]
    assert brief.says("Area7 trap")


def test_its_pages_and_the_exported_plan(owner, agent, repo, feature):
    owner.write("decision", "Codes are random", scope_paths=["src/**"])
    repo.commit("Draw codes", "src/ref/codes.py")
    owner.sync()
    agent.hand_off(
        "Worked on codes", features_touched=["F-1"], session_id=agent.brief()["session_id"]
    )
    owner.submit("records/F-1/move/", revision=1, feature_status="in_progress")
    owner.submit("records/NX-1/retire/", revision=1, done="on")
    assert "1 of 3 steps done" in owner.page("plan/")
    page = owner.page("records/F-1/")
    for words in ("A friend gets", STEPS[1], "Codes are random", "Draw codes", "Worked on codes"):
        assert words in page
    files = exported(repo)
    assert "F-1 Referrals (in progress; 1 of 3 steps done)" in files
    assert (STEPS[0] in files, STEPS[1] in files) == (False, True)
    listed = ok(agent.api("get", f"projects/{owner.team.code}/records/?parent=Referrals"))
    assert titles(listed["results"]) == STEPS[:0:-1]
    owner.submit("records/F-1/move/", revision=2, feature_status="shipped")
    assert "Referrals" not in exported(repo)


def test_a_spark_waits_outside_the_queue_and_every_brief_until_it_becomes_a_feature(owner, agent):
    spark = agent.write("spark", "Users want dark mode")
    with later(days=40):
        run_task("records.lapse")
    assert (agent.brief()["open_candidates"], agent.search("dark mode")) == (0, [])
    assert "Users want dark mode" in owner.page("plan/")
    owner.accept(spark)
    assert agent.search("dark mode") == ["Users want dark mode"]
    assert not agent.brief(task="dark mode", depth="full").says("dark mode")
    owner.submit("records/SP-1/promote/", revision=1)
    assert titles(agent.brief()["features"]) == ["Users want dark mode"]
