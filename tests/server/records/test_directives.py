"""A directive goes through every interface, and is told before the reason."""

import pytest

from hark.server.projects.models import Project
from tests.cast import exported, ok
from tests.server.transfer.imports.samples import adr

DIRECTIVE = "Set a TTL of 300 with `dns set --ttl <seconds>`."
WHEN = "Adding a hostname"


@pytest.fixture
def rule(owner):
    fields = {"directive": DIRECTIVE, "applies_when": WHEN, "rationale": "Failover is slow."}
    return owner.write("decision", "Fastly policy", key="ttl", owner="Platform", **fields)


def test_it_comes_before_the_reason_wherever_a_rule_is_told(owner, agent, repo, rule):
    texts = [
        agent.brief().text,
        agent.call("context_search", query="hostname").text,
        agent.call("check_change", intent="Add a hostname to Fastly").text,
        agent.read("D-1").text,
        exported(repo),
    ]
    for text in texts:
        assert text.index(DIRECTIVE) < text.index("Failover is slow.")
    assert "Owner: “Platform”" in texts[1]
    owner.submit("records/D-1/pin/", revision=1)
    exported(repo)
    assert f"Fastly policy: {DIRECTIVE}" in repo.read("AGENTS.md")
    assert f"Applies when: {WHEN}" in repo.read(".hark/DECISIONS.md")


def test_one_is_derived_for_telling_and_not_stored(owner, agent):
    record = owner.write(
        "decision", "Queue policy", body="### Plan\n\nUse [one](https://a.test) queue."
    )
    assert agent.brief()["recent_decisions"][0]["directive"] == "Use one queue."
    assert (
        agent.call("context_search", query="queue")["entries"][0]["directive"] == "Use one queue."
    )
    assert "directive" not in owner.read(record)


def test_a_title_is_the_directive_of_a_rule_with_no_text(owner, agent):
    owner.write("decision", "Never poll", rationale="It is slow.")
    brief = agent.brief()
    assert brief["recent_decisions"][0]["directive"] == "Never poll"
    assert "D-1 Never poll\n  Why: It is slow." in brief.text


@pytest.mark.parametrize("naming", [{"revises": "D-1"}, {"key": "ttl"}])
def test_a_revision_keeps_it_unless_it_is_sent_empty(owner, agent, rule, naming):
    revised = owner.accept(agent.write("decision", "CDN policy", **naming))
    assert (revised["directive"], revised["applies_when"]) == (DIRECTIVE, WHEN)
    cleared = owner.accept(agent.write("decision", "CDN policy", directive="", **naming))
    assert ("directive" in cleared, cleared["applies_when"]) == (False, WHEN)
    assert "applies_when" not in owner.write("decision", "CDN policy", applies_when="", **naming)


def test_a_text_that_leaves_its_directive_behind_is_pointed_out(owner, agent, rule):
    written = agent.write("decision", "Use a TTL of 60", revises="D-1")
    assert written.says("its directive did not")
    assert "directive" in owner.page("review/").partition("Use a TTL of 60")[2].lower()


def test_a_proposal_that_differs_only_in_it_is_no_repeat(owner, agent):
    owner.reject(agent.write("decision", "Queue policy", directive="Use two queues."))
    assert agent.write("decision", "Queue policy", directive="Use two queues.")["repeat"]
    assert not agent.write("decision", "Queue policy", directive="Use one queue.").get("repeat")


@pytest.mark.parametrize("field", ["directive", "applies_when"])
def test_its_limit(agent, field):
    arguments = {"kind": "decision", "title": "A rule", field: "x" * 301}
    assert "the limit is 300" in agent.refused("add_journal_entry", **arguments)


def test_the_form_and_the_diff_have_it(owner, agent):
    owner.submit(
        "records/new/?kind=decision", kind="decision", title="Queues", directive="Use two."
    )
    agent.call("add_journal_entry", kind="decision", revises="D-1", directive="Use three.")
    assert "Use <del>two</del><ins>three</ins>." in owner.page("review/")


def test_a_successor_has_its_own(owner, agent, rule):
    fields = {"title": "Short TTLs", "rationale": "Faster", "directive": "Set a TTL of 60."}
    owner.accept(agent.call("supersede_decision", id="D-1", **fields))
    assert [each["directive"] for each in agent.brief()["recent_decisions"]] == ["Set a TTL of 60."]


def test_it_survives_an_archive(owner, agent, rule):
    owner.restore(agent.archive())
    [restored] = ok(owner.api("get", f"projects/{Project.objects.last().code}/records/"))["results"]
    assert (restored["directive"], restored["applies_when"]) == (DIRECTIVE, WHEN)


def test_it_survives_a_madr_export_and_import(owner, agent, rule, machine):
    machine.hark("export", "--format", "adr", "--output", "out")
    [item] = machine.json("import", "out", "--dry-run")["items"]
    assert item["directive"] == DIRECTIVE.replace("`", "")


def test_importing_again_keeps_a_written_one_until_the_decision_changes(owner, agent):
    def imported(**text):
        owner.accept_batch(agent.import_files({"adr/0001-queues.md": adr("Queues", **text)}))
        return agent.read("D-1")["directive"]

    assert imported(decision="We will use Redis.") == "We will use Redis."
    owner.write("decision", "Queues", revises="D-1", directive="Queue jobs in Redis.")
    assert (
        imported(decision="We will use Redis.", more="## Notes\n\nNew.") == "Queue jobs in Redis."
    )
    assert imported(decision="We will use Kafka.") == "Queue jobs in Redis."  # it is judged alone
    assert owner.accept(agent.read("D-1"))["directive"] == "We will use Kafka."


def test_only_a_rejected_alternative_or_a_declaration_may_conflict(owner, agent):
    owner.write("decision", "Keep the payment provider", rejected_alternatives=["Adyen: dearer"])
    topic = agent.write("note", "The payment provider was slow today")
    agrees = agent.write(
        "decision", "Pay the payment provider", rejected_alternatives=["Adyen: no"]
    )
    named = agent.write("note", "Let us move to Adyen")
    declared = agent.write("note", "Cash is simpler", conflicts_with="D-1")
    for written, is_likely in [(topic, False), (agrees, False), (named, True), (declared, True)]:
        assert written["may_conflict_with"] == ["D-1"]
        assert ("may conflict" in written.text) == is_likely
    page = owner.page("review/")
    assert (page.count("May conflict with D-1."), page.count("Relates to D-1.")) == (2, 2)


def test_a_sentence_that_is_not_told_is_not_found_or_checked_either(owner, agent):
    decision = "Each site has a zone. It is ours. It is flat. A probe must use DNS."
    owner.accept_batch(agent.import_files({"adr/0001-dns.md": adr("DNS", decision=decision)}))
    assert agent.read("D-1")["directive"] == "A probe must use DNS."  # as it is stored
    assert agent.brief()["recent_decisions"][0]["directive"] == "DNS"
    for answer in (
        agent.call("context_search", query="DNS"),
        agent.call("check_change", intent="Add a DNS zone"),
    ):
        [entry] = answer["entries"]
        assert (entry.get("directive"), entry["body"][:21]) == (None, "Each site has a zone.")
