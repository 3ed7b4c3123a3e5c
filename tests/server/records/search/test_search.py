import html
from uuid import UUID

import pytest

from hark.server.work.models import Session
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


def test_results_say_why_they_matched(owner, agent):
    fields = {"rejected_alternatives": ["MongoDB: no joins"], "keywords": ["persistence layer"]}
    owner.write(
        "decision",
        "Store invoices in PostgreSQL",
        body="Nightly backups.",
        scope_paths=["db/**"],
        **fields,
    )
    for query, why in {
        "storing an Invoice, with backups": "its title: Invoice, storing; its text: backups",
        "try mongodb": "a rejected alternative: mongodb",
        "the persistence layer": "a keyword: persistence, layer",
        "db/schema.sql": "its paths: db/**; its text: db",
    }.items():
        found = agent.call("context_search", query=query)
        assert found["entries"][0]["matched"] == why
        assert "Matched" in found.text
    assert "Matched a rejected alternative" in owner.page("records/?q=mongodb")


def test_a_path_outranks_words_wherever_it_is_named(owner, agent):
    owner.write("decision", "Keep the provider", scope_paths=["payments/**"])
    owner.write("decision", "Retry failed refunds", rationale="Retry each failed refund.")
    task = "Retry failed refunds in `payments/api.py`."
    assert agent.search(task)[0] == "Keep the provider"
    assert titles(agent.brief(task=task)["recent_decisions"])[0] == "Keep the provider"


def test_an_old_decision_reaches_the_brief_for_its_task(owner, agent):
    owner.write("decision", "Never log card numbers", keywords=["PAN"])
    for number in range(40):
        owner.write("decision", f"Later choice {number}")
    assert not agent.brief().says("card numbers")
    assert (
        titles(agent.brief(task="Print the PAN")["recent_decisions"])[0] == "Never log card numbers"
    )


def test_a_long_note_is_flagged_for_one_sentence_and_not_for_its_length(owner, agent):
    owner.trust("autopilot")
    why = "Finance reconciles against the monthly settlement reports, and the contract runs a year."
    owner.write("decision", "Keep the current payment provider", rationale=why)
    filler = "".join(f"Tidied widget {number} of the settings screen. " for number in range(40))
    chance = f"{filler} The monthly digest is next. Error reports look fine."
    assert agent.write("note", "Monday", body=chance)["acceptance"] == "auto_approved"
    flagged = agent.write("note", "Tuesday", body=f"{filler} We moved to another payment provider.")
    assert flagged["may_conflict_with"] == ["D-1"]
    assert "provider" in flagged["related"][0]["matched"]


@pytest.mark.parametrize(("kind", "successor"), [("decision", "D-2"), ("note", "D-2")])
def test_a_reviewer_sees_both_texts_and_supersedes_in_the_same_step(owner, agent, kind, successor):
    owner.write("decision", "Keep the payment provider", rationale="The contract runs on.")
    ref = agent.write(kind, "Switch the payment provider", body="Fees are lower.")["ref"]
    sides = owner.page(f"records/{ref}/").partition('class="sides"')[2]
    assert all(
        text in sides for text in ("Fees are lower.", "The contract runs on.", 'value="D-1/1"')
    )
    owner.write("decision", "Keep the payment provider for now", revises="D-1")
    assert (
        "D-1 has changed"
        in owner.submit(f"records/{ref}/accept/", revision=1, replacing="D-1/1").text
    )
    assert agent.read(ref)["status"] == "candidate"
    button = "Accept, and" if kind == "decision" else "Make this the decision, and"
    owner.open(f"records/{ref}/").press(f"{button} supersede D-1")
    assert agent.read("D-1")["superseded_by_ref"] == successor
    assert titles(agent.brief()["recent_decisions"]) == ["Switch the payment provider"]


@pytest.mark.many_cases
@pytest.mark.parametrize("mode", ["qa", "plan", "code"])
def test_the_preview_is_the_brief_that_an_agent_gets(owner, agent, mode):
    for number in range(60):
        owner.write("decision", f"Choice {number} about <invoices>", rationale="Because.")
    page = owner.page(f"brief/?task=choice+17&mode={mode}")
    assert not Session.objects.exists()
    brief = agent.brief(task="choice 17", mode=mode)
    assert html.escape(brief.text.replace(str(brief["session_id"]), str(UUID(int=0)))) in page
    assert f"{len(brief.text):,} of" in page
    assert f"{brief['omitted'][0]['count']} rules" in page


@pytest.mark.parametrize("query", ["缓", "存", "猫"])
def test_one_chinese_character_is_found_anywhere_in_a_word(owner, agent, query):
    owner.write("decision", "猫不使用缓存")
    owner.write("decision", "金额用整数")
    assert agent.search(query) == ["猫不使用缓存"]
