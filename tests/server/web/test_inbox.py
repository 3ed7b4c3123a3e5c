"""The inbox, by its plain forms. `journeys/test_inbox.py` has the keyboard."""

import re
import uuid

from tests.cast import later, ok


def listed(person, page="/inbox/"):
    return re.findall(
        r'<span class="title" dir="auto">(.*?)</span>\s*<span class="meta">', person.page(page)
    )


def mark(record):
    return f"{record['id']}:{record['revision']}"


def test_it_spans_projects_with_conflicts_and_rules_first_and_sessions_together(team, owner, agent):
    owner.write("decision", "Keep the payment provider")
    other = ok(owner.api("post", "projects/", {"name": "Other"}))["code"]
    agent.write("note", "Elsewhere", venture=other)
    one, two = ({"session_id": agent.brief()["session_id"]} for _ in range(2))
    agent.write("note", "First note", **one)
    agent.write("convention", "A rule", **one)
    agent.write("note", "Second note", **two)
    agent.write("note", "Switch the payment provider", **two)
    agent.hand_off("A handoff", **two)
    agent.write("preference", "Mine")
    here = ["Switch the payment provider", "Second note", "A rule", "First note"]
    assert listed(owner) == [*here, "Elsewhere", "Mine"]
    assert listed(owner, "review/") == here
    viewer = team.person("viewer")
    assert (listed(viewer), listed(viewer, "review/")) == ([], here)
    assert "/accept/" not in viewer.page("review/")


def test_reports_are_accepted_in_bulk_and_one_undo_covers_them(team, owner, agent):
    notes = [agent.write("note", f"Note {number}") for number in range(3)]
    rule = agent.write("decision", "A rule")
    team.person("reviewer").reject(notes[2])
    page = owner.submit("/inbox/accept/", items=[*map(mark, notes), mark(rule)]).text
    assert all(
        said in page for said in ("Accepted N-1, N-2.", "already rejected", "D-1 is not a report")
    )
    assert listed(owner) == ["A rule"]
    owner.submit("/inbox/undo/", items=re.search(r'name="items" value="([^"]+)">Undo', page)[1])
    assert listed(owner) == ["A rule", "Note 0", "Note 1"]


def test_a_snooze_is_one_persons_and_ends_by_itself_or_with_a_new_revision(team, owner, agent):
    for ref, title in {"N-1": "One", "N-2": "Two"}.items():
        agent.write("note", title)
        owner.submit(f"records/{ref}/snooze/", revision=1)
    assert (listed(owner), listed(owner, "/inbox/?snoozed")) == ([], ["One", "Two"])
    assert listed(team.person("reviewer")) == ["One", "Two"]
    agent.write("note", "Two, revised", revises="N-2")
    assert listed(owner) == ["Two, revised"]
    with later(hours=25):
        assert listed(owner) == ["One", "Two, revised"]


def test_the_second_to_judge_is_told_and_keeps_what_they_typed(team, owner, agent):
    owner.accept(agent.write("decision", "Retry twice"))
    second = team.person("reviewer")
    for form, fields in {"amend/": {"revision": 1}, "edit/?pending": {"base_revision": 1}}.items():
        page = second.submit(
            f"records/D-1/{form}", title="My words", body="And details", **fields
        ).text
        assert all(
            text in page for text in ("Test Owner has already accepted", "My words", "And details")
        )
    assert agent.read("D-1")["title"] == "Retry twice"


def test_asking_for_news_is_free_until_there_is_some(owner, agent):
    state = re.search(r'data-state="(\w+)"', owner.page("/inbox/"))[1]
    assert owner.browser.get(f"/inbox/?unless={state}").status_code == 204
    agent.write("note", "News")
    assert listed(owner, f"/inbox/?unless={state}") == ["News"]


def test_activity_holds_what_needs_nobody_and_it_can_be_rejected(owner, agent, repo):
    def cards(only):
        return re.findall(r'<article aria-label="(.*?)"', owner.page(f"activity/?only={only}"))

    owner.trust("relaxed")
    agent.write("note", "Staging is slow")
    agent.write("ship", "Shipped previews", evidence=[repo.commit("Add previews")])
    agent.hand_off("Worked on it")
    agent.write("decision", "Needs a person")
    assert cards("unreviewed") == ["H-1", "S-1", "N-1"]
    assert (cards("handoffs"), cards("notes")) == (["H-1"], ["S-1", "N-1"])
    assert "Rejected N-1" in owner.submit("records/N-1/reject/", revision=1).text
    assert agent.search("staging") == []


def test_an_item_out_of_reach_does_not_hold_up_the_others(owner, agent):
    gone = f"{uuid.uuid4()}:1"
    page = owner.submit("/inbox/accept/", items=[mark(agent.write("note", "A note")), gone]).text
    assert all(said in page for said in ("Accepted N-1.", "no such record"))


def test_a_cleared_page_gives_way_to_the_first(owner, agent):
    agent.write("note", "Still waiting")
    assert "Still waiting" in owner.page("/inbox/?page=2")
