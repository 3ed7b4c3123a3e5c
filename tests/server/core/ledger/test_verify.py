import pytest
from click.testing import CliRunner
from django.db import IntegrityError, connection

from hark.client.cli.main import main
from hark.server.core.ledger import triggers
from hark.server.core.ledger.models import GENESIS, Chain, Event, Verification
from hark.server.core.ledger.verify import verify_chain
from hark.server.projects.models import Project
from hark.server.records.models import Record, Revision
from tests.cast import later, run_jobs, run_task


@pytest.fixture
def problems(team):
    """A ledger of four events, and a way to ask what is wrong with it."""
    team.owner.write("decision", "Keep the payment provider")
    team.owner.accept(team.owner.agent().write("note", "Invoices are one page"))
    chain_id = Project.objects.get().chain_id
    assert verify_chain(chain_id).events == 4
    return lambda: verify_chain(chain_id).problems


def test_the_database_refuses_to_change_or_drop_an_event(problems):
    with pytest.raises(IntegrityError, match="append-only"):
        Event.objects.update(action="forged")
    with pytest.raises(IntegrityError, match="append-only"):
        Event.objects.all().delete()
    assert problems() == []


def test_events_hold_no_text(problems):
    assert "payment" not in str(list(Event.objects.values()))


@pytest.mark.parametrize(
    ("model", "which", "change", "problem"),
    [
        (Revision, {"record__kind": "decision"}, {"title": "Switch"}, "revision 1 of D-1 differs"),
        (Revision, {"record__kind": "note"}, {"by_agent": False}, "revision 1 of N-1 differs"),
        (Record, {"kind": "decision"}, {"applicability": "retired"}, "record D-1 differs"),
        (Project, {}, {"trust_level": "autopilot"}, "project differs from event 1"),
        (Event, {"position": 2}, {"actor": "hark"}, "event 2 does not match its hash"),
    ],
)
def test_an_altered_row_is_named(problems, model, which, change, problem):
    triggers.remove(connection)
    model.objects.filter(**which).update(**change)
    [found] = problems()
    assert found.startswith(problem)


@pytest.mark.parametrize(
    ("position", "problem"), [(3, "event 3 is missing"), (4, "the ledger ends at event 3")]
)
def test_a_dropped_event_is_named(problems, position, problem):
    triggers.remove(connection)
    Event.objects.filter(position=position).delete()
    assert problems()[0].startswith(problem)


def test_a_checkout_catches_a_chain_that_was_rewritten_whole(owner, repo):
    def verify(*arguments):
        return CliRunner().invoke(main, ["verify", *arguments])

    owner.write("decision", "Keep the payment provider")
    run_jobs()
    assert verify("--checkout", str(repo.path)).exit_code == 0

    triggers.remove(connection)
    previous = GENESIS
    for event in Event.objects.order_by("position"):
        event.actor = "someone else"
        previous = event.hash = event.hash_after(previous)
        event.save()
    Chain.objects.update(hash=previous)
    assert verify().exit_code == 0
    caught = verify("--checkout", str(repo.path))
    assert caught.exit_code == 1
    assert "DECISIONS.md: event 3 had another hash" in caught.output


class TestTheDailyCheck:
    def found(self, *, days):
        with later(days=days, minutes=days):
            run_task("projects.verify_all")
        return Verification.objects.get()

    def test_it_finds_an_old_rule_that_was_altered_the_next_day(self, team, problems):
        assert (self.found(days=0).events, self.found(days=0).problems) == (4, [])
        Revision.objects.filter(record__number=1, record__kind="decision").update(title="Old")
        assert problems() == self.found(days=1).problems != []
        assert "Records that disagree with the ledger" in team.owner.page("")

    def test_it_names_a_new_row_that_was_altered_and_goes_on_naming_it(self, team, problems):
        self.found(days=0)
        team.owner.write("decision", "Use cents")
        Revision.objects.filter(title="Use cents").update(title="Use floats")
        for days in (1, 2):
            assert self.found(days=days).problems == ["revision 1 of D-2 differs from event 5"]

    def test_it_sees_that_the_position_it_had_checked_was_rewritten(self, problems):
        self.found(days=0)
        triggers.remove(connection)
        Event.objects.filter(position=4).update(hash=GENESIS)
        assert "the ledger was rewritten" in self.found(days=1).problems[0]
