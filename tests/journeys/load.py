"""Agents that keep a real server busy, and remember which writes it acknowledged."""

import time
import uuid
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import Event

import httpx2

from tests.journeys.harness import new_token

PROJECT = "/api/v1/projects/V-001/"


class Load:
    """Each agent loops: a brief, a note, a failed attempt, a handoff. A failed call is resent."""

    def __init__(self, hark, owner, agents):
        self.url = f"{hark.url}/mcp"
        self.owner = owner
        self.tokens = [new_token(owner) for _ in range(agents)]
        self.acknowledged = []
        self.errors = []
        self.seconds = []
        self.ending = Event()

    @contextmanager
    def running(self):
        with ThreadPoolExecutor(len(self.tokens)) as threads:
            agents = [threads.submit(self._work, token) for token in self.tokens]
            try:
                yield self
            finally:
                self.ending.set()
        for agent in agents:
            agent.result()

    def lost_or_doubled(self):
        stored = Counter()
        query = {"status": "all", "limit": 200}
        while True:
            page = self.owner.get(f"{PROJECT}records/", params=query).json()
            stored.update(each["title"] for each in page["results"])
            if not page["next"]:
                return [title for title in self.acknowledged if stored[title] != 1]
            query = httpx2.URL(page["next"]).params

    def _work(self, token):
        headers = {
            "Authorization": f"Bearer {token}",
            "Accept": "application/json, text/event-stream",
        }
        with httpx2.Client(headers=headers, trust_env=False, timeout=60) as http:
            while not self.ending.is_set():
                session = self._call(http, "get_agent_brief", task="Retry refunds")["session_id"]
                for tool, field, fields in [
                    ("add_journal_entry", "title", {"kind": "note"}),
                    ("add_journal_entry", "title", {"kind": "attempt"}),
                    ("end_session", "what_i_did", {}),
                ]:
                    key = uuid.uuid4().hex[:12]
                    fields |= {field: f"Step {key}", "idempotency_key": key, "session_id": session}
                    self.acknowledged.append(self._call(http, tool, **fields)["title"])

    def _call(self, http, tool, **arguments):
        params = {"name": tool, "arguments": {"venture": "V-001", **arguments}}
        message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
        for _ in range(600):
            start = time.perf_counter()
            try:
                answer = http.post(self.url, json=message)
            except httpx2.TransportError as error:
                self.errors.append(repr(error))
            else:
                if answer.status_code == 200 and not answer.json()["result"].get("isError"):
                    self.seconds.append(time.perf_counter() - start)
                    return answer.json()["result"]["structuredContent"]
                self.errors.append(answer.text)
            time.sleep(0.2)
        raise AssertionError(self.errors[-1])
