import base64
import hashlib
import hmac
import json
import re
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs, urlsplit

import pytest
from django.test import Client

from hark.server.accounts.models import User
from hark.server.ops.recovery import reset_link
from tests.cast import PASSWORD


def sign_in(password=PASSWORD):
    form = {"login": "owner@example.com", "password": password}
    return Client().post("/accounts/login/", form, follow=True)


def choose_password(link, password):
    browser = Client()
    browser.post(browser.get(link).url, {"password1": password, "password2": password})


def test_guessing_a_password_is_throttled(owner):
    for _ in range(5):
        sign_in("wrong")
    assert "Too many failed login attempts" in sign_in().text


def test_without_mail_the_operator_makes_a_link_that_works_once(owner, client):
    assert "hark reset-password" in client.get("/accounts/password/reset/").text
    link = reset_link("owner@example.com")
    choose_password(link, "a whole new phrase")
    assert "Billing" in sign_in("a whole new phrase").text
    assert "Bad Token" in client.get(link, follow=True).text


def test_a_mailed_link_has_the_public_address(owner, client, mailoutbox):
    form = {"email": "owner@example.com"}
    client.post("/accounts/password/reset/", form, headers={"Host": "localhost"})
    choose_password(re.search(r"http://testserver\S+", mailoutbox[0].body)[0], "a whole new phrase")
    assert "Billing" in sign_in("a whole new phrase").text


def authenticator_code(secret):
    """RFC 6238."""
    step = (int(time.time()) // 30).to_bytes(8)
    mac = hmac.digest(base64.b32decode(secret), step, hashlib.sha1)
    return f"{int.from_bytes(mac[mac[-1] & 15 :][:4]) % 2**31 % 10**6:06d}"


def test_two_factor_stands_between_a_password_and_the_record(owner, settings):
    settings.MFA_TOTP_TOLERANCE = 1  # the half minute may turn between code and check
    browser = sign_in().client
    browser.post("/accounts/reauthenticate/", {"password": PASSWORD})
    page = browser.get("/accounts/2fa/totp/activate/").text
    secret = re.search(r'value="([A-Z2-7]{32})"', page)[1]
    browser.post("/accounts/2fa/totp/activate/", {"code": authenticator_code(secret)})

    halfway = sign_in()
    assert halfway.request["PATH_INFO"] == "/accounts/2fa/authenticate/"
    assert halfway.client.get("/api/v1/projects/").status_code == 401
    reset_link("owner@example.com", remove_two_factor=True)
    assert "Billing" in sign_in().text


def test_github_sign_in_leads_to_github(owner, client):
    assert "Continue with GitHub" in client.get("/accounts/login/").text
    assert client.post("/accounts/github/login/").url.startswith("https://github.com/login/oauth/")


class Provider(BaseHTTPRequestHandler):
    """An OpenID Connect provider that knows one person."""

    email = "new@example.com"

    def do_GET(self):
        base = f"http://127.0.0.1:{self.server.server_port}"
        endpoints = {f"{name}_endpoint": f"{base}/{name}" for name in ("token", "userinfo")}
        reply = {
            "/token": {"access_token": "made-up"},
            "/userinfo": {"sub": "1", "email": self.email, "email_verified": True},
        }.get(self.path, {"issuer": base, "authorization_endpoint": f"{base}/auth", **endpoints})
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    do_POST = do_GET  # noqa: N815


@pytest.fixture
def single_sign_on(settings):
    def through_the_provider(browser):
        leaving = browser.post("/accounts/oidc/sso/login/").url
        state = parse_qs(urlsplit(leaving).query)["state"][0]
        back = {"code": "made-up", "state": state}
        return browser.get("/accounts/oidc/sso/login/callback/", back, follow=True)

    with HTTPServer(("127.0.0.1", 0), Provider) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        [app] = settings.SOCIALACCOUNT_PROVIDERS["openid_connect"]["APPS"]
        local = app | {"settings": {"server_url": f"http://127.0.0.1:{server.server_port}"}}
        settings.SOCIALACCOUNT_PROVIDERS = {"openid_connect": {"APPS": [local]}}
        yield through_the_provider
        server.shutdown()


def test_single_sign_on_needs_an_invitation_the_first_time_only(owner, client, single_sign_on):
    assert "By invitation only" in single_sign_on(Client()).text
    client.get(owner.invite(role="member"))
    single_sign_on(client)
    client.post("/accounts/3rdparty/signup/", {"name": "Test Newcomer", "email": Provider.email})
    assert User.objects.get(email=Provider.email).memberships.get().role == "member"
    assert "Billing" in single_sign_on(Client()).text


def test_a_providers_word_on_an_address_opens_no_account(owner, single_sign_on, monkeypatch):
    monkeypatch.setattr(Provider, "email", "owner@example.com")
    assert "Billing" not in single_sign_on(Client()).text
