"""Pages about the past: the timeline, old revisions, sessions and dates."""

import csv
import re
from datetime import UTC, datetime

import pytest
from asgiref.sync import async_to_sync

from hark.server.core import clock
from hark.server.projects.models import Project
from tests.cast import later


def test_weeks_the_log_and_dates_are_in_the_readers_zone(owner, agent):
    async def read(response):
        return b"".join([chunk async for chunk in response.streaming_content]).decode("utf-8-sig")

    owner.browser.cookies["hark_zone"] = "Asia/Tokyo"
    with clock.at(datetime(2026, 3, 1, 23, 30, tzinfo=UTC)):  # Monday, 08:30
        session = agent.brief()["session_id"]
    with clock.at(datetime(2026, 3, 8, 1, tzinfo=UTC)):
        column = owner.browser.get(owner.url("activity/charts/")).context["charts"][0].columns[-1]
        assert (column.label, column.total) == ("2 Mar", "1")
        assert "Monday 2 March 2026" in owner.page("activity/?only=sessions")
        assert "UTC" not in owner.page("activity/charts/")
        assert "6\xa0days ago (2 Mar)" in owner.page(f"sessions/{session}/")
    log = async_to_sync(read)(owner.browser.get(owner.url("sessions/log.csv")))
    [row] = csv.DictReader(log.splitlines())
    assert row["started"] == "2026-03-02 08:30:00+09:00"


def test_the_past_is_shown_in_its_own_words(owner, agent):
    owner.write("decision", "First words")
    then = clock.now()
    with later(minutes=1):
        owner.reject(agent.write("decision", "Refused words", revises="D-1"))
        owner.write("decision", "Present words", revises="D-1")
        rows = re.findall(r'class="title"[^>]*>(\w+) words', owner.page("activity/"))
        assert rows == ["Present", "Refused", "Refused", "First"]
        as_of = owner.page(f"activity/past/?at={then:%Y-%m-%dT%H:%M:%S}")
    opened = owner.page(re.search(r'href="([^"]*)"[^>]*>First words', as_of)[1])
    assert "First words" in opened
    assert "not its present text" in opened


def test_a_step_that_was_done_between_two_dates_is_not_called_retired(owner):
    owner.write("next_up", "Add coupons")
    since = f"{clock.now():%Y-%m-%dT%H:%M:%S.%f}"
    owner.submit("records/NX-1/retire/", revision=1, done="on")
    assert '<p class="meta">Done</p>' in owner.page(f"activity/past/?since={since}")


def test_a_restorer_is_not_credited_with_old_acceptances(team, owner, agent):
    team.person("reviewer").write("decision", "Keep the provider")
    owner.restore(agent.archive())
    team.code = Project.objects.last().code
    for page in ("rules/", "records/D-1/"):
        assert set(re.findall(r"ccepted by <bdi>([\w ]+)", owner.page(page))) == {"Test Reviewer"}


@pytest.mark.parametrize("span", ["since=2026-02-01&at=2026-01-01", "since=2999-01-01"])
def test_reversed_dates_are_not_answered(owner, span):
    page = owner.browser.get(owner.url(f"activity/past/?{span}")).text
    assert "Swap them" in page
    assert "Nothing in force changed" not in page


def test_a_long_history_comes_in_pages(owner, agent):
    for number in range(1, 26):
        owner.write("decision", f"Version {number}", key="often")
    first = agent.read("D-1")
    rest = agent.call("context_read", id="D-1", cursor=first["next_cursor"])
    assert [each["revision"] for each in first["history"] + rest["history"]] == [*range(25, 0, -1)]
    assert re.findall(r"#(\d+)<", owner.page("records/D-1/")) == [*map(str, range(25, 5, -1))]
    assert "<del>5</del><ins>6</ins>" in owner.page("records/D-1/")
    assert "Version 25</h1>" in owner.page("records/D-1/?page=2")
