import pytest

from tests.cast import titles


@pytest.mark.parametrize(
    ("title", "query"),
    [
        ("Charges are retried with back-off", "How do we retry a charge that failed?"),
        ("Send an idempotencyKey", "idempotency_key"),
        ("Use GitHub Actions", "github"),
        ("Les factures sont numérotées", "NUMEROTEES"),
        ("請求書の番号は連番にする", "請求書"),
        ("Keep the provider", '"provider" AND (NOT title:* \' ; --'),
    ],
)
def test_what_a_query_finds(owner, agent, title, query):
    owner.write("decision", title)
    owner.write("decision", "Something unrelated")
    assert agent.search(query) == [title]


def test_a_query_without_words_finds_nothing(owner, agent):
    owner.write("decision", "Keep the provider")
    assert agent.search("*?! the") == []


def test_a_title_outranks_a_body_and_a_kind_narrows(owner, agent):
    owner.write("decision", "Cache exchange rates")
    owner.write("note", "Notes from Monday", body="We spoke of the cache.")
    assert agent.search("cache") == ["Cache exchange rates", "Notes from Monday"]
    assert agent.search("cache", kind="note") == ["Notes from Monday"]


def test_one_project_never_reorders_anothers_results(owner, agent):
    owner.write("note", "Invoices")
    owner.write("note", "Refunds")
    before = agent.search("invoices refunds")
    other = owner.api("post", "projects/", {"name": "Other"}).json()["code"]
    for number in range(10):
        owner.api(
            "post", f"projects/{other}/records/", {"kind": "note", "title": f"Refunds {number}"}
        )
    assert agent.search("invoices refunds") == before == ["Refunds", "Invoices"]


def test_check_change_finds_rules_by_path_and_attempts_by_words(owner, agent):
    owner.write("decision", "Keep the provider", scope_paths=["payments/**"])
    owner.write("decision", "Write docs in English", scope_paths=["docs/**"])
    owner.write("attempt", "Batching refunds", do_instead="Send them one at a time.")
    found = agent.call("check_change", paths=["payments/api.py"], intent="batch the refunds")
    assert titles(found["entries"]) == ["Keep the provider", "Batching refunds"]
    assert found.says("Send them one at a time.")
    assert agent.call("check_change", paths=["web/app.js"])["entries"] == []


@pytest.mark.parametrize(
    "fields",
    [
        {"title": "Tried MongoDB for a day"},
        {"title": "Tidied up", "scope_paths": ["db/schema.sql"]},
    ],
)
def test_a_rejected_alternative_or_a_rules_paths_may_conflict(owner, agent, fields):
    owner.write(
        "decision",
        "Store everything in PostgreSQL",
        rejected_alternatives=["MongoDB: no transactions"],
        scope_paths=["db/**"],
    )
    assert agent.write("note", **fields)["may_conflict_with"] == ["D-1"]
