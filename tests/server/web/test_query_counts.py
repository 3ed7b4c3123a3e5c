"""A list page makes the same, known number of queries for 10 rows as for 1,000."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from hark.server.accounts.actor import Actor
from hark.server.accounts.models import Membership, Token, User
from hark.server.core import clock
from hark.server.projects.actions import open_memory
from hark.server.projects.models import Project
from hark.server.records.fields import Content
from hark.server.repos.models import Commit
from hark.server.transfer.imports.models import Batch, Item
from hark.server.work.sessions import presence
from tests.bulk import analyse, fill

QUERIES = {
    "/": 44,
    "/inbox/": 22,
    "/memory/": 15,
    "/search/?q=invoice": 20,
    "/connections/": 10,
    "/workspaces/WORKSPACE/": 13,
    "": 51,
    "review/": 23,
    "rules/": 17,
    "rules/?sort=needed": 18,
    "rules/?show=all": 18,
    "plan/": 19,
    "areas/": 12,
    "records/": 12,
    "records/?q=invoice": 17,
    "records/?status=all": 12,
    "activity/?only=handoffs": 13,
    "activity/?only=sessions": 12,
    "activity/?only=commits": 16,
    "activity/?only=verdicts": 12,
    "activity/?only=lessons": 13,
    "activity/?only=verdicts&area=Billing": 17,
    "activity/?only=verdicts&path=billing": 20,
    "activity/charts/": 27,
    "activity/past/": 15,
    "activity/past/?since=2020-01-01": 18,
    "ledger/": 15,
    "imports/": 14,
    "imports/BATCH/": 30,
}


def add_rows(team, batch, numbers):
    project = batch.project
    user = team.owner.user
    scope = {"scope_paths": ["billing/**"], "scope_area": "Billing"}
    for kind, state, fields in [
        ("decision", "accepted", scope),
        ("note", "proposed", {}),
        ("next_up", "accepted", {}),
        ("handoff", "auto_approved", {"lessons": ["Test first"]}),
    ]:
        fill(
            project, user, [(kind, Content(title=f"Invoice {n}", **fields), state) for n in numbers]
        )
    memory = open_memory(Actor.person(user))
    fill(memory, user, [("preference", Content(title=f"Invoice {n}"), "accepted") for n in numbers])
    Commit.objects.bulk_create(
        Commit(
            repository_id=project.pk,
            sha=f"{n:040x}",
            at=clock.now(),
            paths=["billing/a"],
            is_work=True,
            merged=True,
        )
        for n in numbers
    )
    people = User.objects.bulk_create(User(email=f"{n}@example.com") for n in numbers)
    Membership.objects.bulk_create(
        Membership(user=each, workspace=team.workspace, role="member") for each in people
    )
    Token.objects.bulk_create(
        Token(user=user, name="A token", digest=n, project=project) for n in numbers
    )
    Batch.objects.bulk_create(
        Batch(project=project, author=user, by_agent=False, is_limited=False) for _ in numbers
    )
    analyse()
    pending = project.revisions.filter(state="proposed").exclude(
        pk__in=batch.items.values("revision")
    )
    Item.objects.bulk_create(
        Item(batch=batch, revision=each, source_status="unknown", outcome="new") for each in pending
    )


@pytest.mark.slow
def test_list_pages(team, owner, agent, repo):
    project = Project.objects.get()
    batch = Batch.objects.create(
        project=project, author=owner.user, by_agent=False, is_limited=False, state="ready"
    )
    owner.write("decision", "Keep the payment provider")
    agent.write("decision", "Switch the payment provider")
    for numbers in (range(10), range(10, 1000)):
        add_rows(team, batch, numbers)
        analyse()
        owner.open(f"records/D-{numbers[-1]}/supersede/").press(
            "Save", title=f"After {numbers[-1]}", rationale="Time"
        )
        owner.write("note", "The newest")
        owner.page("/")  # a first look is stored, and a reload is not
        presence.unmerged_work.cache_clear()
        found = {}
        for page in QUERIES:
            address = page.replace("BATCH", str(batch.pk)).replace(
                "WORKSPACE", str(team.workspace.pk)
            )
            with CaptureQueriesContext(connection) as queries:
                owner.page(address)
            found[page] = len(queries)
        # A queue of over 99 is not counted.
        assert found == (QUERIES if len(numbers) < 100 else QUERIES | {"/": QUERIES["/"] - 1})
