"""What each release stored still opens whole, and what it offered is still offered."""

import json
import os
from contextlib import nullcontext

import pytest

from hark.projects.models import Project
from tests.cast import ok
from tests.journeys.harness import Instance, new_database
from tests.releases.keep import KEPT, LASTING, records

RELEASES = sorted(file.parent for file in KEPT.glob("*/backup.zip"))
each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)
_PROSE = ("description", "summary", "title", "info", "tags", "operationId", "x-spec-enum-id")


def kept(release, name):
    return json.loads((release / name).read_text())


def removals(old, new, path=""):
    """Where a schema lacks something that it had. It may gain anything but a required input."""
    if isinstance(old, dict) and isinstance(new, dict):
        is_input = "inputSchema" in path or "Request" in path or "/parameters/" in path
        for key, value in old.items():
            if path.endswith("/properties") or key not in _PROSE + ("required",) * is_input:
                yield from removals(value, new.get(key), f"{path}/{key}")
        if is_input and not path.endswith("/properties") and _required(new) - _required(old):
            yield f"{path}/required"
    elif isinstance(old, list) and isinstance(new, list):
        yield from removals(_by_name(old), _by_name(new), path)
    elif old != new:
        yield path


def _required(schema):
    required = schema.get("required") or []
    return {True} if required is True else set(required)


def _by_name(items):
    return {
        str(each.get("name", at) if isinstance(each, dict) else each): each
        for at, each in enumerate(items)
    }


def test_a_removal_and_a_new_requirement_are_noticed():
    old = kept(RELEASES[0], "mcp.json")
    new = kept(RELEASES[0], "mcp.json")
    gone = new["tools"].pop()["name"]
    schema = _by_name(new["tools"])["add_journal_entry"]["inputSchema"]
    schema["properties"]["added"] = schema["properties"].pop("title")
    schema["required"].append("added")
    assert set(removals(old, new)) == {
        f"/tools/{gone}",
        "/tools/add_journal_entry/inputSchema/properties/title",
        "/tools/add_journal_entry/inputSchema/required",
    }


@each_release
def test_nothing_has_left_mcp_or_rest(release, agent, client):
    tools = ok(agent.rpc("tools/list"))["result"]
    assert list(removals(kept(release, "mcp.json"), tools)) == []
    schema = client.get("/api/v1/schema/?format=json").json()
    assert list(removals(kept(release, "rest.json"), schema)) == []


@each_release
def test_its_database_opens_whole(release, tmp_path):
    server = os.environ.get("DATABASE_URL")
    with new_database(server) if server else nullcontext("") as url:
        hark = Instance(tmp_path, DATABASE_URL=url)
        hark.run("restore", release / "backup.zip", check=True)
        with hark.serving(), hark.signed_in() as owner:
            assert kept(release, "records.json").items() <= records(owner).items()
        hark.run("verify", check=True)


@each_release
def test_its_archive_opens_whole(release, owner):
    owner.restore((release / "archive.jsonl").read_bytes())
    address = f"projects/{Project.objects.last().code}/records/?status=all&limit=200"
    restored = ok(owner.api("get", address))["results"]
    found = {each["ref"]: {name: each.get(name) for name in LASTING} for each in restored}
    assert found == kept(release, "records.json")
