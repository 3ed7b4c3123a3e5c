import pytest

from hark.server.work.models import Session
from tests.cast import later, ok
from tests.races import interrupted
from tests.server.work.hooks import captured

LIFECYCLE = "hark.server.work.sessions.lifecycle"


def session_of(record):
    return record["provenance"].get("session_id")


def open_sessions():
    return {str(pk) for pk in Session.objects.filter(ending="").values_list("pk", flat=True)}


def test_a_call_without_an_id_joins_the_only_open_session(agent):
    session_id = agent.brief(branch="previews")["session_id"]
    note = agent.write("note", "Hello")
    assert (session_of(note), note["provenance"]["branch"]) == (session_id, "previews")


@pytest.mark.parametrize("name", ["conversation", "sessionId"])
def test_a_conversation_keeps_its_session(agent, name):
    first = agent.brief(meta={name: "one"})["session_id"]
    assert agent.brief(meta={name: "two"})["session_id"] != first
    assert agent.brief(meta={name: "one"})["session_id"] == first
    assert session_of(agent.write("note", "Hello", meta={name: "one"})) == first


def test_two_agents_on_one_token_and_branch_both_keep_their_handoffs(agent):
    sessions = {agent.brief(branch="main")["session_id"] for _ in range(2)}
    first = agent.hand_off("Added previews")
    second = agent.hand_off("Fixed refunds")
    assert first["id"] != second["id"]
    assert open_sessions() == sessions  # neither may close the other's

    brief = agent.brief(branch="main")
    assert brief["handoff"]["latest"]["what_i_did"] == "Fixed refunds"
    assert brief["handoff"]["latest"]["branch"] == "main"
    assert brief.says("Added previews")


def test_no_write_needs_a_session(agent):
    assert session_of(agent.write("note", "Hello")) is None
    assert agent.hand_off("Worked without a brief")["ref"] == "H-1"


def test_a_session_id_is_no_credential(team, agent):
    session_id = agent.brief()["session_id"]
    other = team.person("member").agent()
    assert session_of(other.hand_off("Not mine", session_id=session_id)) is None
    assert other.call("close_session", session_id=session_id)["closed"] is False
    assert open_sessions() == {session_id}


@pytest.mark.parametrize("switch", ["get_agent_brief", "switch_venture"])
def test_a_named_session_is_bound_to_its_project_until_it_switches(owner, agent, switch):
    other = owner.api("post", "projects/", {"name": "Website"}).json()["code"]
    meta = {"conversation": "one"}
    first = agent.brief(meta=meta)["session_id"]
    write = {"venture": other, "kind": "note", "title": "Hello"}
    assert "get_agent_brief" in agent.refused("add_journal_entry", **write, session_id=first)
    assert "get_agent_brief" in agent.refused("add_journal_entry", **write, meta=meta)
    agent.brief(venture=other, meta=meta, mode="qa")
    assert open_sessions() == {first}

    second = agent.call(switch, venture=other, meta=meta)["session_id"]
    assert session_of(agent.call("add_journal_entry", **write, meta=meta)) == second
    assert open_sessions() == {second}


@pytest.mark.parametrize(
    "retry", [{"what_i_did": "added previews."}, {"what_i_did": "Other", "idempotency_key": "k"}]
)
def test_a_retried_handoff_makes_no_second_one_and_closes_nobody_elses_session(agent, retry):
    agent.brief()
    first = agent.hand_off("Added previews", idempotency_key="k")
    someone_elses = agent.brief()["session_id"]
    assert agent.call("end_session", **retry)["id"] == first["id"]
    assert open_sessions() == {someone_elses}


def test_closing_ends_without_a_handoff_and_is_no_error_twice(agent):
    agent.brief()
    agent.write("note", "Hello")
    assert agent.call("close_session", reason="Just a question")["closed"] is True
    assert agent.call("close_session")["closed"] is False
    assert agent.brief()["handoff"]["status"] == "none"


def test_a_handoff_can_supersede_a_handoff_but_not_a_rule(owner, agent):
    owner.trust("relaxed")
    owner.write("decision", "Keep the provider")
    wrong = agent.hand_off("Deployed it")
    agent.hand_off("Did not deploy after all", supersedes=wrong["ref"])
    assert not agent.brief().says("Deployed it")
    assert "supersede_decision" in agent.refused("end_session", what_i_did="x", supersedes="D-1")


def test_a_receipt_shows_the_revision_that_the_agent_was_told(owner, agent):
    owner.write("decision", "Retry twice")
    session_id = agent.brief(task="a private prompt")["session_id"]
    owner.write("decision", "Never retry", revises="D-1")
    page = owner.page(f"sessions/{session_id}/")
    assert "Retry twice" in page
    assert "Never retry" not in page.partition("Changed since")[0]
    assert "private prompt" not in str(list(Session.objects.get().receipts.values()))


@pytest.mark.parametrize("texts", [("One thing", "Another"), ("Fixed tests", "Fixed tests")])
def test_named_sessions_that_share_a_key_or_a_text_each_keep_their_handoff(agent, texts):
    refs = [
        agent.hand_off(
            text, idempotency_key="k", session_id=agent.brief(branch=branch)["session_id"]
        )
        for branch, text in zip("ab", texts, strict=True)
    ]
    assert [each["ref"] for each in refs] == ["H-1", "H-2"]


def test_taking_a_handoff_back_restores_the_one_that_it_superseded(owner, agent):
    first = agent.hand_off("Deployed it")
    owner.trust("relaxed")
    second = agent.hand_off("Did not deploy", supersedes="H-1")
    assert owner.verdict("accept", first).status_code == 409
    owner.reject(second)
    assert owner.accept(first)["applicability"] == "current"


def test_a_call_does_not_reopen_a_session_that_was_handed_off_meanwhile(agent):
    session_id = agent.brief()["session_id"]
    with interrupted(
        after=f"{LIFECYCLE}.find", by=lambda: agent.hand_off("Done", session_id=session_id)
    ):
        agent.brief(session_id=session_id, branch="previews")  # a new branch has to be saved
    assert Session.objects.get().ending == "handed_off"


def test_a_hooks_events_do_not_undo_a_handoff_that_was_made_meanwhile(owner, agent):
    other = ok(owner.api("post", "projects/", {"name": "Website"}))["code"]
    captured(agent, ["edit a.py"], conversation="one")
    session = Session.objects.get()
    # With a newer session elsewhere, the conversation's own is found only on opening one.
    captured(agent, ["edit index.html"], conversation="one", code=other)
    with interrupted(
        after=f"{LIFECYCLE}.open_session",
        by=lambda: agent.hand_off("Done", session_id=str(session.pk)),
    ):
        captured(agent, ["edit b.py"], conversation="one")
    session.refresh_from_db()
    assert session.activity.count() == 2
    assert (session.ending, session.handoff.ref) == ("handed_off", "H-1")


@pytest.mark.parametrize("look", [1, 2], ids=["before the lock", "under the lock"])
def test_two_first_briefs_of_a_conversation_name_one_session(agent, look):
    briefs = []

    def brief():
        briefs.append(agent.brief(meta={"conversation": "one"}))

    with interrupted(after=f"{LIFECYCLE}._of_conversation.first", call=look, by=brief):
        brief()
    session = Session.objects.get()
    assert [each["session_id"] for each in briefs] == [str(session.pk)] * 2
    assert all(each.says(str(session.pk)) for each in briefs)
    assert session.receipts.count() == 2


def test_a_first_write_joins_the_session_that_its_conversation_opened_meanwhile(agent):
    meta = {"conversation": "one"}
    with interrupted(after=f"{LIFECYCLE}.find", by=lambda: agent.brief(meta=meta)):
        note = agent.write("note", "Hello", meta=meta)
    assert open_sessions() == {session_of(note)}


@pytest.mark.parametrize("naming", ["the session", "nothing", "nothing, and with no brief"])
def test_another_sessions_handoff_is_no_repeat_and_a_retry_is(agent, naming):
    refs = []
    for words in ("Fixed tests", "Refactored billing", "Fixed tests"):
        session = {} if "no brief" in naming else {"session_id": agent.brief()["session_id"]}
        session = session if naming == "the session" else {}
        refs += [agent.hand_off(words, **session)["ref"] for _ in range(2)]
    assert refs == ["H-1", "H-1", "H-2", "H-2", "H-3", "H-3"]
    assert agent.hand_off("Fixed tests", session_id=agent.brief()["session_id"])["ref"] == "H-4"
    with later(minutes=11):
        assert agent.hand_off("Fixed tests")["ref"] == "H-5"
