import ast
import json
import re
from pathlib import Path

import pytest
from django.db import OperationalError

from hark.server.mcp.reference import reference
from hark.server.mcp.tools import CORE_TOOLS, TOOLS
from hark.server.records.models import Revision


def test_the_tool_list_and_instructions_are_within_their_limits(agent):
    listing = agent.rpc("tools/list").json()["result"]
    assert len(json.dumps(listing, separators=(",", ":"))) <= 12_000
    assert not any("outputSchema" in tool for tool in listing["tools"])

    client = {"name": "test", "version": "1"}
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
    instructions = agent.rpc("initialize", hello).json()["result"]["instructions"]
    assert len(instructions) <= 1200
    first_line = instructions.splitlines()[0]
    assert len(first_line) <= 250
    assert "get_agent_brief" in first_line


def test_fifteen_tools_are_listed_and_the_hosted_protocol_only_on_request(agent, settings):
    def listed():
        return {tool["name"] for tool in agent.rpc("tools/list").json()["result"]["tools"]}

    fifteen = listed()
    assert fifteen == {
        *("list_workspaces", "list_ventures", "propose_venture_from_project", "get_agent_brief"),
        *("end_session", "close_session", "check_change", "context_search", "context_list"),
        *("context_read", "list_candidates", "get_repo_activity", "add_journal_entry"),
        *("supersede_decision", "update_build_state"),
    }
    assert agent.call("get_venture", id_or_code=agent.team.code)["code"] == agent.team.code
    settings.HARK_MCP_TOOLS = "all"
    assert len(listed() - fifteen) == 9


def test_nothing_that_hark_says_names_an_unlisted_tool():
    unlisted = re.compile("|".join(rf"\b{name}\b" for name in TOOLS.keys() - CORE_TOOLS.keys()))
    sentences = [
        node.value
        for path in (Path(__file__).parents[3] / "hark").rglob("*.py")
        if path.name != "hosted_protocol.py"
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and " " in node.value
    ]
    assert len(sentences) > 1000
    assert [sentence for sentence in sentences if unlisted.search(sentence)] == []


def test_the_listed_tools_make_move_close_and_reopen_features_and_steps(owner, agent):
    def add(**fields):
        return owner.accept(agent.call("add_journal_entry", **fields))

    feature = add(kind="feature", title="Previews")["ref"]
    step = add(kind="next_up", title="Draw thumbnails", parent=feature)["ref"]
    assert add(revises=feature, feature_status="in_progress")["feature_status"] == "in_progress"

    def is_done():
        return agent.call("context_read", id=feature)["checklist"][0]["done"]

    agent.call("add_journal_entry", kind="ship", title="Thumbnails are drawn", closes=[step])
    [report] = [e for e in agent.call("list_candidates")["entries"] if e["ref"] == step]
    owner.accept(report)
    assert is_done()
    add(revises=step)
    assert not is_done()


def test_end_session_confirms_or_replaces_a_draft(agent):
    def draft():
        session = {"session_id": agent.brief()["session_id"]}
        agent.call("add_journal_entry", kind="note", title=str(session), **session)
        return agent.call("session_stopped", **session)["draft"]["ref"], session

    ref, session = draft()
    assert agent.call("end_session", whats_next="Ship it", **session)["ref"] == ref
    ref, session = draft()
    assert agent.call("end_session", what_i_did="Took notes", **session)["ref"] == ref
    assert agent.brief()["handoff"]["draft"] is None


def test_a_tool_that_says_it_is_read_only_works_with_a_read_only_token(owner):
    owner.write("decision", "Use cents")
    reader = owner.agent(scopes=["read"])
    arguments = {"id_or_code": owner.team.code, "query": "cents", "id": "D-1", "intent": "cents"}
    tools = reader.rpc("tools/list").json()["result"]["tools"]
    for tool in tools:
        if tool["annotations"]["readOnlyHint"]:
            assert reader.call(tool["name"], **arguments).text
    assert Revision.objects.count() == 1


def test_the_reference_page_is_current():
    page = Path(__file__).parents[3] / "docs/mcp.md"
    assert page.read_text() == f"{reference()}\n", "Run `make docs`."


@pytest.mark.parametrize("path", ["/mcp", "/mcp/"])
def test_a_call_without_a_token_is_challenged(http, path):
    response = http.post(path, json={}, follow_redirects=False)
    assert response.status_code == 401
    assert response.headers["www-authenticate"].startswith("Bearer")


def test_a_token_that_cannot_be_looked_up_is_not_challenged(agent, monkeypatch):
    def fail(secret):
        raise OperationalError

    monkeypatch.setattr("hark.server.mcp.auth.authenticate", fail)
    response = agent.rpc("tools/list")
    assert (response.status_code, response.headers["Retry-After"]) == (503, "5")
    assert "database does not answer" in response.json()["detail"]


@pytest.mark.parametrize("header", [{"Host": "evil.example"}, {"Origin": "http://evil.example"}])
def test_a_foreign_host_or_origin_is_refused(agent, header):
    agent.headers |= header
    assert agent.rpc("tools/list").status_code in (403, 421)


@pytest.mark.parametrize("path", ["/mcp", "/api/v1/projects/"])
@pytest.mark.parametrize("chunked", [False, True])
def test_a_body_over_the_limit_is_refused(http, path, chunked):
    body = b" " * (4 * 1024 * 1024 + 1)
    response = http.post(path, content=iter([body]) if chunked else body)
    assert response.status_code == 413
    assert "4 MiB" in response.text


def test_every_tool_has_a_title_of_its_own(agent):
    tools = agent.rpc("tools/list").json()["result"]["tools"]
    assert len({tool["title"] for tool in tools}) == len(tools)


def test_an_unknown_tool_is_an_error_of_the_protocol(agent):
    error = agent.rpc("tools/call", {"name": "accept", "arguments": {}}).json()["error"]
    assert error["code"] == -32602
    assert "get_agent_brief" in error["message"]


class TestAClientInABrowser:
    ASKING = {
        "Origin": "http://localhost:6274",
        "Access-Control-Request-Method": "POST",
        "Access-Control-Request-Headers": "authorization,mcp-protocol-version",
    }

    @pytest.mark.parametrize(
        "path",
        [
            "/mcp",
            "/.well-known/oauth-authorization-server",
            "/.well-known/oauth-protected-resource/mcp",
            *(f"/identity/o/api/{name}" for name in ("clients", "token", "revoke")),
        ],
    )
    def test_it_may_call_what_it_needs_but_without_cookies(self, http, path):
        headers = http.options(path, headers=self.ASKING).headers
        assert headers["access-control-allow-origin"] == "*"
        assert "authorization" in headers["access-control-allow-headers"]
        assert "access-control-allow-credentials" not in headers

    @pytest.mark.parametrize("path", ["/", "/api/v1/projects/", "/identity/o/authorize"])
    def test_nothing_that_takes_a_cookie_is_open_to_it(self, team, path):
        http = team.http
        assert "access-control-allow-origin" not in http.options(path, headers=self.ASKING).headers

    def test_it_can_read_where_to_sign_in_and_then_call(self, http, agent):
        origin = {"Origin": self.ASKING["Origin"]}
        refusal = http.post("/mcp", json={}, headers=origin)
        assert "WWW-Authenticate" in refusal.headers["access-control-expose-headers"]
        agent.headers |= origin
        assert agent.rpc("tools/list").headers["access-control-allow-origin"] == "*"
