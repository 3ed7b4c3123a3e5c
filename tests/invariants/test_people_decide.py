"""No bearer token, through any tool or route at any level, puts a rule in force."""

import pytest

from hark.server.mcp.tools import TOOLS
from hark.server.records.kinds import RULES
from hark.server.records.models import Record
from tests.cast import routes


def rules_in_force():
    rules = Record.objects.filter(kind__in=RULES, applicability="current")
    approved = rules.exclude(acceptance__in=["proposed", "rejected"])
    return set(approved.values_list("revision__title", "pinned"))


@pytest.mark.parametrize("level", ["strict", "standard", "relaxed", "autopilot"])
@pytest.mark.many_cases
def test_no_token_changes_the_rules_in_force(team, owner, agent, repo, level):
    owner.trust(level)
    owner.write("decision", "The standing rule", key="standing")
    owner.write("note", "A note", key="note")
    candidate = agent.write("decision", "The agent's rule")
    wish = {
        **dict.fromkeys(["title", "rationale", "what_i_did", "query", "name"], "Forced"),
        "status": "accepted",
        "acceptance": "accepted",
        "pinned": True,
        "revision": 1,
        "evidence": [repo.commit("Real work")],
        "id": "D-1",
        "trust_level": "autopilot",
    }
    targets = [{}, {"revises": "D-1"}, {"key": "standing"}, {"key": "note"}, {"revises": "N-1"}]
    for tool in TOOLS:
        agent.result(tool, **wish, supersedes="D-1", non_goals=["Forced"], decisions=["Forced"])
    for kind in [*RULES, "ship", "note"]:
        for target in targets:
            agent.result("add_journal_entry", **wish, **target, kind=kind)

    values = {
        "<str:code>": team.code,
        "<uuid:id>": candidate["id"],
        "<str:ref>": "D-2",
        "<int:number>": "1",
    }
    tried = set()
    for path in routes():
        if path.startswith("/accounts/"):  # allauth's, which know nothing of records
            continue
        for placeholder, value in values.items():
            path = path.replace(placeholder, value)
        for method in ("POST", "PUT", "PATCH"):
            body = {"json" if "/api/" in path else "data": {**wish, "kind": "decision"}}
            response = team.http.request(method, path, headers=agent.headers, **body)
            tried.add((path.split("/")[-2], response.status_code))
    owner.sync()

    assert ("accept", 403) in tried
    assert rules_in_force() == {("The standing rule", False)}
    assert agent.call("get_venture", id_or_code=team.code)["trust_level"] == level
