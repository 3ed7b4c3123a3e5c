"""Agents sign in through the browser: the SDK's own OAuth client, and the device flow."""

import asyncio
import queue
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import httpx2
import mcp
import pytest
from mcp.client.oauth import BrowserAuth
from mcp.client.streamable_http import streamable_http_client
from playwright.sync_api import expect

from tests.journeys.harness import OWNER, Instance, chromium, sign_in

pytestmark = pytest.mark.browser


def expire_access_tokens(hark):
    with closing(sqlite3.connect(hark.data / "hark.sqlite3", isolation_level=None)) as database:
        database.execute(
            "UPDATE allauth_idp_oidc_token SET expires_at = '2000-01-01' WHERE type = 'at'"
        )
        return database.execute("SELECT count(*) FROM accounts_rotation").fetchone()[0]


def test_the_sdk_signs_in_and_refreshes(tmp_path):
    hark = Instance(tmp_path, **OWNER)
    opened = queue.Queue()

    async def open_url(url):
        opened.put(url)

    async def agent():
        auth = BrowserAuth("Journey client", open_url=open_url)
        async with (
            asyncio.timeout(90),
            httpx2.AsyncClient(auth=auth, trust_env=False) as http,
            mcp.Client(streamable_http_client(f"{hark.url}/mcp", http_client=http)) as client,
        ):
            await client.call_tool("list_workspaces")
            assert expire_access_tokens(hark) == 0
            return await client.call_tool("list_workspaces")

    with hark.serving(), chromium() as page, ThreadPoolExecutor(1) as thread:
        result = thread.submit(asyncio.run, agent())
        page.goto(opened.get(timeout=60))
        sign_in(page)
        expect(page.get_by_role("heading")).to_have_text("Connect Journey client?")
        page.get_by_label("Also let it propose").check()
        page.get_by_role("button", name="Connect").click()

        assert result.result().structured_content["workspaces"][0]["role"] == "owner"
        assert expire_access_tokens(hark) == 1  # one refresh
        assert opened.empty()  # and no second sign-in
        page.goto(f"{hark.url}/connections/")
        expect(page.get_by_text("Reads and proposes")).to_be_visible()


def test_the_device_flow(tmp_path):
    hark = Instance(tmp_path, **OWNER)
    cli = {"client_id": "hark-cli"}
    with hark.serving(), chromium() as page, httpx2.Client(trust_env=False) as http:
        server = http.get(f"{hark.url}/.well-known/oauth-authorization-server").json()
        device = http.post(server["device_authorization_endpoint"], data=cli).json()
        page.goto(device["verification_uri"])
        sign_in(page)
        page.get_by_label("Code").fill(device["user_code"])
        page.get_by_role("button", name="Continue").click()
        page.get_by_role("button", name="Connect").click()
        expect(page.get_by_role("heading")).to_have_text("Device Authorized")

        grant = {"grant_type": "urn:ietf:params:oauth:grant-type:device_code"}
        poll = cli | grant | {"device_code": device["device_code"]}
        tokens = http.post(server["token_endpoint"], data=poll).json()
        assert hark.call(tokens["access_token"], "list_workspaces")[0]["workspaces"]
