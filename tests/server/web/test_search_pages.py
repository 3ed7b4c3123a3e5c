"""Finding a record from a page."""

from tests.server.transfer.imports.samples import adr


def test_a_ref_and_a_sources_number_find_their_record(owner, agent):
    owner.write("decision", "The first")
    owner.write("decision", "Unlike D-1")
    owner.accept_batch(agent.import_files({"adr/0038-queues.md": adr("Queues")}))
    page = owner.page("/search/?q=d-1")
    assert "The first" in page
    for query in ("0038", "38", "ADR-38"):
        assert "Queues" in owner.page(f"records/?q={query}")
        assert agent.search(query)[0] == "Queues"
    agent.write("decision", "Only proposed")
    assert "Only proposed" in owner.page("/search/?q=D-4")
    assert agent.search("D-4") == []


def test_a_query_keeps_to_the_chosen_status(owner, agent):
    owner.write("decision", "Retry twice")
    agent.write("decision", "Never retry")
    agent.write("decision", "Use tabs")
    page = owner.page("records/?q=RETRY&status=candidate")
    assert [each in page for each in ("Never retry", "Retry twice", "tabs<")] == [
        True,
        False,
        False,
    ]
    assert '<option value="candidate" selected>' in page
