import pytest

from hark.server.records.models import Revision
from tests.cast import titles


@pytest.mark.parametrize("sent", [["a/**", "b c"], '["a/**", "b c"]', "a/**\nb c", "a/**, b c"])
def test_a_list_may_come_as_json_or_as_lines(agent, sent):
    assert agent.write("note", "Hello", scope_paths=sent)["scope_paths"] == ["a/**", "b c"]


def test_text_may_come_as_a_list_and_null_means_not_sent(agent):
    handoff = agent.hand_off(["One", "Two"], whats_next=None, links=None, tests_before_ship=False)
    assert (handoff["body"], handoff["tests_before_ship"]) == ("One\nTwo", False)
    assert agent.call("list_journal_entries", limit=None, since="")["entries"] == []


def test_a_project_is_named_by_code_in_any_case_or_by_id(team, agent):
    project = agent.call("get_venture", id_or_code=team.code.lower())
    brief = agent.call("get_agent_brief", venture=None, project=project["id"])
    assert brief["identity"].startswith(team.code)
    assert "ignored" not in brief


def test_an_unknown_argument_is_named_and_does_not_fail_the_call(agent):
    note = agent.write("note", "Hello", wait_for_previous=True, urgent=True)
    assert note["ignored"] == ["wait_for_previous", "urgent"]
    assert note.says("wait_for_previous")


@pytest.mark.parametrize(
    ("fields", "advice"),
    [
        ({"title": None}, "title must not be empty. Only a call that names a record in revises"),
        ({"title": "  "}, "title must not be empty"),
        ({"kind": "idea"}, "kind must be one of: decision,"),
        ({"title": "x" * 301}, "the limit is 300"),
        ({"body": "x" * 200_001}, "the limit is 200,000"),
        ({"keywords": ["x"] * 201}, "the limit is 200"),
        ({"body": "a\0b"}, "NUL"),
        ({"body": {"a": 1}}, "body: Input should be a valid string"),
        ({"review_by": "soon"}, "review_by"),
        ({"revises": "D-9"}, "a ref like D-12"),
    ],
)
def test_a_mistake_says_what_to_send_and_stores_nothing(agent, fields, advice):
    arguments = {"kind": "note", "title": "Hello", **fields}
    assert advice in agent.refused("add_journal_entry", **arguments)
    assert not Revision.objects.exists()


def test_text_at_the_limit_is_kept_whole_and_cut_only_in_lists(owner, agent):
    body = " ".join(f"w{number}" for number in range(40_000))[:200_000]
    owner.accept(agent.write("note", "x" * 300, body=body))
    assert agent.call("context_read", id="n-1")["body"] == body
    [listed] = agent.call("list_journal_entries")["entries"]
    assert (listed["body"], listed["truncated"]) == (body[: body.index(" w77")] + "…", True)


def test_lists_are_paged_by_cursor(owner, agent):
    for title in "ABC":
        owner.write("note", title)
    first = agent.call("list_journal_entries", limit=2)
    owner.write("note", "Written between pages")
    second = agent.call("list_journal_entries", limit=2, cursor=first["next_cursor"])
    assert titles(first["entries"] + second["entries"]) == ["C", "B", "A"]
    assert "next_cursor" not in second


def test_secrets_are_scrubbed_before_they_are_stored_and_the_result_says_so(agent):
    secret = "ghp_" + "q7Zk2" * 8
    agent.brief(branch=secret)
    answers = [
        agent.write("note", f"Use {secret}", keywords=[secret], source=secret),
        agent.hand_off("x" * 280 + f" {secret}", whats_next=secret, links=[secret]),
        agent.call("update_build_state", blockers=[secret]),
    ]
    assert all(answer.says("scrubbed") for answer in answers)
    assert "q7Zk2" not in str(list(Revision.objects.values()))
