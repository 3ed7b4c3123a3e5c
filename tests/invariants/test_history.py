"""Whatever happens, the past reads as it was, and equal records give equal briefs."""

import re
from itertools import count
from urllib.parse import urlencode

import pytest

from hark.server.core import clock
from hark.server.projects.models import Project
from tests.cast import exhaustive, run_jobs
from tests.invariants.actions import Player

STEPS = 45
VIEWS = ["status=", "status=all", "status=candidate"]
# These are notes to the reviewer, which Hark keeps current; they are not part of the history.
NOT_HISTORY = ("may_conflict_with", "left_queue")
TEXT = (
    *("title", "directive", "body", "rationale", "key", "source", "whats_next", "lessons"),
    *("change_note", "rejection_reason", "truncated"),
)


def without(names, record):
    return {name: value for name, value in record.items() if name not in names}


@pytest.mark.parametrize("seed", [0, 1, *exhaustive(range(2, 12))])
@pytest.mark.many_cases
def test_every_past_moment_reads_as_it_was_live_and_a_restore_briefs_alike(
    team, owner, agent, seed
):
    player = Player(owner, agent, seed)
    past = []
    for number in range(STEPS):
        player.step()
        view = VIEWS[number % len(VIEWS)]
        past.append(
            (f"{view}&{urlencode({'as_of': clock.now().isoformat()})}", player.everything(view))
        )
    erased = {each["ref"] for each in player.everything() if each["applicability"] == "erased"}
    for query, live in past:
        then = player.everything(query)
        assert [each["ref"] for each in then] == [each["ref"] for each in live]
        for now, was in zip(then, live, strict=True):
            ignored = NOT_HISTORY + (TEXT if now["ref"] in erased else ())
            assert without(ignored, now) == without(ignored, was)
            assert now["ref"] not in erased or now["title"] == "(erased)"

    run_jobs()  # or a waiting conflict check would change the original alone
    owner.restore(agent.archive())
    twin = Project.objects.last().code
    names = (f"ci{number}" for number in count())  # a brief depends on its reader's past
    for request in (
        {},
        {"task": player.text()},
        {"mode": "qa"},
        {"depth": "full", "task": player.text()},
    ):
        briefs = [
            owner.agent(name=next(names), service="ci").brief(venture=code, **request)
            for code in (team.code, team.code, twin)
        ]
        forms = {
            (each.text + each.json).replace(str(each["session_id"]), "").replace(twin, team.code)
            for each in briefs
        }
        assert len({re.sub(r'"id": "[^"]+"', "", form) for form in forms}) == 1
