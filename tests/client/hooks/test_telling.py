"""A rule is told once, with its directive, when it matters; and that is counted."""

import re

import pytest

from hark.server.projects.models import Project
from hark.server.work.models import Told
from tests.server.transfer.imports.samples import adr

TTL = "Give CNAME records a TTL of 300."


@pytest.fixture
def rules(owner):
    """They are too long to be told whole at the start, which only names them."""
    owner.write("decision", "Fastly policy", directive=TTL, applies_when="Adding a hostname")
    owner.write("convention", "Run the tests before you commit", keywords=["commit", "continue"])
    owner.write("decision", "Ledger policy", directive="Only append.", scope_paths=["ledger/**"])
    for number in range(10):
        owner.write("decision", f"Fonts rule{number}", directive="Use the one font. " * 16)


def test_a_title_at_the_start_does_not_count_as_told(rules, machine):
    talk = machine.conversation()
    start = talk.start()
    assert ("Fastly policy" in start, TTL in start) == (True, False)
    assert f"Directive: {TTL}" in talk.prompt("Add a hostname for the shop to Fastly")
    assert talk.prompt("Add another hostname to Fastly") == ""


def test_routine_prompts_get_nothing_whatever_the_rules_say(rules, machine):
    talk = machine.conversation()
    talk.start()
    for prompt in ["continue", "Run the tests", "commit this", "Yes, go ahead and push it.", "ok"]:
        assert talk.prompt(prompt) == ""


def test_a_file_named_in_a_prompt_brings_its_rule(rules, machine):
    talk = machine.conversation()
    talk.start()
    assert "Only append." in talk.prompt("Simplify ledger/write.py")


def test_a_rule_told_at_an_edit_is_not_told_again_at_a_prompt(rules, machine):
    talk = machine.conversation()
    talk.start()
    assert "Directive: Only append." in talk.before_edit("ledger/write.py").refusal
    assert talk.prompt("Simplify ledger/write.py") == ""


@pytest.mark.parametrize("harness", ["claude-code", "codex", "cursor", "gemini", "opencode"])
@pytest.mark.many_cases
def test_a_cited_rule_is_told_once_and_stops_nothing(rules, machine, harness):
    machine.write(machine.folder / "dns.tf", "# See D-1, and UUID-2.\n")
    talk = machine.conversation(harness)
    talk.start()
    told = ""
    for _ in range(2):
        reply = talk.before_edit("dns.tf")
        assert reply.refusal == ""
        told += reply.context + talk.edited("dns.tf")
    assert (told.count(TTL), told.count("[Decided]")) == (1, 1)


@pytest.mark.many_cases
@pytest.mark.parametrize("citation", ["ADR-0038", "@ADR(38)", "docs/adr/0038-queues.md"])
def test_an_imported_rule_is_cited_by_its_own_number(owner, agent, rules, machine, citation):
    files = {
        "docs/adr/0038-queues.md": adr("Queues", "Superseded by [39](0039-kafka.md)"),
        "docs/adr/0039-kafka.md": adr("Kafka", decision="We will use Kafka."),
        "docs/adr/0003-other.md": adr("Other"),
    }
    owner.accept_batch(agent.import_files(files))
    machine.write(machine.folder / "jobs.py", f"# {citation}\n")
    talk = machine.conversation()
    talk.start()
    told = talk.before_edit("jobs.py").context
    assert ("We will use Kafka." in told, told.count("[Decided]")) == (True, 1)


def test_a_rules_page_counts_its_tellings_and_the_list_sorts_by_them(owner, agent, rules, machine):
    assert "No agent has been told all of it yet" in owner.page("records/D-1/")
    for name in ("one", "two"):
        talk = machine.conversation(name=name)
        talk.start()
        talk.prompt("Add a hostname for the shop to Fastly")
        talk.end()

    card = owner.page("records/D-1/").partition("Told to agents")[2].partition("</section>")[0]
    assert re.findall(r'"grow">([^<]+)</span> ?<span class="meta">(\w+), last', card) == [
        ("At a prompt", "Twice"),
    ]
    page = owner.page("rules/?sort=unneeded")
    assert page.index("Ledger policy") < page.index("Fastly policy")
    page = owner.page("rules/?sort=needed")
    assert page.index("Fastly policy") < page.index("Ledger policy")

    owner.restore(agent.archive())
    before, after = (
        sorted(
            Told.objects.filter(record__project=each).values_list(
                "record__number", "moment", "in_full"
            )
        )
        for each in Project.objects.all()
    )
    assert before == after


def test_a_longer_form_of_a_word_is_found(owner, rules, machine):
    owner.write("decision", "PostgreSQL replicas", directive="Read from a replica.")
    talk = machine.conversation()
    assert "Read from a replica." not in talk.start()
    assert "Read from a replica." in talk.prompt("Point reports at a Postgres replica")


def test_what_cursor_may_have_dropped_is_told_at_the_prompt(owner, machine):
    owner.write("decision", "Retry each failed charge twice", rationale="Banks throttle")
    for harness, is_told_again in [("claude-code", False), ("cursor", True)]:
        talk = machine.conversation(harness)
        assert "Retry each failed charge" in talk.start()
        assert ("D-1" in talk.prompt("Retry the failed charge")) == is_told_again
        assert "D-1" not in talk.prompt("Retry the failed charge")


def test_a_subagent_of_codex_meets_the_guard_too(owner, machine):
    owner.write("decision", "Use cents", scope_paths=["pay/**"])
    talk = machine.conversation("codex")
    assert "Use cents" in talk.start()
    assert not talk.before_edit("pay/a.py").refusal
    assert "Use cents" in talk.step("before_edit", ("a.txt", "pay/a.py"), agent_id="a").refusal
    assert not talk.step("before_edit", ("a.txt", "pay/a.py"), agent_id="a").refusal
