from hark.common.errors import Conflict
from hark.server.records.models import Record
from hark.server.work.models import Session
from tests.cast import later, run_task
from tests.races import interrupted
from tests.server.work.hooks import captured


def sweep(minutes):
    with later(minutes=minutes):
        run_task("work.sweep")


def test_an_idle_session_gets_a_draft_from_its_writes_and_commits(owner, agent, repo):
    owner.trust("autopilot")
    agent.brief(branch="main")
    repo.commit("Add previews", file="preview.py")
    agent.write("decision", "Previews are free")
    sweep(44)
    assert Session.objects.get().is_open
    sweep(46)

    brief = agent.brief(branch="main")
    draft = brief["handoff"]["draft"]
    assert (brief["handoff"]["status"], draft["acceptance"]) == ("draft", "proposed")
    assert "Add previews" in draft["what_i_did"]
    assert "D-1" in draft["what_i_did"]
    assert "preview.py" in draft["what_changed"]
    assert not brief.says("Previews are free")


def test_a_session_in_which_nothing_happened_just_closes(agent):
    agent.brief()
    sweep(46)
    assert not Session.objects.get().is_open
    assert not Record.objects.exists()


def test_a_read_only_session_is_never_given_a_draft(owner, repo):
    owner.agent(scopes=["read"]).brief()
    repo.commit("Someone else's work")
    sweep(46)
    assert not Record.objects.exists()


def test_confirming_corrects_the_draft_and_puts_it_under_the_trust_table(owner, agent):
    owner.trust("relaxed")
    agent.brief()
    agent.write("note", "Builds are slow")
    draft = agent.call("session_stopped")["draft"]
    confirmed = agent.call("confirm_handoff", whats_next="Cache the build")
    assert (confirmed["id"], confirmed["acceptance"]) == (draft["id"], "auto_approved")
    assert (confirmed["body"], confirmed["whats_next"]) == (draft["body"], "Cache the build")
    assert agent.brief()["handoff"]["draft"] is None
    assert "end_session" in agent.refused("confirm_handoff", whats_next="Something else")


def test_an_agent_that_comes_back_replaces_its_draft(agent):
    session_id = agent.brief()["session_id"]
    agent.write("note", "Builds are slow")
    sweep(46)
    agent.write("note", "The cache was cold", session_id=session_id)
    assert Session.objects.get().is_open
    handoff = agent.hand_off("Sped up the build", session_id=session_id)
    assert (handoff["ref"], handoff["revision"]) == ("H-1", 2)
    assert agent.brief()["handoff"]["status"] == "proposed"


def test_a_session_that_the_sweep_stops_during_a_call_is_reopened(agent):
    session_id = agent.brief()["session_id"]
    agent.write("note", "Builds are slow")
    with (
        later(minutes=46),
        interrupted(after="hark.server.work.sessions.lifecycle.find", by=lambda: sweep(46)),
    ):
        agent.write("note", "The cache was cold", session_id=session_id)
    session = Session.objects.get()
    assert session.open_draft  # so the sweep did stop it
    assert session.is_open


def test_the_sweep_leaves_a_session_whose_agent_came_back_meanwhile(agent):
    def come_back():
        with later(minutes=46):
            agent.write("note", "The cache was cold", session_id=session_id)

    session_id = agent.brief()["session_id"]
    agent.write("note", "Builds are slow")
    with interrupted(after="hark.server.work.reports.drafts.refresh", by=come_back):
        sweep(46)
    session = Session.objects.get()
    assert (session.is_open, session.handoff) == (True, None)


def test_commits_that_a_handoff_has_told_make_no_draft(agent, repo):
    agent.brief(branch="main")
    agent.brief(branch="main")
    repo.commit("Add previews")
    agent.hand_off("Added previews")
    sweep(46)
    assert Record.objects.count() == 1


def test_a_retried_confirmation_leaves_other_drafts_alone(agent):
    for branch in "ab":
        session_id = agent.brief(branch=branch)["session_id"]
        agent.write("note", f"Work on {branch}", session_id=session_id)
        agent.call("session_stopped", session_id=session_id)
    agent.brief(branch="main")
    first, again = (agent.call("confirm_handoff", what_i_did="Finished b") for _ in range(2))
    assert (first["ref"], first["provenance"]["branch"]) == ("H-2", "b")
    assert (again["ref"], again["repeat"]) == ("H-2", True)
    assert agent.call("context_read", id="H-1")["draft"]


def test_a_session_goes_on_after_its_draft_was_superseded(owner, agent):
    owner.trust("relaxed")
    session_id = agent.brief()["session_id"]
    agent.write("note", "Builds are slow")
    sweep(46)
    agent.hand_off("Took over", supersedes="H-1", session_id=agent.brief()["session_id"])
    agent.write("note", "The cache was cold", session_id=session_id)
    assert agent.hand_off("Sped up the build", session_id=session_id)["ref"] == "H-3"


def test_a_handoff_that_names_its_own_draft_just_replaces_it(agent):
    session = agent.brief()["session_id"]
    agent.write("note", "Half done", session_id=session)
    sweep(46)
    for _ in range(2):
        handoff = agent.hand_off("All done", session_id=session, supersedes="H-1")
    assert (handoff["ref"], Record.objects.get(kind="handoff").revision.supersedes) == ("H-1", None)
    assert agent.brief().says("All done")


def test_a_draft_that_is_refused_keeps_no_session_open(agent, monkeypatch):
    def refuse(*arguments):
        raise Conflict("A person erased this text.")

    for title in ("One", "Two"):
        agent.write("note", title, session_id=agent.brief()["session_id"])
    monkeypatch.setattr("hark.server.work.sessions.lifecycle.write_record", refuse)
    sweep(46)
    assert [each.ending for each in Session.objects.all()] == ["stopped"] * 2


def test_a_hooks_handoff_of_erased_text_is_dropped_and_not_sent_again(owner, agent):
    captured(agent, ["edit a.py", "end Finished"])
    owner.erase(agent.read("H-1"))
    captured(agent, ["edit a.py", "end Finished"])
    assert Record.objects.count() == 1
    assert Session.objects.latest("started_at").ending == "closed"


def test_what_hooks_saw_after_a_handoff_or_beside_no_change_does_not_displace_it(agent):
    session = {"meta": {"conversation": "one"}}
    captured(agent, ["edit a.py"], conversation="one")
    agent.hand_off("Wrote the queue", whats_next="Retry declined refunds", **session)
    for conversation, step in [("one", "edit b.py"), ("two", "test pytest passed")]:
        with later(minutes=1):
            captured(agent, [step, "end Finished"], conversation=conversation)
        brief = agent.brief()
        assert brief.says("Retry declined refunds")
        assert step.split()[1] in brief["handoff"]["draft"]["what_i_did"]


def test_a_recap_that_hides_no_next_steps_waits_for_nobody_at_relaxed_trust(owner, agent):
    owner.trust("relaxed")
    agent.hand_off("Wrote the queue")
    captured(agent, ["test pytest passed", "end Finished"])
    assert agent.call("list_candidates")["entries"] == []


def test_a_confirmed_draft_closes_its_items_and_names_its_features(owner, agent):
    owner.write("next_up", "Cache the build")
    owner.write("feature", "Gift cards")
    agent.write("note", "Builds are slow", session_id=agent.brief()["session_id"])
    agent.call("session_stopped")
    confirmed = agent.call("end_session", closes=["NX-1"], features_touched=["Gift cards"])
    assert confirmed["closed"] == [{"ref": "NX-1", "outcome": "reported_done"}]
    assert confirmed["features_touched"] == ["F-1"]


def test_a_conversation_that_ended_with_a_draft_hands_off_once_it_is_resumed_for_new_work(agent):
    captured(agent, ["edit a.py"], conversation="one")
    agent.hand_off("Wrote the queue", whats_next="Retry refunds", meta={"conversation": "one"})
    for minutes, path in [(1, "b.py"), (2, "c.py")]:
        with later(minutes=minutes):
            captured(agent, [f"edit {path}", "end Finished"], conversation="one")
    assert "c.py" in agent.brief()["handoff"]["latest"]["what_i_did"]
