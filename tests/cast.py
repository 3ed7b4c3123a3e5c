"""The people and agents that tests act through, each by its real interface."""

import base64
import json
import re
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test import Client
from django.urls import URLResolver, get_resolver

from hark.server.accounts.first_owner import create_first_owner
from hark.server.accounts.models import Membership, User, Workspace
from hark.server.core import clock
from hark.server.core.jobs import outbox
from tests.forge import TOKEN
from tests.forms import OpenPage

PASSWORD = "correct horse battery"


def later(**delta):
    return clock.at(clock.now() + timedelta(**delta))


def exhaustive(cases):
    return [pytest.param(case, marks=pytest.mark.exhaustive) for case in cases]


def routes(patterns=None, prefix="/"):
    for entry in get_resolver().url_patterns if patterns is None else patterns:
        if isinstance(entry, URLResolver):
            yield from routes(entry.url_patterns, f"{prefix}{entry.pattern}")
        else:
            yield f"{prefix}{entry.pattern}"


def run_task(name):
    outbox.enqueue(name)
    run_jobs()


def run_due() -> None:
    """Run every due job here and now, and those that they queue in turn."""
    while claim := outbox.claim_next():
        outbox.run_claimed(claim)


def run_jobs():
    """Drain the outbox, and fail if a job did."""
    run_due()
    assert not outbox.Job.objects.filter(failures__gt=0).exists()


def collapsed(html):
    """HTML without the white space that only lays out its template. What would show is kept."""

    def collapse(part):
        part = re.sub(r"[ \n]+", " ", part)
        part = re.sub(r"(<\w[^<>]*?) >", r"\1>", part)
        return re.sub(r" ?(</?(?:p|div|li|dt|dd|td|h1|h2|option|button)\b[^<>]*>) ?", r"\1", part)

    kept = r'(<(?:pre|textarea|\w+ class="text)\b.*?</(?:pre|textarea|p|dd)>)'
    parts = re.split(kept, html, flags=re.DOTALL)
    return "".join(part if index % 2 else collapse(part) for index, part in enumerate(parts))


class Browser(Client):
    """Reads pages so that no assertion depends on where a template breaks its lines."""

    def request(self, **request):
        response = super().request(**request)
        if response.get("Content-Type", "").startswith("text/html"):
            response.content = collapsed(response.content.decode())
        return response


class Team:
    def __init__(self, http):
        self.http = http
        user = create_first_owner(email="owner@example.com", password=PASSWORD, name="Test Owner")
        self.workspace = user.memberships.get().workspace
        self.owner = Person(self, user)
        self.code = self.owner.api("post", "projects/", {"name": "Billing"}).json()["code"]

    def person(self, role, workspace=None):
        email = f"{role}{User.objects.count()}@example.com"
        user = User(email=email, name=f"Test {role.title()}")
        user.set_password(PASSWORD)
        user.save()
        Membership.objects.create(user=user, workspace=workspace or self.workspace, role=role)
        return Person(self, user)

    def outsider(self):
        return self.person("owner", Workspace.objects.create(name="Elsewhere"))


class Importer:
    def import_files(self, files, **fields):
        encoded = {
            path: base64.b64encode(text if isinstance(text, bytes) else text.encode()).decode()
            for path, text in files.items()
        }
        body = {"files": [{"path": path, "content": each} for path, each in encoded.items()]}
        begun = ok(self.api("post", f"projects/{self.team.code}/imports/", body | fields))
        run_jobs()
        return ok(self.api("get", f"imports/{begun['batch']}/"))


class Person(Importer):
    """Someone signed in to the browser."""

    def __init__(self, team, user):
        self.team = team
        self.user = user
        self.browser = Browser()
        self.browser.force_login(user)

    def api(self, method, path, body=None):
        send = getattr(self.browser, method)
        return send(f"/api/v1/{path}", body, content_type="application/json")

    def url(self, path):
        return path if path.startswith("/") else f"/projects/{self.team.code}/{path}"

    def page(self, path=""):
        response = self.browser.get(self.url(path))
        assert response.status_code == 200
        return response.text

    def open(self, path=""):
        return OpenPage(self.browser, self.browser.get(self.url(path), follow=True))

    def submit(self, path, **fields):
        return self.browser.post(self.url(path), fields, follow=True)

    def write(self, kind, title, **fields):
        body = {"kind": kind, "title": title, **fields}
        return ok(self.api("post", f"projects/{self.team.code}/records/", body))

    def verdict(self, verb, record, **body):
        body.setdefault("revision", record.get("pending_revision", record["revision"]))
        return self.api("post", f"records/{record['id']}/{verb}/", body)

    def accept(self, record):
        return ok(self.verdict("accept", record))

    def reject(self, record, reason="No."):
        return ok(self.verdict("reject", record, reason=reason))

    def ask(self, record, comment):
        return ok(self.verdict("request-changes", record, comment=comment))

    def answer(self, record, comment):
        return ok(self.verdict("answer", record, comment=comment))

    def undo_key(self, record):
        """What the record's page would send to undo its last verdict."""
        page = self.page(f"records/{record['ref']}/")
        return re.search(r'name="items" value="([^"]+)">Undo the last', page)[1]

    def undo(self, record):
        return self.submit("/inbox/undo/", items=self.undo_key(record))

    def read(self, record):
        return ok(self.api("get", f"records/{record['id']}/"))

    def trust(self, level):
        ok(self.api("patch", f"projects/{self.team.code}/", {"trust_level": level}))

    def link(self, repo, export=True):
        body = {"location": str(repo.path), "export": export}
        ok(self.api("put", f"projects/{self.team.code}/repo/", body))
        run_jobs()

    def add_repository(self, name, repo, code=None, **fields):
        body = {"name": name, "location": str(repo.path), **fields}
        added = ok(self.api("post", f"projects/{code or self.team.code}/repos/", body))
        run_jobs()
        return added

    def link_url(self, location, **fields):
        body = {"location": location, "token": TOKEN, "export": False, **fields}
        response = self.api("put", f"projects/{self.team.code}/repo/", body)
        run_jobs()
        return response

    def sync(self):
        state = ok(self.api("post", f"projects/{self.team.code}/repo/sync/"))
        run_jobs()
        return state

    def accept_batch(self, batch, **body):
        ok(self.api("post", f"imports/{batch['batch']}/accept/", body))
        run_jobs()
        assert ok(self.api("get", f"imports/{batch['batch']}/"))["state"] == "done"

    def erase(self, record, reason="Leaked"):
        erased = ok(self.api("post", f"records/{record['id']}/erase/", {"reason": reason}))
        run_jobs()
        return erased

    def restore(self, archive):
        file = SimpleUploadedFile("archive.jsonl", archive)
        response = self.submit("/restore/", archive=file, workspace=self.team.workspace.pk)
        run_jobs()
        return response

    def invite(self, **fields):
        page = self.submit(f"/workspaces/{self.team.workspace.pk}/invite/", **fields).text
        return re.search(r"http://testserver(/invitations/[\w.-]+/)", page)[1]

    def agent(self, name="Test agent", scopes=("read", "write"), **limits):
        token = ok(self.api("post", "tokens/", {"name": name, "scopes": scopes, **limits}))
        return Agent(self.team, token["token"])


class Agent(Importer):
    """A bearer token, sending bare `tools/call` requests."""

    def __init__(self, team, token):
        self.team = team
        self.token = token
        self.headers = {"Authorization": f"Bearer {token}"}

    def rpc(self, method, params=None):
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params or {}}
        headers = {**self.headers, "Accept": "application/json, text/event-stream"}
        return self.team.http.post("/mcp", json=message, headers=headers)

    def result(self, tool, meta=None, **arguments):
        if tool not in (
            "list_workspaces",
            "list_ventures",
            "get_venture",
            "close_session",
            "propose_venture_from_project",
        ):
            arguments = {"venture": self.team.code, **arguments}
        params = {"name": tool, "arguments": arguments, **({"_meta": meta} if meta else {})}
        return ok(self.rpc("tools/call", params))["result"]

    def call(self, tool, **arguments):
        result = self.result(tool, **arguments)
        assert not result.get("isError"), result["content"][0]["text"]
        return Answer(result)

    def refused(self, tool, **arguments):
        result = self.result(tool, **arguments)
        assert result.get("isError"), result
        return result["content"][0]["text"]

    def brief(self, **arguments):
        return self.call("get_agent_brief", **arguments)

    def write(self, kind, title, **fields):
        return self.call("add_journal_entry", kind=kind, title=title, **fields)

    def hand_off(self, what_i_did, **fields):
        return self.call("end_session", what_i_did=what_i_did, **fields)

    def read(self, name):
        return self.call("context_read", id=name)

    def archive(self, of=None):
        response = self.api("get", f"{of or f'projects/{self.team.code}'}/archive/")
        assert response.status_code == 200
        return response.content

    def search(self, query, **arguments):
        return titles(self.call("context_search", query=query, **arguments)["entries"])

    def api(self, method, path, body=None):
        return self.team.http.request(method, f"/api/v1/{path}", json=body, headers=self.headers)


class Answer(dict):
    """A tool's structured result, with its text beside it."""

    def __init__(self, result):
        super().__init__(result["structuredContent"])
        self.text = result["content"][0]["text"]
        self.json = json.dumps(self, ensure_ascii=False)

    def says(self, words):
        """Whether both forms hold the words. One without the other fails the test."""
        assert (words in self.text) == (words in self.json), (self.text, self.json)
        return words in self.text


def exported(repo):
    """All three files' text, once the outbox is drained."""
    run_jobs()
    return "".join(map(repo.read, [".hark/DECISIONS.md", ".hark/HANDOFF.md", "AGENTS.md"]))


def at_once(action, arguments):
    def run(argument):
        try:
            return action(argument)
        finally:
            connection.close()

    with ThreadPoolExecutor(8) as threads:
        return list(threads.map(run, arguments))


def ok(response):
    assert response.status_code in (200, 201, 202), response.text
    return response.json()


def titles(entries):
    return [entry["title"] for entry in entries]
