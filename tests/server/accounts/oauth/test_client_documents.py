"""A client whose id is the address of its metadata."""

import json

import pytest

from tests.cast import ok
from tests.company import HOST, inside
from tests.oauth_client import CALLBACK, OAuthClient


@pytest.fixture
def app(owner, receiver, proxy, settings):
    settings.HARK_CLIENT_DOCUMENTS = True
    settings.HARK_PRIVATE_HOSTS = [HOST]
    app = OAuthClient(owner)
    app.identity = {"client_id": inside(receiver.url)}
    app.document = app.identity | {"client_name": "Described", "redirect_uris": [CALLBACK]}
    receiver.document = json.dumps(app.document | {"scope": "openid"})
    return app


def test_it_signs_in_without_registering(app, http):
    metadata = http.get("/.well-known/oauth-authorization-server").json()
    assert metadata["client_id_metadata_document_supported"]
    assert f"described by <strong>{HOST}</strong>" in app.consent_page().text
    tokens = ok(app.refresh(app.sign_in()))
    assert app.agent(tokens).write("note", "A note")["provenance"]["client"] == "Described"


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"client_id": "https://other.test/client"}, "does not match the URL"),
        ({"redirect_uris": ["http://other.test/"]}, "must use https"),
        ({"redirect_uris": ["https://other.test/"]}, "Mismatching redirect URI"),
        ({"token_endpoint_auth_method": "client_secret_post"}, "must give none"),
        ({"client_name": "x" * 10_000}, "over the limit"),
    ],
)
def test_a_bad_document_is_explained(app, receiver, change, cause):
    receiver.document = json.dumps(app.document | change)
    assert cause in app.consent_page().text


def test_nothing_is_fetched_unless_it_is_on_and_public_and_a_person_asks(app, proxy, settings):
    assert "private network" in app.consent_page(client_id="https://127.0.0.2/client").text
    settings.HARK_CLIENT_DOCUMENTS = False
    assert "HARK_CLIENT_DOCUMENTS" in app.consent_page().text
    settings.HARK_CLIENT_DOCUMENTS = True
    app.person.browser.logout()
    assert app.consent_page().url.startswith("/accounts/login/")
    assert proxy.asked == []
