import json
import re
from pathlib import Path

import pytest

from hark.client.cli.setup.harness_settings import Wire, harnesses
from hark.server.mcp.tools import TOOLS
from hark.server.work.models import Session
from tests.cast import ok

PLUGIN = Path(__file__).parents[3] / "plugin"
NAMES = {name for tool in TOOLS.values() for name in (tool.name, *tool.arguments.model_fields)}


def read(agent, uri):
    return agent.rpc("resources/read", {"uri": uri}).json()


@pytest.mark.parametrize("name", ["mine", "handoff"])
def test_a_prompt_names_only_tools_and_arguments_that_exist(agent, name):
    [message] = ok(agent.rpc("prompts/get", {"name": name}))["result"]["messages"]
    named = set(re.findall(r"\b[a-z]+_[a-z_]+", message["content"]["text"]))
    of_checks = {"edit_only", "forbid_new", "forbid_command", "except_paths"}
    assert named & TOOLS.keys()
    assert named - NAMES <= {"review_url", "non_goal", *of_checks}


def test_the_brief_and_each_record_are_resources(team, owner, agent):
    owner.write("decision", "Store cents", rationale="Floats round")
    [listed] = ok(agent.rpc("resources/list"))["result"]["resources"]
    assert (
        "[Decided] D-1 Store cents" in read(agent, listed["uri"])["result"]["contents"][0]["text"]
    )
    assert (
        "Floats round"
        in read(agent, f"hark://{team.code.lower()}/D-1")["result"]["contents"][0]["text"]
    )
    assert len(ok(agent.rpc("resources/templates/list"))["result"]["resourceTemplates"]) == 2
    assert "no such record" in read(agent, f"hark://{team.code}/D-9")["error"]["message"]
    assert "hark://CODE/brief" in read(agent, "file:///notes")["error"]["message"]


def test_reading_the_brief_opens_no_session(team, agent):
    assert (
        "session_id"
        not in read(agent, f"hark://{team.code}/brief")["result"]["contents"][0]["text"]
    )
    assert not Session.objects.exists()


def test_an_outsider_reads_no_resource(team, owner):
    owner.write("decision", "Store cents")
    outsider = team.outsider().agent()
    assert team.code not in outsider.rpc("resources/list").text
    for name in ("brief", "D-1"):
        assert "error" in read(outsider, f"hark://{team.code}/{name}")


def test_the_plugin_has_the_hooks_that_init_writes():
    def matchers(text):
        return {event: each[0].get("matcher") for event, each in json.loads(text)["hooks"].items()}

    written = harnesses(Wire("hark-hook", ""))["claude-code"].settings[0].add("")
    assert matchers((PLUGIN / "hooks/hooks.json").read_text()) == matchers(written)
