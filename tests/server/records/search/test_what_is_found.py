"""A search finds a word as it was typed, and stops where its matches become weak."""

import pytest

from hark.server.core.jobs import outbox
from hark.server.core.jobs.names import Task
from hark.server.records.models import SearchEntry
from hark.server.records.search.index import add_counts
from hark.server.records.search.rule_index import _indexes
from tests.cast import ok, run_jobs, titles
from tests.server.transfer.imports.samples import adr

NAMES = ["C++", "C#", "F#", ".NET", "R", "IT", "A*", "g++", "Node.js", "भुगतान", "கட்டணம்", "תַּשְׁלוּם"]
NAMES += ["الدَّفع", "платёж", "การชำระเงิน", "결제", "@scope/pkg", "$HOME", "->"]


def test_each_name_finds_its_own_record(owner, agent):
    for name in NAMES:
        owner.write("decision", f"Write with {name} here")
    assert {name: agent.search(name) for name in NAMES} == {
        name: [f"Write with {name} here"] for name in NAMES
    }
    assert agent.search("port the parser to c++")[0] == "Write with C++ here"


def test_what_an_earlier_release_indexed_is_indexed_again(owner, agent):
    owner.write("decision", "Write it in C++")
    entry = SearchEntry.objects.get()
    add_counts(entry.project_id, [entry], -1)
    SearchEntry.objects.all().delete()
    entry.title = "writ"
    entry.save()
    add_counts(entry.project_id, [entry], +1)
    _indexes.clear()
    assert agent.search("C++") == []
    outbox.enqueue(Task.RENEW_INDEX, 0)
    run_jobs()
    _indexes.clear()
    assert agent.search("C++") == ["Write it in C++"]


def test_a_search_as_typed_finds_no_proposed_text(owner, agent):
    owner.write("decision", "Draw the charts")
    agent.write("decision", "Plot the charts in R", revises="D-1")
    assert agent.search("R") == []
    assert "Draw the charts" not in owner.page("/search/?q=plo")


def test_it_stops_where_the_scores_fall_away(owner, agent):
    owner.write("decision", "Retry declined refunds nightly")
    for number in range(9):
        owner.write("note", f"Font {number}", body="The nightly build draws it.")
    assert agent.search("retry declined refunds nightly") == ["Retry declined refunds nightly"]
    assert len(agent.search("nightly")) == 10


def test_it_claims_only_the_part_of_a_name_that_is_there(owner, agent):
    owner.write("decision", "Sticky headers", body="They stay while you scroll.")
    [entry] = agent.call("context_search", query="getScrollHeight")["entries"]
    assert entry["matched"] == "its text: Scroll"


def test_a_result_says_its_directive_once_and_no_source(owner, agent):
    owner.accept_batch(agent.import_files({"/srv/adr/1.md": adr("Queues", decision="Use Kafka.")}))
    for answer in (
        agent.call("context_search", query="Kafka queues"),
        agent.call("check_change", intent="Kafka queues"),
    ):
        assert answer.text.count("Use Kafka.") == 1
        assert "/srv" not in answer.text


def test_check_change_says_so_when_nothing_applies_and_names_all_that_does(owner, agent):
    for number in range(20):
        long = {"directive": "Only append, whatever the button says. " * 5}
        owner.write("decision", f"Ledger rule{number}", scope_paths=["ledger/**"], **long)
    nothing = agent.call("check_change", intent="Rename a button", paths=["web/app.js"])
    assert (nothing["entries"], len(nothing.text) <= 200) == ([], True)
    covered = agent.call("check_change", paths=["ledger/a.py"])
    assert len(covered.text) <= 2000
    assert len(covered["entries"]) == 20
    assert all(entry["ref"] in covered.text for entry in covered["entries"])


def test_a_page_finds_part_of_a_word_and_a_ref_with_its_project(team, owner, agent):
    other = ok(owner.api("post", "projects/", {"name": "Other"}))["code"]
    ok(owner.api("post", f"projects/{other}/records/", {"kind": "decision", "title": "Theirs"}))
    owner.write("decision", "Send mail through Postmark")
    for address in ("/search/", "records/"):
        assert "through Postmark" in owner.page(f"{address}?q=postm")
    page = owner.page(f"/search/?q={other}/D-1")
    assert ("Theirs" in page, "Postmark" in page) == (True, False)
    assert "Theirs" in owner.open(f"records/?q={other.lower()}/d-1")
    assert agent.search(f"{team.code}/D-1")[0] == "Send mail through Postmark"


@pytest.mark.parametrize(
    ("title", "body", "directive"),
    [
        ("Use Lunr for search", 'Chosen option: "Lunr", because it is small.', None),
        ("Support categories", 'Chosen option: "Use local ids", as it is.', "Use local ids."),
        ("Label issues", "Please refer to the listing below.\n\n| a |\n|---|\n| b |", None),
        ("Name hosts", "It grew. " * 4 + "The last field must match its support level.", None),
        ("Name hosts", "It grew. " * 4 + "Hosts must have a zone.", "Hosts must have a zone."),
    ],
)
def test_a_derived_directive_that_says_nothing_gives_way_to_the_title(
    owner, agent, title, body, directive
):
    owner.write("decision", title, body=body)
    [rule] = agent.brief()["recent_decisions"]
    assert (titles([rule]), rule["directive"]) == ([title], directive or title)


def test_a_path_finds_a_rule_by_the_scope_that_it_has_now(owner, agent):
    def covering(path):
        return [entry["ref"] for entry in agent.call("check_change", paths=[path])["entries"]]

    owner.write("decision", "Keep cents", scope_paths=["billing/**"])
    assert (covering("billing/a.py"), covering("shop/a.py")) == (["D-1"], [])
    owner.write("decision", "Keep cents", revises="D-1", scope_paths=["shop/**"])
    assert (covering("billing/a.py"), covering("shop/a.py")) == ([], ["D-1"])
