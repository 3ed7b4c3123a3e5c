"""The official MCP client, connected to Hark or to the peer, agent-memory-bridge."""

import asyncio
import os
import socket
import subprocess
import time
from contextlib import asynccontextmanager, suppress

import httpx2
import mcp
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client

from tests.journeys.harness import eventually, free_port

NAMESPACE = {"namespace": "project:bench"}


@asynccontextmanager
async def over_http(url, token):
    headers = {"Authorization": f"Bearer {token}"}
    async with (
        httpx2.AsyncClient(headers=headers, trust_env=False, timeout=60) as http,
        mcp.Client(streamable_http_client(url, http_client=http)) as client,
    ):
        yield client


async def milliseconds(client, tool, arguments):
    start = time.perf_counter()
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content
    return (time.perf_counter() - start) * 1000


def hark_calls(writer):
    project = {"venture": "V-001"}
    note = {"kind": "note", "title": writer.sentence()}
    return {
        "search": ("context_search", project | {"query": writer.query()}),
        "write": ("add_journal_entry", project | note | {"body": writer.paragraph()}),
        "brief": ("get_agent_brief", project | {"task": writer.sentence()}),
        "empty call": ("close_session", {"session_id": "none"}),
    }


def peer_calls(writer):
    title = writer.sentence()
    return {
        "search": ("recall", NAMESPACE | {"query": writer.query()}),
        "write": _store(title, writer.paragraph()),
        "brief": ("browse", NAMESPACE),
    }


@asynccontextmanager
async def peer(venv, home, texts):
    """Fill the peer, and yield a client for each of its transports."""
    home.mkdir()
    program = str(venv.absolute() / "bin/python")
    arguments = ["-m", "agent_mem_bridge"]
    environment = {
        "HOME": str(home),
        "AGENT_MEMORY_BRIDGE_HOME": str(home),
        "AGENT_MEMORY_BRIDGE_TELEMETRY_MODE": "off",
    }
    token = os.urandom(24).hex()
    port = free_port()
    (home / "token").touch(0o600)
    (home / "token").write_text(token)
    options = ["serve", "--transport=streamable-http", "--host=127.0.0.1", f"--port={port}"]
    options += [f"--token-file={home / 'token'}"]
    server = mcp.StdioServerParameters(command=program, args=arguments, env=environment)
    with (home / "log").open("w") as log:
        async with mcp.Client(stdio_client(server, errlog=log)) as stdio:
            for _, title, text in texts:
                await milliseconds(stdio, *_store(title, text))
            command = [program, *arguments, *options]
            with subprocess.Popen(command, env=environment, stdout=log, stderr=log) as process:
                try:
                    await asyncio.to_thread(eventually, lambda: _is_open(port))
                    async with over_http(f"http://127.0.0.1:{port}/mcp", token) as http:
                        yield {"peer, stdio": stdio, "peer, HTTP": http}
                finally:
                    process.terminate()


def _store(title, text):
    return "store", NAMESPACE | {"title": title, "content": text, "kind": "memory"}


def _is_open(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
        return True
