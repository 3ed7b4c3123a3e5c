"""Every page, route and tool, against every kind of caller. A new one needs a row here."""

import pytest
from django.db import transaction
from django.test import Client

from hark.server.mcp.tools import TOOLS
from tests.cast import Agent, routes
from tests.invariants.rights import CALLERS, ROUTES, TOOL_ROWS
from tests.invariants.world import make_world


def test_every_route_and_tool_has_a_row():
    assert {row.partition(" ")[2] for row in ROUTES} == set(routes())
    assert set(TOOL_ROWS) == set(TOOLS)


def letter(status, location=""):
    if status == 401 or location.startswith("/accounts/login/"):
        return "S"
    return {403: "F", 404: "H", 409: "C"}.get(status, "a" if status < 400 else f"[{status}]")


def visit(world, caller, row):
    person = world.people.get(caller)
    token = world.tokens.get(caller)
    browser = person.browser if person else Client(headers=token and token.headers)
    with transaction.atomic():  # every visit meets the same world
        response = world.send(browser, row)
        transaction.set_rollback(True)
    if " /accounts/" in row and response.status_code in (400, 401, 405):
        return "a"  # the page was reached, and found no sign-in under way
    return letter(response.status_code, response.get("Location", ""))


def call(world, agent, tool):
    response = world.call(agent, tool)
    if response.status_code != 200 or not response.json()["result"].get("isError"):
        return letter(response.status_code)
    error = response.json()["result"]["content"][0]["text"]
    known = {
        "no such project": "H",
        "read-only": "F",
        "Your role": "F",
        "limited to one": "F",
        "no draft": "a",
    }
    return next((found for words, found in known.items() if words in error), f"[{error}]")


@pytest.mark.slow
def test_who_may_do_what(team, owner, agent, repo):
    world = make_world(team, owner, agent, repo)
    agents = {role: person.agent() for role, person in world.people.items()} | world.tokens
    agents["anonymous"] = Agent(team, "")
    agents["anonymous"].headers = {}

    found = {row: [visit(world, caller, row) for caller in CALLERS] for row in ROUTES}
    found |= {tool: [call(world, agents[caller], tool) for caller in CALLERS] for tool in TOOLS}
    wrong = {
        row: "".join(found[row])
        for row, expected in (ROUTES | TOOL_ROWS).items()
        if "".join(found[row]) != expected.replace(" ", "")
    }
    assert wrong == {}
