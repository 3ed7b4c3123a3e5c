"""Changing an address, a name or a workspace, and what can go wrong on the way in."""

from hark.server.accounts.models import Workspace
from hark.server.core import environment
from tests.cast import PASSWORD, Browser, ok
from tests.journeys.harness import free_port


def signs_in(email):
    response = Browser().post("/accounts/login/", {"login": email, "password": PASSWORD})
    return response.status_code == 302


def test_an_address_is_changed_with_the_password_and_only_to_a_free_one(team, owner):
    def change(email, password=PASSWORD):
        return owner.submit("/account/email/", email=email, password=password).text

    assert "not your password" in change("new@example.com", "wrong")
    assert "Someone else" in change(team.person("member").user.email.upper())
    assert "You now sign in as new@example.com" in change("New@example.com")
    assert (signs_in("new@example.com"), signs_in("owner@example.com")) == (True, False)


def test_a_workspace_is_renamed_and_deleted_once_empty(team, owner):
    here = f"/workspaces/{team.workspace.pk}/"
    member = team.person("member")
    assert "Studio" in owner.submit(f"{here}name/", name="Studio").text
    assert f"holds {team.code}" in owner.submit(f"{here}delete/").text
    owner.submit("settings/delete/", code=team.code)
    assert "has been deleted" in owner.submit(f"{here}delete/").text
    assert member.browser.get(here).status_code == 404
    assert Workspace.objects.get().name == ""

    unused = owner.submit("/workspaces/", name="Unused").redirect_chain[0][0]
    owner.submit(f"{unused}delete/")
    assert Workspace.objects.count() == 1


def test_removing_a_member_first_says_what_it_revokes(team, owner):
    member = team.person("member")
    agent = member.agent()
    removal = f"/workspaces/{team.workspace.pk}/members/{member.user.pk}/remove/"
    assert f'href="{removal}"' in owner.page(f"/workspaces/{team.workspace.pk}/")
    assert "revokes 1 token" in owner.page(removal)
    ok(agent.api("get", "caller/"))


def test_an_invitation_outlasts_going_from_sign_up_to_sign_in(team, owner):
    outsider = team.outsider()
    link = owner.invite(role="member")
    visitor = Browser()
    visitor.get(link)
    visitor.get("/accounts/signup/")
    login = {"login": outsider.user.email, "password": PASSWORD}
    assert visitor.post("/accounts/login/", login)["Location"] == link


def test_mail_that_is_down_is_said_alike_for_any_address(owner, settings, monkeypatch):
    monkeypatch.setenv("EMAIL_URL", f"smtp://127.0.0.1:{free_port()}")
    for name, value in environment.mail().items():
        setattr(settings, name, value)
    for email in ("owner@example.com", "nobody@example.com"):
        response = Browser().post("/accounts/password/reset/", {"email": email})
        assert (response.status_code, "cannot send mail" in response.text) == (503, True)
