"""Fail each write of each action in turn, and the read after it: all of it happened, or none."""

import base64
import logging
from contextlib import contextmanager, suppress
from functools import partial

import pytest
from django.apps import apps
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import OperationalError, connection, transaction
from django.db.backends.utils import CursorWrapper

from hark.server.core.jobs.models import Lease
from hark.server.core.jobs.outbox import enqueue
from hark.server.core.ledger import triggers
from hark.server.core.ledger.verify import verify_chain
from hark.server.mcp.tools import TOOLS
from hark.server.projects.models import Project
from hark.server.transfer.archives.models import Restore
from tests.cast import later, ok, run_due
from tests.invariants.rights import API_P, ROUTES, P, R
from tests.invariants.world import make_world
from tests.server.transfer.imports.samples import adr

CHANGING = [row for row in ROUTES if row.startswith(("POST", "PUT", "PATCH", "DELETE"))]
FILE = {"path": "adr/1.md", "content": base64.b64encode(adr("Use keys").encode()).decode()}
CLOCKS = {"last_used_at", "last_seen_at", "tried_at", "synced_at"}  # which any call may move


class Tables:
    """Hark's tables as they are now, to compare with and to return to."""

    def __init__(self):
        self.columns = {
            model._meta.db_table: [field.column for field in model._meta.concrete_fields]
            for model in apps.get_models()
            if model.__module__.startswith(("hark.", "allauth.idp"))
        }
        self.rows = self._read()

    def effect(self):
        """For each table that differs, by how many rows it has grown."""
        return {
            table: len(rows) - len(self.rows[table])
            for table, rows in self._read().items()
            if rows != self.rows[table]
            and self._timeless(table, rows) != self._timeless(table, self.rows[table])
        }

    def put_back(self):
        changed = [table for table, rows in self._read().items() if rows != self.rows[table]]
        triggers.remove(connection)
        with transaction.atomic(), connection.cursor() as cursor:
            for table in changed:
                names = self._names(table)
                slots = ", ".join(["%s"] * len(self.columns[table]))
                cursor.execute(f"DELETE FROM {table}")
                cursor.executemany(
                    f"INSERT INTO {table} ({names}) VALUES ({slots})", self.rows[table]
                )
        triggers.install(connection)

    def _names(self, table):
        return ", ".join(f'"{name}"' for name in self.columns[table])

    def _read(self):
        with connection.cursor() as cursor:
            return {
                table: cursor.execute(f"SELECT {self._names(table)} FROM {table}").fetchall()
                for table in self.columns
            }

    def _timeless(self, table, rows):
        kept = [at for at, name in enumerate(self.columns[table]) if name not in CLOCKS]
        return {repr([row[at] for at in kept]) for row in rows}


@contextmanager
def failing(number):
    """Yields the statements that were tried. On any thread, that of this number fails."""
    tried = []
    execute = CursorWrapper._execute_with_wrappers

    def execute_or_fail(self, sql, *arguments, **options):
        tried.append(sql)
        if len(tried) == number:
            raise OperationalError("The test broke this statement.")
        return execute(self, sql, *arguments, **options)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(CursorWrapper, "_execute_with_wrappers", execute_or_fail)
        yield tried


def check(acts, *, then=None):
    """`then` follows each act, and must make it whole. Return the names of those with no effect."""
    tables = Tables()
    idle = []
    halves = {}
    for name, act in acts.items():
        with failing(None) as statements:
            act()
        whole = tables.effect()
        tables.put_back()
        if not whole:
            idle.append(name)
            continue
        for number, statement in enumerate(statements, 1):
            # A read that fails after another leaves what a failure of the first one does.
            if all(each.startswith("SELECT") for each in statements[max(number - 2, 0) : number]):
                continue
            with failing(number), suppress(OperationalError):
                act()
            if then:
                then()
            effect = tables.effect()
            if effect != whole and (effect or then):
                halves.setdefault(name, (statement[:80], effect, whole))
            if effect:
                for project in Project.objects.all():
                    report = verify_chain(project.chain_id, with_rows=project.is_reachable)
                    assert report.problems == [], (name, statement)
                tables.put_back()
    assert halves == {}
    return idle


@pytest.fixture
def world(team, owner, agent, repo):
    logging.disable()
    owner.browser.raise_request_exception = False
    yield make_world(team, owner, agent, repo)
    logging.disable(logging.NOTSET)


@pytest.mark.slow
def test_every_page_and_route(world, owner):
    idle = check({row: partial(world.send, owner.browser, row) for row in CHANGING})
    # These have nothing to do as the world stands.
    assert {row.split("/")[-2] for row in idle} == {
        *("undo", "confirm", "imports", "files", "activity", "digest", "sync", "<uuid:id>"),
        *("held", "reinstate", "delete", "find-text", "commit", "why", "preview"),
    }


@pytest.mark.slow
def test_every_tool(world, agent):
    idle = check({name: partial(world.call, agent, name) for name in TOOLS})
    assert [name for name in idle if not TOOLS[name].read_only] == ["confirm_handoff"]


@pytest.mark.slow
def test_what_needs_more(world, owner, agent):
    page = partial(world.send, owner.browser)
    tool = partial(world.call, agent)
    owner.trust("relaxed")
    owner.write("next_up", "Left out of the next plan")
    judged = owner.accept(agent.write("decision", "Judged"))
    stopped = agent.brief()["session_id"]
    agent.write("note", "Half done", session_id=stopped)
    agent.call("session_stopped", session_id=stopped)
    session = {"session_id": agent.brief()["session_id"]}
    agent.write("note", "Under way", **session)
    events = [{"id": kind, "kind": kind, "age": 0, "value": "a.py"} for kind in ("edit", "end")]
    draft = agent.call("propose_venture_from_project", name="New", decisions=["Cents"])["code"]
    batch = ok(agent.api("post", f"projects/{agent.team.code}/imports/", {"more": True}))["batch"]
    acts = {
        "confirm": partial(owner.browser.post, f"/projects/{draft}/confirm/", {"name": "New"}),
        "add files": partial(agent.api, "post", f"imports/{batch}/files/", {"files": [FILE]}),
        "undo": partial(page, "POST /inbox/undo/", items=f"{judged['id']}:1"),
        "replace": partial(page, f"POST {R}accept/", replacing="D-1/1"),
        "capture": partial(page, f"POST {API_P}activity/", events=events),
        "auto-approve": partial(tool, "add_journal_entry", title="Quite unrelated"),
        "revise": partial(tool, "add_journal_entry", kind="decision", revises="D-1"),
        **{
            name: partial(tool, name, **session)
            for name in (
                *("end_session", "session_stopped", "close_session", "confirm_handoff"),
                "update_build_state",
            )
        },
    }
    assert check(acts) == []


@pytest.mark.exhaustive
def test_uploads_and_joining(world, team, owner, agent, settings):
    def upload(path, field, content, **more):
        file = SimpleUploadedFile("AGENTS.md", content)
        return owner.browser.post(owner.url(path), {field: file, **more})

    settings.HARK_SENDS_MAIL = True
    newcomer = world.people["outsider"].browser
    newcomer.raise_request_exception = False
    archive = agent.archive()
    workspace = team.workspace.pk
    acts = {
        "upload": partial(upload, "imports/", "files", b"# Style\nUse spaces."),
        "restore": partial(upload, "/restore/", "archive", archive, workspace=workspace),
        "read the repository": partial(
            world.send, owner.browser, f"POST {P}imports/", repository=1
        ),
        "join": partial(newcomer.post, owner.invite(role="member")),
        "digest": partial(owner.browser.post, "/account/digest/", {"wanted": "on"}),
    }
    assert check(acts) == []


@pytest.mark.exhaustive
@pytest.mark.parametrize("work", ["import", "accept", "restore", "sync", "purge"])
def test_bulk_work_is_finished_by_its_retry(team, owner, agent, checkout, work):
    def retry():
        Lease.objects.all().delete()
        with later(hours=1):
            run_due()

    def act():
        for path, content in spooled.items():  # a restore removes its file at the end
            path.write_bytes(content)
        run_due()

    owner.write("decision", "Store cents")
    if work == "import":
        ok(agent.api("post", f"projects/{team.code}/imports/", {"files": [FILE]}))
    elif work == "accept":
        batch = agent.import_files({"adr/1.md": adr("Use keys")})
        ok(owner.api("post", f"imports/{batch['batch']}/accept/", {}))
    elif work == "restore":
        file = SimpleUploadedFile("archive.jsonl", agent.archive())
        owner.browser.post("/restore/", {"archive": file, "workspace": team.workspace.pk})
    elif work == "sync":
        owner.link(checkout, export=False)
        checkout.commit("Add previews")
        enqueue("repos.sync", Project.objects.get().pk)
    else:
        owner.submit("settings/delete/", code=team.code)
    spooled = {each.path: each.path.read_bytes() for each in Restore.objects.all()}
    assert check({work: act}, then=retry) == []
