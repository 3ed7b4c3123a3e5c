"""The pages for a project's settings and a person's connections."""

import re

from hark.server.repos.models import Repository
from tests.cast import exported, ok


def test_a_viewers_token_only_reads(team):
    viewer = team.person("viewer")
    assert not ok(viewer.agent().api("get", "caller/"))["can_write"]
    assert "Reads only" in viewer.page("/connections/")
    assert "Reads and proposes" not in viewer.page("/connections/")


def test_replacing_a_webhook_says_that_its_secret_is_new(owner):
    address = {"url": "http://127.0.0.1:9/hook"}
    assert "give that to the receiver" not in owner.submit("settings/notify/", **address).text
    assert "give that to the receiver" in owner.submit("settings/notify/", **address).text


def test_only_an_owner_is_shown_where_a_forge_sends_its_webhook(team, owner, forge):
    owner.link_url(forge.url, forge="github")
    address = f"http://testserver/webhooks/{Repository.objects.get().pk}/"
    assert re.search(rf"(?s)<pre>{address}</pre>.*<pre>\w{{64}}</pre>", owner.page("settings/"))
    assert "/webhooks/" not in team.person("reviewer").page("settings/")


def test_an_archived_project_takes_no_setting_and_offers_none(owner, repo):
    page = owner.submit("settings/archive/").text
    assert not re.findall("Sync now|Save trust|Rename|Add webhook", page)
    changes = {
        "trust": {"level": "strict"},
        "name": {"name": "Other"},
        "link": {"location": repo.path},
        "notify": {"url": "http://127.0.0.1:9/"},
    }
    for path, fields in changes.items():
        assert "is read-only. An owner" in owner.submit(f"settings/{path}/", **fields).text


def test_a_project_is_renamed_in_its_files_too(owner, agent, repo):
    owner.submit("settings/name/", name="Invoicing")
    assert agent.brief().says("Invoicing")
    assert "Billing" not in exported(repo)
