"""What only a real socket, or the official client, can show."""

import asyncio
import json
import re
import subprocess
import sys
import urllib.error
import urllib.request
from pathlib import Path

import httpx2
import mcp
import pytest
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import MCPError

from hark.common import limits
from tests.journeys.harness import free_port

DOCKERFILE = Path(__file__).parents[2] / "docker/Dockerfile"


def test_a_client_that_sends_all_of_a_large_body_first_still_reads_the_413(server):
    request = urllib.request.Request(f"{server.url}/mcp", b"x" * limits.REQUEST_BYTES * 8)
    with pytest.raises(urllib.error.HTTPError) as refused:
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request)
    with refused.value as answer:
        assert (answer.code, b"4 MiB" in answer.read()) == (413, True)


def test_the_containers_health_check_goes_through_no_proxy(server):
    _, *arguments = json.loads(re.search(r"(?m)^ +CMD (\[.*\])$", DOCKERFILE.read_text())[1])

    def exit_code(port):
        command = [sys.executable, *(part.replace("4275", str(port)) for part in arguments)]
        environment = {"HTTP_PROXY": f"http://127.0.0.1:{free_port()}"}
        return subprocess.run(command, env=environment, capture_output=True).returncode

    assert (exit_code(server.url.rpartition(":")[2]), exit_code(free_port())) == (0, 1)


@pytest.mark.parametrize(("mode", "code"), [("legacy", -32002), ("2026-07-28", -32602)])
def test_a_missing_resource_has_the_code_of_the_negotiated_revision(server, agent, mode, code):
    async def read():
        async with (
            httpx2.AsyncClient(headers=agent.headers, trust_env=False) as http,
            mcp.Client(
                streamable_http_client(f"{server.url}/mcp", http_client=http), mode=mode
            ) as client,
        ):
            with pytest.raises(MCPError) as missing:
                await client.read_resource(f"hark://{agent.team.code}/D-9")
        return missing.value.code

    assert asyncio.run(read()) == code
