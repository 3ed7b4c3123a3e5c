import pytest
from allauth.idp.oidc.models import Token

from hark.server.accounts.models import Grant, Rotation
from tests.cast import Agent, at_once, later, ok
from tests.oauth_client import OAuthClient, post

DEVICE_GRANT = "urn:ietf:params:oauth:grant-type:device_code"
ISSUER = "http://testserver"


@pytest.fixture
def app(owner):
    return OAuthClient(owner)


class TestConsent:
    def test_the_page_names_the_client_and_its_host_and_leaves_writing_unticked(self, owner):
        uri = "https://chat.example/callback"
        page = OAuthClient(owner, redirect_uris=[uri]).consent_page(redirect_uri=uri).text
        assert "Test client" in page
        assert "<strong>chat.example</strong>" in page
        assert '<input type="checkbox" name="scopes" value="write">' in page

    def test_a_grant_works_in_mcp_and_rest_and_is_an_agent(self, app):
        tokens = app.sign_in(scope="read write offline_access openid")
        assert app.works(tokens)
        record = app.agent(tokens).write("decision", "Use cents")
        assert (record["status"], record["provenance"]["client"]) == ("candidate", "Test client")

    def test_without_the_tick_it_only_reads_even_after_a_refresh(self, app):
        tokens = ok(app.refresh(app.sign_in(scopes=["read"]), scope="read write"))
        assert tokens["scope"] == "read"
        agent = app.agent(tokens)
        arguments = {"venture": app.person.team.code, "what_i_did": "x"}
        for refusal in (
            agent.rpc("tools/call", {"name": "end_session", "arguments": arguments}),
            agent.api(
                "post", f"projects/{app.person.team.code}/records/", {"kind": "note", "title": "x"}
            ),
        ):
            assert refusal.status_code == 403
            assert "read-only" in refusal.json()["detail"]
            challenge = refusal.headers["WWW-Authenticate"]
            assert 'error="insufficient_scope", scope="read write"' in challenge
        assert agent.call("get_agent_brief")

    def test_cancelling_grants_nothing(self, app):
        assert app.authorize(action="cancel") == {"error": "access_denied", "iss": ISSUER}

    def test_the_answer_names_its_issuer_as_the_metadata_promises(self, app, http):
        metadata = http.get("/.well-known/oauth-authorization-server").json()
        assert metadata["authorization_response_iss_parameter_supported"]
        answer = app.authorize(state="a b&c")
        assert (answer["iss"], answer["state"]) == (metadata["issuer"], "a b&c")

    @pytest.mark.parametrize(
        ("change", "cause"),
        [
            ({"code_challenge": ""}, "PKCE"),
            ({"resource": "http://localhost/mcp"}, "one address is http://testserver/mcp"),
            ({"resource": "http://["}, "resource"),
            ({"redirect_uri": "http://evil.example\\@127.0.0.1/callback"}, "malformed"),
            ({"redirect_uri": "https://evil.example/callback"}, "Mismatching redirect URI"),
        ],
    )
    def test_a_bad_request_is_explained_and_not_redirected(self, app, change, cause):
        assert cause in app.consent_page(**change).text

    def test_no_grant_is_silent(self, app):
        app.sign_in()
        assert "Connect" in app.consent_page(prompt="none", scope="openid").text
        app.person.browser.logout()
        assert app.consent_page(prompt="none").url.startswith("/accounts/login/")


class TestTheTokenEndpoint:
    @pytest.mark.parametrize(
        ("change", "error"),
        [
            ({"code_verifier": "another-verifier-" * 4}, "invalid_grant"),
            ({"resource": "not a url"}, "invalid_target"),
            ({"resource": "https://other.example/mcp"}, "invalid_target"),
            ({"resource": "http://["}, "invalid_request"),
            ({"client_id": "a\0b"}, "invalid_request"),
        ],
    )
    def test_a_bad_exchange_is_an_oauth_error(self, app, change, error):
        response = app.exchange(app.authorize()["code"], **change)
        assert (response.status_code, response.json()["error"]) == (400, error)

    def test_a_token_for_another_audience_is_refused(self, app):
        tokens = app.sign_in()
        stored = Token.objects.by_value(tokens["access_token"]).get()
        stored.set_resources(["https://other.example/mcp"])
        stored.save()
        assert not app.works(tokens)

    def test_a_refresh_token_is_no_access_token(self, app):
        assert not app.works({"access_token": app.sign_in()["refresh_token"]})


class TestRotation:
    def test_simultaneous_refreshes_rotate_once_and_all_get_that_result(self, app):
        old = app.sign_in()
        replies = at_once(lambda _: ok(app.refresh(old)), range(4))
        assert all(reply == replies[0] for reply in replies)
        assert replies[0]["refresh_token"] != old["refresh_token"]
        assert Token.objects.filter(type="rt").count() == 1
        assert app.works(ok(app.refresh(replies[0])))

    @pytest.mark.parametrize("delay", [{"minutes": 1}, {"days": 30}])
    def test_a_process_that_refreshes_late_joins_the_others(self, app, delay):
        old = app.sign_in(scopes=["read"])
        new = ok(app.refresh(old))
        assert new["refresh_token"] not in Rotation.objects.get().reply
        with later(**delay):
            late = ok(app.refresh(old))
            assert (late["refresh_token"], late["scope"]) == (new["refresh_token"], "read")
            assert not ok(app.agent(late).api("get", "caller/"))["can_write"]
            assert app.works(ok(app.refresh(new)))

    def test_a_late_refresh_is_for_the_same_client_and_password_only(self, app, owner):
        old = app.sign_in()
        ok(app.refresh(old))
        with later(minutes=1):
            assert OAuthClient(owner).refresh(old).status_code == 400
            owner.user.set_password("another password altogether")
            owner.user.save()
            assert app.refresh(old).status_code == 400

    def test_a_replay_once_its_successor_has_been_used_ends_the_grant(self, app):
        first = app.sign_in()
        third = ok(app.refresh(ok(app.refresh(first))))
        assert app.refresh(first).status_code == 400
        assert not app.works(third)


class TestRevoking:
    def test_from_the_connections_page(self, owner, app):
        tokens = app.sign_in()
        other = app.sign_in()
        assert "never used" in owner.page("/connections/")
        assert app.works(tokens)
        assert owner.page("/connections/").count("never used") == 1
        used = Grant.objects.exclude(last_used_at=None).get()
        owner.submit(f"/connections/grants/{used.pk}/revoke/")
        assert (app.works(tokens), app.works(other)) == (False, True)
        assert app.refresh(tokens).status_code == 400

    def test_by_the_client(self, owner, app):
        tokens = app.sign_in()
        assert post("revoke", token=tokens["refresh_token"], **app.identity).status_code == 200
        assert not app.works(tokens)
        assert "Test client" not in owner.page("/connections/")


class TestTheDeviceFlow:
    def poll(self, device):
        code = device["device_code"]
        return post("token", grant_type=DEVICE_GRANT, client_id="hark-cli", device_code=code)

    @pytest.mark.parametrize("scopes", [["read"], ["read", "write"]])
    def test_the_person_chooses_what_it_may_do(self, team, owner, scopes):
        device = ok(post("device/code", client_id="hark-cli"))
        page = device["verification_uri_complete"].removeprefix("http://testserver")
        assert device["user_code"] in owner.page(page)
        owner.submit(page, action="confirm", scopes=scopes)
        tokens = ok(self.poll(device))
        caller = ok(Agent(team, tokens["access_token"]).api("get", "caller/"))
        assert caller["can_write"] == ("write" in scopes)
        assert self.poll(device).json()["error"] == "invalid_grant"

    def test_it_waits_for_the_person(self, owner):
        device = ok(post("device/code", client_id="hark-cli"))
        assert self.poll(device).json()["error"] == "authorization_pending"

    def test_it_can_be_denied(self, owner):
        device = ok(post("device/code", client_id="hark-cli"))
        owner.submit(f"/identity/o/device?code={device['user_code']}", action="deny")
        assert self.poll(device).json()["error"] == "access_denied"
