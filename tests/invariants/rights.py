"""Who may use each route and each tool."""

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

P = "/projects/<str:code>/"
R = "/projects/<str:code>/records/<str:ref>/"
W = "/workspaces/<uuid:id>/"
API = "/api/v1/"
API_P = "/api/v1/projects/<str:code>/"

ROUTES = {
    "GET /": SIGNED_IN,
    "POST /": REVIEW,
    "GET /healthz": PUBLIC,
    "GET /metrics": NOBODY,  # unless it is switched on
    "GET /setup/<str:key>/": NOBODY,
    "POST /webhooks/<uuid:id>/": "FFFFFF FFFF",  # only a signature counts
    "GET /status/": ADMINISTRATOR,
    "GET /account/": SIGNED_IN,
    "POST /account/": SIGNED_IN,
    "GET /account/email/": SIGNED_IN,
    "POST /seen/": SIGNED_IN,
    "GET /inbox/": SIGNED_IN,
    "POST /inbox/accept/": REVIEW,
    "POST /inbox/commit/": "CCFFHS SSSS",  # no commit has proposed anything
    "POST /inbox/undo/": "CCFFHS SSSS",  # there is no verdict to undo
    "GET /search/": SIGNED_IN,
    "POST /account/digest/": SIGNED_IN,
    "GET /memory/": SIGNED_IN,
    "GET /restore/": OWNERS_ANYWHERE,
    "GET /connections/": SIGNED_IN,
    "POST /connections/": SIGNED_IN,
    "POST /connections/<uuid:id>/revoke/": OWN_THING,
    "POST /connections/grants/<uuid:id>/revoke/": OWN_THING,
    "GET /members/": SIGNED_IN,
    "GET /rules/": SIGNED_IN,
    "GET /workspaces/": SIGNED_IN,
    "POST /workspaces/": OWNERS_ANYWHERE,
    f"GET {W}": READ,
    f"POST {W}name/": MANAGE,
    f"GET {W}delete/": MANAGE,
    f"POST {W}delete/": "CFFFHS SSSS",  # it holds a project
    f"GET {W}members/<uuid:user_id>/remove/": MANAGE,
    f"POST {W}invite/": MANAGE,
    f"POST {W}invitations/<uuid:invitation_id>/withdraw/": MANAGE,
    f"POST {W}members/<uuid:user_id>/role/": MANAGE,
    f"POST {W}members/<uuid:user_id>/remove/": MANAGE,
    "GET /invitations/<str:key>/": PUBLIC,
    "GET /ventures/<uuid:id>": READ,
    **{
        f"GET {P}{page}": READ
        for page in [
            *("", "review/", "directives/", "rules/", "brief/", "areas/", "plan/"),
            *("activity/", "activity/past/", "activity/charts/", "why/", "commits/<str:sha>/"),
            *("sessions/<uuid:id>/", "sessions/log.csv", "records/", "records/<str:ref>/"),
            *("settings/", "imports/", "imports/<uuid:id>/", "ledger/"),
        ]
    },
    **{
        f"{method} {form}": PROPOSE
        for form in [
            f"{P}records/new/",
            f"{R}edit/",
            f"{R}supersede/",
            f"{R}checks/new/",
            f"{R}checks/<int:number>/",
        ]
        for method in ("GET", "POST")
    },
    f"POST {P}directives/": REVIEW,
    f"GET {P}confirm/": REVIEW,
    f"POST {P}confirm/": REVIEW,
    f"POST {R}retire/": PROPOSE,
    f"POST {R}except-path/": PROPOSE,
    f"POST {P}imports/": PROPOSE,
    f"POST {P}imports/<uuid:id>/": REVIEW,
    f"GET {R}erase/": REVIEW,
    f"POST {R}erase/": REVIEW,
    f"GET {P}find-text/": REVIEW,
    f"POST {P}find-text/": REVIEW,
    f"GET {R}revisions/<int:number>/": READ,
    f"POST {R}reinstate/": "CCFFHS SSSS",  # it has lost no successor
    f"POST {P}settings/held/": "CFFFHS SSSS",  # no file is held
    f"POST {P}settings/name/": MANAGE,
    f"POST {P}plan/add/": PROPOSE,
    f"POST {P}plan/order/": REVIEW,
    f"POST {P}plan/steps/": REVIEW,
    f"POST {P}records/preview/": PROPOSE,
    f"POST {P}warnings/": REVIEW,
    f"POST {R}move/": PROPOSE,
    f"POST {R}tie/": OWN_THING,
    f"POST {P}settings/archive/": MANAGE,
    f"POST {P}settings/delete/": MANAGE,
    f"POST {P}areas/merge/": REVIEW,
    f"POST {R}promote/": REVIEW,
    f"GET {P}start/": PROPOSE,
    f"POST {P}start/": MANAGE,
    f"POST {P}ledger/": READ,
    f"POST {P}settings/notify/": MANAGE,
    f"POST {R}amend/": REVIEW,
    f"POST {R}snooze/": REVIEW,
    f"POST {R}accept/": REVIEW,
    f"POST {R}reject/": REVIEW,
    f"POST {R}request-changes/": REVIEW,
    f"POST {R}answer/": REVIEW,
    f"POST {R}reaffirm/": REVIEW,
    f"POST {R}pin/": REVIEW,
    f"POST {P}settings/trust/": MANAGE,
    f"POST {P}settings/link/": MANAGE,
    f"POST {P}settings/unlink/": MANAGE,
    f"GET {P}settings/unlink/": MANAGE,
    f"GET {P}settings/repositories/new/": MANAGE,
    f"POST {P}settings/repositories/new/": MANAGE,
    f"GET {W}rules/": READ,
    f"POST {R}share/": REVIEW,
    f"POST {R}exception/": MANAGE,
    f"POST {P}settings/sync/": PROPOSE,
    f"POST {P}settings/export/": PROPOSE,
    f"GET {API}schema/": API_SCHEMA,
    f"GET {API}projects/": API_ANY,
    f"POST {API}projects/": API_REVIEW,
    f"GET {API_P}": API_READ,
    f"PATCH {API_P}": API_MANAGE,
    f"PUT {API_P}repo/": API_MANAGE,
    f"POST {API_P}repo/sync/": API_PROPOSE,
    f"GET {API_P}links/": API_READ,
    f"GET {API_P}repos/": API_READ,
    f"POST {API_P}repos/": API_MANAGE,
    f"PATCH {API_P}repos/<str:name>/": API_MANAGE,
    f"DELETE {API_P}repos/<str:name>/": API_MANAGE,
    f"POST {API_P}repos/<str:name>/sync/": API_PROPOSE,
    f"GET {API_P}records/": API_READ,
    f"POST {API_P}records/": API_PROPOSE,
    f"GET {API}records/<uuid:id>/": API_READ,
    f"POST {API}records/<uuid:id>/accept/": API_REVIEW,
    f"POST {API}records/<uuid:id>/reject/": API_REVIEW,
    f"POST {API}records/<uuid:id>/request-changes/": API_REVIEW,
    f"POST {API}records/<uuid:id>/answer/": API_REVIEW,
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
    f"POST {API_P}why/": API_READ,
    f"GET {API_P}feed/": API_READ,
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
    **dict.fromkeys(["add_feature", "move_feature_status", "toggle_checklist_item"], TOOL_WRITE),
    "list_checklist": TOOL_READ,
}
