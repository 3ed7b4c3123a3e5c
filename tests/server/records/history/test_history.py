from urllib.parse import urlencode

from hark.server.core import clock
from tests.cast import ok


def changes(agent, **span):
    query = urlencode({name: moment.isoformat() for name, moment in span.items()})
    found = ok(agent.api("get", f"projects/{agent.team.code}/changes/?{query}"))["results"]
    return {each["after"]["ref"]: each["change"] for each in found}


def test_what_changed_between_two_moments(owner, agent):
    for title in ("Use MySQL", "Retry twice", "Use cron", "Untouched", "Pin me"):
        owner.write("decision", title)
    start = clock.now()
    owner.accept(agent.call("supersede_decision", id="D-1", title="Use SQLite", rationale="Small"))
    middle = clock.now()
    owner.write("decision", "Retry thrice", revises="D-2")
    owner.submit("records/D-3/retire/", revision=1)
    owner.submit("records/D-5/pin/", revision=1)
    agent.write("decision", "Only proposed", revises="D-4")
    owner.write("note", "Came and went")
    owner.submit("records/N-1/retire/", revision=1)
    assert changes(agent, since=start, until=middle) == {"D-1": "superseded", "D-6": "added"}
    assert changes(agent, since=middle) == {"D-2": "revised", "D-3": "retired", "D-5": "pinned"}
    page = owner.page("activity/past/?" + urlencode({"since": middle.isoformat()}))
    assert "<del>twice</del><ins>thrice</ins>" in page
    then = owner.page("activity/past/?" + urlencode({"at": start.isoformat()}))
    assert ("Use MySQL" in then, "Use SQLite" in then, "Retry twice" in then) == (True, False, True)


def test_a_bad_moment_is_named(team, owner, agent):
    assert "as_of" in agent.api("get", f"projects/{team.code}/records/?as_of=yesterday").json()
    backwards = "changes/?since=2025-02-01&until=2025-01-01"
    assert "until" in agent.api("get", f"projects/{team.code}/{backwards}").json()
    assert (
        owner.browser.get(owner.url("activity/past/?since=2025-02-01&at=2025-01-01")).status_code
        == 400
    )
    assert (
        agent.api(
            "get", f"projects/{team.code}/records/?as_of=2025-01-01T10:00:00+01:00"
        ).status_code
        == 200
    )


def test_a_session_shows_its_brief_beside_what_has_changed_since(owner, agent):
    owner.write("decision", "Use MySQL")
    session = agent.brief()["session_id"]
    assert "Nothing of this project’s own has changed" in owner.page(f"sessions/{session}/")
    owner.open("records/D-1/supersede/").press("Save", title="Use SQLite", rationale="Small")
    told, _, changed = owner.page(f"sessions/{session}/").partition("Changed since its brief")
    assert (">Superseded<" in told, "Use SQLite" in told) == (True, False)
    assert all(text in changed for text in ("Use SQLite", "Superseded by D-2"))


def test_unmerged_work_is_no_change_until_it_is_merged(owner, agent, repo):
    start = clock.now()
    repo.git("switch", "--create", "previews")
    agent.write("ship", "Previews", evidence=[repo.commit("Add previews")])
    assert changes(agent, since=start) == {}
    repo.git("branch", "--force", "main", "previews")
    owner.sync()
    assert changes(agent, since=start) == {"S-1": "added"}
