"""`@compiled_query` and `rows` lean on Django's internals, so they are held to the plain ORM."""

import sys
from datetime import date
from functools import partial

import pytest
from allauth.account.models import EmailAddress
from django.db import models
from django.db.models import Count, signals

from hark.common.names import RELEASE_HEADER, VERSION
from hark.server.accounts.models import User
from hark.server.core import clock
from hark.server.core.fast import compiled_query
from hark.server.core.fast import writing_rows as rows
from hark.server.projects.models import Project
from hark.server.records.models import Record, Revision
from hark.server.work.models import Session
from tests.cast import ok
from tests.repo import Repo
from tests.server.transfer.imports.samples import INSTRUCTIONS, adr


def described(row):
    """All that a caller can see of a row without another query."""
    if not isinstance(row, models.Model):
        return row
    values = {name: (type(value), value) for name, value in vars(row).items() if name != "_state"}
    related = {name: described(each) for name, each in row._state.fields_cache.items()}
    return type(row), values, related, row._state.adding, row._state.db


@pytest.mark.slow
def test_every_compiled_query_gives_what_the_orm_gives(owner, agent, repo, monkeypatch):
    run = compiled_query.__call__
    gave_rows = set()

    def run_and_compare(query, *shape, **values):
        found = run(query, *shape, **values)
        plain = query.declare(*shape, **values)
        arrange = list if plain.ordered else partial(sorted, key=repr)
        assert arrange(map(described, found)) == arrange(map(described, plain)), query.name
        gave_rows.update([query.name] if found else [])
        return found

    owner.accept_batch(agent.import_files({"AGENTS.md": INSTRUCTIONS}))
    owner.write("decision", "Keep the payment provider", scope_paths=["billing/**"])
    owner.write("non_goal", "Other currencies")
    Project.objects.get().repositories.get().publications.create(
        kind="release", key="v1", subject="One", at=clock.now(), url="https://a.test", merged=True
    )
    repo.git("switch", "--create", "fix")
    repo.commit("Round totals")
    owner.sync()
    monkeypatch.setattr(compiled_query, "__call__", run_and_compare)
    agent.write("preference", "Short answers")
    owner.accept_batch(agent.import_files({"adr/1.md": adr("Use keys")}))
    checked = owner.write("decision", "Be quiet", checks=[{"forbid": "print"}])
    owner.write("decision", "Be very quiet", revises=checked["ref"])
    agent.write("decision", "Send invoices by mail")
    edit = {"id": "1", "kind": "edit", "age": 0, "value": "billing/a.py"}
    rules = " ".join(str(pk) for pk in Record.objects.values_list("revision", flat=True))
    told = {"id": "2", "kind": "told", "age": 0, "value": rules, "moment": "prompt"}
    captured = {
        "conversation": "hooked",
        "harness": "codex",
        "branch": "fix",
        "events": [edit, told],
    }
    agent.api("post", f"projects/{owner.team.code}/activity/", captured)
    session = agent.brief(branch="main")["session_id"]
    agent.brief(branch="main")
    agent.brief(branch="fix")
    for key in ("one", "one", "another"):
        note = agent.write("note", "The payment provider is slow", idempotency_key=key)
    owner.accept(note)
    owner.accept(agent.call("add_feature", name="Refunds", checklist=["One", "Two"]))
    agent.write("ship", "One", evidence=[repo.commit("One")], closes=["NX-1"])
    steps = {"whats_next": "One\nOther", "watch_out_for": "A slow provider\nA second"}
    owner.accept(agent.hand_off("Timed payments", session_id=session, **steps))
    session = agent.brief(task="Refunds")["session_id"]
    owner.reject(agent.write("decision", "Print invoices"))
    owner.write("decision", "Round half up")
    agent.write("decision", "Print all invoices", session_id=session)
    agent.brief(task="Print invoices")
    agent.hand_off("Since", session_id=agent.brief(branch="main")["session_id"])
    for _ in range(2):
        agent.brief(
            task="Change the payment provider", paths=["billing/a.py"], meta={"conversation": "one"}
        )
    assert agent.search("payment provider")
    agent.hand_off("Hooked", meta={"conversation": "hooked"})
    owner.write("next_up", "Left over")
    owner.submit("records/NG-1/pin/", revision=1)
    agent.write("attempt", "Caching totals")
    agent.write("ship", "Two", evidence=[repo.commit("Two")])
    start = {"conversation": "next", "harness": "codex", "branch": "fix"}
    address = f"/api/v1/projects/{owner.team.code}/brief/"
    ok(owner.team.http.post(address, json=start, headers=agent.headers | {RELEASE_HEADER: VERSION}))
    session = agent.brief()["session_id"]
    agent.call("update_build_state", next_up=[], session_id=session)
    agent.hand_off("Dropped it", session_id=session)
    owner.add_repository("web", Repo(repo.path.with_name("web")))
    agent.hand_off("Styled it", session_id=agent.brief(repo="web")["session_id"])
    agent.brief(repo="web")

    modules = [module for name, module in sys.modules.items() if name.startswith("hark.")]
    declared = [each for module in modules for each in vars(module).values()]
    assert gave_rows == {each.name for each in declared if type(each) is compiled_query}


@pytest.mark.parametrize(
    ("queryset", "named"),
    [
        (lambda: Record.objects.prefetch_related("revisions"), "prefetch_related"),
        (lambda: Record.objects.annotate(n=Count("revisions")), "annotate"),
        (lambda: Record.objects.extra(select={"one": "1"}), "extra"),
        (lambda: Record.objects.using("default"), "using"),
        (lambda: Record.objects.values("kind", "number"), "values"),
        (lambda: Record.objects.values_list("kind", "number", named=True), "named"),
        (lambda: Record.objects.values_list("kind"), "flat=True"),
        (lambda: Revision.objects.select_related("original"), "reverse"),
    ],
)
def test_what_it_would_get_wrong_is_refused(database, queryset, named):
    with pytest.raises(TypeError, match=named):
        compiled_query(queryset)()


def test_a_value_that_it_cannot_adapt_is_refused(database):
    due = compiled_query(lambda day: Revision.objects.filter(review_by=day))
    with pytest.raises(TypeError, match="no date as day"):
        due(day=date(2026, 1, 1))


def test_an_inserted_row_equals_a_saved_one(owner):
    facts = {
        "project": Project.objects.get(),
        "user": owner.user,
        "client": "Ünï",
        "can_write": True,
    }
    with clock.at(clock.now()):
        inserted = Session(**facts, tests_before_ship=False)
        saved = Session(**facts, tests_before_ship=False)
    rows.insert(inserted)
    saved.save()
    stored = {row.pop("id"): row for row in Session.objects.values()}
    assert stored[inserted.pk] == stored[saved.pk]
    assert (inserted._state.adding, inserted._state.db) == (saved._state.adding, saved._state.db)


def test_a_model_that_relies_on_save_or_a_signal_is_refused(database):
    def listener(**signal):
        pass

    with pytest.raises(TypeError, match="User relies on save"):
        rows.insert(User(email="a@example.com"))
    signals.post_init.connect(listener, EmailAddress)
    with pytest.raises(TypeError, match="EmailAddress relies on"):
        compiled_query(lambda: EmailAddress.objects.all())()
    signals.post_init.disconnect(listener, EmailAddress)
