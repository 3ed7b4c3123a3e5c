"""Each form that creates or destroys, sent twice from one page."""

import re
from copy import deepcopy

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from hark.server.accounts.models import Invitation, Token, User, Workspace
from hark.server.projects.models import Project
from hark.server.transfer.imports.models import Batch
from hark.server.web.models import Submission
from tests.cast import PASSWORD, Browser, at_once, later


def token_of(browser, page="/"):
    return re.search(r'csrfmiddlewaretoken" value="(\w+)"', browser.get(page).text)[1]


def twice(browser, path, fields, page="/"):
    """At once, and each with the cookies as they were before the first."""
    token = token_of(browser, page)

    def send(_):
        tab = Browser(enforce_csrf_checks=True)
        tab.cookies = deepcopy(browser.cookies)
        sent = {
            name: SimpleUploadedFile("AGENTS.md", value) if isinstance(value, bytes) else value
            for name, value in fields.items()
        }
        return tab, tab.post(path, {**sent, "csrfmiddlewaretoken": token})

    (_, first), (tab, second) = at_once(send, range(2))
    assert first.status_code == second.status_code < 400
    assert (first.get("Location"), first.content) == (second.get("Location"), second.content)
    return tab, second


@pytest.mark.parametrize(
    ("path", "fields", "model"),
    [
        ("/", {"name": "Twice"}, Project),
        ("/workspaces/", {"name": "Twice"}, Workspace),
        ("/connections/", {"name": "Twice"}, Token),
        ("/workspaces/{workspace}/invite/", {"role": "member"}, Invitation),
        ("imports/", {"files": b"# Style\nUse tabs."}, Batch),
        ("/restore/", {"archive": None}, Project),
    ],
)
def test_it_creates_one(team, owner, agent, path, fields, model):
    fields = {name: value or agent.archive() for name, value in fields.items()}
    before = model.objects.count()
    workspace = team.workspace.pk
    twice(
        owner.browser,
        owner.url(path.format(workspace=workspace)),
        {**fields, "workspace": workspace},
    )
    assert model.objects.count() == before + 1


def test_destroying_twice_is_no_error_and_its_message_is_seen(team, owner, agent):
    tab, _ = twice(owner.browser, f"/connections/{Token.objects.get().pk}/revoke/", {})
    assert "Revoked." in tab.get("/connections/").text
    twice(owner.browser, owner.url("settings/delete/"), {"code": team.code})


def test_a_sign_up_spends_its_invitation_once_and_signs_in_either_way(owner):
    visitor = Browser()
    visitor.get(owner.invite(role="member"))
    fields = {"name": "New", "email": "new@example.com", "password1": PASSWORD}
    tab, _ = twice(visitor, "/accounts/signup/", fields, page="/accounts/signup/")
    assert User.objects.get(name="New").memberships.count() == 1
    assert "Billing" in tab.get("/").text


def test_a_token_cannot_be_read_from_what_is_kept(owner):
    _, page = twice(owner.browser, "/connections/", {"name": "Twice"})
    secret = re.search(r"hark_pat_\w{48}", page.text)[0]
    assert secret not in str(Submission.objects.values().get())


def test_going_back_says_so_and_a_new_page_or_other_input_acts(team, owner):
    def send(token, name):
        fields = {"name": name, "csrfmiddlewaretoken": token}
        return owner.browser.post("/workspaces/", fields, follow=True).text

    token = token_of(owner.browser)
    send(token, "One")
    with later(minutes=5):
        assert "had already been sent" in send(token, "One")
    send(token, "Two")
    send(token_of(owner.browser), "Two")
    assert sorted(Workspace.objects.exclude(pk=team.workspace.pk).values_list("name")) == [
        ("One",),
        ("Two",),
        ("Two",),
    ]


def test_a_refused_form_can_be_sent_again(owner):
    fields = {"name": "New name", "csrfmiddlewaretoken": token_of(owner.browser)}
    owner.submit("settings/archive/")
    assert owner.submit("settings/name/", **fields).status_code == 409
    owner.submit("settings/archive/", allow="")
    assert "New name" in owner.submit("settings/name/", **fields).text


def test_the_upload_script_starts_one_batch(team, owner):
    headers = {"Hark-Page": token_of(owner.browser)}
    address = f"/api/v1/projects/{team.code}/imports/"
    options = {"content_type": "application/json", "headers": headers}
    batches = {owner.browser.post(address, {}, **options).json()["batch"] for _ in range(2)}
    assert batches == {str(Batch.objects.get().pk)}
