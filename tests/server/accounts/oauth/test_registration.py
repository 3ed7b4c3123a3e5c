from datetime import timedelta

import pytest
from allauth.idp.oidc.models import Client
from django.utils import timezone

from tests.cast import run_task
from tests.oauth_client import OAuthClient, post, register

pytestmark = pytest.mark.usefixtures("database")


def test_discovery_names_one_address_whatever_host_was_asked(http):
    headers = {"Host": "localhost"}
    resource = http.get("/.well-known/oauth-protected-resource/mcp", headers=headers).json()
    server = http.get("/.well-known/oauth-authorization-server", headers=headers).json()
    assert resource["resource"] == "http://testserver/mcp"
    assert resource["authorization_servers"] == [server["issuer"]] == ["http://testserver"]
    assert server["token_endpoint"] == "http://testserver/identity/o/api/token"
    assert "client_id_metadata_document_supported" not in server


@pytest.mark.parametrize(
    "uri", ["https://chat.example/callback", "http://[::1]:80/", "cursor://example.mcp/callback"]
)
def test_https_loopback_and_an_applications_scheme_may_register(uri):
    assert register(redirect_uris=[uri], scope="openid offline_access").status_code == 201


@pytest.mark.parametrize(
    "metadata",
    [
        {"grant_types": ["client_credentials"]},
        {"response_types": ["token"]},
        {"redirect_uris": ["http://chat.example/callback"]},
        {"redirect_uris": ["javascript:alert(1)"]},
        {"redirect_uris": ["https://good.example/\nhttp://evil.example/"]},
        {"redirect_uris": ["http://evil.example\\@127.0.0.1/"]},
        {"redirect_uris": ["http://[bad"]},
        {"redirect_uris": ["https://a.example/\0"]},
    ],
)
def test_what_may_not_register(metadata):
    assert register(**metadata).status_code == 400
    assert not Client.objects.exists()


def test_registration_runs_no_slow_hash(owner):
    public = OAuthClient(owner)
    confidential = OAuthClient(owner, token_endpoint_auth_method="client_secret_post")
    secrets = dict(Client.objects.values_list("pk", "secret"))
    assert secrets[public.identity["client_id"]].startswith("!")  # Django's mark for "none"
    assert secrets[confidential.identity["client_id"]].startswith("hark_client_secret$1$")

    tokens = confidential.sign_in()
    assert confidential.refresh(tokens, client_secret="wrong").status_code == 401
    assert confidential.refresh(tokens).status_code == 200
    assert confidential.refresh(tokens, client_secret="wrong").status_code == 400


def test_registration_is_throttled():
    assert [register().status_code for _ in range(31)] == [201] * 30 + [429]


def test_localhost_may_come_back_on_another_port(owner):
    client = OAuthClient(owner, redirect_uris=["http://localhost:5000/callback"])
    assert "code" in client.authorize(redirect_uri="http://localhost:6000/callback")


def test_a_client_may_come_back_after_a_year(owner):
    used, unused = OAuthClient(owner), OAuthClient(owner)
    post("revoke", token=used.sign_in()["refresh_token"], **used.identity)
    Client.objects.update(created_at=timezone.now() - timedelta(days=365))
    run_task("accounts.prune")
    assert used.works(used.sign_in())
    assert unused.works(unused.sign_in())


def test_only_so_many_clients_that_nobody_has_used_are_kept(owner, monkeypatch):
    monkeypatch.setattr("hark.server.accounts.oauth.clients.MAX_UNUSED_CLIENTS", 1)
    used, _unused = OAuthClient(owner), OAuthClient(owner)
    post("revoke", token=used.sign_in()["refresh_token"], **used.identity)
    Client.objects.update(created_at=timezone.now() - timedelta(days=8))
    fresh = [OAuthClient(owner), OAuthClient(owner)]
    run_task("accounts.prune")
    kept = set(Client.objects.values_list("pk", flat=True))
    assert kept == {each.identity["client_id"] for each in [used, *fresh]}
