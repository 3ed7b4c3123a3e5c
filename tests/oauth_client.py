"""An OAuth client that takes each step by hand, so that tests can bend any of them."""

import base64
import hashlib
import html
import re
from urllib.parse import parse_qs, urlencode, urlsplit

from django.test import Client

from tests.cast import Agent, ok

API = "/identity/o/api"
VERIFIER = "a-verifier-" * 5
CHALLENGE = base64.urlsafe_b64encode(hashlib.sha256(VERIFIER.encode()).digest()).rstrip(b"=")
CALLBACK = "http://127.0.0.1:5000/callback"


def register(**changes):
    metadata = {
        "client_name": "Test client",
        "redirect_uris": [CALLBACK],
        "token_endpoint_auth_method": "none",
    }
    return Client().post(f"{API}/clients", metadata | changes, content_type="application/json")


def post(path, **fields):
    form = urlencode({name: value for name, value in fields.items() if value is not None})
    return Client().post(f"{API}/{path}", form, content_type="application/x-www-form-urlencoded")


class OAuthClient:
    def __init__(self, person, **metadata):
        self.person = person
        registration = ok(register(**metadata))
        self.identity = {name: registration.get(name) for name in ("client_id", "client_secret")}

    def consent_page(self, **changes):
        query = {
            "client_id": self.identity["client_id"],
            "redirect_uri": CALLBACK,
            "response_type": "code",
            "code_challenge": CHALLENGE,
            "code_challenge_method": "S256",
            "resource": "http://testserver/mcp",
        }
        return self.person.browser.get("/identity/o/authorize", query | changes)

    def authorize(self, scopes=("read", "write"), action="grant", **changes):
        signed = re.search(r'name="request" value="(.*?)"', self.consent_page(**changes).text)
        form = {"request": html.unescape(signed[1]), "scopes": scopes, "action": action}
        redirect = self.person.browser.post("/identity/o/authorize", form)["Location"]
        return {name: value for name, [value] in parse_qs(urlsplit(redirect).query).items()}

    def exchange(self, code, **changes):
        fields = {"code": code, "redirect_uri": CALLBACK, "code_verifier": VERIFIER}
        return post("token", grant_type="authorization_code", **self.identity | fields | changes)

    def sign_in(self, **choices):
        return ok(self.exchange(self.authorize(**choices)["code"]))

    def refresh(self, tokens, **changes):
        fields = self.identity | {"refresh_token": tokens["refresh_token"]} | changes
        return post("token", grant_type="refresh_token", **fields)

    def agent(self, tokens):
        return Agent(self.person.team, tokens["access_token"])

    def works(self, tokens):
        agent = self.agent(tokens)
        statuses = {agent.rpc("tools/list").status_code, agent.api("get", "projects/").status_code}
        assert statuses in ({200}, {401})
        return statuses == {200}
