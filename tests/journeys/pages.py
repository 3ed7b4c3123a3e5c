"""Every page of a running Hark that holds the demo project, and text that tries to break one."""

import base64
import re

from tests.journeys.harness import eventually, new_token
from tests.server.transfer.imports.samples import DECISIONS, INSTRUCTIONS, adr

PROJECT = "/projects/V-001/"
WITHIN = [
    *("", "start/", "review/", "review/?asked", "directives/"),
    *("rules/", "rules/?show=ended", "areas/", "brief/?task=payment", "plan/"),
    *(f"activity/?only={name}" for name in ("", "handoffs", "sessions", "commits", "verdicts")),
    *(f"activity/?only={name}" for name in ("lessons", "notes", "unreviewed")),
    *("activity/past/", "activity/past/?since=2020-01-01", "activity/charts/"),
    *("records/?q=payment", "records/new/", "records/new/?kind=feature"),
    *(f"records/D-1/{page}" for page in ("", "edit/", "supersede/", "erase/")),
    *("records/F-1/", "records/N-1/", "records/H-1/"),
    *("settings/", "imports/", "ledger/", "find-text/"),
    *("settings/delete/", "settings/repositories/new/", "settings/unlink/"),
]
BEYOND = [
    *(
        "/",
        "/inbox/",
        "/memory/",
        "/search/?q=payment",
        "/connections/",
        "/workspaces/",
        "/account/",
    ),
    *(
        "/status/",
        "/restore/",
        "/accounts/password/change/",
        "/accounts/logout/",
        "/identity/o/device",
    ),
    *(f"{PROJECT}records/D-3/{page}" for page in ("", "checks/new/", "checks/1/")),
    *("/account/email/", "/nowhere"),
]
SIGNED_OUT = ["/accounts/login/", "/accounts/password/reset/", "/accounts/signup/"]
MARKUP = '<img src=x onerror=alert(1)><b id="forged">'
NASTY = f"{MARKUP} {'W' * 300} \u202eשלום مرحبا payment"


def every_page(hark, http, code="V-001", files=DECISIONS | {"AGENTS.md": INSTRUCTIONS}):
    """Name each page, adding what the demo lacks: an import, a draft, an invitation, a memory."""
    project = f"/projects/{code}/"
    token = new_token(http, "Claude Code")
    draft, _ = hark.call(token, "propose_venture_from_project", name="Ledgerbird (fictional)")
    hark.call(
        token, "add_journal_entry", venture=code, kind="preference", title="Keep answers short"
    )
    sent = [
        {"path": path, "content": base64.b64encode(text.encode()).decode()}
        for path, text in files.items()
    ]
    batch = http.post(f"/api/v1/projects/{draft['code']}/imports/", json={"files": sent}).json()
    eventually(lambda: http.get(f"/api/v1/imports/{batch['batch']}/").json()["state"] == "ready")
    members = f"/workspaces/{draft['workspace_id']}/"
    http.post(f"{members}invite/", data={"role": "member"})
    rule = {"kind": "decision", "title": "Never log card numbers", "workspace_wide": True}
    shared = http.post(f"/api/v1/projects/{code}/records/", json=rule).json()["url"]
    found = [
        shared.removeprefix(hark.url),
        f"{members}rules/",
        *re.findall(rf"{project}commits/\w{{40}}/", http.get(f"{project}activity/").text)[:1],
        f"{project}why/?path=invoices/",
        project
        + re.search(r"sessions/[\w-]{36}/", http.get(f"{project}activity/?only=sessions").text)[0],
        re.search(r'href="([^"]*\?area=[^"]*)', http.get(f"{project}areas/").text)[1],
        re.search(rf"{hark.url}(/invitations/[\w.-]+/)", http.get(members).text)[1],
        f"{members}delete/",
        re.search(rf"{members}members/[\w-]+/remove/", http.get(members).text)[0],
        *(members, batch["url"].removeprefix(hark.url), f"/projects/{draft['code']}/confirm/"),
    ]
    return [*(project + page for page in WITHIN), *BEYOND, *found]


def add_nasty_project(hark, http):
    """Markup, a word of 300 letters and right-to-left text in every field. Returns its code."""
    name = NASTY[:50] + "W" * 40 + NASTY[-18:-8]
    short = NASTY[:50] + NASTY[-240:]
    code = http.post("/api/v1/projects/", json={"name": name}).json()["code"]
    http.post("/account/", data={"name": name})
    token = new_token(http, name)
    fields = dict.fromkeys(["body", "rationale", "source", "outcome", "do_instead"], NASTY)
    fields |= dict.fromkeys(["owner", "scope_area"], short)
    fields |= {
        name: [NASTY] for name in ("rejected_alternatives", "scope_paths", "keywords", "evidence")
    }
    for kind, title in [
        ("decision", short),
        ("feature", short),
        ("spark", short),
        ("summary", "W" * 300),
        ("next_up", short),
    ]:
        record = {"kind": kind, "title": title, **fields}
        http.post(f"/api/v1/projects/{code}/records/", json=record).raise_for_status()
    brief, _ = hark.call(token, "get_agent_brief", venture=code, branch=short)
    session = {"venture": code, "session_id": brief["session_id"]}
    for kind, key in [("note", short), ("preference", short), ("attempt", "")]:
        hark.call(token, "add_journal_entry", **session, kind=kind, title=short, key=key, **fields)
    hark.call(
        token, "add_journal_entry", **session, kind="decision", title="W" * 300, revises="D-1"
    )
    for kind, verb in [("convention", "request-changes"), ("open_question", "answer")]:
        sent, _ = hark.call(token, "add_journal_entry", **session, kind=kind, title=short)
        reply = {"revision": 1, "comment": NASTY}
        http.post(f"/api/v1/records/{sent['id']}/{verb}/", json=reply).raise_for_status()
    texts = dict.fromkeys(
        ["what_i_did", "what_changed", "whats_next", "watch_out_for", "lessons"], NASTY
    )
    hark.call(token, "end_session", **session, **texts)
    return code, {f"{'W' * 200}{MARKUP}.md": adr(short, decision=NASTY), f"{short}.png": "x"}
