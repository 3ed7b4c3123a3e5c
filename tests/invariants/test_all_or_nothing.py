"""Fail each SQL statement of each action in turn: all of it happened, or none."""

import logging
import uuid
from contextlib import contextmanager
from itertools import count

import pytest
from django.apps import apps
from django.db import OperationalError
from django.db.backends.utils import CursorWrapper

from hark.jobs.models import Job
from hark.ledger.models import Event
from hark.ledger.verify import verify_chain
from hark.projects.models import Project
from hark.records.models import Change, Record, Revision, SearchEntry


def words():
    return uuid.uuid4().hex[:10]


def tool(name, arguments):
    def prepare(owner, agent):
        chosen = arguments(owner)
        return lambda: agent.rpc(
            "tools/call", {"name": name, "arguments": {"venture": owner.team.code, **chosen}}
        )

    return prepare


def button(verb, target, fields=lambda owner: {}):
    def prepare(owner, agent):
        record = target(owner, agent)
        form = {"revision": 1, "base_revision": 1, **fields(owner)}
        return lambda: owner.browser.post(owner.url(f"records/{record['ref']}/{verb}/"), form)

    return prepare


def rule(owner, agent=None):
    return owner.write("decision", words())


def candidate(owner, agent):
    return agent.write("decision", words())


def report(owner, agent):
    return owner.accept(agent.write("note", words()))


def titled(owner):
    return {"title": words()}


def undo(owner, agent):
    form = {"items": f"{owner.accept(candidate(owner, agent))['id']}:1"}
    return lambda: owner.browser.post("/inbox/undo/", form)


def change_trust(owner, agent):
    owner.trust("standard")
    return lambda: owner.api("patch", f"projects/{owner.team.code}/", {"trust_level": "strict"})


ACTIONS = {
    "propose": tool("add_journal_entry", lambda owner: {"kind": "decision", "title": words()}),
    "report": tool("add_journal_entry", lambda owner: {"kind": "note", "title": words()}),
    "revise": tool(
        "add_journal_entry",
        lambda owner: {"kind": "decision", "title": words(), "revises": rule(owner)["ref"]},
    ),
    "supersede": tool(
        "supersede_decision",
        lambda owner: {"id": rule(owner)["ref"], "title": words(), "rationale": "It changed"},
    ),
    "hand off": tool("end_session", lambda owner: {"what_i_did": words()}),
    "plan": tool("update_build_state", lambda owner: {"blockers": [words(), words()]}),
    "decide": lambda owner, agent: (
        lambda: owner.api(
            "post", f"projects/{owner.team.code}/records/", {"kind": "decision", "title": words()}
        )
    ),
    "accept": button("accept", candidate),
    "replace": button("accept", candidate, lambda owner: {"replacing": f"{rule(owner)['ref']}/1"}),
    "amend": button("amend", candidate, titled),
    "reject": button("reject", candidate, lambda owner: {"reason": "No."}),
    "edit": button("edit", rule, titled),
    "retire": button("retire", rule),
    "pin": button("pin", rule),
    "promote": button("promote", report),
    "erase": button("erase", rule, lambda owner: {"reason": "Leaked"}),
    "undo": undo,
    "change trust": change_trust,
    "create a project": lambda owner, agent: (
        lambda: owner.api("post", "projects/", {"name": words()})
    ),
}


def every_row():
    names = ["ledger", "projects", "records", "jobs"]
    models = [model for name in names for model in apps.get_app_config(name).get_models()]
    return [list(model.objects.order_by("pk").values_list()) for model in models]


def sizes():
    return [each.objects.count() for each in (Event, Record, Revision, Change, SearchEntry, Job)]


def growth(before):
    return [now - was for now, was in zip(sizes(), before, strict=True)]


@contextmanager
def failing(number):
    """Yields the statements that were tried. On any thread, that of this number fails."""
    tried, execute = [], CursorWrapper._execute_with_wrappers

    def execute_or_fail(self, sql, *arguments, **options):
        tried.append(sql)
        if len(tried) == number:
            raise OperationalError("The test broke this statement.")
        return execute(self, sql, *arguments, **options)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(CursorWrapper, "_execute_with_wrappers", execute_or_fail)
        yield tried


@pytest.mark.parametrize("name", ACTIONS)
def test_all_of_it_happened_or_none(owner, agent, repo, name, caplog):
    def prepared():
        act = ACTIONS[name](owner, agent)
        Job.objects.all().delete()
        return act, every_row(), sizes()

    caplog.set_level(logging.CRITICAL)
    owner.trust("relaxed")
    owner.browser.raise_request_exception = False
    ACTIONS[name](owner, agent)()  # so that the next plan has one to replace
    act, _, before = prepared()
    act()
    whole = growth(before)
    assert whole[0] > 0

    act, rows, before = prepared()
    for number in count(1):
        with failing(number) as tried:
            act()
        if every_row() != rows:
            assert growth(before) == whole, tried[number - 1 : number]
            assert verify_chain(Project.objects.first().chain_id).problems == []
            act, rows, before = prepared()
        if len(tried) < number:
            break
