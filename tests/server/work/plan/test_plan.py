import pytest

from tests.cast import titles


def update(agent, **fields):
    return agent.call("update_build_state", **fields)["entries"]


def next_up(agent):
    return titles(agent.brief()["build_state"]["next_up"])


def test_a_list_adds_and_proposes_to_retire_only_what_the_session_was_served(owner, agent):
    owner.write("next_up", "Keep me")
    owner.write("next_up", "Drop me")
    agent.brief()
    owner.write("next_up", "Never seen")

    added, retiring = update(agent, next_up=["Keep me", "New step"])
    assert (added["title"], added["status"]) == ("New step", "candidate")
    assert (retiring["title"], retiring["proposal"]["retires"]) == ("Drop me", True)
    assert agent.call("list_candidates")["build_state_fields"] == [{"field": "next_up"}]
    assert next_up(agent) == ["Keep me", "Drop me", "Never seen"]
    owner.accept(retiring)
    assert next_up(agent) == ["Keep me", "Never seen"]


def test_without_a_session_nothing_is_retired(owner, agent):
    owner.write("blocker", "No sandbox")
    assert update(agent, blockers=[]) == []


def test_at_autopilot_an_agent_retires_its_own_items_but_not_a_persons(owner, agent):
    owner.trust("autopilot")
    owner.write("next_up", "A person's step")
    agent.brief()
    update(agent, next_up=["A person's step", "An agent's step"])
    update(agent, next_up=[])
    assert next_up(agent) == ["A person's step"]


def test_a_title_that_the_brief_shortened_still_names_its_item(owner, agent):
    owner.write("next_up", "Check *every* <thing> " * 12)
    assert update(agent, next_up=next_up(agent)) == []


def test_the_phase_and_the_summary_are_one_record_each(owner, agent):
    owner.trust("autopilot")
    long_summary = "Invoicing for studios. " * 30
    update(agent, current_phase="Alpha", summary=long_summary)
    [phase] = update(agent, current_phase="Beta")
    assert (phase["ref"], phase["revision"]) == ("PH-1", 2)
    assert agent.brief()["build_state"]["current_phase"] == "Beta"
    assert agent.call("context_read", id="SUM-1")["body"] == long_summary.strip()


def test_one_bad_item_stores_none_of_the_call(agent):
    error = agent.refused("update_build_state", next_up=["Fine"], blockers=["x" * 200_001])
    assert "200,000" in error
    assert agent.call("list_candidates")["entries"] == []


def test_an_agents_old_list_does_not_bring_back_what_a_person_ticked(owner, agent):
    owner.trust("relaxed")
    owner.write("next_up", "Validate on staging")
    agent.brief()
    owner.submit("records/NX-1/retire/", revision=1, done="on")
    [told] = update(agent, next_up=["Validate on staging"])
    assert (told["applicability"], next_up(agent)) == ("retired", [])


def test_echoing_a_shortened_summary_changes_nothing(owner, agent):
    owner.trust("autopilot")
    update(agent, summary="Invoicing for studios. " * 30)
    assert update(agent, summary=agent.brief()["build_state"]["summary"]) == []


@pytest.mark.parametrize("level", ["standard", "autopilot"])
def test_a_list_is_numbered_in_order_and_holds_nothing_twice(owner, agent, level):
    owner.trust(level)
    agent.write("next_up", "Known")
    steps = ["One", "Known", "Two", "one."]
    written = agent.call("update_build_state", next_up=steps, blockers=["Down"])["entries"]
    assert {each["title"]: each["ref"] for each in written if each["title"] != "Known"} == {
        "Down": "B-1",
        "One": "NX-2",
        "Two": "NX-3",
    }
    assert agent.write("next_up", "Three")["ref"] == "NX-4"
