"""Every page, route and tool, against every kind of caller. A new one needs a row here."""

import re
from types import SimpleNamespace

import pytest
from django.db import transaction
from django.test import Client

from hark.accounts.first_owner import setup_key
from hark.accounts.models import Grant, Invitation, Token
from hark.mcp.tools import TOOLS
from tests.cast import Agent, ok, routes
from tests.oauth_client import OAuthClient

CALLERS = [
    *("owner", "reviewer", "member", "viewer", "outsider", "anonymous"),
    *("token", "read-only token", "other project's token", "revoked token"),
]

# A letter for each caller: allowed, Forbidden (403), Hidden (404), in Conflict (409), or must Sign
# in (401, or the sign-in page). The owner is the administrator, and owns the tokens.
PUBLIC = "aaaaaa aaaa"
SIGNED_IN = "aaaaaS SSSS"
OWNERS_ANYWHERE = "aFFFaS SSSS"
ADMINISTRATOR = "aFFFFS SSSS"
OWN_THING = "aHHHHS SSSS"
READ = "aaaaHS SSSS"
PROPOSE = "aaaFHS SSSS"
REVIEW = "aaFFHS SSSS"
MANAGE = "aFFFHS SSSS"
NOBODY = "HHHHHH HHHH"
API_SCHEMA = "aaaaaa aaaS"
API_ANY = "aaaaaS aaaS"
API_PERSON = "aaaaaS FFFS"
API_READ = "aaaaHS aaHS"
API_PROPOSE = "aaaFHS aFHS"
API_REVIEW = "aaFFHS FFFS"
API_MANAGE = "aFFFHS FFFS"

P, R, W = (
    "/projects/<str:code>/",
    "/projects/<str:code>/records/<str:ref>/",
    "/workspaces/<uuid:id>/",
)
API, API_P = "/api/v1/", "/api/v1/projects/<str:code>/"

ROUTES = {
    "GET /": SIGNED_IN,
    "POST /": REVIEW,
    "GET /healthz": PUBLIC,
    "GET /setup/<str:key>/": NOBODY,
    "POST /webhooks/<uuid:id>/": "FFFFFF FFFF",  # only a signature counts
    "GET /status/": ADMINISTRATOR,
    "GET /account/": SIGNED_IN,
    "POST /account/": SIGNED_IN,
    "GET /inbox/": SIGNED_IN,
    "POST /inbox/accept/": REVIEW,
    "POST /inbox/undo/": "CCFFHS SSSS",  # there is no verdict to undo
    "GET /search/": SIGNED_IN,
    "POST /account/digest/": SIGNED_IN,
    "GET /memory/": SIGNED_IN,
    "GET /restore/": OWNERS_ANYWHERE,
    "GET /connections/": SIGNED_IN,
    "POST /connections/": SIGNED_IN,
    "POST /connections/<uuid:id>/revoke/": OWN_THING,
    "POST /connections/grants/<uuid:id>/revoke/": OWN_THING,
    "GET /workspaces/": SIGNED_IN,
    "POST /workspaces/": OWNERS_ANYWHERE,
    f"GET {W}": READ,
    f"POST {W}invite/": MANAGE,
    f"POST {W}invitations/<uuid:invitation_id>/withdraw/": MANAGE,
    f"POST {W}members/<uuid:user_id>/role/": MANAGE,
    f"POST {W}members/<uuid:user_id>/remove/": MANAGE,
    "GET /invitations/<str:key>/": PUBLIC,
    "GET /ventures/<uuid:id>": READ,
    **{
        f"GET {P}{page}": READ
        for page in [
            *(
                "",
                "activity/",
                "review/",
                "feed/",
                "decisions/",
                "ledger/",
                "records/",
                "settings/",
            ),
            *("sessions/", "sessions/<uuid:id>/", "records/<str:ref>/"),
            *("imports/", "imports/<uuid:id>/", "lessons/", "brief/", "areas/", "timeline/"),
            *("history/", "history/changes/", "sessions/log.csv", "sessions/weekly/"),
        ]
    },
    **{
        f"{method} {form}": PROPOSE
        for form in [f"{P}records/new/", f"{R}edit/", f"{R}supersede/"]
        for method in ("GET", "POST")
    },
    f"GET {P}confirm/": REVIEW,
    f"POST {P}confirm/": REVIEW,
    f"POST {R}retire/": PROPOSE,
    f"POST {P}imports/": PROPOSE,
    f"POST {P}imports/<uuid:id>/": REVIEW,
    f"GET {R}erase/": REVIEW,
    f"POST {R}erase/": REVIEW,
    f"POST {R}tie/": OWN_THING,
    f"POST {P}settings/archive/": MANAGE,
    f"POST {P}settings/delete/": MANAGE,
    f"POST {P}areas/merge/": REVIEW,
    f"POST {R}promote/": REVIEW,
    f"POST {P}start/": PROPOSE,
    f"POST {P}ledger/": READ,
    f"POST {P}settings/notify/": MANAGE,
    f"POST {R}amend/": REVIEW,
    f"POST {R}snooze/": REVIEW,
    f"POST {R}accept/": REVIEW,
    f"POST {R}reject/": REVIEW,
    f"POST {R}reaffirm/": REVIEW,
    f"POST {R}pin/": REVIEW,
    f"POST {P}settings/trust/": MANAGE,
    f"POST {P}settings/link/": MANAGE,
    f"POST {P}settings/unlink/": MANAGE,
    f"POST {P}settings/sync/": PROPOSE,
    f"GET {API}schema/": API_SCHEMA,
    f"GET {API}projects/": API_ANY,
    f"POST {API}projects/": API_REVIEW,
    f"GET {API_P}": API_READ,
    f"PATCH {API_P}": API_MANAGE,
    f"PUT {API_P}repo/": API_MANAGE,
    f"POST {API_P}repo/sync/": API_PROPOSE,
    f"GET {API_P}records/": API_READ,
    f"POST {API_P}records/": API_PROPOSE,
    f"GET {API}records/<uuid:id>/": API_READ,
    f"POST {API}records/<uuid:id>/accept/": API_REVIEW,
    f"POST {API}records/<uuid:id>/reject/": API_REVIEW,
    f"POST {API}records/<uuid:id>/erase/": API_REVIEW,
    f"POST {API_P}imports/": API_PROPOSE,
    f"GET {API}imports/<uuid:batch>/": API_READ,
    f"POST {API}imports/<uuid:batch>/files/": "CCCFHS aFHS",  # only whoever began it
    f"POST {API}imports/<uuid:batch>/accept/": API_REVIEW,
    f"GET {API_P}archive/": API_READ,
    f"GET {API}memory/archive/": "aHHHHS aaaS",
    f"GET {API_P}changes/": API_READ,
    f"GET {API}caller/": API_ANY,
    f"POST {API_P}brief/": API_READ,
    f"GET {API_P}recall/": API_READ,
    f"GET {API_P}files/": API_READ,
    f"POST {API_P}activity/": API_PROPOSE,
    f"POST {API}tokens/": API_PERSON,
    "GET /.well-known/oauth-authorization-server": PUBLIC,
    "GET /identity/o/authorize": SIGNED_IN,
    "GET /identity/o/device": SIGNED_IN,
    **{
        f"OPTIONS /identity/o/api/{endpoint}": PUBLIC
        for endpoint in ["clients", "device/code", "token", "revoke"]
    },
    **{
        f"GET /accounts/{page}": PUBLIC
        for page in [
            *("login/", "logout/", "inactive/", "signup/", "confirm-email/"),
            *("password/reset/", "password/reset/done/", "password/reset/key/done/"),
            "^password/reset/key/(?P<uidb36>[0-9A-Za-z]+)-(?P<key>.+)/$",
            r"^confirm-email/(?P<key>[-:\w]+)/$",
            *("3rdparty/login/cancelled/", "github/login/"),
            *("github/login/callback/", "oidc/^(?P<provider_id>[^/]+)/login/"),
            "oidc/^(?P<provider_id>[^/]+)/login/callback/",
        ]
    },
    **{
        f"GET /accounts/{page}": SIGNED_IN
        for page in [
            *("email/", "reauthenticate/", "password/change/", "password/set/", "3rdparty/"),
            *("reauthenticate/code/", "reauthenticate/code/confirm/"),
            *("social/login/cancelled/", "social/login/error/", "social/signup/"),
            *("social/connections/", "2fa/", "2fa/reauthenticate/", "2fa/totp/activate/"),
            "2fa/recovery-codes/generate/",
            "3rdparty/login/error/",
        ]
    },
    # These two take only a provider's POST, so all that can be seen here is who reaches them.
    "GET /accounts/oidc/^(?P<provider_id>[^/]+)/logout/": PUBLIC,
    "GET /accounts/oidc/^(?P<provider_id>[^/]+)/logout/backchannel/": PUBLIC,
    "GET /accounts/oidc/^(?P<provider_id>[^/]+)/logout/callback/": PUBLIC,
    # The later steps of a sign-in, and second factors that none of the cast has set up
    **{
        f"GET /accounts/{page}": "aaaaaS SSSS"
        for page in ["login/code/confirm/", "2fa/authenticate/"]
    },
    "GET /accounts/3rdparty/signup/": "SSSSSS SSSS",
    **{
        f"GET /accounts/2fa/{page}": "HHHHHS SSSS"
        for page in ["totp/deactivate/", "recovery-codes/", "recovery-codes/download/"]
    },
}

# At /mcp, each person is their token that may write.
TOOL_ANY = "aaaaaS aaaS"
TOOL_READ = "aaaaHS aaHS"
TOOL_WRITE = "aaaFHS aFHS"

TOOL_ROWS = {
    "propose_venture_from_project": "aaaFaS aFFS",  # the outsider, in their own workspace
    **dict.fromkeys(["list_workspaces", "list_ventures", "close_session"], TOOL_ANY),
    **dict.fromkeys(["get_venture", "get_agent_brief", "switch_venture"], TOOL_READ),
    **dict.fromkeys(["check_change", "context_search", "context_list", "context_read"], TOOL_READ),
    **dict.fromkeys(["list_journal_entries", "list_candidates", "get_repo_activity"], TOOL_READ),
    **dict.fromkeys(["add_journal_entry", "supersede_decision", "update_build_state"], TOOL_WRITE),
    **dict.fromkeys(["end_session", "session_stopped", "confirm_handoff"], TOOL_WRITE),
}


def test_every_route_and_tool_has_a_row():
    assert {row.partition(" ")[2] for row in ROUTES} == set(routes())
    assert set(TOOL_ROWS) == set(TOOLS)


@pytest.fixture
def world(team, owner, agent, repo):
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
    owner.write("decision", "A rule in force", scope_area="Words")
    owner.write("note", "A note", scope_area="Others")
    candidate, workspace = agent.write("decision", "A proposal"), str(team.workspace.pk)
    batch = agent.import_files({"AGENTS.md": "# Style\nUse tabs."})["batch"]
    unfinished = ok(agent.api("post", f"projects/{team.code}/imports/", {"more": True}))["batch"]
    report = agent.write("open_question", "A report")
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
        "<uuid:user_id>": team.person("viewer").user.pk,
        "<uuid:invitation_id>": Invitation.objects.get().pk,
    }

    def path(route):
        def by_prefix(choices):
            return next((v for prefix, v in choices.items() if route.startswith(prefix)), "")

        if route.endswith("/tie/"):
            return preference["url"].removeprefix("http://testserver") + "tie/"
        route = route.replace("<uuid:batch>", unfinished if route.endswith("files/") else batch)
        ref = "D-2" if route.endswith(("accept/", "reject/", "amend/", "snooze/")) else "D-1"
        ref = "N-1" if route.endswith("promote/") else ref
        route += "?since=2020-01-01" * route.endswith("/changes/")
        local = {"<uuid:id>": by_prefix(ids), "<str:key>": by_prefix(keys), "<str:ref>": ref}
        for placeholder, value in (values | local).items():
            route = route.replace(placeholder, str(value))
        if route.endswith("/authorize"):
            return f"{route}?{consent}"
        return re.sub(r"\(\?P<\w+>.*?\)", "sso", route).replace("^", "").replace("$", "")

    body = {
        **dict.fromkeys(["name", "title", "rationale", "what_i_did", "query", "intent"], "Words"),
        **dict.fromkeys(["level", "trust_level"], "strict"),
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
    }
    return SimpleNamespace(people=people, tokens=tokens, path=path, body=body)


def letter(status, location=""):
    if status == 401 or location.startswith("/accounts/login/"):
        return "S"
    return {403: "F", 404: "H", 409: "C"}.get(status, "a" if status < 400 else f"[{status}]")


def visit(world, caller, row):
    method, route = row.split(" ")
    person, token = world.people.get(caller), world.tokens.get(caller)
    browser = person.browser if person else Client(headers=token and token.headers)
    options = {"data": world.body} if method not in ("GET", "OPTIONS") else {}
    if route.startswith("/api/") and options:
        options["content_type"] = "application/json"
    with transaction.atomic():  # every visit meets the same world
        response = getattr(browser, method.lower())(world.path(route), **options)
        transaction.set_rollback(True)
    if route.startswith("/accounts/") and response.status_code in (400, 401, 405):
        return "a"  # the page was reached, and found no sign-in under way
    return letter(response.status_code, response.get("Location", ""))


def call(world, agent, tool):
    arguments = {**world.body, "venture": agent.team.code, "name": f"For {agent.token[-8:]}"}
    response = agent.rpc("tools/call", {"name": tool, "arguments": arguments})
    if response.status_code != 200 or not response.json()["result"].get("isError"):
        return letter(response.status_code)
    error = response.json()["result"]["content"][0]["text"]
    known = {
        "no such project": "H",
        "read-only": "F",
        "Your role": "F",
        "limited to one": "F",
        "no draft": "a",
    }
    return next((found for words, found in known.items() if words in error), f"[{error}]")


def test_who_may_do_what(team, world):
    agents = {role: person.agent() for role, person in world.people.items()} | world.tokens
    agents["anonymous"] = Agent(team, "")
    agents["anonymous"].headers = {}

    found = {row: [visit(world, caller, row) for caller in CALLERS] for row in ROUTES}
    found |= {tool: [call(world, agents[caller], tool) for caller in CALLERS] for tool in TOOLS}
    wrong = {
        row: "".join(found[row])
        for row, expected in (ROUTES | TOOL_ROWS).items()
        if "".join(found[row]) != expected.replace(" ", "")
    }
    assert wrong == {}
