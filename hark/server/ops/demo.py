"""A fictional project for `hark serve --demo`, made through the ordinary actions."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import transaction

from hark.server.accounts.actor import Actor
from hark.server.accounts.first_owner import administrator
from hark.server.accounts.models import Role
from hark.server.core import clock
from hark.server.projects.access import Access, access_to
from hark.server.projects.actions import create_project
from hark.server.projects.models import Project
from hark.server.records.fields import Content
from hark.server.records.models import Record
from hark.server.records.review import verdicts
from hark.server.records.writing.edits import Entry
from hark.server.records.writing.shown import Shown
from hark.server.repos.git import Git
from hark.server.repos.linking import link_repository
from hark.server.telling.brief import get_brief
from hark.server.telling.request import BriefRequest
from hark.server.work.plan import features
from hark.server.work.reports import handoffs, journal
from hark.server.work.reports.capture import HookEvent, capture
from hark.server.work.sessions.lifecycle import CallInfo

NAME = "Tallybird (fictional demo)"


def add_demo() -> Project:
    """Return the demo project, making it if this is the first time."""
    owner = Actor.person(administrator())
    if existing := Project.objects.filter(name=NAME).first():
        return existing
    folder = settings.HARK_DATA_DIR / "demo-repository"
    shutil.rmtree(folder, ignore_errors=True)  # left by a start that was interrupted
    folder.mkdir()
    today = clock.now()
    with transaction.atomic():
        with clock.at(today - timedelta(days=26)):
            workspace_id = owner.user.memberships.filter(role=Role.OWNER)[0].workspace_id
            project = create_project(owner, name=NAME, workspace_id=workspace_id)
            stage = _Stage(owner, project, folder, today)
            stage.git("init", "--quiet", "--initial-branch=main")
            stage.commit("Start Tallybird", "README.md", "# Tallybird\n\nA fictional product.\n")
            link_repository(stage.access, location=str(folder), export=True)
            _ground_rules(stage)
        _first_weeks(stage)
        _this_week(stage)
    return project


@dataclass(frozen=True)
class _Stage:
    """Someone at work on the demo project: its owner, or an agent in a session."""

    actor: Actor
    project: Project
    folder: Path
    today: datetime
    call_info: CallInfo = field(default_factory=CallInfo)

    @property
    def access(self) -> Access:
        return access_to(self.actor, self.project)

    @contextmanager
    def agent(self, client: str, *, days_ago: float, task: str) -> Iterator["_Stage"]:
        agent = Actor(user=self.actor.user, client=client, can_write=True)
        with clock.at(self.today - timedelta(days=days_ago)):
            request = BriefRequest(task=task, branch="main")
            brief = get_brief(access_to(agent, self.project), request, CallInfo())
            call_info = CallInfo(session_id=brief.json["session_id"])
            yield replace(self, actor=agent, call_info=call_info)

    def write(self, kind: str, title: str, *, revises: str = "", **fields: Any) -> Record:
        entry = Entry(kind=kind, content=Content(title=title, **fields), revises=revises)
        return journal.add_entry(self.access, entry, self.call_info).record

    def ship(self, subject: str, path: str, code: str, *, tested: bool = True) -> None:
        sha = self.commit(subject, path, code)
        steps = [("edit", path, ""), ("test", "pytest", "passed"), ("commit", sha, "")]
        events = [
            HookEvent(id=f"{sha}{kind}", kind=kind, age=3 - at, value=value, result=result)
            for at, (kind, value, result) in enumerate(steps)
            if tested or kind != "test"
        ]
        capture(self.access, self.call_info, events, branch="main")
        self.write("ship", subject, evidence=[sha])

    def hand_off(self, done: str, **fields: Any) -> Record:
        content = Content(body=done, **fields)
        return handoffs.end_session(self.access, content, self.call_info).record

    def accept(self, record: Record, *next_steps: int) -> None:
        verdicts.accept(self.actor, record, Shown(1), next_steps=next_steps)

    def commit(self, subject: str, path: str, code: str) -> str:
        file = self.folder / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(code)
        self.git("add", path)
        self.git("commit", "--quiet", "--message", subject)
        return self.git("rev-parse", "HEAD")

    def git(self, *arguments: str) -> str:
        variables = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
        for role in ("AUTHOR", "COMMITTER"):
            variables[f"GIT_{role}_NAME"] = self.actor.client or "Demo"
            variables[f"GIT_{role}_EMAIL"] = "demo@example.com"
            variables[f"GIT_{role}_DATE"] = f"{int(clock.now().timestamp())} +0000"
        return Git(self.folder).run(*arguments, variables=variables).decode().strip()


def _ground_rules(owner: _Stage) -> None:
    owner.write(
        "summary", "Invoicing for small studios. The product and its history are fictional."
    )
    owner.write("phase", "Private beta")
    provider = owner.write(
        "decision",
        "Keep the current payment provider",
        directive="Take every payment through the current provider. Do not add a second one.",
        applies_when="Working on charges, refunds, card fees or checkout",
        rationale="The contract runs for another year, and finance reconciles against its reports.",
        rejected_alternatives=["Another provider: lower fees, but a quarter of migration work"],
        scope_paths=["payments/**"],
        scope_area="Payments",
    )
    verdicts.set_pinned(owner.actor, provider, pinned=True)
    owner.write(
        "decision",
        "Render invoice PDFs during the request",
        rationale="Invoices are one page, and a queue is one more thing to run.",
        scope_paths=["invoices/pdf.py"],
        scope_area="Invoices",
    )
    owner.write(
        "non_goal",
        "No multi-currency invoices before launch",
        directive="Give each studio one currency. Do not add exchange rates or a currency picker.",
        rationale="Every beta studio bills in one currency, and exchange rates complicate tax.",
    )
    owner.write(
        "convention",
        "Run make test before every commit",
        rationale="It takes twenty seconds, and main deploys to staging by itself.",
    )


def _first_weeks(owner: _Stage) -> None:
    with owner.agent("Claude Code", days_ago=22, task="Model invoices") as agent:
        agent.ship("Add invoices and line items", "invoices/models.py", "class Invoice: ...\n")
        cents = agent.write(
            "decision",
            "Store money as integer cents",
            directive="Keep amounts as whole cents in integers, and format them only for display.",
            applies_when="Storing or calculating a price, total, tax or discount",
            rationale="Floats drifted by a cent on invoices with more than forty lines.",
            rejected_alternatives=["Floats: rounding drift"],
            scope_paths=["invoices/**"],
            scope_area="Invoices",
            checks=[{"forbid": r"\bfloat\b", "message": "Use int, and name it in cents."}],
        )
        owner.accept(cents)
        owner.accept(agent.hand_off("Modelled invoices and their line items."))

    with owner.agent("Codex", days_ago=16, task="Retry failed charges") as agent:
        agent.ship("Retry failed charges with back-off", "payments/retry.py", "DELAYS = [1, 5]\n")
        attempt = agent.write(
            "attempt",
            "Retrying a charge without an idempotency key",
            outcome="failed",
            body="A timeout followed by a retry charged the test card twice.",
            scope_area="payments-service",
            do_instead="Send the invoice number as the idempotency key.",
        )
        owner.accept(attempt)
        rewrite = agent.write("decision", "Rewrite the worker in Go", rationale="It is faster.")
        verdicts.reject(
            owner.actor, rewrite, Shown(1), reason="The worker is idle most of the day."
        )
        done = agent.hand_off(
            "Failed charges now retry twice.",
            whats_next="Email the studio when the last retry fails\nAdd a retry dashboard",
            lessons=["Reset the sandbox account before running the payment tests"],
            failure="wrong-fix",
        )
        owner.accept(done, 0)

    with owner.agent("Gemini CLI", days_ago=9, task="Speed up invoice PDFs") as agent:
        agent.ship("Move PDF rendering to the worker", "invoices/pdf.py", "def render(): ...\n")
        agent.git("tag", "v0.3.0")
        successor = Content(
            title="Render invoice PDFs in the background",
            directive="Render PDFs in the worker, never in a request. The page polls for them.",
            rationale="Invoices with logos take four seconds, and the request timed out.",
        )
        written = journal.supersede(agent.access, "D-2", successor, agent.call_info)
        owner.accept(written.record)
        owner.accept(agent.hand_off("PDFs render in the worker; the page polls for them."))
        owner.write("blocker", "Staging has no sandbox account for card payments")
        owner.write("open_question", "Should credit notes share the invoice number sequence?")


def _this_week(owner: _Stage) -> None:
    with owner.agent("Gemini CLI", days_ago=4, task="Plan invoice previews") as agent:
        previews = Content(
            title="Invoice previews",
            body="A studio sees a draft as its client will, before it is sent.",
            feature_status="in_progress",
            scope_paths=["invoices/preview.py"],
        )
        steps = ["Choose the layout", "Serve a draft as HTML", "Show the preview in the editor"]
        feature, layout, *_ = features.add_feature(agent.access, previews, steps, agent.call_info)
        owner.accept(feature.record)
        layout.record.refresh_from_db()
        verdicts.mark_done(owner.actor, layout.record, Shown(1))
        agent.hand_off(
            "Planned the previews.", watch_out_for="Safari cuts off the last line of a long PDF"
        )

    with owner.agent("Codex", days_ago=2, task="Look into payment fees") as agent:
        agent.ship(
            "Report fees for each charge", "payments/fees.py", "def fees(): ...\n", tested=False
        )
        agent.write(
            "note",
            "Another payment provider would cut card fees by a third",
            body="Compared last month's 212 charges against two published price lists.",
        )
        agent.write(
            "convention",
            "Run make lint and make test before every commit",
            rationale="They take thirty seconds, and main deploys to staging by itself.",
            revises="C-1",
        )
        agent.hand_off(
            "Added a fee report.",
            what_changed="payments/fees.py",
            lessons=["Reset the sandbox account before the payment tests"],
        )

    with owner.agent("Claude Code", days_ago=0.1, task="Preview an invoice") as agent:
        agent.ship(
            "Add the invoice preview endpoint",
            "invoices/preview.py",
            "def preview(discount: float): ...\n",
        )
        agent.write(
            "decision",
            "Previews never reserve an invoice number",
            directive="Show DRAFT in a preview, and take a number only when the invoice is sent.",
            rationale="Numbers must have no gaps, and most previews are never sent.",
            rejected_alternatives=["Reserve and release: leaves a gap after a crash"],
            scope_paths=["invoices/preview.py"],
        )
        features.toggle(
            agent.access, "Serve a draft as HTML", done=True, evidence=[], call_info=agent.call_info
        )
        agent.write("spark", "Two studios asked to preview on their phones")
        agent.write("note", "Staging is rebuilt every night at two")
        agent.write("open_question", "Should a draft show its watermark?")
        agent.write("ship", "Deployed previews to production", evidence=["4be1f07"])
        agent.hand_off(
            "Added GET /invoices/preview, with tests for discounts and tax.",
            what_changed="invoices/preview.py",
            whats_next="Validate the preview on staging\nShow the preview in the editor",
            watch_out_for="Tax is rounded for each line, not on the total.",
        )
