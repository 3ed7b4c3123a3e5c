import pytest
from django.test import Client

from hark.server.accounts.models import Invitation, Membership, User
from tests.cast import PASSWORD, at_once, later, run_jobs
from tests.oauth_client import OAuthClient
from tests.races import interrupted


def manage(person, whom, verb, **fields):
    path = f"/workspaces/{person.team.workspace.pk}/members/{whom.user.pk}/{verb}/"
    return person.submit(path, **fields)


def sign_up(email, link=None):
    browser = Client()
    if link:
        browser.get(link)
    form = {"name": "Test Newcomer", "email": email, "password1": PASSWORD}
    return browser.post("/accounts/signup/", form, follow=True)


class TestInvitations:
    def test_a_link_makes_one_account_with_its_role_and_needs_no_mail(self, owner, mailoutbox):
        link = owner.invite(role="reviewer", email="new@example.com")
        run_jobs()
        assert "Billing" in sign_up("new@example.com", link).text
        assert Membership.objects.get(user__name="Test Newcomer").role == "reviewer"
        assert "By invitation only" in sign_up("second@example.com", link).text
        assert mailoutbox == []

    def test_of_those_who_race_for_a_link_one_gets_an_account(self, owner):
        link = owner.invite(role="member")
        at_once(lambda number: sign_up(f"{number}@example.com", link), range(6))
        assert (User.objects.count(), Membership.objects.count()) == (2, 2)

    def test_a_sign_up_whose_link_is_used_meanwhile_leaves_no_account(self, owner):
        link = owner.invite(role="member")
        with interrupted(
            after="hark.server.accounts.members.rename_self",
            by=lambda: sign_up("quick@example.com", link),
        ):
            assert sign_up("slow@example.com", link).status_code == 404
        newcomers = User.objects.exclude(pk=owner.user.pk)
        assert [each.email for each in newcomers] == ["quick@example.com"]

    def test_of_two_who_have_found_a_link_good_one_joins(self, team, owner):
        link = owner.invite(role="member")
        first = team.outsider()
        second = team.outsider()
        statuses = []

        def join(person):
            statuses.append(person.submit(link).status_code)

        # The page looks the link up, and then joining does.
        with interrupted(
            after="hark.server.accounts.invitations.get", call=2, by=lambda: join(second)
        ):
            join(first)
        assert sorted(statuses) == [200, 404]
        assert team.workspace.memberships.filter(role="member").count() == 1

    def test_one_that_is_made_as_its_sender_is_removed_dies_too(self, team, owner):
        leaver = team.person("owner")
        with interrupted(
            after="hark.server.accounts.actor.Actor.require",
            call=2,  # the page's check comes first
            by=lambda: manage(owner, leaver, "remove"),
        ):
            leaver.submit(f"/workspaces/{team.workspace.pk}/invite/", role="owner")
        assert not leaver.user.memberships.exists()
        assert not Invitation.objects.exists()

    def test_it_is_mailed_where_mail_is_set_up(self, owner, mailoutbox, settings):
        settings.HARK_SENDS_MAIL = True
        link = owner.invite(role="member", email="new@example.com")
        run_jobs()
        [message] = mailoutbox
        assert (message.to, link in message.body) == (["new@example.com"], True)

    def test_someone_with_an_account_joins_by_choice(self, team, owner):
        link = owner.invite(role="viewer")
        outsider = team.outsider()
        assert "Join as" in outsider.page(link)
        assert "Billing" not in outsider.page("/")
        assert "Billing" in outsider.submit(link).text

    def test_it_does_not_change_a_members_role(self, team, owner):
        link = owner.invite(role="owner")
        viewer = team.person("viewer")
        assert viewer.submit(link).status_code == 409
        assert viewer.user.memberships.get().role == "viewer"

    def test_it_expires_and_cannot_be_forged_or_used_once_withdrawn(self, team, owner, client):
        link = owner.invite(role="member")
        invitation_id = Invitation.objects.get().pk
        assert client.get(link).status_code == 200
        assert client.get(f"/invitations/{invitation_id.hex}.forged/").status_code == 404
        with later(days=8):
            assert client.get(link).status_code == 404
        owner.submit(f"/workspaces/{team.workspace.pk}/invitations/{invitation_id}/withdraw/")
        assert client.get(link).status_code == 404

    def test_it_dies_with_its_senders_ownership(self, team, owner, client):
        leaver = team.person("owner")
        link = leaver.invite(role="owner")
        manage(owner, leaver, "remove")
        assert client.get(link).status_code == 404


def test_open_sign_up_gives_an_account_and_nobody_elses_workspace(owner, settings):
    settings.HARK_OPEN_SIGNUP = True
    response = sign_up("new@example.com")
    assert "Billing" not in response.text
    response.client.post("/workspaces/", {"name": "Mine"})
    assert User.objects.get(email="new@example.com").memberships.get().role == "owner"


def test_a_change_of_role_reaches_the_persons_agents(team, owner):
    member = team.person("member")
    agent = member.agent()
    manage(owner, member, "role", role="viewer")
    assert "role" in agent.refused("add_journal_entry", kind="note", title="Hello")


def test_removal_ends_every_credential_at_once_and_for_good(team, owner):
    member = team.person("member")
    agent = member.agent()
    app = OAuthClient(member)
    tokens = app.sign_in()
    note = agent.write("note", "Hello")
    manage(owner, member, "remove")
    member.submit(owner.invite(role="member"))
    assert (agent.rpc("tools/list").status_code, app.works(tokens)) == (401, False)
    assert owner.read(note)["provenance"]["author"] == "Test Member"


def test_removal_from_one_workspace_leaves_the_others(team, owner):
    outsider = team.outsider()
    outsider.submit(owner.invite(role="member"))
    broad = outsider.agent()
    narrow = outsider.agent(project=team.code)
    manage(owner, outsider, "remove")
    assert "no such project" in broad.refused("get_agent_brief")
    assert len(broad.call("list_workspaces")["workspaces"]) == 1
    assert narrow.rpc("tools/list").status_code == 401


@pytest.mark.parametrize(("verb", "fields"), [("remove", {}), ("role", {"role": "member"})])
def test_the_last_owner_stays(team, owner, verb, fields):
    assert "needs an owner" in manage(owner, owner, verb, **fields).text
    assert team.workspace.memberships.get().role == "owner"


def test_two_owners_who_leave_at_once_leave_one(team, owner):
    at_once(lambda person: manage(person, person, "remove"), [owner, team.person("owner")])
    assert team.workspace.memberships.get().role == "owner"
