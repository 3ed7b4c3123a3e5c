import csv
import io
from datetime import timedelta

import pytest
from django.db.models import F

from hark.server.projects.models import Project
from hark.server.records.models import Revision
from hark.server.work.sessions.weeks import recent_weeks
from tests.cast import later
from tests.server.work.hooks import captured


def log(owner):
    cookies = {"Cookie": f"hark_session={owner.browser.cookies['hark_session'].value}"}
    response = owner.team.http.get(owner.url("sessions/log.csv"), headers=cookies)
    return list(csv.DictReader(io.StringIO(response.content.decode("utf-8-sig"))))


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ("edit a.py", ("direct", "", "")),
        ("edit a.py, test pytest passed, commit abc1234", ("direct", "yes", "none")),
        ("edit a.py, test pytest passed, edit a.py, commit abc1234", ("direct", "no", "none")),
        ("edit a.py, commit abc1234, edit b.py, commit def5678", ("batch", "no", "")),
        (
            "edit tests/a.py, test pytest failed, edit a.py, test pytest passed",
            ("test", "", "none"),
        ),
        ("edit a.py, commit abc1234, test pytest failed", ("direct", "no", "wrong-fix")),
        ("edit a.py, commit TAGGED", ("release", "no", "")),
    ],
)
@pytest.mark.many_cases
def test_what_captured_activity_shows(owner, agent, repo, steps, expected):
    tagged = repo.commit("Release")
    repo.git("tag", "v1")
    captured(agent, [*steps.replace("TAGGED", tagged[:8]).split(", "), "end Done"])
    (row,) = log(owner)
    assert (row["approach"], row["tests_before_ship"], row["failure"]) == expected
    assert agent.read("H-1")["approach"] == expected[0]


def test_an_agent_names_its_failures_but_hooks_know_whether_it_tested(owner, agent):
    captured(agent, ["edit a.py", "commit abc1234"], conversation="one")
    claims = {"tests_before_ship": True, "failure": "redeploy", "approach": "batch"}
    agent.hand_off("Shipped the fix", meta={"conversation": "one"}, **claims)
    (row,) = log(owner)
    assert (row["approach"], row["tests_before_ship"], row["failure"]) == (
        "batch",
        "no",
        "redeploy",
    )
    assert all(
        text in owner.page("activity/?only=sessions")
        for text in ("Shipped the fix", "not tested first")
    )


@pytest.mark.parametrize("text", ["=1+1", "+cmd", "-2+3", "@SUM(A1)", "\t=1", 'a";=1', "＝1"])
def test_no_cell_is_a_formula(owner, text):
    agent = owner.agent(text)
    agent.hand_off(text, session_id=agent.brief(branch=text)["session_id"])
    (row,) = log(owner)
    for cell in (row["agent"], row["branch"], row["summary"]):
        assert cell.replace("'", "") == text.strip()
        assert not any(part.startswith(tuple("=+-@＝")) for part in cell.split(";"))


def test_the_weeks_count_what_happened_in_them(owner, agent):
    with later(weeks=-2):
        captured(agent, ["edit a.py", "commit abc1234", "test pytest failed", "end Done"], "cursor")
    first = agent.brief()
    proposal = agent.write("decision", "Use cents")
    agent.hand_off("Done", tests_before_ship=True)
    second = agent.brief()
    agent.call("close_session", session_id=second["session_id"])
    Revision.objects.filter(record__kind="decision").update(
        created_at=F("created_at") - timedelta(hours=3)
    )
    owner.accept(proposal)
    *_, earlier, empty, now = recent_weeks(Project.objects.get())
    assert (earlier.agents, earlier.failures, earlier.percent_tested) == (
        {"Cursor": 1},
        {"wrong-fix": 1},
        0,
    )
    assert (empty.agents, empty.percent_handed_off) == ({}, None)
    assert (now.agents, now.percent_handed_off, now.percent_tested) == ({"Test agent": 2}, 50, 100)
    assert round(now.median_review_hours) == 3
    assert now.median_brief_size == (len(first.text) + len(second.text)) / 2
    page = owner.page("activity/charts/")
    assert page.count("<svg") == 6
    assert "Estimated" not in page


def test_a_very_busy_week_is_estimated_and_says_so(owner, agent, monkeypatch):
    monkeypatch.setattr("hark.server.work.sessions.weeks.MAX_READ", 2)
    for count in range(1, 6):
        agent.brief()
        week = recent_weeks(Project.objects.get())[-1]
        assert (week.agents, week.is_estimated) == ({"Test agent": count}, count > 2)
    assert f"the week of {week.monday.day} {week.monday:%b}." in owner.page("activity/charts/")
