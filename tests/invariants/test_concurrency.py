from hark.server.records.models import Record
from tests.cast import at_once


def test_parallel_writes_are_neither_lost_nor_doubled(agent):
    written = at_once(lambda number: agent.write("note", f"Note {number // 2}"), range(40))
    assert {record["ref"] for record in written} == {f"N-{number}" for number in range(1, 21)}
    assert Record.objects.count() == 20


def test_of_simultaneous_verdicts_exactly_one_counts(team, agent):
    candidate = agent.write("decision", "Retry twice")
    reviewers = [(team.person("reviewer"), verb) for verb in ["accept", "reject"] * 3]
    statuses = at_once(lambda each: each[0].verdict(each[1], candidate).status_code, reviewers)
    assert sorted(statuses) == [200, 409, 409, 409, 409, 409]


def test_a_conversations_first_calls_open_one_session(agent):
    briefs = at_once(lambda _: agent.brief(meta={"conversation": "one"}), range(8))
    assert len({brief["session_id"] for brief in briefs}) == 1
