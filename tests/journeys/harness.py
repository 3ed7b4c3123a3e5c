"""A real `hark serve`, the official MCP client and Chromium."""

import asyncio
import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

import httpx2
import mcp
import psycopg
from mcp.client.streamable_http import streamable_http_client
from playwright.sync_api import sync_playwright

HARK = Path(sys.executable).with_name("hark")
EMAIL = "owner@example.com"
PASSWORD = "correct horse battery"
OWNER = {"HARK_ADMIN_EMAIL": EMAIL, "HARK_ADMIN_PASSWORD": PASSWORD}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.1)
    return result


@contextmanager
def new_database(server):
    name = f"hark_{uuid.uuid4().hex}"
    with psycopg.connect(server, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    try:
        yield urlsplit(server)._replace(path=f"/{name}").geturl()
    finally:
        with psycopg.connect(server, autocommit=True) as connection:
            connection.execute(f"DROP DATABASE {name} WITH (FORCE)")


@contextmanager
def redis(port, folder, *options):
    command = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", "", *options]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as process:
        try:
            yield
        finally:
            process.kill()


@contextmanager
def pgbouncer(database_url, folder):
    """Yield the database's address through a pool that passes connections round."""
    direct, port = urlsplit(database_url), free_port()
    (folder / "pgbouncer.ini").write_text(
        f"[databases]\n* = host={direct.hostname} port={direct.port} user={direct.username}\n"
        f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
        "auth_type = any\npool_mode = transaction\nserver_round_robin = 1\nmin_pool_size = 4\n"
    )
    user = ["--user", "postgres"] if os.getuid() == 0 else []  # it refuses to run as root
    command = ["/usr/sbin/pgbouncer", "--quiet", *user, folder / "pgbouncer.ini"]
    with subprocess.Popen(command) as process:
        try:
            eventually(lambda: is_listening(port))
            yield direct._replace(netloc=f"{direct.username}@127.0.0.1:{port}").geturl()
        finally:
            process.kill()


@contextmanager
def postgres(port):
    """A cluster of one's own. Yields a function that passes a verb to `pg_ctl`."""
    programs = max(Path("/usr/lib/postgresql").glob("*/bin"))
    user = "postgres" if os.getuid() == 0 else None  # it refuses to run as root

    def run(program, *arguments):
        command = [programs / program, "--pgdata", f"{folder}/data", *arguments]
        subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

    def control(verb):
        options = f"-p {port} -h 127.0.0.1 -k {folder}"
        run("pg_ctl", verb, "--mode=immediate", f"--log={folder}/log", "--options", options)

    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)
        run("initdb", "--username=hark", "--auth=trust", "--encoding=UTF8", "--no-sync")
        control("start")
        try:
            yield control
        finally:
            control("stop")


class Instance:
    """One installation of Hark, with its data in a folder of its own."""

    def __init__(self, folder, program=HARK, **variables):
        self.program = program
        self.data = folder / "data"
        self.log = folder / "hark.log"
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.environment = {
            "PATH": os.environ["PATH"],
            "HARK_DATA_DIR": str(self.data),
            **variables,
        }

    def run(self, *arguments, **options):
        return subprocess.run(
            [self.program, *arguments],
            env=self.environment,
            capture_output=True,
            text=True,
            timeout=120,
            **options,
        )

    @contextmanager
    def running(self, *arguments):
        with self.log.open("a") as log:
            process = subprocess.Popen(
                [self.program, *arguments], env=self.environment, stdout=log, stderr=log
            )
        try:
            yield process
        finally:
            process.terminate()
            process.wait(60)

    @contextmanager
    def serving(self, *arguments):
        def is_ready():
            assert process.poll() is None, self.log.read_text()
            with suppress(httpx2.TransportError):
                return httpx2.get(f"{self.url}/healthz", trust_env=False).status_code == 200

        with self.running("serve", "--port", str(self.port), *arguments) as process:
            eventually(is_ready, seconds=300)  # a benchmark's data takes long to migrate
            yield process

    @contextmanager
    def signed_in(self):
        """The owner's cookies, on a client for pages and REST."""
        with httpx2.Client(base_url=self.url, trust_env=False, timeout=60) as http:
            http.get("/accounts/login/")
            form = {"login": EMAIL, "password": PASSWORD}
            http.post("/accounts/login/", data=form, headers=_csrf(http))
            http.headers.update(_csrf(http))
            yield http

    def setup_link(self):
        return re.search(r"http\S+/setup/\S+", self.log.read_text())[0]

    def call(self, token, tool, **arguments):
        """Call a tool with the official client, and return its structured and text results."""

        async def call():
            headers = {"Authorization": f"Bearer {token}"}
            async with (
                httpx2.AsyncClient(headers=headers, trust_env=False, timeout=60) as http,
                mcp.Client(streamable_http_client(f"{self.url}/mcp", http_client=http)) as client,
            ):
                return await client.call_tool(tool, arguments)

        result = in_own_loop(call())
        assert not result.is_error, result.content[0].text
        return result.structured_content, result.content[0].text


def new_token(owner, name="Agent"):
    fields = {"name": name, "scopes": ["write"]}
    return owner.post("/api/v1/tokens/", json=fields).json()["token"]


def _csrf(http):
    return {"X-CSRFToken": http.cookies["csrftoken"]}


def in_own_loop(coroutine):
    """Playwright keeps this thread's event loop for itself."""
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, coroutine).result()


@contextmanager
def chromium(expected=(), routes=None, **options):
    """A page that fails the test if it logs an error, other than those `expected`.

    `routes` maps addresses to the functions that intercept them. Give them here: a page that is
    already open learns of a new route a moment late, and may send a request past it.
    """
    program = os.environ.get("CHROMIUM") or shutil.which("chromium")
    assert program, "Install Chromium, or name its program in CHROMIUM."
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=program).new_context(**options).new_page()
        for pattern, intercept in (routes or {}).items():
            page.route(pattern, intercept)
        errors = []
        page.on(
            "console",
            lambda line: _is_a_fault(line) and errors.append(f"{line.text} {line.location}"),
        )
        page.on("pageerror", errors.append)
        yield page
        faults = [each for each in errors if not any(part in str(each) for part in expected)]
        assert not faults, faults


def _is_a_fault(line):
    # An OAuth client's own callback page has no icon, and one address is meant to be missing.
    return line.type == "error" and not line.location["url"].endswith(("/favicon.ico", "/nowhere"))


def sign_in(page, email=EMAIL):
    page.get_by_label("Email").fill(email)
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Sign in").click()
