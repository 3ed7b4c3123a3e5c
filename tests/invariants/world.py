"""A project in which every route and every tool has something to act on."""

import re
from types import SimpleNamespace

from hark.common.names import RELEASE_HEADER, VERSION
from hark.common.text.plain import line_key
from hark.server.accounts.first_owner import setup_key
from hark.server.accounts.models import Grant, Invitation, Token
from hark.server.records.models import Record
from hark.server.repos.models import Repository
from tests.cast import ok
from tests.invariants.rights import P
from tests.oauth_client import OAuthClient
from tests.repo import Repo


def make_world(team, owner, agent, repo):
    people = {role: team.person(role) for role in ("reviewer", "member", "viewer")}
    people = {"owner": owner, **people, "outsider": team.outsider()}
    other = ok(owner.api("post", "projects/", {"name": "Other"}))
    tokens = {
        "token": agent,
        "read-only token": owner.agent(scopes=["read"]),
        "other project's token": owner.agent(project=other["code"]),
        "revoked token": owner.agent(name="Revoked"),
    }
    owner.submit(f"/connections/{Token.objects.get(name='Revoked').pk}/revoke/")
    app = OAuthClient(owner)
    app.sign_in()
    consent = app.consent_page().request["QUERY_STRING"]
    owner.write("decision", "A rule in force", scope_area="Words", checks=[{"forbid": "goto"}])
    owner.write("note", "A note", scope_area="Others")
    candidate = agent.write("decision", "A proposal")
    owner.write("convention", "A habit")
    curated = agent.write("convention", "A habit", revises="C-1", directive="Keep to it.")
    workspace = str(team.workspace.pk)
    owner.write("decision", "A rule of the workspace", workspace_wide=True)
    second = Repo(repo.path.with_name("second"))
    batch = agent.import_files({"AGENTS.md": "# Style\nUse tabs."})["batch"]
    unfinished = ok(agent.api("post", f"projects/{team.code}/imports/", {"more": True}))["batch"]
    report = agent.write("open_question", "A report")
    owner.write("feature", "A feature")
    owner.write("next_up", "A step", parent="F-1")
    step = owner.write("next_up", "Another step", parent="F-1")
    agent.hand_off("Warned", watch_out_for="A warning")
    preference = agent.write("preference", "Short answers")
    ids = {
        f"{P}imports": batch,
        "/connections/grants": Grant.objects.get().pk,
        "/connections": Token.objects.filter(revoked_at=None).first().pk,
        "/workspaces": workspace,
        "/webhooks": other["id"],
        "/ventures": agent.call("get_venture", id_or_code=team.code)["id"],
        "/projects": agent.brief()["session_id"],
        "/api": candidate["id"],
    }
    keys = {"/setup": setup_key(), "/invitations": owner.invite(role="member").split("/")[2]}
    values = {
        "<str:code>": team.code,
        "<str:sha>": repo.git("rev-parse", "HEAD"),
        "<str:name>": Repository.objects.get().name,
        "<uuid:user_id>": team.person("viewer").user.pk,
        "<uuid:invitation_id>": Invitation.objects.get().pk,
    }

    def path(route):
        def by_prefix(choices):
            return next((v for prefix, v in choices.items() if route.startswith(prefix)), "")

        if route.endswith("/tie/"):
            return preference["url"].removeprefix("http://testserver") + "tie/"
        route = route.replace("<uuid:batch>", unfinished if route.endswith("files/") else batch)
        ref = (
            "D-2"
            if route.endswith(("accept/", "reject/", "amend/", "snooze/", "-changes/"))
            else "D-1"
        )
        ref = {"promote": "N-1", "move": "F-1", "answer": "Q-1", "exception": "WS-D-1"}.get(
            route.split("/")[-2], ref
        )
        route += "?since=2020-01-01" * route.endswith("/changes/")
        route += "?kind=decision" * route.endswith("/preview/")
        route += "?path=app.py" * (route.endswith("/why/") and not route.startswith("/api/"))
        local = {
            "<uuid:id>": report["id"] if route.endswith("/answer/") else by_prefix(ids),
            "<str:key>": by_prefix(keys),
            "<str:ref>": ref,
            "<int:number>": "1",
        }
        for placeholder, value in (values | local).items():
            route = route.replace(placeholder, str(value))
        if route.endswith("/authorize"):
            return f"{route}?{consent}"
        return re.sub(r"\(\?P<\w+>.*?\)", "sso", route).replace("^", "").replace("$", "")

    body = {
        **dict.fromkeys(
            [
                "name",
                "title",
                "rationale",
                "what_i_did",
                "query",
                "intent",
                "comment",
                "reason",
            ],
            "Words",
        ),
        **dict.fromkeys(["level", "trust_level"], "strict"),
        "secret": "Long enough",
        "kind": "note",
        "remove": "",
        "items": f"{report['id']}:1",
        "into": "Others",
        "code": team.code,
        "role": "member",
        "revision": 1,
        "base_revision": 1,
        "id": "D-1",
        "workspace": workspace,
        "location": str(repo.path),
        "id_or_code": team.code,
        "next_up": ["Words"],
        "conversation": "one",
        "harness": "codex",
        "events": [],
        "path": "app.py",
        "commits": [],
        "feature": "F-1",
        "label": "A step",
        "choice": "note",
        "ref": "H-1.1",
    }

    def send(browser, row, **more):
        method, route = row.split(" ")
        options = {"data": body | more} if method not in ("GET", "OPTIONS") else {}
        if route.endswith("/directives/") and options:
            options["data"]["items"] = f"{curated['id']}:2"
        if route.endswith(("/warnings/", "/move/")):
            options["data"] |= {"key": line_key("A warning"), "feature_status": "shipped"}
        if "/plan/" in route and options:
            options["data"] |= {"kind": "blocker", "move": "NX-1 down", "fate": "done"}
            options["data"]["items"] = f"{step['id']}:1"
        if "/checks/" in route and options:
            newest = Record.objects.get(project__code=team.code, kind="decision", number=1).revision
            options["data"] = {"kind": "forbid", "pattern": route, "base_revision": newest.number}
        if route.endswith(("/repos/", "/repositories/new/")) and options:
            options["data"]["location"] = str(second.path)
        if route.endswith("<str:name>/"):
            options["data"] = {"export": False}
        if route.startswith("/api/") and options:
            options["content_type"] = "application/json"
        options["headers"] = {RELEASE_HEADER: VERSION}
        return getattr(browser, method.lower())(path(route), **options)

    def call(agent, tool, **more):
        arguments = {**body, "venture": team.code, "name": f"For {agent.token[-8:]}", **more}
        arguments |= {"status": "in_progress"} if tool == "move_feature_status" else {}
        return agent.rpc("tools/call", {"name": tool, "arguments": arguments})

    return SimpleNamespace(people=people, tokens=tokens, send=send, call=call)
