"""The official MCP conformance suite. It cannot send a token, so a proxy adds one."""

import http.client
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.journeys.harness import OWNER, Instance

pytestmark = pytest.mark.conformance

SUITE = ["npx", "--yes", "-p", "node@22", "-p", "@modelcontextprotocol/conformance@0.2.0-alpha.12"]
# The others need the suite's own example tools, or pass against any server.
SCENARIOS = [
    *("server-initialize", "ping", "tools-list", "resources-list", "prompts-list"),
    *("dns-rebinding-protection", "http-header-validation", "caching"),
    "sep-2164-resource-not-found",
]


class Proxy(BaseHTTPRequestHandler):
    """Passes on every header as it came, Host and Origin too."""

    def forward(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        upstream = http.client.HTTPConnection("127.0.0.1", self.server.upstream_port, timeout=30)
        upstream.putrequest(self.command, self.path, skip_host=True, skip_accept_encoding=True)
        for name, value in [*self.headers.items(), ("Authorization", self.server.authorization)]:
            upstream.putheader(name, value)
        upstream.endheaders(body)
        reply = upstream.getresponse()
        self.send_response_only(reply.status)
        for name, value in reply.getheaders():
            if name.lower() != "transfer-encoding":
                self.send_header(name, value)
        self.end_headers()
        while chunk := reply.read1():
            self.wfile.write(chunk)

    do_GET = do_POST = do_DELETE = forward  # noqa: N815


@pytest.fixture(scope="module")
def endpoint(tmp_path_factory):
    hark = Instance(tmp_path_factory.mktemp("hark"), **OWNER)
    with (
        hark.serving(),
        hark.signed_in() as owner,
        ThreadingHTTPServer(("127.0.0.1", 0), Proxy) as proxy,
    ):
        token = owner.post("/api/v1/tokens/", json={"name": "Conformance"}).json()["token"]
        proxy.upstream_port = hark.port
        proxy.authorization = f"Bearer {token}"
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{proxy.server_port}/mcp"
        proxy.shutdown()


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_scenario(endpoint, scenario, tmp_path):
    command = [*SUITE, "conformance", "server", "--url", endpoint, "--scenario", scenario]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=600)
    print(result.stdout, result.stderr)
    assert result.returncode == 0
    assert "SUCCESS" in result.stdout
    assert ", 0 failed" in result.stdout
